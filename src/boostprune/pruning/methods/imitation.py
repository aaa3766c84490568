"""Keep the members whose average is nearest to the whole ensemble's."""

import numpy as np

from boostprune.pruning.methods.tabu import ROUNDS, tabu_search
from boostprune.pruning.problem import Problem
from boostprune.pruning.products import departure_products


def imitation(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Minimise the squared distance to the whole ensemble's probabilities, by tabu search.

    It reads no label, so it keeps the ensemble's own balance of recall and precision.
    """
    products = departure_products(problem)
    # Rounding makes equal members tie, however the sums were ordered.
    return tabu_search((products / (np.abs(products).max() or 1)).round(12), k, rng, ROUNDS)

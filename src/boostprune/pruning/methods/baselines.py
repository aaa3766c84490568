"""Selections that look at nothing: what a pruner has to beat."""

import numpy as np

from boostprune.pruning.problem import Problem


def early_stopping(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Keep the first k members."""
    return np.arange(k)


def at_random(problem: Problem, k: int, rng: np.random.Generator) -> np.ndarray:
    """Keep any k members."""
    return rng.permutation(problem.n_members)[:k]

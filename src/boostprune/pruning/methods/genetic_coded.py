"""The binary and real-coded genetic algorithms of Section 4.2.3. Fitness is the vote's error."""

from collections.abc import Callable

import numpy as np

from boostprune.core.checks import check_between, check_count
from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def genetic_binary(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    population: int = 50,
    mutation: float = 0.1,
    patience: int = 10,
) -> np.ndarray:
    """Evolve bit strings. With probability `mutation` a child exchanges two bits.

    Uniform crossover does not keep the size, so random bits are then flipped until it is k.
    """
    check_between("mutation", mutation, 0, 1, ends=True)
    votes = Votes(problem)

    def repaired(bits: np.ndarray) -> np.ndarray:
        return _largest(bits + rng.random(len(bits)), k)

    def mutate(bits: np.ndarray) -> np.ndarray:
        bits = repaired(bits)
        if rng.random() < mutation and not bits.all():
            bits[[rng.choice(np.flatnonzero(side)) for side in (bits, ~bits)]] = False, True
        return bits

    blank = np.zeros((check_count("population", population, 2), problem.n_members))
    first = np.array([repaired(bits) for bits in blank])
    best = _evolve(first, lambda bits: votes.error_of(np.flatnonzero(bits)), mutate, patience, rng)
    return np.flatnonzero(best)


def genetic_real(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    population: int = 50,
    mutation: float = 0.05,
    patience: int = 10,
) -> np.ndarray:
    """Evolve vote weights, then keep the k heaviest members and forget the weights.

    This is GASEN (Zhou, Wu and Tang, 2002) with the threshold set to leave k. With probability
    `mutation`, a weight moves by a uniform draw from [-1, 1].
    """
    check_between("mutation", mutation, 0, 1, ends=True)
    votes, n = Votes(problem), problem.n_members

    def mutate(weights: np.ndarray) -> np.ndarray:
        return (weights + rng.uniform(-1, 1, n) * (rng.random(n) < mutation)).clip(0)

    first = rng.random((check_count("population", population, 2), n))
    best = _evolve(first, lambda weights: votes.error_of(range(n), weights), mutate, patience, rng)
    return np.flatnonzero(_largest(best, k))


def _largest(values: np.ndarray, k: int) -> np.ndarray:
    marked = np.zeros(len(values), bool)
    marked[np.argsort(-values, kind="stable")[:k]] = True
    return marked


def _evolve(
    individuals: np.ndarray,
    error: Callable[[np.ndarray], float],
    mutate: Callable[[np.ndarray], np.ndarray],
    patience: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Algorithm 4 with tournaments of two. The best of parents and children survive.

    It ends at zero error, or after `patience` generations without a new best.
    """
    size, idle = len(individuals), 0
    errors = np.array([error(individual) for individual in individuals])
    while idle < check_count("patience", patience) and errors.min() > 0:
        one, other = rng.integers(size, size=(2, 2, size))
        mothers, fathers = individuals[np.where(errors[one] <= errors[other], one, other)]
        crossed = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
        children = np.array([mutate(child) for child in crossed])
        all_errors = np.append([error(child) for child in children], errors)
        idle = 0 if all_errors.min() < errors.min() else idle + 1
        survivors = np.argsort(all_errors, kind="stable")[:size]
        individuals, errors = np.vstack([children, individuals])[survivors], all_errors[survivors]
    return individuals[errors.argmin()]

"""A steady-state genetic algorithm on sets, with RAR crossover (Algorithms 4 and 5)."""

import numpy as np

from boostprune.core.checks import check_between, check_count
from boostprune.core.kernel import allow_interrupt, inner_kernel, outer_kernel
from boostprune.pruning.problem import Problem


def genetic(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    population: int = 100,
    mutation: float = 1e-3,
    patience: int = 20,
) -> np.ndarray:
    """Breed until `patience` generations of `population` children bring no new best.

    Each parent wins a tournament of two. A child replaces the worst individual if it is better
    and its g̃ is new to the population. Each of its members mutates with probability `mutation`.
    """
    population = check_count("population", population, 2)
    mutation = check_between("mutation", mutation, 0, 1, ends=True)
    children = check_count("patience", patience) * population
    if k == problem.n_members:
        return np.arange(k)
    sets = rng.permuted(np.tile(np.arange(problem.n_members), (population, 1)), axis=1)
    cost, sets, n = problem.cost, sets[:, :k].copy(), problem.n_members
    same = 1e-11 * k * float(np.abs(cost).max())
    values, fields = np.empty(population), np.empty((population, n))
    child, state, bag = np.empty(k, np.int64), np.empty(n, np.int8), np.empty(2 * n + 2, np.int64)
    _evolve(cost, sets, values, fields, child, state, bag, same, mutation, children, rng)
    return sets[values.argmin()]


@outer_kernel
def recombine(
    first: np.ndarray,
    second: np.ndarray,
    child: np.ndarray,
    state: np.ndarray,
    bag: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """RAR with w = 1. Afterwards `state` is 1 for the members of `child`.

    A member of both parents has one ticket to enter. A member of one has a ticket to enter and
    one, negative, that bars it. Tickets of members in neither parent could change nothing.
    """
    state[:] = 0
    for member in first:
        state[member] += 1
    for member in second:
        state[member] += 1
    tickets = 0
    for member in range(len(state)):
        bag[tickets], bag[tickets + 1] = member, ~member
        tickets += (state[member] > 0) + (state[member] == 1)
    state[:] = 0
    size = 0
    while size < len(child):
        if tickets:
            drawn = int(rng.random() * tickets)
            member = bag[drawn]
            tickets -= 1
            bag[drawn] = bag[tickets]
            if member < 0:
                state[~member] = state[~member] or 2
                continue
            if state[member]:
                continue
        else:
            member = int(rng.random() * len(state))
            if state[member] == 1:
                continue
        child[size], state[member] = member, 1
        size += 1


@inner_kernel
def _change_from(
    cost: np.ndarray, parent: np.ndarray, field: np.ndarray, state: np.ndarray, spare: np.ndarray
) -> float:
    """g̃ of the child in `state` minus its parent's, from the members in which they differ."""
    sign, differing = spare[: len(state)], spare[len(state) :]
    for member in range(len(state)):
        sign[member] = state[member] == 1
    for member in parent:
        sign[member] -= 1
    count = 0
    for member in range(len(state)):
        differing[count] = member
        count += sign[member] != 0
    change = 0.0
    for i in differing[:count]:
        among = 0.0
        for j in differing[:count]:
            among += sign[j] * cost[i, j]
        change += sign[i] * (2 * field[i] + among)
    return change


@inner_kernel
def _tournament(values: np.ndarray, rng: np.random.Generator) -> int:
    one, other = int(rng.random() * len(values)), int(rng.random() * len(values))
    return one if values[one] <= values[other] else other


@inner_kernel
def _rate(cost: np.ndarray, members: np.ndarray, field: np.ndarray) -> float:
    """Set `field` to each member's summed cost with the set, and return the set's g̃."""
    field[:] = 0.0
    for member in members:
        for other in range(len(cost)):
            field[other] += cost[member, other]
    value = 0.0
    for member in members:
        value += field[member]
    return value


@inner_kernel
def _worst(values: np.ndarray) -> int:
    worst = 0
    for place in range(len(values)):
        if values[place] > values[worst]:
            worst = place
    return worst


@inner_kernel
def _is_new(values: np.ndarray, value: float, same: float) -> bool:
    n_alike = 0
    for place in range(len(values)):
        n_alike += abs(values[place] - value) <= same
    return n_alike == 0


@outer_kernel
def _evolve(
    cost: np.ndarray,
    sets: np.ndarray,
    values: np.ndarray,
    fields: np.ndarray,
    child: np.ndarray,
    state: np.ndarray,
    bag: np.ndarray,
    same: float,
    mutation: float,
    patience: int,
    rng: np.random.Generator,
) -> None:
    """Breed `sets` in place, and leave their g̃ in `values`. Values within `same` count as equal.

    Loops stand for array expressions, which are slow to compile.
    """
    (population, k), n = sets.shape, len(cost)
    lowest = np.inf
    for place in range(population):
        values[place] = _rate(cost, sets[place], fields[place])
        lowest = min(lowest, values[place])
    worst, idle = _worst(values), 0
    while idle < patience:
        if not idle % 256:
            allow_interrupt()
        idle += 1
        mother, father = _tournament(values, rng), _tournament(values, rng)
        recombine(sets[mother], sets[father], child, state, bag, rng)
        position = rng.geometric(mutation) - 1 if mutation else k  # the gap to the next mutation
        while position < k:
            entering = child[position]
            while state[entering] == 1:
                entering = int(rng.random() * n)
            state[child[position]], state[entering], child[position] = 0, 1, entering
            position += rng.geometric(mutation)
        value = values[mother] + _change_from(cost, sets[mother], fields[mother], state, bag)
        if value < values[worst] and _is_new(values, value, same):
            for place in range(k):
                sets[worst, place] = child[place]
            values[worst] = _rate(cost, child, fields[worst])
            worst = _worst(values)
            if value < lowest:
                lowest, idle = value, 0

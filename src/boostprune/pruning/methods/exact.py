"""The proven minimum of g̃, by branch and bound."""

import heapq
import itertools
import math
import time
from dataclasses import dataclass

import numpy as np

from boostprune.core.checks import check_between, check_count
from boostprune.pruning.certificate import TightRelaxation
from boostprune.pruning.descent import descend
from boostprune.pruning.methods.tabu import tabu_search
from boostprune.pruning.objective import objective
from boostprune.pruning.problem import Problem
from boostprune.pruning.selection import Proposal

DEFAULT_SECONDS = 60.0
PROOF_GAP = 1e-9  # relative; subsets closer than this count as ties
ITERATIONS = (0, 6, 12, *[25] * 12)  # of ADMM before each search; after the last, split
MAX_STORED_CELLS = 50_000_000  # of warm starts


def exact(
    problem: Problem,
    k: int,
    rng: np.random.Generator,
    *,
    time_limit: float | None = None,
    node_limit: int | None = None,
) -> Proposal:
    """Prove the optimum, or stop at a limit with the best subset and a valid lower bound.

    `time_limit` is in seconds. `node_limit` counts search nodes, so its result is reproducible.
    With neither, the limit is 60 seconds.
    """
    if time_limit is not None:
        check_between("time_limit", time_limit, 0, math.inf, ends=True)
    else:
        time_limit = DEFAULT_SECONDS if node_limit is None else math.inf
    nodes = math.inf if node_limit is None else check_count("node_limit", node_limit)
    deadline = time.monotonic() + time_limit
    scale = float(np.abs(problem.cost).mean()) or 1.0
    search = _Search(problem.cost / scale, k, rng, deadline, nodes)
    bound = search.run()
    return Proposal(search.best, bound * scale, proven=bound >= search.limit)


@dataclass
class _Subproblem:
    """The subsets that hold all of `chosen` and otherwise only members of `free`."""

    bound: float
    chosen: np.ndarray
    free: np.ndarray
    parent: tuple[TightRelaxation, np.ndarray] | None = None


class _Search:
    def __init__(
        self, cost: np.ndarray, k: int, rng: np.random.Generator, deadline: float, nodes: float
    ) -> None:
        self.cost, self.k, self.deadline, self.nodes_left = cost, k, deadline, nodes
        self.best = tabu_search(cost, k, rng, rounds=len(cost) // 8)
        self.value = objective(cost, self.best)
        self.rounding = 1e-13 * k * k  # for a matrix scaled to entries of mean size 1

    @property
    def limit(self) -> float:
        """The objective below which a subset is still of interest."""
        return self.value - PROOF_GAP * abs(self.value) - self.rounding

    def run(self) -> float:
        """Work on the weakest bound first; return the weakest that is left."""
        ties = itertools.count()
        root = _Subproblem(-math.inf, np.arange(0), np.arange(len(self.cost)))
        queue = [(root.bound, next(ties), root)]
        while queue and queue[0][0] < self.limit:
            for child in self._solve(heapq.heappop(queue)[2]):
                if len(queue) * 3 * self.cost.size > MAX_STORED_CELLS:
                    child.parent = None
                heapq.heappush(queue, (child.bound, next(ties), child))
            if self._exhausted():
                break
        return min(queue[0][0], self.value) if queue else self.value

    def _exhausted(self) -> bool:
        return self.nodes_left <= 0 or time.monotonic() >= self.deadline

    def _offer(self, members: np.ndarray) -> None:
        value = objective(self.cost, members)
        if value < self.value:
            self.best, self.value = members, value

    def _solve(self, node: _Subproblem) -> list[_Subproblem]:
        """Close the subproblem, or return what is left of it."""
        missing, base = self.k - len(node.chosen), objective(self.cost, node.chosen)
        if not 0 < missing < len(node.free):
            if missing in (0, len(node.free)):
                self._offer(np.append(node.chosen, node.free[:missing]))
            return []
        cost = self.cost[np.ix_(node.free, node.free)]
        cost[np.diag_indices_from(cost)] += 2 * self.cost[np.ix_(node.chosen, node.free)].sum(0)
        node.bound = max(node.bound, base + _row_bound(cost, missing))
        relaxation = TightRelaxation(cost, missing)
        if node.parent:
            relaxation.warm_start(*node.parent)
        for round_, iterations in enumerate(ITERATIONS, start=1):
            if node.bound >= self.limit:
                return []
            if self._exhausted():
                return [node]
            for _ in range(iterations):
                if time.monotonic() < self.deadline:
                    relaxation.iterate(1)
            certificate, z = relaxation.certificate(), relaxation.moments[0, 1:]
            node.bound = max(node.bound, base + certificate.bound)
            budget = int(min(self.nodes_left, min(50 * cost.size, 100_000) * round_))
            found = descend(certificate, z, missing, self.limit - base, self.rounding, budget)
            self.nodes_left -= found.nodes
            if len(found.members):
                self._offer(np.append(node.chosen, node.free[found.members]))
            if found.finished:
                return []
        return _branch(node, cost, relaxation)


def _row_bound(cost: np.ndarray, k: int) -> float:
    """Let each member choose its own k - 1 cheapest partners."""
    partners = np.sort(cost + np.diag(np.full(len(cost), np.inf)), axis=1)[:, : k - 1]
    return float(np.sort(cost.diagonal() + partners.sum(axis=1))[:k].sum())


def _branch(node: _Subproblem, cost: np.ndarray, relaxation: TightRelaxation) -> list[_Subproblem]:
    """Split on the least decided member: keep it, or drop it along with its copies."""
    member = int(np.abs(relaxation.moments[0, 1:] - 0.5).argmin())
    differs = cost != cost[member]
    differs[:, member] = False
    np.fill_diagonal(differs, cost.diagonal() != cost[member, member])
    others = np.flatnonzero(np.arange(len(cost)) != member)
    distinct = np.flatnonzero(differs.any(axis=1))
    with_it = np.append(node.chosen, node.free[member])
    return [
        _Subproblem(node.bound, with_it, node.free[others], (relaxation, others)),
        _Subproblem(node.bound, node.chosen, node.free[distinct], (relaxation, distinct)),
    ]

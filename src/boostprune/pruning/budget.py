"""Choose the members that vote best within a number of leaves or of bytes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from boostprune.core.checks import check_count
from boostprune.pruning.diverged import is_diverged
from boostprune.pruning.harm import CLEARLY, score_members
from boostprune.pruning.mean import Mean
from boostprune.pruning.problem import Problem
from boostprune.pruning.run import Pruning
from boostprune.pruning.select import select
from boostprune.pruning.selection import Selection
from boostprune.scoring.estimate import Estimate, deal_groups, mean_of
from boostprune.scoring.footprint import pickled_bytes
from boostprune.trees.size import count_leaves

MOST_STEPS = 40  # of a climb, with repeats
TOO_LARGE = 2.0  # a share of the budget that keeps a member out


@dataclass(frozen=True)
class Budget:
    """The most leaves and bytes that a pruned model may have. All limits that are given hold."""

    max_leaves: int | None
    max_bytes: int | None

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if limit is not None:
                check_count(name, limit)

    def share(self, model: Any) -> float:
        """Return the share of the budget that a model or a member takes."""
        shares = [0.0]
        if self.max_leaves:
            try:
                shares.append(count_leaves(model) / self.max_leaves)
            except TypeError as error:
                raise ValueError(f"{error} Use max_bytes.") from None
        if self.max_bytes:
            if np.isnan(n_bytes := pickled_bytes(model)):
                raise ValueError("max_bytes counts a pickle, and this model cannot be pickled.")
            shares.append(n_bytes / self.max_bytes)
        return max(shares)

    def too_small(self) -> ValueError:
        """Return the error for a budget that nothing meets."""
        asked = " and ".join(f"{name}={limit}" for name, limit in vars(self).items() if limit)
        return ValueError(f"No choice of members is within {asked}. Allow more, or use `shrink`.")


def select_within(pruning: Any, budget: Budget) -> Any:
    """Return a selection whose model is within the budget."""
    whole = budget.share(pruning.first(pruning.n_members))

    def fits(selection: Any) -> bool:
        return budget.share(pruning.model(selection)) <= 1

    request = pruning.request
    is_ours = isinstance(pruning, Pruning) and request.method == "auto" and request.X_target is None
    if is_ours and pruning.adapter.is_mixed:
        chosen = _best_value(pruning, budget, fits)
    elif whole <= 1:
        sound = pruning.sound()
        chosen = sound.selection(sound.n_members)
    elif (affordable := _affordable(pruning, budget)) is None:
        chosen = None
    else:
        sound = affordable.sound()
        if fits(everyone := _first(sound, sound.n_members)):
            return everyone
        # Vote weights take a few bytes too, and the first member comes without them.
        chosen = _largest(_sizes(sound), sound.selection, fits) or _first(sound, 1)
        if is_ours:
            first = _largest(_sizes(sound), lambda k: _first(sound, k), fits)
            chosen = _first_unless_beaten(pruning, first, chosen)
    if chosen is None or not fits(chosen):
        raise budget.too_small()
    return chosen


def _affordable(pruning: Any, budget: Budget) -> Any:
    """Return the pruning of the members that are within the budget alone, or None if none is.

    Under one-vs-rest, each class has an equal part of the room that the smallest members leave.
    """
    parts = getattr(pruning, "parts", [pruning])
    shares = [np.array([budget.share(m) for m in part.adapter.members]) for part in parts]
    ascending = [np.argsort(own, kind="stable") for own in shares]

    def among(members: list[np.ndarray]) -> Any:
        return pruning.among(members[0] if isinstance(pruning, Pruning) else members)

    def allowed(room: float) -> list[np.ndarray]:
        return [np.flatnonzero(own - own.min() <= room) for own in shares]

    def largest_fit(room: float) -> bool:
        # The whole model is measured, since its wrappers take bytes as well.
        counts = map(len, allowed(room))
        largest = [order[n - 1 : n] for order, n in zip(ascending, counts, strict=True)]
        return budget.share(among(largest).first(1)) <= 1

    rooms = np.unique(np.concatenate([own - own.min() for own in shares]))
    if largest_fit(rooms[-1]):
        return pruning
    room = _largest(range(len(rooms)), rooms.__getitem__, largest_fit)
    return None if room is None else among(allowed(room))


def _first(pruning: Any, k: int) -> Any:
    """Return the selection of the first k members."""
    if isinstance(pruning, Pruning):
        return pruning.placed(select(pruning.problem, k, "early_stopping"))
    return [_first(part, min(k, part.n_members)) for part in pruning.parts]


def _sizes(pruning: Any) -> range:
    """Return the sizes to try. A plain vote of labels gets odd ones, which avoid ties."""
    adapter = getattr(pruning, "parts", [pruning])[0].adapter
    can_tie = adapter.classes is not None and not adapter.soft and adapter.weights is None
    return range(1, pruning.n_members + 1, 2 if can_tie else 1)


def _largest(sizes: range, choose: Callable[[int], Any], fits: Callable[[Any], bool]) -> Any:
    found, low, high = None, 0, len(sizes)
    while low < high:
        middle = (low + high) // 2
        if fits(selection := choose(sizes[middle])):
            found, low = selection, middle + 1
        else:
            high = middle
    return found


def _first_unless_beaten(
    pruning: Pruning, first: Selection | None, chosen: Selection | None
) -> Selection | None:
    """Return the first members, unless the chosen ones are as many or clearly better.

    Pruners prefer large trees, so more of the first members fit, and they often do as well.
    """
    if first is None or chosen is None:
        return first or chosen
    if len(chosen.indices) >= len(first.indices) - 1:
        return chosen
    of_first, of_chosen = (
        score_members(pruning.problem, pruning.own_scorer, s.indices, s.weights)
        for s in (first, chosen)
    )
    return chosen if (of_chosen - of_first).is_surely_above(0, CLEARLY) else first


def _diverged_among(problem: Problem, members: np.ndarray) -> np.ndarray:
    """Find the members whose few wild answers would widen an interval until it hides any loss."""
    if not problem.is_regression:
        return np.zeros(len(members), bool)
    return is_diverged(problem.cost[np.ix_(members, members)], 1)


def _best_value(
    pruning: Pruning, budget: Budget, fits: Callable[[Selection], bool]
) -> Selection | None:
    """Return the smallest vote that is within a standard error of the best that fits.

    The candidates are each member alone, and the steps of two climbs. One adds the member that
    gains most, and the other the one that gains most for its size.
    """
    shares = np.array([budget.share(member) for member in pruning.adapter.members])
    affordable = np.flatnonzero(shares <= 1)
    if not len(affordable):
        return None
    if pruning.request.scoring is None:
        shares[affordable[_diverged_among(pruning.problem, affordable)]] = TOO_LARGE
    scorer, n_members = _scorer_of_outputs(pruning), len(shares)
    candidates = [
        np.bincount([member], minlength=n_members) for member in np.flatnonzero(shares <= 1)
    ]
    for costs in (np.ones(n_members), shares):
        candidates += _climb(pruning, scorer, shares, costs)
    scored, mean = [], Mean(pruning.problem)
    for counts in sorted(candidates, key=lambda counts: shares @ (counts > 0)):
        members = np.flatnonzero(counts)
        weights = (counts * mean.member_weights)[members]
        objective = float(pruning.problem.cost[np.ix_(members, members)].sum())
        is_even = counts.max() == counts[members].min()
        selection = Selection(members, objective, weights=None if is_even else weights)
        scored.append((selection, scorer(mean.of(members, weights))))
    ranked = sorted(scored, key=lambda pair: -pair[1].value)
    best = next((score for selection, score in ranked if fits(selection)), None)
    if best is None:
        return None
    gaps = ((selection, best - score) for selection, score in scored)
    return next(s for s, gap in gaps if gap.value <= np.nan_to_num(gap.standard_error) and fits(s))


def _scorer_of_outputs(pruning: Pruning) -> Callable[[np.ndarray], Estimate]:
    """Return the user's score, or else squared error, which is less noisy than accuracy."""
    problem = pruning.problem
    if pruning.request.scoring is not None or problem.probabilities is None:
        return pruning.own_scorer.of_outputs
    mean = Mean(problem)
    truth = np.eye(len(problem.classes))[mean.truth]
    groups = deal_groups(len(truth), mean.truth)
    return lambda outputs: mean_of(-np.square(outputs - truth).sum(1), mean.row_weights, groups)


def _climb(
    pruning: Pruning,
    scorer: Callable[[np.ndarray], Estimate],
    shares: np.ndarray,
    costs: np.ndarray,
) -> Iterator[np.ndarray]:
    """Yield how often each member has been added. A member that is in already costs nothing."""
    mean, counts, adapter = Mean(pruning.problem), np.zeros(len(shares), int), pruning.adapter
    may_repeat = adapter.holds_weights and adapter.vote != "majority"
    score = scorer(mean.average()).value
    for _ in range(MOST_STEPS):
        room = 1 - shares @ (counts > 0)
        allowed = np.flatnonzero(np.where(counts > 0, may_repeat, shares <= room))
        gains = np.array([scorer(mean.average_with(m)).value - score for m in allowed.tolist()])
        if not len(allowed):
            return
        # Where nothing gains, a repeat still leads to finer mixtures.
        prices = np.where(counts[allowed], costs.min(), costs[allowed])
        worth = np.where(gains > 0, gains / prices, gains)
        member = allowed[worth.argmax()]
        counts[member], score = counts[member] + 1, score + gains[worth.argmax()]
        mean.add(member)
        yield counts.copy()

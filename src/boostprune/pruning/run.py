"""One ensemble, one set of selection rows and one method, at any size."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.validation import check_is_fitted

from boostprune.core.checks import check_row_order, check_weights
from boostprune.core.warn import warn
from boostprune.core.wrappers import Shell, unwrap
from boostprune.pruning.adapters import Adapter, adapt
from boostprune.pruning.diverged import DivergedMemberWarning, is_diverged, is_stray
from boostprune.pruning.evidence import (
    DegenerateSelectionWarning,
    build_problem,
    coded_targets,
    weigh_classes,
)
from boostprune.pruning.harm import (
    no_worse_than_best,
    no_worse_than_first,
    score_members,
    warn_if_worse_than_first,
)
from boostprune.pruning.problem import Problem
from boostprune.pruning.registry import find_pruner
from boostprune.pruning.select import select, select_sizes
from boostprune.pruning.selection import Selection
from boostprune.pruning.topology.penalty import topology_penalty
from boostprune.pruning.votes import Votes
from boostprune.scoring.scorer import Scorer


@dataclass
class Request:
    """The arguments of `prune` that say how to select."""

    X: Any
    y: Any
    method: str = "auto"
    rows: str = "auto"
    vote: str = "original"
    sample_weight: Any = None
    scoring: Any = None
    positive: Any = 1
    X_target: Any = None
    distance: str = "auto"
    topology_weight: float | None = None
    random_state: Any = None
    options: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_row_order(self.X, {"y": self.y, "sample_weight": self.sample_weight})


def start_pruning(ensemble: Any, request: Request) -> "Pruning | PerClassPruning":
    """Check all that can be checked before any member is asked."""
    shell = unwrap(ensemble)
    if type(shell.core) is OneVsRestClassifier:
        return PerClassPruning(shell, request)
    return Pruning(adapt(ensemble, request.vote, request.X), request)


def default_method(adapter: Adapter, request: Request) -> str:
    """Return what "auto" stands for. benchmarks/defaults.py measures each choice."""
    if request.X_target is not None:
        return "tabu"
    if request.scoring is not None or adapter.is_mixed:
        return "hill_climb"
    return "imitation" if adapter.classes is not None and adapter.class_weight else "tabu"


class Pruning:
    """The selections and pruned models of one ensemble, for one request.

    The members predict when the first selection is asked for, unless `problem` is given.
    """

    def __init__(self, adapter: Adapter, request: Request, problem: Problem | None = None) -> None:
        self.adapter, self.request, self.classes = adapter, request, adapter.classes
        self.n_members, self.planned_size = len(adapter.members), adapter.planned_size
        self.places = np.arange(self.n_members)  # in the ensemble, of the members of `problem`
        is_auto = request.method == "auto"
        self.method = default_method(adapter, request) if is_auto else request.method
        self.pruner = find_pruner(self.method)
        self.pruner.check_options(self.method, request.options)
        self.pruner.check_pool(self.method, self.n_members, self.classes is None)
        if problem is not None:
            self.problem = problem

    @cached_property
    def problem(self) -> Problem:
        """The members' answers on the selection rows."""
        r = self.request
        penalty = topology_penalty(self.adapter, r.X, r.X_target, r.distance, r.topology_weight)
        holds = self.pruner.holds_probabilities
        return build_problem(
            self.adapter, r.X, r.y, r.rows, r.sample_weight, penalty, holds_probabilities=holds
        )

    def scorer(self, X: Any, y: Any, weights: Any = None, name: str = "y") -> Scorer:
        """Bind the user's score to rows. The default one weighs the classes as training did."""
        targets = coded_targets(self.adapter, X, y, name)
        weights = check_weights(weights, len(targets), "sample_weight")
        if self.request.scoring is None:
            weights = weigh_classes(self.adapter, targets, weights)
        scoring, positive, link = self.request.scoring, self.request.positive, self.adapter.link
        return Scorer(scoring, self.classes, X, y, weights, positive=positive, link=link)

    def among(self, members: np.ndarray) -> "Pruning":
        """Return a pruning that chooses only among some members. Indices stay the ensemble's."""
        if len(members) == self.n_members:
            return self
        part = copy.copy(self)
        part.places, part.n_members = self.places[members], len(members)
        part.problem = self.problem.of_members(members)
        return part

    def sound(self) -> "Pruning":
        """Return the pruning of the members that have not diverged, and name any that have."""
        if self.classes is not None:
            return self  # a classifier's errors are bounded
        problem, scorer = self.problem, self.own_scorer
        is_aside = is_diverged(problem.cost, 1) | (is_stray(problem.cost) & self.adapter.is_mixed)
        if not is_aside.any():
            return self
        # Errors can cancel, and the user's score need not mind a few wild answers.
        kept, everyone = np.flatnonzero(~is_aside), np.arange(self.n_members)
        without, whole = (score_members(problem, scorer, m).value for m in (kept, everyone))
        if without <= whole:
            return self
        names = [self.adapter.names[place] for place in self.places[is_aside].tolist()]
        warn(
            f"{len(names)} of {self.n_members} members err by far more than the others, and are "
            f"left out: {str(names[:20])[1:-1]}. The rest score {without:.4g} on the selection "
            f"rows, and {whole:.4g} with them ({scorer.scoring}).",
            DivergedMemberWarning,
        )
        return self.among(kept)

    def placed(self, chosen: Selection) -> Selection:
        """Turn a selection from `problem` into one from the ensemble."""
        if self.n_members == len(self.adapter.members):
            return chosen
        order = None if chosen.order is None else self.places[chosen.order]
        # A proof or a bound would not cover the members that were left out.
        indices = self.places[chosen.indices]
        return Selection(indices, chosen.objective, order=order, weights=chosen.weights)

    def selection(self, k: int) -> Selection:
        """Select k members. With all of them kept, no method may change the vote."""
        return self.placed(self._selected(k))

    def _selected(self, k: int) -> Selection:
        if k == self.n_members:
            return select(self.problem, k, "early_stopping")
        problem, request, scorer = self.problem, self.request, self.own_scorer
        chosen = select(problem, k, self.method, request.random_state, **self._options)
        if request.method != "auto" or request.X_target is not None:
            return chosen

        def climb() -> Selection:
            return select(problem, k, "hill_climb", max_repeats=0, scoring=scorer)

        chosen = no_worse_than_first(problem, chosen, scorer, climb)
        if self.adapter.is_mixed and self.adapter.vote != "majority":
            chosen = no_worse_than_best(problem, chosen, scorer)
        return chosen

    def selections(self, ks: list[int]) -> Iterator[Selection]:
        """Yield selections of ascending sizes, each only when it is asked for."""
        ready, seed = {}, self.request.random_state
        if self.pruner.ordered:
            options = self._options
            ready = select_sizes(self.problem, ks, self.method, seed, **options)
        return (self.placed(ready.get(k) or self._selected(k)) for k in ks)

    def model(self, selection: Selection) -> Any:
        """Build the model for a selection."""
        return self.adapter.keep(selection.indices, selection.weights)

    def first(self, k: int) -> Any:
        """Build the model of the first k members."""
        return self.adapter.keep(self.places[:k])

    def check_harm(self, selection: Selection) -> None:
        """Warn if simply keeping the first members is clearly better on the selection rows."""
        warn_if_worse_than_first(self.problem, selection, self.own_scorer)
        if self.method == "hill_climb" and self.adapter.is_boosted and self.request.rows == "auto":
            errors = Votes(self.problem).error_of(range(self.n_members))
            if not errors:
                warn(
                    "This boosted ensemble makes no error on the selection rows, and a hill climb "
                    "on its training rows overfits. Select on held-out rows, or use method='tabu'.",
                    DegenerateSelectionWarning,
                )

    @cached_property
    def own_scorer(self) -> Scorer:
        """The score on the selection rows."""
        scorer = self.scorer(self.request.X, self.request.y, self.request.sample_weight)
        scorer.stand_in_for = self.adapter.model
        return scorer

    @cached_property
    def _options(self) -> dict[str, Any]:
        options, scorer = dict(self.request.options), self.own_scorer
        if self.request.scoring is not None and "scoring" in self.pruner.options:
            options["scoring"] = scorer
        is_plain = not self.adapter.holds_weights or self.adapter.vote == "majority"
        if self.method == "hill_climb" and is_plain:
            options.setdefault("max_repeats", 0)
        return options


class PerClassPruning:
    """The pruning of a `OneVsRestClassifier`, with each class's ensemble on its own task."""

    label_hint = ""

    def __init__(self, shell: Shell, request: Request) -> None:
        check_is_fitted(shell.core)
        if shell.core.multilabel_:
            raise TypeError("Several labels a row have no one vote. Prune each of its estimators_.")
        self.shell, self.request, self.classes = shell, request, shell.core.classes_
        codes, X = coded_targets(self, request.X, request.y), shell.transform(request.X)
        X_target = None if request.X_target is None else shell.transform(request.X_target)
        estimators = shell.core.estimators_  # two classes share one, which is about the second
        self.parts = [
            Pruning(
                adapt(estimator, request.vote),
                replace(request, X=X, y=1 * (codes == code), X_target=X_target),
            )
            for code, estimator in enumerate(estimators, start=len(self.classes) - len(estimators))
        ]
        self.method, self.pruner = self.parts[0].method, self.parts[0].pruner
        self.n_members = max(part.n_members for part in self.parts)
        self.planned_size = max(part.planned_size for part in self.parts)

    def check_labels(self, labels: list) -> None:
        """Accept any labels, since the members never see one."""

    def scorer(self, X: Any, y: Any, weights: Any = None, name: str = "y") -> Scorer:
        """Bind the user's score to rows."""
        coded_targets(self, X, y, name)
        return Scorer(self.request.scoring, self.classes, X, y, weights)

    def sound(self) -> "PerClassPruning":
        """Return this pruning, since only regressors diverge."""
        return self

    def among(self, members: list[np.ndarray]) -> "PerClassPruning":
        """Return a pruning that chooses only among some members of each class."""
        fewer = copy.copy(self)
        fewer.parts = [part.among(own) for part, own in zip(self.parts, members, strict=True)]
        fewer.n_members = max(part.n_members for part in fewer.parts)
        return fewer

    def selection(self, k: int) -> list[Selection]:
        """Select k members for each class."""
        return [part.selection(min(k, part.n_members)) for part in self.parts]

    def selections(self, ks: list[int]) -> Iterator[list[Selection]]:
        """Yield selections of ascending sizes."""
        each = (part.selections([min(k, part.n_members) for k in ks]) for part in self.parts)
        return map(list, zip(*each, strict=True))

    def model(self, selection: list[Selection]) -> Any:
        """Build the model for a selection."""
        return self._with(
            [p.model(chosen) for p, chosen in zip(self.parts, selection, strict=True)]
        )

    def first(self, k: int) -> Any:
        """Build the model of each class's first k members."""
        return self._with([part.first(k) for part in self.parts])

    def check_harm(self, selection: list[Selection]) -> None:
        """Warn for each class whose first members are clearly better."""
        for part, chosen in zip(self.parts, selection, strict=True):
            part.check_harm(chosen)

    def _with(self, estimators: list) -> Any:
        model = copy.copy(self.shell.core)
        model.estimators_ = []
        model = copy.deepcopy(model)
        model.estimators_ = estimators
        return self.shell.rebuild(model)

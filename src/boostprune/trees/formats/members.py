"""scikit-learn's wrappers that hold one whole model, a *member*, for each output or class."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.utils.validation import check_is_fitted

from boostprune.core.wrappers import Shell, unwrap, with_members
from boostprune.trees import structure
from boostprune.trees.formats import base
from boostprune.trees.formats.parts import Alike, mean_loss
from boostprune.trees.losses import LogLoss
from boostprune.trees.several import AgainstTheRest, Several, Stack, link_of, parts_of
from boostprune.trees.tree_sum import TreeSum

_REFUSED = {
    "_ConstantPredictor": "was the same in all training rows. Retrain it without that column",
    "CalibratedClassifierCV": "is calibrated by itself. Pass each of its estimators_ in turn",
    "TransformedTargetRegressor": "has a transformed target. Pass each of its estimators_ in turn",
}


class Members(Alike):
    """The trees' columns are those that the first member tests, then the second's, and so on.

    `shells` have the steps that differ between members. `used` has each member's own numbers for
    its columns, and is given if the members are to stand in for others.
    """

    takes_any_threshold = False

    def __init__(
        self,
        model: Any,
        shells: list[Shell],
        parts: list[base.Format],
        used: list[np.ndarray] | None = None,
    ) -> None:
        super().__init__(model, parts[0])
        self.shells, self.parts = shells, parts
        self.used = used or [np.union1d(part.tree_sum.used_columns, [0]) for part in parts]
        self.starts = list(accumulate(map(len, self.used), initial=0))
        self.has_own_steps = any(shell.steps for shell in shells)
        self.is_several = not isinstance(model, OneVsRestClassifier) or model.multilabel_
        self.tree_sum = self.join([part.tree_sum for part in parts])
        self.missing_markers = next(filter(None, (part.missing_markers for part in parts)), None)
        if self.has_own_steps:
            self.n_features = getattr(model, "n_features_in_", 1)
        if self.is_several:
            self.loss = mean_loss(self)
            self.monotone = {} if self.has_own_steps else self._shared_signs()
        else:
            self.classes = model.classes_
            self.loss = LogLoss() if isinstance(parts[0].loss, LogLoss) else parts[0].loss

    @classmethod
    def read(cls, model: Any, open_member: Callable[[Any], base.Format]) -> "Members":
        """Read a wrapper, given the way to read each of its members."""
        check_is_fitted(model)
        shells, parts, whole = list(map(unwrap, model.estimators_)), [], base.Format(model)
        for place, shell in enumerate(shells):
            if reason := _REFUSED.get(type(shell.core).__name__):
                raise whole.refusal(f"its output {place} {reason}")
            parts.append(part := open_member(shell.core))
            if part.is_ranker or part.parts:
                raise whole.refusal("it holds rankers or more wrappers. Pass each of those in turn")
            if isinstance(model, OneVsRestClassifier) and part.classes is None:
                raise whole.refusal("its members are regressors. Retrain it with classifiers")
            if type(part) is not type(parts[0]):
                raise whole.refusal("its members are of different kinds. Pass each of them in turn")
        return cls(model, shells, parts)

    def written_by(self, writers: list[base.Format]) -> "Members":
        """Return the format of a small model whose members have these formats."""
        is_same = all(new is old for new, old in zip(writers, self.parts, strict=True))
        return self if is_same else Members(self.model, self.shells, writers, self.used)

    def steps_before(self, place: int) -> list:
        return self.shells[place].steps

    def split(self, tree_sum: TreeSum) -> list[TreeSum]:
        own = np.concatenate(self.used)
        return [_renumbered(part, own) for part in parts_of(tree_sum)]

    def join(self, parts: list[TreeSum]) -> TreeSum:
        stacked = []
        for part, used, start in zip(parts, self.used, self.starts, strict=False):
            stacked.append(_renumbered(part, np.cumsum(np.bincount(used)) - 1 + start))
        return Stack.of(stacked, Several if self.is_several else AgainstTheRest)

    def _shared_signs(self) -> dict[int, int]:
        """Return the signs of the features in which every member that tests them is monotone."""
        found: dict[int, dict[int, int]] = defaultdict(dict)
        for part, used, start in zip(self.parts, self.used, self.starts, strict=False):
            model = part.tree_sum
            signs = structure.monotone_columns(model) if part.monotone is None else part.monotone
            for column in model.used_columns.tolist():
                for feature in part.features_of(column):
                    found[feature][start + int(used.searchsorted(column))] = signs.get(column, 0)
        agreed = (signs for signs in found.values() if set(signs.values()) in ({1}, {-1}))
        return {column: sign for signs in agreed for column, sign in signs.items()}

    def _owner(self, column: int) -> tuple[base.Format, int]:
        place = int(np.searchsorted(self.starts, column, side="right")) - 1
        return self.parts[place], int(self.used[place][column - self.starts[place]])

    @property
    def feature_names(self) -> list[str] | None:
        if self.has_own_steps:
            return list(getattr(self.model, "feature_names_in_", ())) or None
        return self.like.feature_names

    def features_of(self, column: int) -> list[int]:
        part, own = self._owner(column)
        return list(range(self.n_features)) if self.has_own_steps else part.features_of(own)

    def is_numeric(self, column: int) -> bool:
        part, own = self._owner(column)
        return part.is_numeric(own)

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        """A member of CatBoost knows only the categories that its own trees tell apart."""
        if self.has_own_steps:
            return {}
        each = [part.categories(found) for part in self.parts[: None if self.takes_text else 1]]
        if not self.takes_text:
            return each[0]
        return {
            place: sorted({text for lists in each for text in lists[place] or ()})
            for place in each[0]
        }

    def guess_categories(self, X: Any, y: Any, places: list[int], source: str) -> dict[int, list]:
        return self.like.guess_categories(X, None, places, source)

    def n_categories(self, feature: int) -> int:
        return max(part.n_categories(feature) for part in self.parts)

    def category_places(self, seen: dict[int, list]) -> base.CategoryPlaces:
        if self.has_own_steps:
            raise self.refusal(base.OWN_STEPS)
        return super().category_places(seen)

    def check_columns(self, X: Any) -> None:
        if not self.has_own_steps:
            self.like.check_columns(X)

    def encode(self, X: Any) -> np.ndarray:
        members = zip(self.parts, self.shells, self.used, strict=True)
        return np.vstack([part.encode(shell.transform(X))[used] for part, shell, used in members])

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        members = zip(self.parts, map(unwrap, model.estimators_), strict=True)
        outputs = np.hstack([part.outputs(own.core, own.transform(X)) for part, own in members])
        link = link_of(self.tree_sum)
        return link.combined(outputs) if isinstance(link, AgainstTheRest) else outputs

    def write(self, tree_sum: TreeSum) -> Any:
        cores = []
        for part, trees in zip(self.parts, self.split(tree_sum), strict=True):
            cores.append(core := part.write(trees))
            if 0 < (getattr(core, "max_depth", None) or 0) < trees.depth:
                core.max_depth = trees.depth
        return self._around(cores)

    def retrained(self, rows: base.Training, **size: Any) -> base.Format:
        parts = []
        for part, shell, y in zip(self.parts, self.shells, self.divided(rows.y), strict=True):
            parts.append(part.retrained(rows._replace(X=shell.transform(rows.X), y=y), **size))
        return Members(self._around([part.model for part in parts]), self.shells, parts)

    def _around(self, cores: list) -> Any:
        pairs = zip(self.shells, cores, strict=True)
        return with_members(self.model, [shell.rebuild(core) for shell, core in pairs])


def _renumbered(model: TreeSum, new: np.ndarray) -> TreeSum:
    trees = [replace(t, feature=np.where(t.left >= 0, new[t.feature], 0)) for t in model.trees]
    return replace(model, trees=trees)

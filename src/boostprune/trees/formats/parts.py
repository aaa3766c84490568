"""One output of a library's model of several, read as if it were a model by itself."""

from dataclasses import replace
from typing import Any

import numpy as np

from boostprune.trees.formats.base import CategoryPlaces, Format
from boostprune.trees.losses import usual_loss
from boostprune.trees.several import MeanLoss, Several, in_units, link_of, parts_of
from boostprune.trees.tree_sum import TreeSum

# What a format says of its library, and not of one model's trees.
_OF_THE_LIBRARY = """precision is_forest counts_votes compares_floats adds_floats touching_side
absent_is_missing takes_codes marks_codes lists_unknown missing_markers takes_text n_features"""


class Alike(Format):
    """A model that takes its rows as another format, `like`, does."""

    def __init__(self, model: Any, like: Format) -> None:
        super().__init__(model)
        self.like = like
        vars(self).update({name: getattr(like, name) for name in _OF_THE_LIBRARY.split()})

    @property
    def feature_names(self) -> list[str] | None:
        return self.like.feature_names

    def category_places(self, seen: dict[int, list]) -> CategoryPlaces:
        return self.like.category_places(seen)


class OneOutput(Alike):
    """It is written as a model of the whole in which the other outputs mean nothing."""

    is_part = True

    def __init__(self, whole: Format, place: int, tree_sum: TreeSum, classes: Any) -> None:
        super().__init__(whole.model, whole)
        self.tree_sum, self.classes, self.loss = tree_sum, classes, whole.loss
        self.place, self.span = place, link_of(whole.tree_sum).spans[place]
        self.takes_offset, self.takes_fractions = whole.takes_offset, whole.takes_fractions
        self.class_weights, self.is_one_tree = whole.class_weights, whole.is_one_tree
        self.takes_any_threshold = whole.takes_any_threshold
        self.monotone, self.interactions = whole.monotone, whole.interactions

    @property
    def reads_target_statistics(self) -> bool:
        return self.like.reads_target_statistics

    @property
    def as_read(self) -> Any:
        return self.like.as_read

    def write(self, tree_sum: TreeSum) -> Any:
        whole = in_units(self.like.tree_sum)
        if not self.like.shares_trees:
            parts = [part.tree_sum.as_constant() for part in self.like.parts]
            parts[self.place] = tree_sum
            return self.like.write(self.like.join(parts))
        own = np.eye(whole.width)[link_of(whole).raw_spans[self.place]]
        trees = [replace(tree, value=tree.value @ own) for tree in tree_sum.trees]
        return self.like.write(replace(whole, base=tree_sum.base @ own, trees=trees))

    def reloaded(self, model: Any) -> Any:
        return self.like.reloaded(model)

    def check_columns(self, X: Any) -> None:
        self.like.check_columns(X)

    def encode(self, X: Any) -> np.ndarray:
        return self.like.encode(X)

    def features_of(self, column: int) -> list[int]:
        return self.like.features_of(column)

    def is_numeric(self, column: int) -> bool:
        return self.like.is_numeric(column)

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        return self.like.outputs(model, X)[:, self.span]

    def check(self, model: Any, tree_sum: TreeSum, X: Any, columns: np.ndarray, when: str) -> None:
        """The check of the whole covers this output."""


def read_as_several(whole: Format, classes: list) -> None:
    """Divide a format into outputs, given the `classes` of each, or None for a value.

    So far, its link and its loss are those of any one of them.
    """
    model, link = whole.tree_sum, whole.tree_sum.link
    widths = [len(own) if link.is_average and own is not None else 1 for own in classes]
    model.link = Several.of([link] * len(classes), widths)
    whole.is_several, whole.shares_trees, whole.classes = True, model.width > 1, None
    if whole.shares_trees:  # which no library constrains
        whole.monotone = {}
    whole.parts = [
        OneOutput(whole, place, *each)
        for place, each in enumerate(zip(parts_of(model), classes, strict=True))
    ]
    whole.loss, whole.class_weights = mean_loss(whole), None


def mean_loss(whole: Format) -> MeanLoss:
    """Return the loss of all outputs together, before they are scaled."""
    losses = [part.loss or usual_loss(part.tree_sum.link) for part in whole.parts]
    return MeanLoss(losses, link_of(whole.tree_sum).spans)

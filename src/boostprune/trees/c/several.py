"""A model that is made of parts, as one plain sum whose columns a header's `out` holds in turn.

A value takes one column, and so do two classes. More classes take one each.
"""

from dataclasses import dataclass, replace

import numpy as np

from boostprune.trees.c.leaves import unit_of
from boostprune.trees.formats.base import OWN_STEPS, Format
from boostprune.trees.links import IDENTITY, LOG, LOGISTIC, SOFTMAX, Link
from boostprune.trees.several import AgainstTheRest, link_of, parts_of
from boostprune.trees.tree_sum import TreeSum

MOST_CLASSES = 255  # of one output, since a byte holds their number
_EXPONENTIAL, _PROBABILITY = 1e-5, 1e-7  # the errors of floats: a relative and an absolute one
# Upper bounds on the bytes of each part of the code: for x86-64 and the Cortex-M, and for AVR.
_CODE_BYTES = {
    "units": (90, 200),
    "log": (250, 500),
    "logistic": (275, 540),
    "softmax": (420, 820),
    "fast exponential": (110, 160),
    "shares": (95, 160),
}


@dataclass(frozen=True, eq=False)
class Outputs:
    """Each part's stretch of the columns, the unit that its sums count in, and its link.

    `is_scaled` says whether the header has the `units`. If not, they are all 1.
    `is_one_classifier` says that the parts are classes, whose answers are made to add up to 1.
    """

    spans: list[slice]
    units: np.ndarray
    links: list[Link]
    is_scaled: bool
    is_one_classifier: bool

    @property
    def widths(self) -> list[int]:
        """The number of columns of each part."""
        return [span.stop - span.start for span in self.spans]

    @property
    def column_units(self) -> np.ndarray:
        """The unit of each column."""
        return np.repeat(self.units, self.widths)

    @property
    def link(self) -> str:
        """The name of the code that `predict` applies to every part, or "" for none."""
        if SOFTMAX in self.links:  # which takes a part of one column for two classes
            return "softmax"
        return self.links[0].name if self.links[0] in (LOG, LOGISTIC) else ""

    @property
    def table_bytes(self) -> int:
        """The size of the units and the widths."""
        n_widths = len(self.spans) * (self.link == "softmax")
        return 4 * sum(self.widths) * self.is_scaled + n_widths

    def code_bytes(self, optimize: str, is_for_avr: bool) -> int:
        """Return a bound on what the units and the links add to a header's functions."""
        parts = {"units": self.is_scaled, self.link: self.link, "shares": self.is_one_classifier}
        parts["fast exponential"] = bool(self.link) and optimize == "speed"
        return sum(_CODE_BYTES[part][is_for_avr] for part, is_in in parts.items() if is_in)

    def shown(self, model: TreeSum, answers: np.ndarray) -> np.ndarray:
        """Return those columns of a model's outputs that the header has."""
        if self.is_one_classifier:
            return answers
        each = zip(link_of(model).spans, self.widths, strict=True)
        return np.hstack([answers[:, span][:, -width:] for span, width in each])

    def response(self, raw: np.ndarray, errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what `predict` gives, and how far some errors of the columns' sums can move it."""
        raw, errors = raw * self.column_units, errors * self.column_units
        found, moved = np.empty(raw.shape), np.empty(raw.shape)
        for link, span in zip(self.links, self.spans, strict=True):
            found[:, span] = link.response(raw[:, span])
            is_relative = link == LOG or link.is_log_odds
            error = errors[span].max()
            if is_relative:
                error = np.expm1(2 * error + _EXPONENTIAL) * found[:, span]
            moved[:, span] = error + _PROBABILITY * (link.is_log_odds or link.is_average)
        if not self.is_one_classifier:
            return found, moved
        total = found.sum(axis=1, keepdims=True).clip(1e-300)
        return found / total, 2 * moved.sum(axis=1, keepdims=True) / total


def check_exportable(model: Format, has_offset: bool) -> None:
    """Refuse a model of several parts that no header can hold."""
    name = type(model.model).__name__
    if has_offset:
        raise ValueError(f"offset is for a model of one output, and not for this {name}.")
    if model.has_own_steps:
        raise TypeError(f"Cannot export this {name}: {OWN_STEPS}.")
    if model.counts_votes:
        raise TypeError(
            f"Cannot export the votes in this {name}. Shrink it first, with form='free' and "
            "without max_flash or header."
        )
    links = [part.tree_sum.link for part in model.parts]
    widths = [len(part.tree_sum.base) for part in model.parts]
    is_mixed = len({LOGISTIC if link == SOFTMAX else link for link in links}) > 1
    if is_mixed or any(k == LOGISTIC and n > 1 for k, n in zip(links, widths, strict=True)):
        raise TypeError(
            f"Cannot export this {name}: its members have different objectives, or set their "
            "classes against the rest. Export each of its estimators_ under a name of its own."
        )
    if max(widths) > MOST_CLASSES:
        raise ValueError(f"An output has {max(widths)} classes; the limit for C is {MOST_CLASSES}.")


def flattened(model: TreeSum, is_whole: bool) -> tuple[TreeSum, Outputs | None]:
    """Return a plain sum and how its columns are divided. Two classes are an ordinary model."""
    link, parts = link_of(model), parts_of(model)
    is_one_classifier = isinstance(link, AgainstTheRest)
    if is_one_classifier and len(parts) == 1:
        return parts[0], None
    shares_trees = model.width == len(model.base)
    parts = [_without_the_first_of_two(part) for part in parts]
    units, are_exact = np.array([unit_of(part) for part in parts]).T
    # One step must serve all columns. The sums of classes are compared, and so keep one unit.
    is_scaled = not is_one_classifier and bool(is_whole or are_exact.any())
    units = units if is_scaled else np.ones(len(parts))
    ends = np.cumsum([len(part.base) for part in parts]).tolist()
    spans = list(map(slice, [0, *ends], ends))
    each = list(zip(parts, spans, units, strict=True))
    if shares_trees:
        trees = [
            replace(tree, value=np.hstack([part.trees[place].value / u for part, _, u in each]))
            for place, tree in enumerate(model.trees)
        ]
    else:  # a tree adds to one column or to all
        trees = [
            replace(tree, value=values[:, None] / unit, output=span.start + tree.output + place)
            for part, span, unit in each
            for tree in part.trees
            for place, values in enumerate(tree.value.T)
        ]
    base = np.concatenate([part.base / unit for part, _, unit in each])
    outputs = Outputs(spans, units, [part.link for part in parts], is_scaled, is_one_classifier)
    return TreeSum(base, trees, IDENTITY, is_mean=model.is_mean and not is_scaled), outputs


def _without_the_first_of_two(part: TreeSum) -> TreeSum:
    if len(part.base) != 2:
        return part
    link, signs = (LOGISTIC, [-1, 1]) if part.link == SOFTMAX else (part.link, [0, 1])
    weights = np.array(signs, float)[:, None]
    trees = [
        replace(tree, value=tree.value @ weights[tree.output :][: part.width], output=0)
        for tree in part.trees
    ]
    return replace(part, base=part.base @ weights, trees=trees, link=link)

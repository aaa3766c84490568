"""Tree sums that are made of parts, each of which is an ordinary model of one output.

A *part* has a stretch of the raw columns, and its own link and loss. Either all parts share trees
whose leaves hold vectors, or each has trees of its own. Their outputs stand side by side.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from boostprune.trees.links import SOFTMAX, Link
from boostprune.trees.losses import Loss, SmoothLoss, usual_loss
from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True)
class Several(Link):
    """One of `links` for each part, which has so many raw columns as `widths` says.

    A part's raw sum and its response count in its entry of `units`, so that the solver can weigh
    all parts alike. Its outputs are always in the user's own units.
    """

    links: tuple[Link, ...]
    widths: tuple[int, ...]
    units: tuple[float, ...]

    name = "several"

    def __post_init__(self) -> None:
        for flag in ("is_positive", "is_log_odds", "is_average"):
            vars(self)[flag] = all(getattr(link, flag) for link in self.links)
        vars(self)["largest_response"] = max(link.largest_response for link in self.links)

    @classmethod
    def of(cls, links: Sequence[Link], widths: Sequence[int]) -> "Several":
        """Return the link for parts that are in their own units."""
        return cls(tuple(links), tuple(widths), (1.0,) * len(links))

    @cached_property
    def raw_spans(self) -> list[slice]:
        """Each part's raw columns."""
        return _spans(self.widths)

    @cached_property
    def spans(self) -> list[slice]:
        """Each part's columns of the outputs."""
        pairs = zip(self.links, self.widths, strict=True)
        return _spans([link.outputs(np.ones((1, width))).shape[1] for link, width in pairs])

    @cached_property
    def column_units(self) -> np.ndarray:
        """The unit of each raw column."""
        return np.repeat(self.units, self.widths)

    def response(self, raw: np.ndarray) -> np.ndarray:
        return self._each(lambda link, own: link.response(own), raw)

    def outputs(self, raw: np.ndarray) -> np.ndarray:
        return self._each(lambda link, own: link.outputs(own), raw * self.column_units)

    def response_of(self, outputs: np.ndarray) -> np.ndarray:
        """Return the response that gives some outputs."""
        pairs = zip(self.spans, self.widths, strict=True)
        own = [outputs[:, span][:, -width:] for span, width in pairs]
        return np.hstack(own) / self.column_units

    def raw_of(self, response: np.ndarray, floor: float | None = None) -> np.ndarray:
        return self._each(lambda link, own: link.raw_of(own, floor), response)

    def slope(self, response: np.ndarray) -> np.ndarray:
        return self._each(lambda link, own: link.slope(own), response)

    def rounding_error(self, sizes: np.ndarray, outputs: np.ndarray) -> np.ndarray | float:
        sizes, errors = sizes * self.column_units, np.empty(outputs.shape)
        for link, raw_span, span in zip(self.links, self.raw_spans, self.spans, strict=True):
            errors[:, span] = link.rounding_error(sizes[raw_span], outputs[:, span])
        return errors

    def allowed_leaves(self, values: np.ndarray, n_trees: int, mean: float) -> np.ndarray:
        """The mean is only the first part's, so each part's unit stands in for it."""
        return self._each(lambda link, own: link.allowed_leaves(own, n_trees, 1.0), values)

    def rounded_leaves(self, values: np.ndarray, step: float) -> np.ndarray:
        return self._each(lambda link, own: link.rounded_leaves(own, step), values)

    def _each(
        self, function: Callable[[Link, np.ndarray], np.ndarray], raw: np.ndarray
    ) -> np.ndarray:
        pairs = zip(self.links, self.raw_spans, strict=True)
        return np.hstack([function(link, raw[:, span]) for link, span in pairs])


class AgainstTheRest(Several):
    """One classifier, of which each part tells one class from the rest. Two classes need one."""

    def outputs(self, raw: np.ndarray) -> np.ndarray:
        return self.combined(super().outputs(raw))

    def combined(self, outputs: np.ndarray) -> np.ndarray:
        """Turn the parts' outputs into shares. They are all zero if no part claims a row."""
        if len(self.links) == 1:
            return outputs
        own = outputs[:, 1::2]
        return own / own.sum(axis=1, keepdims=True).clip(1e-300)

    def rounding_error(self, sizes: np.ndarray, outputs: np.ndarray) -> np.ndarray | float:
        return sizes.max() + 1

    @property
    def on_outputs(self) -> Link:
        return SOFTMAX


class MeanLoss(Loss):
    """The mean of the parts' losses, each divided by its entry of `scales`.

    `between_scales` are those for the losses between two models.
    """

    def __init__(
        self,
        losses: Sequence[Loss],
        spans: list[slice],
        scales: Sequence[float] | None = None,
        between_scales: Sequence[float] | None = None,
    ) -> None:
        self.losses, self.spans = losses, spans
        self.scales, self.between_scales = scales, between_scales
        self.fits_the_mean = all(loss.fits_the_mean for loss in losses)
        self.can_learn_labels = self.fits_the_mean
        names = {loss.score_name for loss in losses}
        is_plain = scales is None and len(names) == 1
        self.score_name = names.pop() if is_plain else "neg_mean_scaled_loss"

    def of_rows(self, truth: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        each = [loss.of_rows(truth[:, span], outputs[:, span]) for loss, span in self._parts()]
        return (np.column_stack(each) / (self.scales or 1)).mean(axis=1)

    def to_raw(self, outputs: np.ndarray) -> np.ndarray:
        return np.hstack([loss.to_raw(outputs[:, span]) for loss, span in self._parts()])

    def to_outputs(self, raw: np.ndarray) -> np.ndarray:
        return np.hstack([loss.to_outputs(raw[:, span]) for loss, span in self._parts()])

    def best_shift(self, truth: np.ndarray, raw: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.hstack(
            [loss.best_shift(truth[:, span], raw[:, span], weights) for loss, span in self._parts()]
        )

    @property
    def between_models(self) -> "MeanLoss":
        losses = [loss.between_models for loss in self.losses]
        return MeanLoss(losses, self.spans, self.between_scales, self.between_scales)

    def under(self, link: Link) -> SmoothLoss:
        """Parts that share their trees have one kind of link."""
        return usual_loss(link.links[0] if isinstance(link, Several) else link)

    def _parts(self) -> Iterator[tuple[Loss, slice]]:
        return zip(self.losses, self.spans, strict=True)


@dataclass
class Stack(TreeSum):
    """The trees of whole models, one model after another. They can differ in every rule.

    `kinds` has for each model a sum without trees, which says what its rules are.
    """

    kinds: tuple[TreeSum, ...] = ()

    @classmethod
    def of(cls, parts: Sequence[TreeSum], kind: type[Several] = Several) -> "Stack":
        """Join models that number their columns alike."""
        joined = side_by_side(parts, kind)
        kinds = tuple(replace(part, trees=[]) for part in parts)
        is_mean = all(part.is_mean for part in parts)
        return cls(joined.base, joined.trees, joined.link, is_mean=is_mean, kinds=kinds)

    @property
    def n_groups(self) -> int:
        return sum(part.n_groups for part in parts_of(self))

    def padded(self) -> TreeSum:
        return self._changed(TreeSum.padded)

    def as_constant(self) -> TreeSum:
        return self._changed(TreeSum.as_constant)

    def first_rounds(self, count: int) -> TreeSum:
        return self._changed(lambda part: part.first_rounds(count))

    def round_totals(self) -> np.ndarray:
        each = [part.round_totals() for part in parts_of(self)]
        longest = max(map(len, each))
        return np.sum([np.pad(own, (0, longest - len(own)), "edge") for own in each], axis=0)

    def raw_by_rounds(self, columns: np.ndarray, counts: list[int]) -> Iterator[np.ndarray]:
        each = [part.raw_by_rounds(columns, counts) for part in parts_of(self)]
        return map(np.hstack, zip(*each, strict=True))

    def _changed(self, function: Callable[[TreeSum], TreeSum]) -> TreeSum:
        return Stack.of([function(part) for part in parts_of(self)], type(link_of(self)))


def link_of(model: TreeSum) -> Several:
    """Return the link of a sum that is made of parts."""
    assert isinstance(model.link, Several)
    return model.link


def side_by_side(parts: Sequence[TreeSum], kind: type[Several] = Several) -> TreeSum:
    """Return the sum of which these are the parts, each with its own trees."""
    link = kind.of([part.link for part in parts], [len(part.base) for part in parts])
    trees = [
        replace(tree, output=span.start + tree.output)
        for part, span in zip(parts, link.raw_spans, strict=True)
        for tree in part.trees
    ]
    return TreeSum(np.concatenate([part.base for part in parts]), trees, link)


def parts_of(model: TreeSum) -> list[TreeSum]:
    """Return each part as a sum by itself, in its own units. A shared tree is in every one."""
    link, parts = link_of(model), []
    kinds = model.kinds if isinstance(model, Stack) else [model] * len(link.links)
    for kind, own, span, unit in zip(kinds, link.links, link.raw_spans, link.units, strict=True):
        trees = []
        for tree in model.trees:
            start, stop = span.start - tree.output, span.stop - tree.output
            if stop > 0 and start < tree.value.shape[1]:
                value = tree.value[:, max(start, 0) : stop] * unit
                trees.append(replace(tree, value=value, output=max(-start, 0)))
        parts.append(replace(kind, base=model.base[span] * unit, trees=trees, link=own))
    return parts


def with_parts(model: TreeSum, parts: Sequence[TreeSum]) -> TreeSum:
    """Return a sum like one with other parts. If it shares its trees, theirs must split alike."""
    if isinstance(model, Stack):
        return Stack.of(parts, type(link_of(model)))
    joined = side_by_side(parts)
    if model.width == len(model.base):
        rounds = zip(*(part.trees for part in parts), strict=True)
        joined.trees = [replace(own[0], value=np.hstack([t.value for t in own])) for own in rounds]
    return replace(model, base=joined.base, trees=joined.trees, link=joined.link).padded()


def in_units(model: TreeSum, units: Sequence[float] | None = None) -> TreeSum:
    """Return the same model with its parts' sums in other units, or else in the user's own."""
    if not isinstance(old := model.link, Several):
        return model
    link = replace(old, units=tuple(units or (1.0,) * len(old.links)))
    if link == old:
        return model
    factors = old.column_units / link.column_units
    trees = [
        replace(tree, value=tree.value * factors[tree.output :][: tree.value.shape[1]])
        for tree in model.trees
    ]
    return replace(model, base=model.base * factors, trees=trees, link=link)


def _spans(widths: Sequence[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]

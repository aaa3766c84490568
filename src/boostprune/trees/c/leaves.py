"""The three ways in which a header holds leaves: as whole steps, as votes, or as floats."""

from typing import NamedTuple

import numpy as np

from boostprune.trees.tree_sum import Tree, TreeSum

MOST_BITS = 15
LARGEST_SUM = 2**29  # in steps, so that an int32_t holds any sum and any difference of two
_ROUNDING = 3e-7  # of the largest leaf, which a library that stores 32-bit floats may be off by


class Leaves(NamedTuple):
    """`codes` has an array for each tree, shaped (nodes, width), of which only the leaves' count.

    Under "steps", a leaf adds `step` times its code to its tree's `floors`. Under "votes", it adds
    its tree's one entry in `floors` to the output that it names. Under "floats", a code is a value.
    If steps were made by rounding, `errors` has the most that this moved a leaf of each tree.
    """

    kind: str
    codes: list[np.ndarray]
    floors: np.ndarray
    step: float = 0.0
    errors: tuple[float, ...] = ()

    def bits(self, place: int) -> int:
        """Return the width of one tree's codes."""
        return 0 if self.kind == "floats" else int(self.codes[place].max()).bit_length()

    def divided(self, divisor: float) -> "Leaves":
        """Return leaves that add so many times less."""
        codes = [values / divisor for values in self.codes] if self.kind == "floats" else self.codes
        errors = tuple(error / divisor for error in self.errors)
        return Leaves(self.kind, codes, self.floors / divisor, self.step / divisor, errors)


def encode_leaves(trees: list[Tree], n_trees: int) -> Leaves:
    """Return the smallest form that loses nothing. A forest's values are divided by `n_trees`."""
    if not trees:
        return Leaves("steps", [], np.zeros((0, 1)))
    filled = list(map(_filled, trees))
    if filled[0].shape[1] > 1 and all(map(is_a_vote, filled)):
        codes = [values.argmax(axis=1)[:, None] for values in filled]
        return Leaves("votes", codes, np.array([values.max() for values in filled]))
    floors = np.array([values.min(axis=0) for values in filled])
    heights = [values - floor for values, floor in zip(filled, floors, strict=True)]
    error = _ROUNDING * max(np.abs(values).max() for values in filled)
    if step := _common_step(np.concatenate(heights).ravel(), error, n_trees):
        return Leaves("steps", [np.rint(h / step).astype(np.int64) for h in heights], floors, step)
    return Leaves("floats", filled, 0 * floors)


def whole_leaves(trees: list[Tree], model: TreeSum, is_mean: bool) -> Leaves:
    """Return some trees of a model as whole steps, which are rounded if they must be.

    The steps of a forest divide one tree's share, so that its votes stay exact.
    """
    reach = np.abs(model.base).astype(float)
    for tree in model.trees:
        reach[tree.output : tree.output + model.width] += np.abs(_filled(tree)).max(axis=0)
    divisor = len(model.trees) if is_mean else 1
    least = 2.0 ** np.ceil(np.log2(max(reach.max() * divisor, 1e-20) / LARGEST_SUM)) / divisor
    if not trees:
        return Leaves("steps", [], np.zeros((0, 1)), least)
    filled = list(map(_filled, trees))
    floors = np.array([values.min(axis=0) for values in filled])
    heights = [values - floor for values, floor in zip(filled, floors, strict=True)]
    error = _ROUNDING * max(np.abs(values).max() for values in filled)
    joined = np.concatenate(heights).ravel()
    exact = _common_step(joined, error, len(model.trees)) if joined.any() else least
    step = max(exact or _step_of(joined.max(), divisor, MOST_BITS - 1), least)
    if is_mean and step != exact:  # so that shares which are level stay so
        floors = step * np.rint(floors / step)
        heights = [values - floor for values, floor in zip(filled, floors, strict=True)]
    codes = [np.rint(height / step).clip(0).astype(np.int64) for height in heights]
    errors = (float(np.abs(c * step - h).max()) for c, h in zip(codes, heights, strict=True))
    return Leaves("steps", codes, floors, step, () if step == exact else tuple(errors))


def unit_of(model: TreeSum) -> tuple[float, bool]:
    """Return the step that a model's leaves would get, and whether they are whole steps already."""
    trees = [tree for tree in model.trees if tree.n_leaves > 1]
    if not trees:
        constant = model.base + sum(np.abs(tree.value).max() for tree in model.trees)
        return _step_of(np.abs(constant).max() or 1, 1, MOST_BITS - 1), False
    leaves = whole_leaves(trees, model, model.is_mean)
    return leaves.step, not leaves.errors


def _filled(tree: Tree) -> np.ndarray:
    """Return the nodes' values, with some leaf's in place of each split's."""
    return np.where(tree.left[:, None] < 0, tree.value, tree.value[-1])


def _step_of(top: float, divisor: int, bits: int) -> float:
    """Return the step under which `top` has one more than so many bits."""
    return 2.0 ** (np.floor(np.log2(top * divisor * (1 + 1e-4))) - bits) / divisor


def is_a_vote(values: np.ndarray) -> bool:
    """Whether each leaf of a tree gives the same weight to one output."""
    is_named = values != 0
    return bool((is_named.sum(axis=1) == 1).all() and (values[is_named] == values.max()).all())


def _common_step(heights: np.ndarray, error: float, n_trees: int) -> float | None:
    """Look among the powers of two, which is where `shrink` rounds to."""
    if not (top := heights.max()):
        return 1.0
    steps = sorted(_step_of(top, n, bits) for n in {1, n_trees} for bits in range(MOST_BITS))
    for step in reversed(steps):
        if all(
            np.abs(some - step * np.rint(some / step)).max() <= min(error, step / 20)
            for some in (heights[:100], heights)
        ):
            return float(step)
    return None

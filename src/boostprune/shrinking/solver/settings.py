"""What the solver may build, and how hard it tries."""

from collections.abc import Callable
from dataclasses import dataclass, field

from boostprune.trees.tree_sum import TreeSum


class BelowConstantError(ValueError):
    """A budget of bytes is less than a model without a split takes."""


@dataclass(frozen=True)
class Limits:
    """What every model must keep to, whatever its size. Columns are those of the original's trees.

    The columns on the way to a leaf must all be in one of the `groups`, if there are any. Each two
    of them must be `partners`, if those are given.
    """

    depth: int
    trees: int | None = None
    comparisons: float | None = None  # the most splits that a row of X may pass on average
    count_comparisons: Callable[[TreeSum], float] | None = None  # on every row of X
    count_in_leaves: Callable[[TreeSum], list] | None = None  # those rows, by tree and node
    columns: frozenset[int] | None = None  # the only ones that may be tested
    monotone: dict[int, int] = field(default_factory=dict)  # +1 or -1, by column
    keeps_monotone: bool = True  # whether the original is so already
    groups: list[set[int]] = field(default_factory=list)
    partners: dict[int, set[int]] | None = None

    def admit(self, model: TreeSum) -> bool:
        """Whether a part of the original keeps to the depth, the trees and the columns."""
        is_within = model.depth <= self.depth and len(model.trees) <= (
            self.trees or len(model.trees)
        )
        return is_within and (self.columns is None or set(model.used_columns) <= self.columns)

    def admit_whole(self, model: TreeSum) -> bool:
        """Whether it is also monotone where it must be and quick enough, and needs no change."""
        return self.keeps_monotone and self.admit(model) and self.excess_comparisons(model) <= 0

    def excess_comparisons(self, model: TreeSum) -> float:
        """Return by how many comparisons a model is over the limit, or 0 if there is none."""
        if self.comparisons is None or self.count_comparisons is None:
            return 0.0
        return self.count_comparisons(model) - self.comparisons

    def after(self, path: frozenset[int]) -> set[int] | frozenset[int] | None:
        """Return the columns that may follow those on a path, or None for any."""
        allowed: list = [] if self.columns is None else [self.columns]
        if self.groups:
            allowed.append(set().union(*(group for group in self.groups if path <= group)))
        if self.partners is not None:
            allowed += [self.partners[column] for column in path]
        return set(allowed[0]).intersection(*allowed[1:]) if allowed else None


@dataclass(frozen=True)
class Settings:
    """Every threshold of the solver that decides which models it finds.

    They are one rule for all tables, and were chosen on the study's tables. Tuning
    changes `label_share`, `ridge` and `synthetic_weight`.
    """

    # The sample of X on which trees are grown.
    rows_per_leaf: int = 200
    smallest_sample: int = 40_000  # rows
    largest_sample: int = 250_000
    sample_cells: int = 20_000_000  # rows times the columns that the original uses

    # What a student is fitted to.
    label_share: float = 0.0  # of a real row's target; the rest is the original's answer
    label_sharpness: float = 5  # how much less a quantile's labels are smoothed than its answers
    vote_log_odds: float = 4  # for a vote with the mean lead
    ridge: float = 40.0  # in rows of mean curvature
    low_curvature: float = 0.1  # of log odds, below which the ridge falls more slowly
    ridge_rows: int = 20_000  # at which it is that; it grows with the root of the rows

    # Synthetic rows, which the original labels.
    synthetic_per_row: float = 1.6
    fewest_synthetic: int = 12_000
    most_synthetic: int = 30_000
    synthetic_per_leaf: int = 16  # for one output, if a large model needs more than that
    most_for_leaves: int = 70_000
    row_places: int = 100_000_000  # those rows times the original's trees, which each list them all
    synthetic_weight: float = 1.0  # of one, against a real row
    rows_for_a_leaf: float = 3  # real ones with labels, beyond which that weight falls
    least_synthetic_share: float = 1 / 3  # of that weight
    share_between: float = 0.75  # of them, which lie towards a neighbour
    reach: float = 1.5  # how far, in distances to that neighbour
    lacking_category: float = 0.1  # the most weight, over X's, for one category that X lacks
    lacking_others: float = 0.04  # the same for the categories that the original does not list
    all_lacking: float = 0.5  # the same for all that X lacks
    negligible_lack: float = 0.01  # below which the held rows may speak for all

    # Tuning, by small trial runs.
    fewest_to_tune: int = 100  # rows
    held_out: float = 0.25  # of the rows, on which the trials are scored
    fewest_held: int = 10
    trial_rows: int = 40_000
    trial_leaves: int = 200  # times the root of the number of outputs
    trial_step: float = 2.5  # between the sizes on a trial's path
    trial_iterations: int = 8  # of each refit under other settings
    trial_label_share: float = 0.8  # or half of it, unless the trials show a clear difference
    trial_factor: float = 3  # by which the ridge or the synthetic weight changes
    trial_changes: int = 2  # in a row, of one setting
    # Of the loss, to change a setting. A small trial gains a little from less ridge where the final
    # model loses, and the original has seen the held-out rows, which flatters any closer imitation.
    least_gain: float = 0.04

    # One step of a path: grow, refit, cut and move.
    surplus: float = 0.3  # of a size, which is grown before cutting back to it
    discount: float = 0.7  # of a gain, for each level of depth when growing from nothing
    nearly_best: float = 0.7  # of the best stale gain, which a fresh one must reach
    rated_rows: int = 40_000  # of a leaf, from which its best split is found
    depth: int = 24  # beyond which no leaf is split
    symmetric_depth: int = 6
    tree_spacing: float = 2.5  # a forest gets the root of its leaves over this many trees
    explicit_splits: int = 1200  # up to here the whole Hessian is affordable
    iterations: int = 6  # of conjugate gradients, with a diagonal preconditioner
    explicit_iterations: int = 2  # with the whole Hessian
    average_sweeps: int = 2  # over the trees of a forest
    monotone_sweeps: int = 4
    shares_thresholds: bool = False  # between splits, to make a C header small

    # The search along the paths.
    step: float = 1.25  # between the sizes on a path
    coarse_step: float = 1.6  # when only the last size is wanted
    fine_step: float = 1.08  # when a model that has passed is trimmed
    near: int = 4  # cutting can beat growing only within so many times of the original's size
    patience: int = 2  # failures in a row that end a walk
    byte_tries: int = 8  # to meet a number of bytes
    largest_start: int = 250_000  # leaves; a larger original is first cut by its own counts
    largest_forest_start: int = 60_000
    small_up_to: int = 1200  # leaves, for one output; beyond them cutting can beat growing
    grown_up_to: int = 6000  # beyond them growing is too slow
    lead_of_growing: float = 2  # the most times fewer leaves that it then needs than cutting
    forest_grown_up_to: int = 8000
    fewest_to_stall: int = 60  # leaves for each output, before which a lack of gain ends no growth
    faithful_within: int = 3  # times the original's size, where pure imitation is also tried
    faithful_ridge: float = 0.03  # of the usual one

    # The search for a number of compiled bytes.
    flash_step: float = 1.4  # between the sizes on the way up
    flash_rounding: int = 3  # the place in `steps_for` that guides growth
    flash_tries: int = 12
    flash_filled: float = 0.985  # the share of the budget that ends the search

"""What the solver may build, and how hard it tries."""

from dataclasses import dataclass, field

from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True)
class Limits:
    """What every model must keep to, whatever its size. Columns are those of the original's trees.

    The columns on the way to a leaf must all be in one of the `groups`, if there are any. Each two
    of them must be `partners`, if those are given.
    """

    depth: int
    trees: int | None = None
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
        """Whether it is also monotone where it must be, and so needs no change."""
        return self.keeps_monotone and self.admit(model)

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
    """One rule for all tables. The values were chosen on the study's `develop` tables."""

    label_share: float = 0.0  # of a real row's target; the rest is the original's answer
    ridge: float = 40.0  # in rows of mean curvature, at 20,000 rows; it grows with their root
    synthetic_per_row: float = 1.6
    fewest_synthetic: int = 12_000
    most_synthetic: int = 30_000
    synthetic_weight: float = 1.0  # of one, against a real row
    rated_rows: int = 40_000  # of a leaf, from which its best split is found
    step: float = 1.25  # between the sizes on a path
    coarse_step: float = 1.6  # likewise, when only the last size is wanted
    surplus: float = 0.3  # of a size, which is grown before cutting back to it
    explicit_splits: int = 1200  # up to here the whole Hessian is affordable
    discount: float = 0.7  # for each level of depth when growing from nothing
    iterations: int = 6  # of conjugate gradients, with a diagonal preconditioner
    shares_thresholds: bool = False  # between splits, to make a C header small
    largest_start: int = 60_000  # leaves; a larger original is first cut by its own counts
    grown_up_to: int = 1200  # leaves, for one output; a larger boosted model is cut, not grown
    forest_grown_up_to: int = 8000

"""How hard the search for the same decisions tries."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FlipSettings:
    """One rule for all tables, which was chosen on the study's `develop` tables.

    The *band* is the distance from the boundary within which `band_rows` times `max_flips` of all
    rows lie.
    """

    band_rows: float = 4.0
    widest_band: float = 0.5  # as a share of the rows

    # The synthetic rows.
    pool_per_row: int = 50  # which the original answers, for each row of X
    smallest_pool: int = 20_000
    largest_pool: int = 300_000
    pool_cells: int = 30_000_000  # at most, in rows times the columns that the original uses
    kept_share: float = 0.2  # of the pool, mostly from near the boundary
    pilot_share: float = 0.1  # further rows, which find the band and tell how far a student is
    far_chance: float = 0.1  # of being kept, against a row on the boundary
    reach: float = 1.5
    share_between: float = 0.75
    real_weight: float = 3.0  # of a row of X, against one of the pool

    # What a student minimises.
    sharpness: float = 1.5  # the log odds that it learns at the band's edge
    sharp: float = 12.0  # the same for a second student, which puts a few splits on the boundary
    sharp_up_to: int = 64  # leaves for each tree of a round
    ridge: float = 10.0  # in rows of the largest pool; it follows the root of a pool's rows
    iterations: int = 8  # of each refit, which gains more than usual from answers without noise
    emphasis: float = 4.0  # the added weight on the boundary, if probabilities are kept too

    # The sequences of models that are tested.
    safe_flips: float = 0.5  # on the pilot rows, as a share of those that would pass
    growth: float = 1.6  # between the sizes on the way up
    grown_up_to: int = 1200  # leaves, times the root of the number of outputs
    uncut_up_to: int = 6000  # the same, if the original's trees cannot be cut
    cut_within: float = 3.0  # so many times of the original's size, cutting beats growing
    # On the way down, a step is about as long as would bring the pilot rows' flips to this share.
    aimed_flips: float = 0.8
    first_step: float = 1.35  # from the original, which says nothing about that
    shortest_step: float = 1.12
    longest_step: float = 2.0
    looked_ahead: int = 2  # models, of which none may flip fewer pilot rows than one that is tested
    spare_risk: float = 0.2  # the share of the risk that is kept for a second sequence

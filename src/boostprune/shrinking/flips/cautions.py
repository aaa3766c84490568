"""What a user should know about a result that is within `max_flips`."""

import numpy as np
import pandas as pd

from boostprune.shrinking.comparison.repeats import repeats_among
from boostprune.shrinking.comparison.result import percent
from boostprune.shrinking.flips.choose import FlipTest
from boostprune.trees.tree_sum import TreeSum

_FEWEST_LOST = 5  # rows, unless the decision is gone altogether


def lost_decision(test: FlipTest, model: TreeSum) -> str | None:
    """Say so if most rows of some decision flip, which a limit on all rows allows if it is rare."""
    decided = test.rule.of_trees(model, test.rows)
    made = np.bincount(test.wanted)
    lost = np.bincount(test.wanted[decided != test.wanted], minlength=len(made))
    is_gone = ~np.isin(np.arange(len(made)), decided)
    is_lost = (2 * lost > made) & ((lost >= _FEWEST_LOST) | is_gone)
    if not is_lost.any():
        return None
    code = int((lost * is_lost).argmax())
    share = made[code] / len(decided)
    return (
        f"The original decides {test.rule.named(code)} on {made[code]:,} validation rows "
        f"({percent(share)}), and the small model keeps {made[code] - lost[code]:,} of those. "
        f"max_flips={test.limit:g} allows that, as it is a share of all rows. To lose at most "
        f"about a fifth of them, ask for max_flips={share / 5:.2g}, or add a tolerance."
    )


def repeated_rows(test: FlipTest) -> str | None:
    """Say so if the validation rows repeat far more than those of X."""
    given, seen = (
        pd.DataFrame(rows.table.columns.T) for rows in (test.rows, test.rule.task.training.rows)
    )
    return repeats_among(given, "validation rows", like=seen)

"""What shrinking saved, and what it cost."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from boostprune.scoring.estimate import Estimate
from boostprune.scoring.footprint import latency
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum

_FORMATS = dict.fromkeys(["leaves", "trees", "bytes"], "{:,}") | {"latency": "{:.3g}"}


@dataclass(frozen=True)
class ShrinkReport:
    """A model before and after `shrink`. Printing it gives a short table.

    Attributes
    ----------
    table : DataFrame
        The rows "before" and "after" give `leaves`, `trees`, the `bytes` of the library's own file,
        the `latency` in microseconds a row, the `score`, and half its 95% `interval`. Bytes and
        latency leave out a pipeline's other steps.
    difference, difference_interval : float
        The score after less the score before, and half the paired 95% interval of that.
    scoring : str or callable
    rows : str
        Which rows were scored.
    note : str
        Why the result is only a copy, or "".
    """

    table: pd.DataFrame
    difference: float
    difference_interval: float
    scoring: Any
    rows: str
    note: str = ""

    def __str__(self) -> str:
        formats = {name: _FORMATS.get(name, "{:.5g}").format for name in self.table}
        shown = self.table.apply(lambda column: column.map(formats[column.name]))
        lines = [
            shown.rename(columns={"latency": "µs a row", "interval": "±"}).to_string(),
            f"The score is {self.scoring}, on {self.rows}; higher is better.",
            f"It changes by {self.difference:+.3g} ± {self.difference_interval:.2g} (paired, 95%).",
        ]
        return "\n".join([*lines, self.note]).strip("\n")


def measure(own: Format, model: Any, tree_sum: TreeSum, X: Any, score: Estimate) -> dict[str, Any]:
    """Return one row of a report or a curve, with the library's own bytes and latency."""
    return {
        "leaves": tree_sum.n_leaves,
        "trees": len(tree_sum.trees),
        "bytes": own.n_bytes(model),
        "latency": latency(partial(own.outputs, model), X),
        "score": score.value,
        "interval": score.margin(),
    }

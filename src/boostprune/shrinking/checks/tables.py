"""The rows that are checked, in the forms that several checks need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from boostprune.shrinking.rows import Rows, as_pandas

SAMPLED_ROWS = 5000
FEWEST_TO_COMPARE = 50  # rows, in each table
LIKE_X = "Give the validation rows the columns, dtypes and categories of X, in the same order."


@dataclass(frozen=True)
class Tables:
    """A sample of X, and any validation rows."""

    training: Rows
    validation: Rows | None

    @property
    def is_piped(self) -> bool:
        """Whether steps stand before the trees. They find columns by name, and take text."""
        return bool(self.training.reader.shell.steps)

    @cached_property
    def given(self) -> tuple[Any, Any] | None:
        """The two tables as the user gave them, if there are two."""
        if self.validation is None:
            return None
        return as_pandas(self.training.table.X), as_pandas(self.validation.table.X)

    @cached_property
    def shared_columns(self) -> list[tuple[Any, pd.Series, pd.Series]]:
        """Each name that both tables have, with its two columns."""
        X, other = self.given or (None, None)
        if not isinstance(X, pd.DataFrame) or not isinstance(other, pd.DataFrame):
            return []
        names = X.columns.intersection(other.columns) if X.columns.is_unique else ()
        return [(name, X[name], other[name]) for name in names]

    @cached_property
    def samples(self) -> tuple[Rows, Rows] | None:
        """Some rows of each table, if both have enough for their statistics to be compared."""
        training, validation = self.training, self.validation
        if validation is None or min(len(training), len(validation)) < FEWEST_TO_COMPARE:
            return None
        return (
            training.take(training.spaced(SAMPLED_ROWS)),
            validation.take(validation.spaced(SAMPLED_ROWS)),
        )

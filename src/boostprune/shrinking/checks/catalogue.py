"""The checks of a user's rows: one function each, which returns what is wrong, or None.

Each catches a mistake that no library notices, and that would give a wrong model without a word.
Its docstring has that reason, and the rows that it refuses although they are right.
"""

from collections.abc import Callable

from boostprune.shrinking.checks import columns, fit, outputs
from boostprune.shrinking.checks.tables import Tables
from boostprune.shrinking.rows import Rows

# A check can rely on those before it. So the model reads no validation row until its columns fit.
CHECKS: tuple[Callable[[Tables], str | None], ...] = (
    columns.categories_in_one_table_only,
    columns.reordered_names,
    columns.changed_dtype,
    columns.renamed_categories,
    fit.single_class,
    fit.recoded_classes,
    outputs.swapped_outputs,
    fit.lost_missing_marker,
    fit.validation_rows_of_x,
    columns.swapped_values,
)


def check_rows(training: Rows, validation: Rows | None) -> None:
    """Raise a ValueError for the first check that a sample of X or the validation rows fail."""
    tables = Tables(training, validation)
    for check in CHECKS:
        if problem := check(tables):
            raise ValueError(problem)

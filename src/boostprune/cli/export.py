"""`boostprune export`: write a saved tree model as a C header."""

from argparse import Namespace

from boostprune.cli.model_categories import Spelt
from boostprune.cli.model_file import open_file, plain_errors
from boostprune.cli.model_rows import RowReader
from boostprune.cli.outputs import check_outputs
from boostprune.core.files import write_text
from boostprune.data.columns import find_column
from boostprune.data.table import open_table
from boostprune.trees.c.header import checked_layout
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.c.text import header_text
from boostprune.trees.formats.base import Format


def run(given: Namespace) -> None:
    """Write the header, and say how large it compiles."""
    check_outputs([given.output], [given.model, given.categories, given.check])
    file, shell, form, marker = open_file(given)
    if given.missing and not given.check:
        raise ValueError(
            "Without --check, --missing takes the one number that XGBoost read as missing."
        )
    with plain_errors(given.model):
        categories = _categories(given, form)
        X = given.check and RowReader(file.model, shell, form, given).read(given.check)["X"]
        options = HeaderOptions(
            given.name,
            given.inputs,
            given.with_offset,
            categories,
            X,
            marker,
            optimize=given.optimize,
        )
        layout = checked_layout(file.model, options, at_best_round=True)
        write_text(given.output, header_text(layout))
    checked = "" if X is None else f" It answers as the model does on all {len(X):,} rows."
    print(
        f"The header is in {given.output}. It compiles to at most {layout.flash:,} bytes.{checked}"
    )


def _categories(given: Namespace, form: Format) -> dict[int, list] | None:
    """Return the categories of a table that a CatBoost model knows."""
    if given.categories is None:
        return None
    cells = open_table(given.categories, None, encoding=given.encoding)[0].sheet.columns

    def texts(feature: int) -> list[str]:
        name = find_column(cells, form.feature_names[feature] if form.feature_names else feature)
        return Spelt.of(cells[name]).filled(with_gaps=True)

    unlisted = [feature for feature, known in form.known_categories().items() if known is None]
    if not form.takes_text or not unlisted:
        raise ValueError("--categories is for a CatBoost model with categorical features.")
    return {feature: known or [] for feature, known in form.categories(texts).items()}

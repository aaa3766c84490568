"""`boostprune export`: write a saved tree model as a C header."""

from argparse import Namespace

from boostprune.cli.model_categories import Spelt
from boostprune.cli.model_file import open_file, plain_errors
from boostprune.cli.outputs import check_outputs
from boostprune.core.files import write_text
from boostprune.data.columns import find_column
from boostprune.data.table import open_table
from boostprune.trees.c.header import header, layout_of
from boostprune.trees.formats.base import Format


def run(given: Namespace) -> None:
    """Write the header, and say how large it compiles."""
    check_outputs([given.output], [given.model, given.categories])
    file, _, form, marker = open_file(given)
    if given.missing:
        raise ValueError(
            "--missing takes the one number that XGBoost was trained to read as missing."
        )
    with plain_errors(given.model):
        layout = layout_of(file.model, _categories(given, form), marker, at_best_round=True)
        write_text(given.output, header(layout, given.name))
    print(f"The header is in {given.output}. It compiles to at most {layout.flash:,} bytes.")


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

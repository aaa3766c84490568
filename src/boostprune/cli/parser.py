"""The arguments of every subcommand."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any

COMPARED = ["greedy", "tabu", "smooth_margin", "caruana"]
READING = "drop missing header unlabelled sheet date_format separator decimal encoding"
_COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN", "default": []}
_STATUS = "The exit status is 0 if every limit holds, 1 if one is missed, and 2 after an error."


def pick(given: argparse.Namespace, names: str) -> dict[str, Any]:
    """Return the arguments with these space-separated names."""
    return {name: getattr(given, name) for name in names.split()}


def as_flag(argument: str) -> str:
    """Spell an argument of the library as the command takes it."""
    return f"--{argument.replace('_', '-')}"


def _size(text: str) -> int | float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a count nor a fraction") from None


def _add(parser: Any, flag: str, purpose: str, shown: Any = None, **options: Any) -> None:
    """Add a flag whose help ends with its default, or with `shown` in its place."""
    default = options.get("default")
    default = "off" if options.get("action") == "store_true" else default
    ending = f"default: {shown or ('none' if default in (None, []) else default)}"
    ending = "required" if options.get("required") else ending
    parser.add_argument(flag, help=f"{purpose} ({ending})", **options)


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command."""
    parser = argparse.ArgumentParser(
        prog="boostprune", description="Make tree ensembles small, and see what that costs."
    )
    parser.add_argument("--version", action="version", version=version("boostprune"))
    commands = parser.add_subparsers(dest="command", required=True)
    _compare_flags(commands.add_parser("compare", help="cross-validate pruners on your data"))
    _select_flags(commands.add_parser("select", help="pick columns of model predictions"))
    _shrink_flags(commands.add_parser("shrink", help="make a saved tree model smaller"))
    _diff_flags(commands.add_parser("diff", help="compare two saved models, within limits"))
    _export_flags(commands.add_parser("export", help="write a saved tree model as a C header"))
    study = commands.add_parser(
        "study",
        help="run the quick study here",
        description="Run the packaged workflow in this folder. Other arguments go to Snakemake.",
        allow_abbrev=False,
    )
    _add(study, "--full", "run the whole thesis, not the quick study", action="store_true")
    return parser


def _table_flags(
    parser: argparse.ArgumentParser, *, has_features: bool = True, needs_target: bool = True
) -> None:
    parser.add_argument("file", type=Path, help="delimited text, ARFF, Parquet or .xlsx")
    _reading_flags(parser, has_features=has_features, needs_target=needs_target)


def _reading_flags(
    parser: argparse.ArgumentParser, *, has_features: bool, needs_target: bool
) -> None:
    table = parser.add_argument_group("reading the table")
    target = "the column to predict: a name, or a position from 0, or -1"
    if needs_target:
        _add(table, "--target", target, required=True, metavar="COLUMN")
    else:  # for a saved model
        target += "; repeat it for each of several outputs, in the order of training"
        _add(table, "--target", target, action="append", metavar="COLUMN")
    _add(table, "--drop", "columns to leave out", **_COLUMNS)
    if has_features:
        _add(table, "--nominal", "columns to read as categories", **_COLUMNS)
        _add(table, "--keep", "features that only look like identifiers", **_COLUMNS)
    words = {"nargs": "*", "action": "extend", "metavar": "TEXT"}
    _add(table, "--missing", "what stands for a missing value", "? NA NaN and the like", **words)
    switch = argparse.BooleanOptionalAction
    _add(table, "--header", "whether the columns have names", "they do", action=switch)
    rows = {"choices": ["error", "drop"], "default": "error"}
    _add(table, "--unlabelled", "what becomes of rows without a target", **rows)
    _add(table, "--sheet", "which sheet of a workbook", "the first", metavar="NAME")
    _add(table, "--date-format", "such as %%d/%%m/%%Y", "found from the file", metavar="FORMAT")
    _add(table, "--separator", "the character between cells", "found from the file")
    _add(table, "--encoding", "of the text, such as cp1251", "found from the file", metavar="NAME")
    marks = {"choices": ".,", "metavar": "MARK"}
    _add(table, "--decimal", "the decimal mark, '.' or ','", "found from the file", **marks)


def _selection_flags(parser: argparse.ArgumentParser, scoring: str, default: str) -> None:
    _add(parser, "--scoring", f"a scikit-learn score, such as roc_auc, {scoring}", default)
    _add(parser, "--positive", "the positive of two classes", "1 or true", metavar="LABEL")
    _add(parser, "--plugins", "modules that register pruners", nargs="+", default=[])
    _add(parser, "--seed", "the seed of all random choices", type=int, default=0)


def _compare_flags(parser: argparse.ArgumentParser) -> None:
    _table_flags(parser)
    _add(parser, "-k", "members to keep, as a count or a fraction", type=_size, default=0.21)
    _add(parser, "--members", "members to train", type=int, default=101)
    _add(parser, "--ensemble", "what to train", choices=["boosting", "forest"], default="boosting")
    methods = f"{' '.join(COMPARED)}, and hill_climb with --scoring"
    _add(parser, "--methods", "the pruners to compare", methods, nargs="+")
    _add(parser, "--folds", "folds of the cross-validation", type=int, default=10)
    _add(parser, "--repeats", "how often to repeat it", type=int, default=1)
    _selection_flags(parser, "to report and for hill_climb to raise", "the error alone")
    folder = {"type": Path, "metavar": "DIR"}
    _add(parser, "--output", "where the tables and the curve go", "NAME-comparison", **folder)


def _model_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a file of XGBoost, LightGBM, CatBoost or skops")
    _trust_flags(parser)


def _trust_flags(parser: argparse.ArgumentParser) -> None:
    _add(parser, "--allow-pickle", "load a pickle, which can run any code", action="store_true")
    _add(parser, "--trust", "further types to load from a skops file", nargs="+", default=[])


def _export_flags(parser: argparse.ArgumentParser) -> None:
    _model_flags(parser)
    _add(parser, "--output", "the header", type=Path, required=True)
    _add(parser, "--name", "the start of every name in it", default="model")
    _header_flags(parser)
    _add(parser, "--with-offset", "the model was trained with an offset", action="store_true")
    _add(parser, "--check", "a table whose rows are checked too", type=Path, metavar="FILE")
    _add(parser, "--categories", "a table with CatBoost's categories", type=Path, metavar="FILE")
    _reading_flags(parser, has_features=True, needs_target=False)
    parser.set_defaults(weight=None, offset=[], groups=None, by=None)


def _header_flags(parser: argparse.ArgumentParser) -> None:
    types = {"choices": ["float", "double", "int16", "int32"], "default": "float"}
    _add(parser, "--inputs", "the type of the C header's features", **types)
    goals = {"choices": ["size", "speed"], "default": "size"}
    _add(parser, "--optimize", "what the C header is made for", **goals)


def _shrink_flags(parser: argparse.ArgumentParser) -> None:
    parser.description = "Give a size, or --validation. Without --target, the model is imitated."
    parser.epilog = _STATUS
    _model_flags(parser)
    _table_flags(parser, needs_target=False)
    _add(parser, "--output", "the new file, in the model's format", type=Path, required=True)
    _add(parser, "--max-leaves", "the budget in leaves", type=int)
    _add(parser, "--max-bytes", "the budget in bytes of the new file", type=float)
    _add(parser, "--max-flash", "the budget in bytes of the compiled C header", type=int)
    _add(parser, "--max-comparisons", "the mean number of splits that a row may pass", type=float)
    _header_flags(parser)
    _add(parser, "--max-depth", "of every tree", "the original's", type=int)
    _add(parser, "--max-trees", "of the whole model", type=int)
    _add(parser, "--max-features", "that the model may use", type=int)
    _add(parser, "--validation", "a table of rows that trained nothing", type=Path, metavar="FILE")
    _limit_flags(parser, relative_tolerance="0.02 if no other limit is given")
    signs = _COLUMNS | {"metavar": "NAME=SIGN"}
    _add(
        parser, "--monotone", "such as age=-1, if the answer may only fall", "the model's", **signs
    )
    forms = {"choices": ["same", "free"], "default": "same"}
    _add(parser, "--form", "free allows a smaller form of forest or CatBoost tree", **forms)
    _report_flags(parser)
    picture = {"type": Path, "metavar": "PICTURE"}
    _add(parser, "--curve", "what each size costs, as .png, .svg or .pdf", **picture)
    switch = argparse.BooleanOptionalAction
    _add(parser, "--progress", "whether to show a bar", "in a terminal", action=switch)
    _add(parser, "--jobs", "threads", type=int, default=2)
    _add(parser, "--seed", "the seed of all random choices", type=int, default=0)


def _diff_flags(parser: argparse.ArgumentParser) -> None:
    parser.description = "Show what changes on rows that trained neither model, and check limits."
    parser.epilog = _STATUS
    parser.add_argument("old", type=Path, help="a file of XGBoost, LightGBM, CatBoost or skops")
    parser.add_argument("new", type=Path, help="the model that would replace it, of any library")
    _trust_flags(parser)
    _table_flags(parser, needs_target=False)
    _limit_flags(parser)
    _report_flags(parser)
    _add(parser, "--each-group", "the limits hold for each group of --by too", action="store_true")


def _limit_flags(parser: argparse.ArgumentParser, relative_tolerance: str | None = None) -> None:
    share = {"type": float, "metavar": "SHARE"}
    _add(parser, "--max-flips", "of the decisions that may change, such as 0.01", **share)
    purpose = "the probability or value from which the decision is yes"
    _add(parser, "--threshold", purpose, "the model's own decision", type=float)
    _add(parser, "--tolerance", "the loss of score to accept", type=float)
    _add(parser, "--relative-tolerance", "the same as a share", relative_tolerance, **share)
    purpose = "a scikit-learn score; may be repeated"
    _add(parser, "--scoring", purpose, "the model's loss", action="append")
    yes = "the later one; for a score of shrink, 1 or true"
    _add(parser, "--positive", "the positive of two classes", yes, metavar="LABEL")
    _add(parser, "--weight", "the column of row weights", metavar="COLUMN")
    _add(parser, "--offset", "the column of base_margin or init_score, or one a class", **_COLUMNS)
    _add(parser, "--groups", "the column of query ids, for a ranker", metavar="COLUMN")


def _report_flags(parser: argparse.ArgumentParser) -> None:
    _add(parser, "--report", "what changed, as .html or .json", type=Path, metavar="FILE")
    _add(parser, "--by", "a column by which the changes are broken down", metavar="COLUMN")


def _select_flags(parser: argparse.ArgumentParser) -> None:
    parser.description = (
        "Each column holds one model's out-of-fold labels, values, or probabilities of the "
        "positive class. For more classes, name a model's columns MODEL:CLASS."
    )
    _table_flags(parser, has_features=False)
    _add(parser, "-k", "how many models to keep", type=int, required=True)
    _add(parser, "--method", "the pruner", default="auto")
    tasks = ["classification", "regression"]
    _add(parser, "--task", "what the models predict", "found from the file", choices=tasks)
    _selection_flags(parser, "to choose by", "squared error")
    _add(parser, "--output", "a file to write the choice to as well", type=Path, metavar="CSV")

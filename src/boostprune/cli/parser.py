"""The arguments of every subcommand."""

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any


def pick(given: argparse.Namespace, names: str) -> dict[str, Any]:
    """Return the arguments with these space-separated names."""
    return {name: getattr(given, name) for name in names.split()}


def _size(text: str) -> int | float:
    try:
        return int(text) if text.isdecimal() else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a count nor a fraction") from None


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command."""
    parser = argparse.ArgumentParser(
        prog="boostprune", description="Keep the k of T models that vote best together."
    )
    parser.add_argument("--version", action="version", version=version("boostprune"))
    commands = parser.add_subparsers(dest="command", required=True)

    table = argparse.ArgumentParser(add_help=False)
    columns: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
    table.add_argument("file", type=Path, help="a CSV or ARFF file")
    table.add_argument("--target", required=True, metavar="COLUMN", help="the true labels")
    table.add_argument("--drop", **columns, default=[], help="columns to leave out")
    table.add_argument("--separator", help="only if the file is ambiguous")
    table.add_argument("--decimal", choices=".,", metavar="MARK", help="'.' or ',', likewise")
    table.add_argument("--plugins", nargs="+", default=[], help="modules that register pruners")
    table.add_argument("--seed", type=int, default=0)

    compare = commands.add_parser(
        "compare", parents=[table], help="cross-validate pruners on your data"
    )
    compare.add_argument(
        "-k", type=_size, default=0.21, help="a count or fraction (default: 21 of 101)"
    )
    compare.add_argument("--members", type=int, default=101, help="T (default: 101)")
    compare.add_argument("--ensemble", choices=["boosting", "forest"], default="boosting")
    compare.add_argument(
        "--methods", nargs="+", default=["greedy", "tabu", "smooth_margin", "caruana"]
    )
    compare.add_argument("--folds", type=int, default=10)
    compare.add_argument("--repeats", type=int, default=1)
    compare.add_argument("--nominal", **columns, default=[], help="columns to read as levels")
    compare.add_argument("--keep", **columns, default=[], help="features that only look like IDs")
    compare.add_argument(
        "--output", type=Path, metavar="DIR", help="default: <file name>-comparison"
    )

    select = commands.add_parser(
        "select", parents=[table], help="pick columns of model predictions"
    )
    select.add_argument("-k", type=int, required=True, help="how many models to keep")
    select.add_argument("--method", default="tabu")
    select.add_argument("--output", type=Path, metavar="CSV", help="also write the choice here")

    study = commands.add_parser(
        "study",
        help="run the quick study here",
        description="Run the packaged workflow in this folder. Other arguments go to Snakemake.",
        allow_abbrev=False,
    )
    study.add_argument("--full", action="store_true", help="the whole thesis, not the quick study")
    return parser

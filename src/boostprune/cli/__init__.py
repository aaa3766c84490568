"""The `boostprune` command. Each subcommand has a file, loaded on use so that help is instant."""

import io
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from boostprune.cli.parser import make_parser
from boostprune.cli.study import run_study


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one subcommand and return its exit status."""
    parser = make_parser()
    given, rest = parser.parse_known_args(arguments)
    if given.command == "study":
        return run_study(given.full, rest)
    if rest:
        parser.error(f"unrecognised arguments: {' '.join(rest)}")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack the letters of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"boostprune: warning: {message}\n"
    try:
        import_module(f"boostprune.cli.{given.command}").run(given)
    except (ValueError, OSError) as error:
        print(f"boostprune: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0

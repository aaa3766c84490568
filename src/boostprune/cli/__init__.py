"""The `boostprune` command. Each subcommand has a file, loaded on use so that help is instant."""

import io
import sys
import traceback
import warnings
from collections.abc import Sequence
from importlib import import_module

from boostprune.cli.parser import make_parser
from boostprune.cli.study import run_study

_GATES = ("diff", "shrink")  # whose status is 1 for a missed limit, and so 2 for an error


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
    failed = 2 if given.command in _GATES else 1
    try:
        return import_module(f"boostprune.cli.{given.command}").run(given) or 0
    except (ValueError, OSError) as error:
        print(f"boostprune: {error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    except Exception:  # Python's own status for this is 1, which would pass for a missed limit
        if given.command not in _GATES:
            raise
        traceback.print_exc()
    return failed

"""Open the model file of a command."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from boostprune.core.wrappers import Shell
from boostprune.shrinking.shells import open_shell
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.dispatch import format_of, open_model
from boostprune.trees.formats.files import ModelFile, load_model


class Opened(NamedTuple):
    """A file, its model's wrappers, its trees, and any number that it takes as missing."""

    file: ModelFile
    shell: Shell
    format: Format
    marker: float | None


def open_file(given: Namespace) -> Opened:
    """Read the model. If it takes a marker, that is the one number among --missing."""
    file, marker = load_model(given.model, given.allow_pickle, given.trust), None
    with plain_errors(given.model):
        shell = open_shell(file.model)
        numbers = [word for word in given.missing or () if _is_number(word)]
        if format_of(shell.core).takes_marker and len(numbers) == 1:
            marker = float(numbers[0])  # which must not touch the target, as 0 would
            given.missing = [word for word in given.missing if word not in numbers] or None
        trees = open_model(shell.core, missing=marker, at_best_round=True)
    if n_rounds := trees.best_rounds:
        print(
            f"{given.model} stopped early, so its best {n_rounds} rounds are used.", file=sys.stderr
        )
    return Opened(file, shell, trees, marker)


@contextmanager
def plain_errors(path: Path) -> Iterator[None]:
    """Turn whatever a library raises on a model into one line."""
    try:
        yield
    except (TypeError, RuntimeError) as error:  # a model that is refused, or fails a check
        raise ValueError(error) from error
    except Exception as error:
        is_ours = isinstance(error, ValueError | OSError) and type(error).__name__ != "XGBoostError"
        if is_ours:
            raise
        cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:300]}"
        raise ValueError(f"{path} is damaged, or does not fit the table ({cause}).") from error


def _is_number(word: str) -> bool:
    return word.lstrip("+-").replace(".", "", 1).isdecimal() or word == "nan"

"""Open the model file of a command."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from boostprune.core.wrappers import Shell, unwrap
from boostprune.shrinking.shells import behind_threshold, open_shell
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.dispatch import format_of, open_model
from boostprune.trees.formats.files import ModelFile, load_model


class Opened(NamedTuple):
    """A file, its model's wrappers, its trees, and any number that it takes as missing."""

    file: ModelFile
    shell: Shell
    format: Format
    marker: float | None

    @property
    def as_read(self) -> Any:
        """The whole model, such that its own `predict` stops at the round that is read."""
        return self.format.as_read if self.shell.core is self.file.model else self.file.model


class _Untreed(Format):
    """What a table's reader needs to know of a model whose trees cannot be read, if it has any."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        if not hasattr(model, "predict") or not hasattr(model, "n_features_in_"):
            raise TypeError(f"A {type(model).__name__} is not a fitted model that can be compared.")
        self.classes, self.n_features = getattr(model, "classes_", None), model.n_features_in_
        if isinstance(self.classes, list):  # those of each output
            self.parts = [Format(model) for _ in self.classes]
            for part, classes in zip(self.parts, self.classes, strict=True):
                part.classes = classes
            self.classes, self.is_several = None, True


def open_file(given: Namespace) -> Opened:
    """Read a model of trees. If it takes a marker, that is the one number among --missing."""
    file = load_model(given.model, given.allow_pickle, given.trust)
    with plain_errors(given.model):
        return _with_trees(given.model, file, given)


def open_any_file(path: Path, given: Namespace) -> Opened:
    """Read a model of trees as `open_file` does, or else any other that can predict."""
    file = load_model(path, given.allow_pickle, given.trust)
    with plain_errors(path):
        try:
            return _with_trees(path, file, given)
        except TypeError:
            shell = behind_threshold(file.model) or unwrap(file.model)
            if type(shell.core).__name__ in ("Booster", "CatBoost"):  # which only its trees explain
                raise
            return Opened(file, shell, _Untreed(shell.core), None)


def _with_trees(path: Path, file: ModelFile, given: Namespace) -> Opened:
    shell, marker = open_shell(file.model), None
    numbers = [word for word in given.missing or () if _is_number(word)]
    if format_of(shell.core).takes_marker and len(numbers) == 1:
        marker = float(numbers[0])  # which must not touch the target, as 0 would
        given.missing = [word for word in given.missing if word not in numbers] or None
    trees = open_model(shell.core, missing=marker, at_best_round=True)
    if n_rounds := trees.best_rounds:
        print(f"{path} stopped early, so its best {n_rounds} rounds are used.", file=sys.stderr)
    return Opened(file, shell, trees, marker)


@contextmanager
def plain_errors(path: Path | str) -> Iterator[None]:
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

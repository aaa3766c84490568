"""Pruners by name, for the library, the command line and the study alike."""

import inspect
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from boostprune.core.names import check_choice
from boostprune.pruning.catalogue import BUILT_IN
from boostprune.pruning.checks import MAX_MEMBERS

Function = TypeVar("Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Pruner:
    """Where a pruner lives, what it needs, and whether one ordering serves every k."""

    source: str | Callable[..., Any]
    needs: str = "cost"
    ordered: bool = False
    regression: bool = False
    holds_probabilities: bool = False  # of every member at once, if the vote averages them
    max_members: int = MAX_MEMBERS

    @property
    def location(self) -> tuple[str, str]:
        """The module and name of the function, found without importing it."""
        if callable(self.source):
            return self.source.__module__, self.source.__qualname__
        module, name = self.source.split(":")
        return f"boostprune.pruning.methods.{module}", name

    @property
    def function(self) -> Callable[..., Any]:
        """The function `(problem, k, rng, **options)`."""
        module, name = self.location
        return self.source if callable(self.source) else getattr(import_module(module), name)

    @property
    def options(self) -> list[str]:
        """The names of the function's own settings."""
        return list(inspect.signature(self.function).parameters)[3:]

    def check_options(self, name: str, options: Iterable[str]) -> None:
        """Refuse options that the function would not use."""
        for option in options:
            check_choice(f"option of {name}", option, self.options)

    def check_pool(self, name: str, n_members: int, is_regression: bool) -> None:
        """Refuse a pool that is too large, or of the wrong kind."""
        if n_members > self.max_members:
            raise ValueError(
                f"{n_members:,} members exceed the limit of {self.max_members:,} for the method "
                f"{name!r}. Prune parts of the pool first."
            )
        if is_regression and self.needs == "predictions" and not self.regression:
            raise ValueError(
                f"The method {name!r} counts wrong votes, so it needs classes. For regressors, "
                "use 'tabu' or 'hill_climb'."
            )


_PRUNERS = {name: Pruner(source, **traits) for name, (source, traits) in BUILT_IN.items()}


def register_pruner(
    name: str, *, needs: str = "cost", ordered: bool = False, regression: bool = False
) -> Callable[[Function], Function]:
    """Register a function `(problem, k, rng, *, option=default)` that returns k members.

    Parameters
    ----------
    name : str
        Lower-case letters, digits and underscores.
    needs : {"cost", "predictions", "nothing"}
        What it reads from the `Problem`. Only "cost" includes the penalty.
    ordered : bool
        Whether the first j members returned are its answer for k = j.
    regression : bool
        Whether it can read a regressor's predictions. One that reads only the cost always can.
    """
    check_choice("value of needs", needs, ("cost", "predictions", "nothing"))
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name == "full":
        raise ValueError(f"{name!r} cannot name a pruner: use a-z, 0-9 and _, and not 'full'.")

    def register(function: Function) -> Function:
        pruner = Pruner(function, needs, ordered, regression)
        if name in _PRUNERS and _PRUNERS[name].location != pruner.location:
            raise ValueError(f"A pruner named {name!r} is already registered.")
        _PRUNERS[name] = pruner
        return function

    return register


def pruner_names() -> list[str]:
    """Return every registered name."""
    return list(_PRUNERS)


def find_pruner(name: str) -> Pruner:
    """Return the entry for `name`, or raise a ValueError with the nearest name."""
    check_choice("method", name, _PRUNERS)
    return _PRUNERS[name]

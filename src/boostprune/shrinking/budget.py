"""What the user asks of the small model."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from boostprune.core.checks import as_whole, check_between, check_count
from boostprune.core.names import check_choice
from boostprune.trees.c.options import HeaderOptions

SIZES = ("max_leaves", "max_bytes", "max_flash", "max_comparisons")
LIMITS = ("max_depth", "max_trees", "max_features")
TOLERANCES = ("tolerance", "relative_tolerance")
BYTES_A_LEAF = 3  # of a C header, as a first guess


@dataclass(frozen=True, kw_only=True)
class Budget:
    """All that is asked of the small model, in the arguments of `shrink` that have these names.

    Every one of `scorings` must be within a tolerance, and the first decides between models. None
    among them is the model's own loss. `positive` is the class that a scorer takes for yes.
    `threshold_class` is the one whose probability `threshold` is for, if it is not the later one.
    """

    max_leaves: int | None = None
    max_bytes: int | None = None
    max_comparisons: float | None = None
    max_depth: int | None = None
    max_trees: int | None = None
    max_features: int | None = None
    tolerance: float | None = None
    relative_tolerance: float | None = None
    max_flips: float | None = None
    threshold: float | None = None
    threshold_class: Any = None
    size: Callable[[Any], int] | None = None
    max_flash: int | None = None
    header: HeaderOptions | None = None
    scorings: tuple = (None,)
    positive: Any = 1
    monotone: Any = None
    form: str = "same"

    def __post_init__(self) -> None:
        check_choice("form", self.form, ("same", "free"))
        for name, value in self.given(SIZES + LIMITS).items():
            object.__setattr__(self, name, as_whole(value))

    @property
    def likely_leaves(self) -> int:
        """The limit on leaves, or else a guess from that on flash, or else 0."""
        return self.max_leaves or (self.max_flash or 0) // BYTES_A_LEAF

    @property
    def needs_header(self) -> bool:
        """Whether the small model is made for a C header, and so must have one."""
        return self.max_flash is not None or bool(self.header and self.header.is_whole)

    def given(self, names: tuple[str, ...]) -> dict[str, Any]:
        """Return those of some arguments that are set."""
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def spelt(self, names: tuple[str, ...]) -> str:
        """Return those of some arguments that are set, as words for a message."""
        return " and ".join(f"{name}={value:g}" for name, value in self.given(names).items())

    def check(self, has_validation: bool, spell: Callable[[str], str] = str) -> None:
        """Refuse a budget that makes no sense. `spell` turns a name into what the user typed."""
        for name, value in self.given(SIZES + LIMITS).items():
            if name == "max_comparisons":  # a mean, which need not be whole
                check_between(spell(name), value, 1, math.inf, ends=True)
            else:
                check_count(spell(name), value)
        for name, value in self.given(TOLERANCES).items():
            check_between(spell(name), value, 0, math.inf, ends=True)
        if len(self.given(TOLERANCES)) > 1:
            raise ValueError(f"Give one of {' and '.join(map(spell, TOLERANCES))}.")
        if self.max_flash is not None and self.max_bytes is not None:
            raise ValueError(f"Give one of {spell('max_bytes')} and {spell('max_flash')}.")
        if self.size is not None and (self.max_bytes is None or not callable(self.size)):
            raise ValueError("size must be a function from a model to its bytes, for max_bytes.")
        if self.max_flips is not None:
            check_between(spell("max_flips"), self.max_flips, 0, 1)
        elif self.threshold is not None:
            raise ValueError(f"{spell('threshold')} is for {spell('max_flips')}. Give that too.")
        if not has_validation and self.given((*TOLERANCES, "max_flips")):
            asked = "A tolerance" if self.given(TOLERANCES) else spell("max_flips")
            raise ValueError(f"{asked} needs {spell('validation')}: rows that trained nothing.")
        if not has_validation and not self.given(SIZES + LIMITS):
            raise ValueError(
                f"Give {spell('max_leaves')} or {spell('max_bytes')}, or else "
                f"{spell('validation')} to decide a tolerance on: rows that trained nothing."
            )

"""Match the texts of a table's columns with the categories that a saved model knows."""

import sys
from collections import Counter
from difflib import get_close_matches
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from boostprune.data.spellings import MISSING
from boostprune.trees.formats.base import category_key

# The shares of the rows by which unknown categories may exceed chance. The first holds if one of
# them is spelt like a category of the model that the table lacks.
RENAMED_SHARE, UNKNOWN_SHARE, ALIKE = 0.02, 0.2, 0.5


class Spelt(NamedTuple):
    """A column's distinct texts exactly as they stand in the file, and each row's position."""

    texts: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, cells: pa.ChunkedArray) -> "Spelt":
        """A cell without a value is spelt as pandas spells it in text."""
        encoded = cells.cast(pa.string()).fill_null("nan").dictionary_encode().combine_chunks()
        return cls(encoded.dictionary.to_pylist(), encoded.indices.to_numpy())

    def filled(self, with_gaps: bool = False) -> list[str]:
        """Return the texts that are values."""
        return [text for text in self.texts if with_gaps or category_key(text) not in MISSING]

    def by_row(self) -> np.ndarray:
        """Return each row's text without its padding, or None for an empty cell."""
        texts = [None if category_key(t) in ("", "nan") else t.strip() for t in self.texts]
        return np.array(texts, object)[self.codes]

    def sorted_values(self) -> list:
        """Return the categories that pandas would make."""
        texts = sorted({text.strip() for text in self.filled()})
        numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce")
        return texts if numbers.isna().any() else sorted(set(numbers.tolist()))

    def matched(self, known: list, where: str, *, as_text: bool, lists_all: bool) -> Any:
        """Return the column in the model's categories.

        `as_text` keeps the unknown ones. Unless `lists_all`, `known` has only those that this
        column has too.
        """
        found = matches(self.texts, known)
        self._check_unknown(found, known, lists_all, where)
        if as_text:
            kept = [
                text if name is None else name for text, name in zip(self.texts, found, strict=True)
            ]
            return pd.Series(np.array(kept, object)[self.codes], dtype=object)
        positions = pd.Index(known, dtype=object).get_indexer(pd.Index(found, dtype=object))
        return pd.Categorical.from_codes(positions[self.codes], known)

    def _check_unknown(self, found: list, known: list, lists_all: bool, where: str) -> None:
        """Refuse categories that seem to have been renamed, and name any other unknown ones.

        By chance, about as many rows have a new category as have one that occurs once (Good, 1953).
        """
        counts = np.bincount(self.codes, minlength=len(self.texts))
        is_filled = np.array([category_key(text) not in MISSING for text in self.texts], bool)
        is_unknown = is_filled & np.array([name is None for name in found], bool)
        n_unknown, n_filled = counts[is_unknown].sum(), counts[is_filled].sum()
        if not n_unknown or not known:
            return
        commonest = np.flatnonzero(is_unknown)[np.argsort(-counts[is_unknown], kind="stable")]
        examples = [self.texts[code] for code in commonest[:5]]
        unknown = (
            f"{where}: {n_unknown:,} of {len(self.codes):,} rows have a category that the model "
            f"reads as unknown, such as {examples}"
        )
        by_chance = min((counts[is_filled] == 1).sum(), n_filled / 2)
        excess, present = (n_unknown - by_chance) / n_filled, set(found)
        absent = [str(name) for name in known if name not in present]
        alike = [name for text in examples for name in get_close_matches(text, absent, 1, ALIKE)]
        if lists_all and excess > (RENAMED_SHARE if alike else UNKNOWN_SHARE):
            lacking = f", and no row has its {(alike or absent)[:5]}" * bool(absent)
            raise ValueError(
                f"{unknown}{lacking}. Spell them as in training, or empty those cells if they are "
                "new categories."
            )
        print(f"{unknown}.", file=sys.stderr)


def matches(texts: list[str], known: list) -> list:
    """Return for each text the category that is spelt so, or the only one like it, or None."""
    counts = Counter(map(category_key, known))
    alike = {category_key(name): name for name in known if counts[category_key(name)] == 1}
    exact = {str(name): name for name in known}
    return [
        exact.get(text, exact.get(text.strip(), alike.get(category_key(text)))) for text in texts
    ]


def of_encoders(step: Any, names: list[str]) -> dict[int, list | None]:
    """Return the lists of text categories of the encoders that read a pipeline's own columns."""
    if hasattr(step, "transformers_"):
        found = [of_encoders(part, names) for _, part, _ in step.transformers_]
        return {place: known for lists in found for place, known in lists.items()}
    if hasattr(step, "steps"):
        return of_encoders(step.steps[0][1], names)
    lists = zip(
        getattr(step, "feature_names_in_", ()), getattr(step, "categories_", ()), strict=False
    )
    return {
        names.index(name): known.tolist()
        for name, known in lists
        if name in names and all(isinstance(category, str) for category in known)
    }

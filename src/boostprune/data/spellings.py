"""A column of text as its distinct spellings, which is where all close reading happens."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

NEVER_A_CATEGORY = frozenset({"", "?", "nan", "#n/a", "<na>"})
MISSING = NEVER_A_CATEGORY | {"na", "n/a", "null"}  # in any letter case
INVISIBLE = "\ufeff\u200b\u200e\u200f"
HIDDEN = dict.fromkeys(map(ord, INVISIBLE))  # for `str.translate`, which then deletes them
_PADDING = " \t\n\r\f\v\u00a0\u202f\u3000" + INVISIBLE


def trimmed(cells: Any) -> Any:
    """Remove the padding of PyArrow text."""
    return pc.utf8_trim(cells, _PADDING)


class Spellings(NamedTuple):
    """Distinct texts in the order of first use, and each row's position among them, or -1."""

    texts: pa.Array
    codes: np.ndarray

    @classmethod
    def of(cls, cells: pa.ChunkedArray, *, trim: bool = True) -> "Spellings":
        """Collect the spellings, in one Unicode form."""
        encoded = cells.dictionary_encode().combine_chunks()
        texts = encoded.dictionary
        if not pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
            plain = (unicodedata.normalize("NFC", t.translate(HIDDEN)) for t in texts.to_pylist())
            texts = pa.array(plain, pa.string())
        again = (pc.utf8_trim_whitespace(texts) if trim else texts).dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy()
        if len(again.dictionary) < len(texts):
            codes = np.append(again.indices.to_numpy(), np.int32(-1))[codes]
        return cls(again.dictionary, codes)

    def matching(self, pattern: str) -> np.ndarray:
        """Mark the texts that match a pattern from end to end."""
        return marks(pc.match_substring_regex(self.texts, f"^(?:{pattern})$"))

    def among(self, words: Collection[str], *, any_case: bool) -> np.ndarray:
        """Mark the texts that are one of some words."""
        texts = pc.utf8_lower(self.texts) if any_case else self.texts
        return marks(pc.is_in(texts, pa.array(list(words), pa.string())))

    def without(self, missing: np.ndarray) -> "Spellings":
        """Treat the marked texts as missing."""
        if not missing.any():
            return self
        places = np.append(np.where(missing, -1, np.cumsum(~missing) - 1), -1).astype(np.int32)
        return Spellings(self.texts.filter(pa.array(~missing)), places[self.codes])

    def share_of_rows(self, marked: np.ndarray) -> float:
        """Return the share of the filled cells whose text is marked."""
        return float(marked[self.codes[self.codes >= 0]].mean()) if marked.any() else 0

    def first(self, marked: np.ndarray) -> tuple[int, str]:
        """Return the first row whose text is marked, and that text."""
        place = int(marked.argmax())
        return int(np.argmax(self.codes == place)), self.texts[place].as_py()

    def spread(self, values: np.ndarray, missing: Any = np.nan) -> np.ndarray:
        """Give each row the value of its text."""
        return np.append(values, missing).take(self.codes)

    def categories(self) -> pd.Categorical:
        """Return the column with sorted categories."""
        each = pd.Categorical(self.texts.to_pylist())
        codes = self.spread(each.codes, each.codes.dtype.type(-1))
        return pd.Categorical.from_codes(codes, each.categories, validate=False)

    def twins(self, *, loosely: bool) -> tuple[int, int] | None:
        """Find an earlier and a later text that differ only in letter case, or `loosely`."""
        seen: dict[str, int] = {}
        for place, text in enumerate(self.texts.to_pylist()):
            key = loose_key(text) if loosely else text.casefold()
            if seen.setdefault(key, place) != place:
                return seen[key], place
        return None


def loose_key(text: str) -> str:
    """Return a text without letter case, accents, a final full stop, and marks between words."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    text = re.sub(r"(?<=[^\W\d])[\s_-]+(?=[^\W\d])|(?<=\w)\.$", "", text)
    return " ".join(text.replace("’", "'").split()).casefold()


def marks(mask: pa.Array) -> np.ndarray:
    """Return a PyArrow mask as NumPy's."""
    return mask.to_numpy(zero_copy_only=False)

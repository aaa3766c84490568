"""Tables whose rows take whole bytes, so that an 8-bit chip reads them with no variable shift."""

from typing import Any, NamedTuple

import numpy as np


class Piece(NamedTuple):
    """Eight or fewer bits of a field, from bit `first` on, and where in a row they lie."""

    first: int
    bits: int
    byte: int
    shift: int


def unsigned_type(largest: int) -> str:
    """Return the narrowest C type that holds a number."""
    return next(f"uint{bits}_t" for bits in (8, 16, 32) if largest < 2**bits)


class Records:
    """Each field is stored less its least number, in pieces that never cross a byte."""

    def __init__(self, name: str, types: dict[str, str] | None = None, **fields: Any) -> None:
        """`types` has the C type of a field that is not simply unsigned."""
        self.name, self.types = name, types or {}
        self.fields = {field: np.array(numbers, np.int64) for field, numbers in fields.items()}
        self.n_rows = len(next(iter(self.fields.values())))
        wanted = []
        for field, numbers in self.fields.items() if self.n_rows else ():
            bits = int(np.ptp(numbers)).bit_length()
            wanted += [(min(bits - first, 8), first, field) for first in range(0, bits, 8)]
        self.pieces: dict[str, list[Piece]] = {field: [] for field in fields}
        filled: list[int] = []
        for bits, first, field in sorted(wanted, key=lambda piece: -piece[0]):
            byte = next((at for at, used in enumerate(filled) if used + bits <= 8), len(filled))
            filled += [0] * (byte == len(filled))
            self.pieces[field].append(Piece(first, bits, byte, filled[byte]))
            filled[byte] += bits
        self.row_bytes, self.n_pieces = len(filled), len(wanted)
        self.n_bytes = self.n_rows * self.row_bytes

    @property
    def table(self) -> np.ndarray:
        """The bytes, row by row."""
        table = np.zeros((self.n_rows, self.row_bytes), np.int64)
        for field, numbers in self.fields.items():
            for first, bits, byte, shift in self.pieces[field]:
                table[:, byte] |= ((numbers - numbers.min()) >> first & 2**bits - 1) << shift
        return table.ravel()

    def expression(self, field: str, name: str) -> str:
        """Return the C code for a field of row `n`, in a header of this name."""
        numbers = self.fields[field]
        kind = self.types.get(field) or unsigned_type(numbers.max())
        n_bits = 8 * np.dtype(kind.removesuffix("_t")).itemsize
        suffix = "ul" if n_bits == 32 else "u"
        terms = [
            f"{name.upper()}_BITS({name}_{self.name}[{self.row_bytes}u * (n) + {byte}], "
            f"{shift}, {2**bits - 1})" + f" * {2**first}{suffix}" * (first > 0)
            for first, bits, byte, shift in self.pieces[field]
            if first < n_bits
        ]
        least = f"{int(numbers.min()) % 2**n_bits}{suffix}"
        return f"({kind})({' + '.join([*terms, least] if terms else [f'0u * (n) + {least}'])})"

"""Pack numbers into a stream of bits, with the lowest bit first."""

from typing import NamedTuple

import numpy as np


class Field(NamedTuple):
    """Numbers that each take the same bits of the stream."""

    numbers: list[int] | np.ndarray
    bits: int

    @classmethod
    def of(cls, numbers: list[int] | np.ndarray) -> "Field":
        """Give the numbers as many bits as the largest needs."""
        return cls(numbers, int(np.max(numbers, initial=0)).bit_length())

    @property
    def n_bits(self) -> int:
        """The length of the whole field."""
        return len(self.numbers) * self.bits


def packed(fields: list[Field]) -> np.ndarray:
    """Return the bytes of some fields, with room to read four at a time."""
    joined = np.concatenate([_bits_of(field) for field in fields])
    whole = np.packbits(joined, bitorder="little")
    return np.pad(whole, (0, len(joined) // 8 + 4 - len(whole)))


def as_mask(codes: np.ndarray) -> int:
    """Return the number in which the bit of each code is set."""
    members = np.zeros(np.max(codes, initial=0) + 1, bool)
    members[codes] = True
    return int.from_bytes(np.packbits(members, bitorder="little").tobytes(), "little")


def members_of(mask: int, count: int) -> np.ndarray:
    """Return for each code below `count` whether its bit is set. None beyond may be."""
    as_bytes = np.frombuffer(mask.to_bytes(count // 8 + 1, "little"), np.uint8)
    return np.unpackbits(as_bytes, count=count, bitorder="little").view(bool)


def first_member(mask: int) -> int:
    """Return the least code whose bit is set."""
    return (mask & -mask).bit_length() - 1


def is_range(mask: int) -> bool:
    """Whether some bits are set, and they are all neighbours."""
    return mask > 0 and mask.bit_length() - first_member(mask) == mask.bit_count()


def _bits_of(field: Field) -> np.ndarray:
    if field.bits == 1:  # as the sets of categories are, which can be long
        return np.asarray(field.numbers, np.uint8)
    numbers = np.asarray(field.numbers, np.int64)
    return (numbers[:, None] >> np.arange(field.bits) & 1).astype(np.uint8).ravel()

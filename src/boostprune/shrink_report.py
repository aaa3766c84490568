"""A migration: pickles written before version 0.2 look for `ShrinkReport` under this name."""

from boostprune.shrinking.report import ShrinkReport

__all__ = ["ShrinkReport"]

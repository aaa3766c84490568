"""The limit of a timed run, which its analysis reports without importing the pruners."""

LONG_SECONDS = 60  # a selection that takes longer is not repeated, nor tried on a larger pool

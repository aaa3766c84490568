"""The name under which pickles of release 0.1 look for `prune`."""

from boostprune._prune import prune

__all__ = ["prune"]

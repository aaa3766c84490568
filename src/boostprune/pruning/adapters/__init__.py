"""One face for every kind of fitted ensemble."""

from boostprune.pruning.adapters.base import Adapter
from boostprune.pruning.adapters.dispatch import adapt, check_prunable

__all__ = ["Adapter", "adapt", "check_prunable"]

"""The shrinking study: `shrink` beside its rivals, at equal size."""

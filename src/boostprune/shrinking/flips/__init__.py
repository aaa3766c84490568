"""Shrink to the smallest model that is shown to change at most a share of the decisions."""

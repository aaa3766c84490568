"""The style of plots, and tidy CSV."""

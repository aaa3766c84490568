"""The tree trainer: CART on weighted rows, pruned by cross-validation."""

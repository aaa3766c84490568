"""The names of the settings that shape a pool, as `Cart` and `boost` take them."""

TREE_SETTINGS = (
    "tree_pruning",
    "leaf_minimum",
    "max_depth",
    "pruning_cost",
    "single_leaf",
    "inner_folds",
    "missing_values",
)
BOOSTING_SETTINGS = ("sampling", "shrinkage", "after_reset", "zero_error", "weight_floor")

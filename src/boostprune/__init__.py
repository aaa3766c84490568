"""Make tree ensembles small: keep the members that vote best, or cut and refit the trees."""

from importlib import import_module
from typing import Any

# Names load on first use, so that a workflow job imports only its own stage.
_HOMES = {
    "Average": "ensemble.committee",
    "BoostedTrees": "ensemble.boosted_trees",
    "Committee": "ensemble.committee",
    "DegenerateSelectionWarning": "evidence",
    "HarmfulSelectionWarning": "pruning.harm",
    "Proposal": "pruning.selection",
    "PrunedEnsemble": "estimator",
    "TorchClassifier": "ensemble.torch_member",
    "average_weights": "topology.averaging",
    "diversity": "pruning.diversity",
    "fisher_information": "topology.fisher",
    "load_pools": "core.pool",
    "load_table": "data.table",
    "plot_size_curve": "curve",
    "plot_topology": "topology.plot",
    "prune": "_prune",
    "count_leaves": "_shrink",
    "shrink": "_shrink",
    "ShrinkReport": "shrink_report",
    "shrink_curve": "shrink_rivals",
    "plot_shrink_curve": "shrink_rivals",
    "save_predictions": "core.predictions",
    "size_curve": "curve",
    "topology_matrix": "penalty",
    "Problem": "pruning.problem",
    "Selection": "pruning.selection",
    "error_matrix": "pruning.objective",
    "register_pruner": "pruning.registry",
    "pruner_names": "pruning.registry",
    "select": "pruning.select",
    "select_sizes": "pruning.select",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'boostprune' has no attribute {name!r}")
    return getattr(import_module(f"boostprune.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

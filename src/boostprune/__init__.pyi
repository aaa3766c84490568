# The types of the names that __init__.py loads on first use.
from boostprune._prune import prune as prune
from boostprune._shrink import count_leaves as count_leaves
from boostprune._shrink import shrink as shrink
from boostprune.core.pool import load_pools as load_pools
from boostprune.core.predictions import save_predictions as save_predictions
from boostprune.curve import plot_size_curve as plot_size_curve
from boostprune.curve import size_curve as size_curve
from boostprune.data.table import load_table as load_table
from boostprune.ensemble.boosted_trees import BoostedTrees as BoostedTrees
from boostprune.ensemble.committee import Average as Average
from boostprune.ensemble.committee import Committee as Committee
from boostprune.ensemble.torch_member import TorchClassifier as TorchClassifier
from boostprune.estimator import PrunedEnsemble as PrunedEnsemble
from boostprune.evidence import DegenerateSelectionWarning as DegenerateSelectionWarning
from boostprune.penalty import topology_matrix as topology_matrix
from boostprune.pruning.diversity import diversity as diversity
from boostprune.pruning.harm import HarmfulSelectionWarning as HarmfulSelectionWarning
from boostprune.pruning.objective import error_matrix as error_matrix
from boostprune.pruning.problem import Problem as Problem
from boostprune.pruning.registry import pruner_names as pruner_names
from boostprune.pruning.registry import register_pruner as register_pruner
from boostprune.pruning.select import select as select
from boostprune.pruning.select import select_sizes as select_sizes
from boostprune.pruning.selection import Proposal as Proposal
from boostprune.pruning.selection import Selection as Selection
from boostprune.shrink_report import ShrinkReport as ShrinkReport
from boostprune.shrink_rivals import plot_shrink_curve as plot_shrink_curve
from boostprune.shrink_rivals import shrink_curve as shrink_curve
from boostprune.topology.averaging import average_weights as average_weights
from boostprune.topology.fisher import fisher_information as fisher_information
from boostprune.topology.plot import plot_topology as plot_topology

__all__ = [
    "Average",
    "BoostedTrees",
    "Committee",
    "DegenerateSelectionWarning",
    "HarmfulSelectionWarning",
    "Problem",
    "Proposal",
    "PrunedEnsemble",
    "Selection",
    "ShrinkReport",
    "TorchClassifier",
    "average_weights",
    "count_leaves",
    "diversity",
    "error_matrix",
    "fisher_information",
    "load_pools",
    "load_table",
    "plot_shrink_curve",
    "plot_size_curve",
    "plot_topology",
    "prune",
    "pruner_names",
    "register_pruner",
    "save_predictions",
    "select",
    "select_sizes",
    "shrink",
    "shrink_curve",
    "size_curve",
    "topology_matrix",
]

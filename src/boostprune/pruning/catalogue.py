"""The built-in pruners, one line each. The function is `module:name` within methods/."""

from typing import Any

_VOTES: dict[str, Any] = {"needs": "predictions"}
_OUTPUTS: dict[str, Any] = {"needs": "predictions", "regression": True}
_COUNTS: dict[str, Any] = {"holds_probabilities": True}
_CUBIC: dict[str, Any] = {"max_members": 10_000}  # several matrices, and their eigenvalues
_ORDERED_VOTES: dict[str, Any] = {"needs": "predictions", "ordered": True}

BUILT_IN: dict[str, tuple[str, dict[str, Any]]] = {
    "early_stopping": ("baselines:early_stopping", {"needs": "nothing", "ordered": True}),
    "greedy": ("greedy:greedy", {"ordered": True}),
    "sdp": ("sdp:sdp", _CUBIC),
    "genetic": ("genetic:genetic", {}),
    "annealing": ("annealing:annealing", {}),
    "exact": ("exact:exact", _CUBIC),
    "tabu": ("tabu:tabu", {}),
    "random": ("baselines:at_random", {"needs": "nothing", "ordered": True}),
    "reduce_error": ("reduce_error:reduce_error", _ORDERED_VOTES | _COUNTS),
    "kappa": ("kappa:pairwise_kappa", _ORDERED_VOTES),
    "improved_kappa": ("kappa:improved_kappa", _ORDERED_VOTES | _COUNTS),
    "complementarity": ("complementarity:complementarity", _ORDERED_VOTES | _COUNTS),
    "margin_distance": ("margin_distance:margin_distance", _ORDERED_VOTES),
    "orientation": ("orientation:orientation", _ORDERED_VOTES),
    "boosting_order": ("boosting_order:boosting_order", _ORDERED_VOTES),
    "genetic_binary": ("genetic_coded:genetic_binary", _VOTES | _COUNTS),
    "genetic_real": ("genetic_coded:genetic_real", _VOTES | _COUNTS),
    "caruana": ("caruana:caruana", _OUTPUTS),
    "smooth_margin": ("smooth_margin:smooth_margin", _VOTES),
    "refit": ("refit:refit", _VOTES),
    "hill_climb": ("hill_climb:hill_climb", _OUTPUTS | _COUNTS),
    "imitation": ("imitation:imitation", _OUTPUTS),
}

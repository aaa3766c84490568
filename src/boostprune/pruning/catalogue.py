"""The built-in pruners, one line each. The function is `module:name` within this package."""

from typing import Any

_VOTES: dict[str, Any] = {"needs": "predictions"}
_ORDERED_VOTES: dict[str, Any] = {"needs": "predictions", "ordered": True}

BUILT_IN: dict[str, tuple[str, dict[str, Any]]] = {
    "early_stopping": ("baselines:early_stopping", {"needs": "nothing", "ordered": True}),
    "greedy": ("greedy:greedy", {"ordered": True}),
    "sdp": ("sdp:sdp", {}),
    "genetic": ("genetic:genetic", {}),
    "annealing": ("annealing:annealing", {}),
    "exact": ("exact:exact", {}),
    "tabu": ("tabu:tabu", {}),
    "random": ("baselines:at_random", {"needs": "nothing", "ordered": True}),
}

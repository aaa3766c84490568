"""Merge networks into one by averaging their weights."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier

from boostprune.ensemble.torch_member import TorchClassifier, is_torch_module


def average_weights(networks: Sequence[Any]) -> Any:
    """Return a copy of the first network with the mean parameters of all.

    This is meaningful only for networks trained from one initialisation. They must be all
    `MLPClassifier`s or all torch modules, such as the `members` of a pruned `Committee`.
    """
    if not networks:
        raise ValueError("There are no networks to average.")
    layouts = [_layout(network) for network in networks]
    if any(layout != layouts[0] for layout in layouts):
        raise ValueError(
            "Only networks with one architecture and the same classes can be averaged."
        )
    merged = copy.deepcopy(networks[0])
    if isinstance(merged, MLPClassifier):
        for name in ("coefs_", "intercepts_"):
            layers = zip(*(getattr(network, name) for network in networks), strict=True)
            setattr(merged, name, [np.mean(layer, axis=0) for layer in layers])
        return merged
    states = [_module(network).state_dict() for network in networks]
    means = {
        name: sum(state[name] for state in states) / len(states)
        for name, value in states[0].items()
        if value.is_floating_point()  # counters stay the first network's
    }
    _module(merged).load_state_dict({**states[0], **means})
    return merged


def _module(network: Any) -> Any:
    return network.module if isinstance(network, TorchClassifier) else network


def _layout(network: Any) -> list:
    classes = list(getattr(network, "classes_", []))
    if isinstance(network, MLPClassifier):
        return [classes, network.activation, *(layer.shape for layer in network.coefs_)]
    if not is_torch_module(_module(network)):
        raise TypeError(f"A {type(network).__name__} has no weights to average.")
    return [
        classes,
        *((name, value.shape) for name, value in _module(network).state_dict().items()),
    ]

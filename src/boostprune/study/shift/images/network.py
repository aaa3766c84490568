"""A pretrained network cut into a frozen part and a tuned part."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import nn
from transformers import AutoConfig, AutoModel

from boostprune.core.files import read_archive
from boostprune.study.shift.images.architectures import ARCHITECTURES

CPU = torch.device("cpu")
BATCH_NUMBERS = 2**20  # of input; small images come in large batches

Weights = Mapping[str, np.ndarray]


class Layers(nn.Module):
    """Consecutive layers. Pixels and feature maps are images × height × width × channels.

    They stay in evaluation mode, so batch norm keeps ImageNet's statistics, as in DomainBed.
    """

    def __init__(self, layers: list[nn.Module], device: torch.device = CPU) -> None:
        super().__init__()
        self.layers, self.device = nn.Sequential(*layers), device
        self.eval().to(device, memory_format=torch.channels_last)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self.layers(inputs.float().movedim(3, 1) if inputs.ndim == 4 else inputs.float())
        return outputs.movedim(1, 3) if outputs.ndim == 4 else outputs


class Network(nn.Module):
    """The tuned layers, and a linear head that returns logits."""

    def __init__(self, body: Layers, start: Weights) -> None:
        super().__init__()
        n_classes, width = start["weight"].shape
        self.body, self.device = body, body.device
        self.head = nn.Linear(width, n_classes, device=self.device)
        set_weights(self.head, start)

    def forward(self, inputs: torch.Tensor, dropout: float = 0.0) -> torch.Tensor:
        return self.head(nn.functional.dropout(self.body(inputs).flatten(1), dropout))

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """Return images × classes."""
        return torch.from_numpy(apply(self, inputs, np.float32)).softmax(dim=1).numpy()


def cut_backbone(path: str, tuned: str, device: torch.device = CPU) -> tuple[Layers, Layers]:
    """Return a stored network's frozen and tuned layers. Together they map pixels to features."""
    weights, config = read_archive(path, "backbone")
    backbone = AutoModel.from_config(AutoConfig.for_model(**config))
    set_weights(backbone, weights)
    layers, n_tuned = ARCHITECTURES[config["model_type"]](backbone)
    cut = len(layers) - {"all": len(layers), "head": 0, **n_tuned}[tuned]
    return Layers(layers[:cut], device), Layers(layers[cut:], device)


def apply(module: Layers | Network, inputs: np.ndarray, dtype: type) -> np.ndarray:
    """Return a module's outputs, computed in batches."""
    outputs, size = [], max(BATCH_NUMBERS // inputs[0].size, 1)
    with torch.inference_mode():
        for start in range(0, len(inputs), size):
            batch = module(on_device(inputs[start : start + size], module))
            outputs.append(batch.cpu().numpy().astype(dtype, order="C"))
            if not np.isfinite(outputs[-1]).all():
                raise ValueError("A network's outputs overflow. Lower shift.images.learning_rates.")
    return np.concatenate(outputs)


def on_device(array: np.ndarray, module: Layers | Network) -> torch.Tensor:
    """Return the array as a tensor where the module is."""
    return torch.from_numpy(array).to(module.device)


def get_weights(module: nn.Module) -> dict[str, np.ndarray]:
    """Return a copy of all that a module has learnt."""
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def set_weights(module: nn.Module, weights: Weights) -> None:
    """Undo `get_weights`."""
    module.load_state_dict({name: torch.as_tensor(value) for name, value in weights.items()})

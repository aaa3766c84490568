"""Each kind of pretrained network as a list of layers, from pixels to features."""

from typing import Any

import torch
from torch import nn

IMAGENET_MEAN, IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)

# The layers, and how many of the last ones `last_block` and `last_layer` tune.
Architecture = tuple[list[nn.Module], dict[str, int]]


def _resnet(model: Any) -> Architecture:
    *stages, last = model.encoder.stages
    layers = [_Standardise(), model.embedder, *stages, *last.layers, model.pooler]
    return layers, {"last_block": len(last.layers) + 1, "last_layer": 2}


def _dinov2(model: Any) -> Architecture:
    """The features are the class token's, so the last block's MLP needs no other token."""
    *blocks, last = model.encoder.layer
    halves = [_ClassAttention(last), _Residual(last.norm2, last.mlp, last.layer_scale2)]
    layers = [_Standardise(), model.embeddings, *blocks, *halves, model.layernorm]
    return layers, {"last_block": 3, "last_layer": 2}


ARCHITECTURES = {"resnet": _resnet, "dinov2": _dinov2}


class _Standardise(nn.Module):
    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        mean, spread = torch.tensor([IMAGENET_MEAN, IMAGENET_SPREAD], device=pixels.device)
        return (pixels / 255 - mean[:, None, None]) / spread[:, None, None]


class _ClassAttention(nn.Module):
    def __init__(self, block: Any) -> None:
        super().__init__()
        self.norm, self.attention, self.scale = block.norm1, block.attention, block.layer_scale1

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return tokens[:, 0] + self.scale(self.attention(self.norm(tokens))[0][:, 0])


class _Residual(nn.Sequential):
    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return inputs + super().forward(inputs)

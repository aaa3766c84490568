"""DomainBed's random changes to training images, for a whole batch at once."""

import math

import torch
from torch.nn import functional

LEAST_AREA = 0.7
MOST_STRETCH = 4 / 3
JITTER = 0.3
GREY_CHANCE = 0.1
_LUMA = (0.299, 0.587, 0.114)


def augment(pixels: torch.Tensor) -> torch.Tensor:
    """Crop, flip and recolour images × height × width × RGB, with values from 0 to 255."""
    return _recolour(_crop_and_flip(pixels.float()))


def _crop_and_flip(pixels: torch.Tensor) -> torch.Tensor:
    area, stretch, across, down, flip = torch.rand(5, len(pixels), device=pixels.device)
    area, stretch = LEAST_AREA + (1 - LEAST_AREA) * area, MOST_STRETCH ** (2 * stretch - 1)
    width, height = (area * stretch).sqrt().clamp(max=1), (area / stretch).sqrt().clamp(max=1)
    window = pixels.new_zeros(len(pixels), 2, 3)
    window[:, 0, 0], window[:, 0, 2] = (
        width * (2 * (flip < 0.5) - 1),
        (2 * across - 1) * (1 - width),
    )
    window[:, 1, 1], window[:, 1, 2] = height, (2 * down - 1) * (1 - height)
    planes = pixels.permute(0, 3, 1, 2)
    grid = functional.affine_grid(window, list(planes.shape), align_corners=False)
    cropped = functional.grid_sample(planes, grid, padding_mode="border", align_corners=False)
    return cropped.permute(0, 2, 3, 1)


def _recolour(pixels: torch.Tensor) -> torch.Tensor:
    draws = torch.rand(5, len(pixels), 1, 1, 1, device=pixels.device)
    brightness, contrast, saturation, hue = JITTER * (2 * draws[:4] - 1)
    pixels = (pixels * (1 + brightness)).clamp(0, 255)
    pixels = (pixels + contrast * (pixels - _grey(pixels).mean((1, 2), True))).clamp(0, 255)
    pixels = (pixels + saturation * (pixels - _grey(pixels))).clamp(0, 255)
    # A change of hue turns a colour about the grey axis (Rodrigues' formula).
    angle, axis = 2 * math.pi * hue, pixels.mean(3, keepdim=True)
    sideways = (pixels.roll(1, 3) - pixels.roll(-1, 3)) / math.sqrt(3)
    pixels = (axis + (pixels - axis) * angle.cos() + sideways * angle.sin()).clamp(0, 255)
    return torch.where(draws[4] < GREY_CHANCE, _grey(pixels), pixels)


def _grey(pixels: torch.Tensor) -> torch.Tensor:
    return (pixels * pixels.new_tensor(_LUMA)).sum(3, keepdim=True)

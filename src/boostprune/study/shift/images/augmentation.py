"""DomainBed's random changes to training images, drawn anew for each image of a batch."""

import torch
from kornia import augmentation

LEAST_AREA = 0.7
JITTER = 0.3
GREY_CHANCE = 0.1


def augment(pixels: torch.Tensor) -> torch.Tensor:
    """Crop, flip and recolour images × height × width × RGB, with values from 0 to 255."""
    changes = torch.nn.Sequential(
        augmentation.RandomResizedCrop((pixels.shape[1], pixels.shape[2]), scale=(LEAST_AREA, 1)),
        augmentation.RandomHorizontalFlip(),
        augmentation.ColorJitter(JITTER, JITTER, JITTER, JITTER),
        augmentation.RandomGrayscale(p=GREY_CHANCE),
    )
    return 255 * changes(pixels.permute(0, 3, 1, 2) / 255).permute(0, 2, 3, 1)

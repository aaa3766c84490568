"""Fisher vectors of networks that are too large for one gradient per image and class.

Both weight the outputs with noise of mean 0 and variance 1. Cross terms then cancel on average, so
a batch's squared gradient estimates the sum of its images' and classes' squared gradients.
"""

from collections.abc import Callable

import numpy as np
import torch

from boostprune.study.shift.images.network import Network, on_device

BATCH = 16  # smaller batches give more independent estimates


def paper_fisher(network: Network, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Estimate Eq. 5, the mean over images of Σ_y p(y) (∂ log p(y))², without bias."""

    def terms(logits: torch.Tensor) -> torch.Tensor:
        logs = logits.log_softmax(dim=1)
        return (logs.detach() / 2).exp() * logs

    noise = rng.choice([-1.0, 1.0], (len(inputs), network.head.out_features))
    return _mean_squared_gradient(network, inputs, terms, noise)


def authors_fisher(network: Network, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Estimate the mean of Σ_y (∂ logit y)², which the authors' code takes in place of Eq. 5."""
    noise = rng.standard_normal((len(inputs), network.head.out_features))
    return _mean_squared_gradient(network, inputs, lambda logits: logits, noise)


def _mean_squared_gradient(
    network: Network,
    inputs: np.ndarray,
    terms: Callable[[torch.Tensor], torch.Tensor],
    noise: np.ndarray,
) -> np.ndarray:
    parameters = list(network.parameters())
    totals = [torch.zeros_like(parameter) for parameter in parameters]
    for start in range(0, len(inputs), BATCH):
        rows = slice(start, start + BATCH)
        outputs = terms(network(on_device(inputs[rows], network)))
        weights = on_device(noise[rows].astype(np.float32), network)
        # DINOv2's mask token serves only its pretraining, and has no gradient.
        gradients = torch.autograd.grad(outputs, parameters, weights, materialize_grads=True)
        for total, gradient in zip(totals, gradients, strict=True):
            total.addcmul_(gradient, gradient)
    return torch.cat([total.flatten() for total in totals]).cpu().numpy() / len(inputs)

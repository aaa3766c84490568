"""A PyTorch module as a member. torch is imported only once a user has passed a module."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


class TorchClassifier:
    """Wrap a module that maps a batch of rows to one logit per class.

    Parameters
    ----------
    module : torch.nn.Module
        It runs in evaluation mode, on its own device, and is left as it was.
    classes : array-like
        The label of each logit, ascending.
    batch_size : int
    """

    def __init__(self, module: Any, classes: Any, batch_size: int = 256) -> None:
        self.module, self.classes_, self.batch_size = module, np.asarray(classes), batch_size
        if not np.array_equal(self.classes_, np.unique(self.classes_)):
            raise ValueError("classes must be distinct and ascending, as the logits are.")

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the softmax of the logits."""
        import torch

        with self.evaluating(), torch.no_grad():
            logits = torch.cat(
                [self.module(rows).cpu() for rows in self.batches(X, self.batch_size)]
            )
        if logits.shape[1:] != self.classes_.shape:
            raise ValueError(
                f"The module gives logits of shape {tuple(logits.shape)}, but there are "
                f"{len(self.classes_)} classes."
            )
        return logits.double().softmax(dim=1).numpy()

    def predict(self, X: Any) -> np.ndarray:
        """Return the label of the highest logit."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def batches(self, X: Any, size: int) -> Iterator[Any]:
        """Yield rows as tensors on the module's device. Floats take its precision."""
        import torch

        like = next(self.module.parameters())
        X = X if torch.is_tensor(X) else np.asarray(X)
        for start in range(0, len(X), size):
            rows = X[start : start + size]
            rows = rows if torch.is_tensor(rows) else torch.tensor(rows)
            yield rows.to(like.device, like.dtype if rows.is_floating_point() else None)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch off dropout and batch statistics for a while."""
        modes = {part: part.training for part in self.module.modules()}
        self.module.eval()
        try:
            yield
        finally:
            for part, training in modes.items():
                part.training = training


def is_torch_module(member: Any) -> bool:
    """Whether `member` is a torch module, which it cannot be unless torch is loaded."""
    return "torch" in sys.modules and isinstance(member, sys.modules["torch"].nn.Module)


def wrap_modules(members: list | tuple, X: Any) -> list:
    """Wrap the bare modules in a list, taking logit c to stand for label c."""

    def wrapped(module: Any) -> TorchClassifier:
        probe = TorchClassifier(module, [])
        with probe.evaluating():
            return TorchClassifier(module, np.arange(module(next(probe.batches(X, 1))).shape[-1]))

    return [wrapped(member) if is_torch_module(member) else member for member in members]

"""Diagonal Fisher information (Qiao and Peng, 2024, Eq. 5) on unlabelled rows."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from boostprune.core.names import check_choice
from boostprune.ensemble.torch_member import TorchClassifier, wrap_modules

MAX_GRADIENT_CELLS = 2**25  # per-row gradients held at once
# Each activation, and its derivative in terms of its output.
_ACTIVATIONS = {
    "identity": (lambda z: z, lambda a: 1.0),
    "relu": (lambda z: np.maximum(z, 0), lambda a: a > 0),
    "tanh": (np.tanh, lambda a: 1 - a * a),
    "logistic": (expit, lambda a: a * (1 - a)),
}


def fisher_information(member: Any, X: Any, labels: str = "expected") -> list[np.ndarray]:
    """Return the mean squared gradient of log p(y | x), one array per parameter.

    Parameters
    ----------
    member : LogisticRegression, MLPClassifier, torch module, or a pipeline that ends in one
    X : array-like
    labels : {"expected", "predicted"}
        Average over the member's own distribution of labels (Eq. 5), or take its likeliest
        label, which needs one backward pass per row and not one per class.
    """
    check_choice("labels", labels, ("expected", "predicted"))
    while isinstance(member, Pipeline):
        member, X = member[-1], member[:-1].transform(X) if len(member) > 1 else X
    (member,) = wrap_modules([member], X)
    if not is_differentiable(member):
        raise TypeError(
            f"A {type(member).__name__} has no Fisher information. Use the distance "
            "'l2', 'mmd' or 'emd', which need only predictions."
        )
    probabilities = member.predict_proba(X)
    chances = probabilities
    if labels == "predicted":
        chances = np.eye(probabilities.shape[1])[probabilities.argmax(axis=1)]
    if isinstance(member, TorchClassifier):
        return _torch_fisher(member, X, chances, labels == "predicted")
    return _layered_fisher(member, check_array(X, dtype=float), probabilities, chances)


def is_differentiable(member: Any) -> bool:
    """Whether `fisher_information` knows this kind of member."""
    if isinstance(member, Pipeline):
        return is_differentiable(member[-1])
    return isinstance(member, LogisticRegression | MLPClassifier | TorchClassifier)


def _layered_fisher(
    member: Any, X: np.ndarray, probabilities: np.ndarray, chances: np.ndarray
) -> list[np.ndarray]:
    """Return the Fisher information of a network of dense layers.

    A weight's gradient is its input times its unit's, so the squares factor too.
    """
    layers = member.coefs_ if isinstance(member, MLPClassifier) else [member.coef_.T]
    activate, slope = _ACTIVATIONS[getattr(member, "activation", "identity")]
    inputs = [X]
    for weights, bias in zip(layers[:-1], getattr(member, "intercepts_", []), strict=False):
        inputs.append(activate(inputs[-1] @ weights + bias))
    squares = [np.zeros((len(X), weights.shape[1])) for weights in layers]
    for code, one_hot in enumerate(np.eye(probabilities.shape[1])):
        gradient = (one_hot - probabilities)[:, -layers[-1].shape[1] :]  # two classes, one logit
        for depth in reversed(range(len(layers))):
            squares[depth] += chances[:, [code]] * gradient**2
            if depth:
                gradient = gradient @ layers[depth].T * slope(inputs[depth])
    by_weight = [(rows**2).T @ units / len(X) for rows, units in zip(inputs, squares, strict=True)]
    has_bias = getattr(member, "fit_intercept", True)
    return by_weight + [units.mean(axis=0) for units in squares if has_bias]


def _torch_fisher(
    member: TorchClassifier, X: Any, chances: np.ndarray, likeliest_only: bool
) -> list[np.ndarray]:
    import torch

    named = dict(member.module.named_parameters())
    trained = {name: value for name, value in named.items() if value.requires_grad} or named
    parameters = {name: value.detach() for name, value in trained.items()}

    def log_probability(parameters: Any, row: Any, one_hot: Any) -> Any:
        logits = torch.func.functional_call(member.module, parameters, (row[None],))
        return logits[0].log_softmax(dim=0) @ one_hot

    per_row = torch.func.vmap(torch.func.grad(log_probability), in_dims=(None, 0, 0))
    totals = {name: np.zeros(value.shape) for name, value in parameters.items()}
    size = min(
        member.batch_size, max(MAX_GRADIENT_CELLS // sum(t.size for t in totals.values()), 1)
    )
    like = next(iter(parameters.values()))
    with member.evaluating():
        for batch, rows in enumerate(member.batches(X, size)):
            probabilities = torch.tensor(chances[batch * size : (batch + 1) * size]).to(like)
            every = (
                one_hot.expand_as(probabilities)
                for one_hot in torch.eye(probabilities.shape[1]).to(like)
            )
            for one_hot in [probabilities] if likeliest_only else every:
                chance = (probabilities * one_hot).sum(dim=1)
                for name, gradient in per_row(parameters, rows, one_hot).items():
                    totals[name] += (
                        torch.tensordot(chance, gradient.detach() ** 2, 1).double().cpu().numpy()
                    )
    return [total / len(chances) for total in totals.values()]

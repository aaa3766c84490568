"""Find what a model was trained to do, and whether the labels are what it was trained on.

A model's file does not record an offset, a custom loss or most class weights. Each of those shows
in how the model and the labels fit together.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from boostprune.scoring.estimate import mean_of
from boostprune.shrinking.objective import Labels, Objective, objective_on
from boostprune.shrinking.rows import Rows
from boostprune.trees.formats.base import Format
from boostprune.trees.losses import usual_loss

MISFIT = (
    "The model does not behave like one that was fitted to y by its objective. If it was trained "
    "with an offset (base_margin, init_score or baseline), pass that as offset. It may also have "
    "a custom loss, or predict y on another scale"
)
LEAK = "A feature seems to be made from the labels of X, so only the original was imitated."
UNLEARNT = (
    "The labels hold a plain effect that the model has not learnt, so only the original was "
    "imitated. If it was trained with an offset (base_margin, init_score or baseline), pass that "
    "as offset. Otherwise it is underfitted, and longer training would improve it."
)
_WORST_BIAS = 0.01  # its cost, as a share of the loss or of the gain over a constant
_CLEAR_BIAS = 3.5  # standard errors, of a regressor's answers
_CLEAR_IMBALANCE = 4  # standard errors, of a class's share


class Diagnosis(NamedTuple):
    """An objective, with any reasons not to trust its labels.

    `doubt` says why they are not what the model predicts, so that they neither teach nor score.
    `withheld` says why they may score, but not teach.
    """

    objective: Objective
    doubt: str = ""
    withheld: str = ""


def diagnose(rows: Rows) -> Diagnosis:
    """Return the model's objective on some rows, with the class weights that the labels show."""
    model = rows.reader.format
    if model.loss is None:
        objective = objective_on(rows, usual_loss(model.tree_sum.link))
        return Diagnosis(objective, "The model's loss is not known")
    objective = objective_on(rows, model.loss)
    if not isinstance(objective, Labels):
        return Diagnosis(replace(objective, class_weights=listed_class_weights(model)))
    if model.is_ranker or model.counts_votes or model.is_several:  # each output has its own
        return Diagnosis(objective)
    if model.classes is not None:
        return Diagnosis(replace(objective, class_weights=_class_weights(objective)))
    return Diagnosis(objective, MISFIT if _is_biased(objective) else "")


def listed_class_weights(model: Format) -> np.ndarray | None:
    """Return the weights that the model itself lists, unless they are all equal."""
    weights = model.class_weights
    return weights.clip(1e-9) if isinstance(weights, np.ndarray) and np.ptp(weights) else None


def declares_class_weights(model: Format) -> bool:
    """Whether the model itself says that its classes were weighted."""
    return isinstance(model.class_weights, str) or listed_class_weights(model) is not None


def _is_biased(labels: Labels) -> bool:
    answers = labels.rows.answers
    shifted = labels.mean_loss(labels.shifted(answers))
    gain = labels.mean_loss(labels.constant).value - shifted.value
    cost = labels.mean_loss(answers) - shifted
    is_large = cost.value > _WORST_BIAS * min(shifted.value, gain)
    # A bias of z standard errors costs z/2 standard errors of the loss.
    return is_large and cost.value > _CLEAR_BIAS / 2 * cost.standard_error


def _class_weights(labels: Labels) -> np.ndarray | None:
    """Return the declared weights, or else those under which the model is unbiased.

    Unweighted labels would pull a model that was trained with class weights back to the majority.
    """
    model, answers = labels.rows.reader.format, labels.rows.answers
    truth, weights = labels.truth, labels.weights
    totals = weights @ truth
    is_present, shares = totals > 0, model.class_shares
    if isinstance(model.class_weights, str):
        return np.divide(totals.mean(), totals, out=np.ones_like(totals), where=is_present)
    if (listed := listed_class_weights(model)) is not None:
        return listed
    if shares is not None:  # a forest's bias says nothing of weights, but its roots do
        noise = np.sqrt(shares * (1 - shares) * np.square(weights).sum()) / weights.sum()
        if (np.abs(totals / totals.sum() - shares) <= _CLEAR_IMBALANCE * noise).all():
            return None
    biases = [mean_of(errors, weights, labels.parts) for errors in (truth - answers).T]
    if not any(abs(bias.value) > _CLEAR_IMBALANCE * bias.standard_error for bias in biases):
        return None
    if shares is not None:
        wanted = shares.clip(1e-9) * totals.sum()
        return np.divide(wanted, totals, out=np.ones_like(totals), where=is_present)
    confusion = (truth * (weights / weights.mean())[:, None]).T @ answers
    confusion = confusion[np.ix_(is_present, is_present)] + 1  # a faultless model has weights of 1
    balance = confusion.T - np.diag(confusion.sum(axis=1))
    system = np.vstack([balance, confusion.sum(axis=1)])
    factors = np.ones(len(totals))
    factors[is_present] = np.linalg.lstsq(system, [*0 * balance[0], confusion.sum()], None)[0]
    return factors.clip(1e-3)

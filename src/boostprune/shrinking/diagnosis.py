"""Find a model's objective, and test that the model behaves on the rows like one fitted to it.

A model's file does not record an offset, a custom loss, most class weights or a marker of missing
values. Each of those shows in how the model and the rows fit together.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import rel_entr

from boostprune.scoring.estimate import Estimate, mean_of
from boostprune.shrinking.losses import loss_of
from boostprune.shrinking.lost_offset import has_lost_offset
from boostprune.shrinking.objective import Objective, RankingObjective
from boostprune.shrinking.rows import Rows
from boostprune.trees.formats.base import RANKING, UNKNOWN, Format
from boostprune.trees.tree_sum import LINKS, TreeSum

WORST_CORRELATION = -0.3  # of probabilities and labels
WORST_BIAS = 0.01  # its cost, as a share of the loss or of the gain over a constant
MISFIT = (
    "The model does not behave like one that was fitted to y by its objective. If it was trained "
    "with an offset (base_margin, init_score or baseline), pass that as offset. It may also have "
    "a custom loss, or predict y on another scale"
)
_TARGET_ENCODERS = ("Target", "WOE", "WoE", "LeaveOneOut", "CatBoost", "JamesStein", "MEstimate")
_MARKER_ROWS, _MARKER_TREES, _MARKERS = 5000, 30, 4


def find_objective(rows: Rows) -> Objective:
    """Return the model's objective, with the class weights and any doubt that the labels show."""
    form = rows.reader.format
    objective = Objective(loss_of(form.loss, form.tree_sum.link))
    if form.loss == RANKING:
        return RankingObjective(objective.loss)
    if form.loss == UNKNOWN:
        return replace(objective, doubt="The model's loss is not known")
    if rows.truth is None:
        is_known = isinstance(form.class_weights, np.ndarray)
        return replace(
            objective, class_weights=_unless_even(form.class_weights) if is_known else None
        )
    if form.classes is not None:
        _check_labels(rows)
        weights = None if form.counts_votes else _class_weights(rows)
        return replace(objective, class_weights=weights)
    shifted = objective.mean_loss(rows, objective.shifted(rows, rows.answers))
    gain = objective.mean_loss(rows, objective.constant(rows)).value - shifted.value
    bias = objective.mean_loss(rows, rows.answers) - shifted
    is_biased = bias.value > WORST_BIAS * min(shifted.value, gain) and _is_surely_positive(bias)
    return replace(objective, doubt=MISFIT) if is_biased else objective


def checked_for_offset(rows: Rows, objective: Objective) -> Objective:
    """Return the objective, or one that doubts the labels if an offset has been left out."""
    is_in_question = rows.truth is not None and rows.offset is None and not objective.doubt
    if not is_in_question or has_seen_its_labels(rows) or not has_lost_offset(rows, objective):
        return objective
    # Class weights that were inferred from such labels would only stand in for the offset.
    return replace(find_objective(rows.changed(y=None, truth=None)), doubt=MISFIT)


def declares_class_weights(form: Format) -> bool:
    """Whether the model itself says that its classes were weighted."""
    return isinstance(form.class_weights, str) or _unless_even(form.class_weights) is not None


def has_seen_its_labels(rows: Rows) -> bool:
    """Whether a feature is a statistic of the training labels, and so gives away a row's own."""
    reader = rows.reader
    parts: list[Any] = list(reader.shell.steps)
    parts += [
        part for step in parts if hasattr(step, "get_params") for part in step.get_params().values()
    ]
    names = [type(part).__name__ for part in parts]
    is_encoded = any(
        n.endswith("Encoder") and n.startswith((*_TARGET_ENCODERS, "Mean")) for n in names
    )
    return is_encoded or reader.format.reads_target_statistics


def check_missing_marker(rows: Rows, objective: Objective) -> None:
    """Refuse rows that fit an XGBoost model far better if one of their values is taken as missing.

    They fit if they fill the leaves as the training rows did, or if they predict the labels.
    """
    if not np.isnan(getattr(rows.reader.format, "missing", 0.0)):
        return
    if isinstance(objective, RankingObjective):  # whose leaves record pairs, and not rows
        return
    rows = rows.take(np.arange(0, len(rows), len(rows) // _MARKER_ROWS + 1))
    model = rows.reader.format.tree_sum.with_only(rows.reader.used)
    is_numeric = np.ones(len(rows.columns), bool)
    is_numeric[[tree.feature[node] for tree in model.trees for node in tree.categories]] = False
    markers = _likely_markers(rows.columns[is_numeric])
    as_given = _mismatch_with_training(model, rows, rows.columns) if markers else 0.0
    for marker in markers:
        columns = np.where((rows.columns == marker) & is_numeric[:, None], np.nan, rows.columns)
        mismatch = _mismatch_with_training(model, rows, columns)
        is_better = mismatch < as_given / 2 and (as_given - mismatch) * len(rows) > 10
        if rows.truth is not None and mismatch < as_given:
            raw = model.raw(columns) + (0 if rows.raw_offset is None else rows.raw_offset)
            before = objective.mean_loss(rows, rows.answers)
            gain = before - objective.mean_loss(rows, model.linked(raw))
            is_better = gain.value > (
                0 if is_better else max(0.02 * before.value, 4 * gain.standard_error)
            )
        if is_better:
            sparse = ", as a zero is in a sparse matrix" * (marker == 0)
            raise ValueError(
                f"This model seems to have been trained with {marker:g} as a missing "
                f"value{sparse}. XGBoost does not record that. Pass missing={marker:g}, which is "
                "--missing on the command line, or missing=nan if the value is a real one."
            )


def _is_surely_positive(estimate: Estimate) -> bool:
    # A bias of z standard errors costs z/2 standard errors of the loss.
    return estimate.value > 1.75 * estimate.standard_error


def _check_labels(rows: Rows) -> None:
    truth, answers = rows.truth, rows.answers
    assert truth is not None
    if np.count_nonzero(truth.any(axis=0)) < 2:
        raise ValueError("y has one class only. Pass rows of every class, or leave y out.")
    said, true = answers - answers.mean(axis=0), truth - truth.mean(axis=0)
    if np.vdot(said, true) < WORST_CORRELATION * np.linalg.norm(said) * np.linalg.norm(true):
        raise ValueError(
            "The model gives the labels of y less probability than chance would. Are the "
            "classes coded otherwise than in training? Leave y out to imitate it."
        )


def _class_weights(rows: Rows) -> np.ndarray | None:
    """Return the declared weights, or else those under which the model is unbiased.

    Unweighted labels would pull a model that was trained with class weights back to the majority.
    """
    truth, declared = rows.truth, rows.reader.format.class_weights
    assert truth is not None
    totals = rows.weights @ truth
    if isinstance(declared, str):
        return np.divide(totals.mean(), totals, out=np.ones_like(totals), where=totals > 0)
    if (known := _unless_even(declared)) is not None:
        return known
    is_present, shares = totals > 0, rows.reader.format.class_shares
    if shares is not None:  # a forest's bias says nothing of weights, but its roots do
        n_effective = rows.weights.sum() ** 2 / np.square(rows.weights).sum()
        noise = np.sqrt(shares * (1 - shares) / n_effective)
        if (np.abs(totals / totals.sum() - shares) <= 4 * noise).all():
            return None
    biases = [mean_of(errors, rows.weights, rows.groups) for errors in (truth - rows.answers).T]
    if not any(abs(bias.value) > 4 * bias.standard_error for bias in biases):
        return None
    if shares is not None:
        wanted = shares.clip(1e-9) * totals.sum()
        return np.divide(wanted, totals, out=np.ones_like(totals), where=is_present)
    confusion = (truth * (rows.weights / rows.weights.mean())[:, None]).T @ rows.answers
    confusion = confusion[np.ix_(is_present, is_present)] + 1  # a faultless model has weights of 1
    balance = confusion.T - np.diag(confusion.sum(axis=1))
    system = np.vstack([balance, confusion.sum(axis=1)])
    factors = np.ones(len(totals))
    factors[is_present] = np.linalg.lstsq(system, [*0 * balance[0], confusion.sum()], None)[0]
    return factors.clip(1e-3)


def _unless_even(weights: Any) -> np.ndarray | None:
    return None if weights is None or not np.ptp(weights) else weights.clip(1e-9)


def _likely_markers(columns: np.ndarray) -> list[float]:
    """A marker is zero, or else it is the least or the greatest value of a column, repeatedly."""
    filled = columns[~np.isnan(columns).all(axis=1)]
    ends = np.array([np.nanmin(filled, axis=1), np.nanmax(filled, axis=1)])
    counts = (filled == ends[:, :, None]).sum(axis=2)
    values, places = np.unique(ends[counts > 2], return_inverse=True)
    commonest = values[np.argsort(-np.bincount(places, counts[counts > 2]))[:_MARKERS]]
    zero = [0.0] * bool((filled == 0).any())
    return list(
        dict.fromkeys([*values[:1].tolist(), *values[-1:].tolist(), *commonest.tolist(), *zero])
    )


def _mismatch_with_training(model: TreeSum, rows: Rows, columns: np.ndarray) -> float:
    """Return how far the leaves' shares of the rows are from those in training, in nats a tree.

    XGBoost records a leaf's sum of curvatures, which differ by row once the outputs do.
    """
    raw = np.tile(model.base, (len(rows), 1)) + (0 if rows.raw_offset is None else rows.raw_offset)
    mismatches = []
    for tree in model.trees[:_MARKER_TREES]:
        response = LINKS[model.link](raw)[:, tree.output]
        curvature = {"identity": 1, "log": response}.get(model.link, response * (1 - response))
        leaves = np.zeros((len(rows), 1))
        replace(tree, value=np.arange(len(tree.left))[:, None] * 1.0, output=0).add_to(
            leaves, columns
        )
        is_leaf, reached = tree.left < 0, leaves[:, 0].astype(int)
        found = np.bincount(reached, rows.weights * curvature, len(is_leaf))[is_leaf]
        trained = tree.count[is_leaf].clip(1e-6)
        mismatches.append(rel_entr(found / found.sum(), trained / trained.sum()).sum())
        if not model.is_mean:
            raw[:, tree.output : tree.output + model.width] += tree.value[reached]
    return float(np.mean(mismatches))

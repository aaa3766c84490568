"""Weigh each output by how much it varies, so that one in grams does not drown one in tonnes."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from boostprune.shrinking.budget import Budget
from boostprune.shrinking.rows import Reader
from boostprune.trees.formats.base import Format
from boostprune.trees.links import LOG
from boostprune.trees.losses import Loss, SquaredError
from boostprune.trees.several import MeanLoss, in_units, link_of

_SAMPLED_ROWS = 20_000
# Labels that vary more than so many times as much as the answers may be on another scale.
_MOST_NOISE = 25


def in_common_units(reader: Reader, given: Mapping, budget: Budget) -> Reader:
    """Return a reader whose loss is scaled, and whose trees are too if the outputs share them."""
    model = reader.format
    if not isinstance(model.loss, MeanLoss) or model.parts[0].classes is not None:
        return reader
    link = link_of(model.tree_sum)
    if model.shares_trees and LOG in link.links:
        raise model.refusal("its vector leaves hold counts. Retrain it with a tree for each output")
    rows = reader.rows(given["X"], given.get("y"), given.get("sample_weight"), None)
    rows = rows.take(rows.spaced(_SAMPLED_ROWS))

    def scales(losses: Any) -> list[float]:
        return [
            scale_of(
                model,
                loss,
                rows.answers[:, span],
                None if rows.truth is None else rows.truth[:, span],
                rows.weights,
            )
            for loss, span in zip(losses, link.spans, strict=True)
        ]

    scaled, own, between = copy.copy(model), model.loss.losses, model.loss.between_models.losses
    scaled.loss = MeanLoss(own, link.spans, scales(own), scales(between))
    if model.shares_trees:
        units = np.sqrt(scales([SquaredError()] * len(own)))
        if budget.max_flash is not None:  # a header finds only steps that are powers of two
            units = 2.0 ** np.rint(np.log2(units))
        scaled.tree_sum = in_units(model.tree_sum, units.tolist())
    return replace(reader, format=scaled)


def scale_of(
    model: Format, loss: Loss, answers: np.ndarray, truth: np.ndarray | None, weights: np.ndarray
) -> float:
    """Return the loss of the best constant on one output's labels, or else on its answers."""

    def of_a_constant(values: np.ndarray) -> float:
        raw = np.zeros(values.shape)
        constant = loss.to_outputs(raw + loss.best_shift(values, raw, weights))
        return float(np.average(loss.of_rows(values, constant), weights=weights))

    if is_constant(model, answers):  # so that only its rounding could count
        return float(np.square(answers).max()) + 1
    of_answers = max(of_a_constant(answers), 1e-300)
    if truth is None:
        return of_answers
    return float(np.clip(of_a_constant(truth), of_answers, _MOST_NOISE * of_answers))


def is_constant(model: Format, answers: np.ndarray) -> bool:
    """Whether one output's answers differ by no more than the library's rounding."""
    return bool(np.ptp(answers, axis=0).max() <= model.precision / 10 * np.abs(answers).max())


@dataclass(frozen=True)
class OneColumn:
    """What a transformer of all targets does to one. The others stay at those of one row."""

    transformer: Any
    place: int
    transformed: np.ndarray  # that row, shaped (1, outputs)

    def transform(self, y: np.ndarray) -> np.ndarray:
        """Return one target as the trees predict it."""
        row = self.transformer.inverse_transform(self.transformed)
        return self._through(self.transformer.transform, row, y)

    def inverse_transform(self, outputs: np.ndarray) -> np.ndarray:
        """Return one of the trees' outputs as the user gets it."""
        return self._through(self.transformer.inverse_transform, self.transformed, outputs)

    def _through(self, function: Any, row: np.ndarray, column: np.ndarray) -> np.ndarray:
        table = np.tile(np.asarray(row, float), (len(column), 1))
        table[:, self.place] = np.ravel(column)
        return np.asarray(function(table))[:, [self.place]]


def by_column(transformer: Any, answers: np.ndarray) -> list[OneColumn]:
    """Divide a transformer of targets, given some of the trees' answers, or refuse it."""
    columns = [OneColumn(transformer, place, answers[:1]) for place in range(answers.shape[1])]
    whole = np.asarray(transformer.inverse_transform(answers))
    apart = np.hstack([own.inverse_transform(answers[:, own.place]) for own in columns])
    if whole.shape != apart.shape or not np.allclose(whole, apart, 1e-9, 0, equal_nan=True):
        raise TypeError(
            "Cannot shrink this TransformedTargetRegressor: its transformer mixes the outputs. "
            "Pass its regressor_, with the transformed y."
        )
    return columns

"""What a student learns from: real and synthetic rows, with answers and any labels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import entr, softmax

from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.datafit import Datafit, QuantileFit, Term
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.synthetic import lacking_rows, near_rows
from boostprune.trees.formats.base import Format
from boostprune.trees.links import SOFTMAX
from boostprune.trees.losses import Loss, Pinball, Targets
from boostprune.trees.tree_sum import TreeSum

Answer = Callable[[np.ndarray, np.ndarray], np.ndarray]  # of rows' columns, and their sources


class Lesson(NamedTuple):
    """The labels of the real rows, shaped like their outputs, and the weight of each."""

    truth: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Examples:
    """The real rows come first. Arrays of outputs are shaped (rows, outputs).

    `answers` are the original's responses, under any `offset`.
    """

    cells: np.ndarray  # (features, rows)
    sources: np.ndarray  # the real row that each is, or started from
    n_real: int
    answers: np.ndarray
    weights: np.ndarray
    offset: np.ndarray | None = None
    labels: Lesson | None = None

    def take(self, is_kept: np.ndarray) -> "Examples":
        """Keep the marked rows."""
        is_real = is_kept[: self.n_real]
        return Examples(
            np.ascontiguousarray(self.cells[:, is_kept]),
            self.sources[is_kept],
            int(is_real.sum()),
            self.answers[is_kept],
            self.weights[is_kept],
            None if self.offset is None else self.offset[is_kept],
            self.labels and Lesson(self.labels.truth[is_real], self.labels.weights[is_real]),
        )

    def sharpened(self, log_odds: float) -> "Examples":
        """Turn shares of a vote into probabilities, by the mean lead of the real rows' winners.

        Boosting makes each member err where the others do not, so even a sure vote is close.
        """
        ranked = np.sort(self.answers[: self.n_real])
        lead = max(float(np.mean(ranked[:, -1] - ranked[:, -2])), 1e-9)
        return replace(self, answers=softmax(self.answers * log_odds / lead, axis=1))

    def with_class_weights(self, class_weights: np.ndarray) -> "Examples":
        """Weigh each answer by the class weight that is expected there.

        The answers are probabilities under those weights already, so this is their harmonic mean.
        """
        answers = self.answers
        if answers.shape[1] == 1:
            answers = np.hstack([1 - answers, answers])
        factors = answers.sum(axis=1) / (answers @ (1 / class_weights))
        return replace(self, weights=self.weights * factors)


def make_examples(
    model: Format,
    bins: Bins,
    columns: np.ndarray,
    raw: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray | None,
    settings: Settings,
    rng: np.random.Generator,
    answer: Answer | None = None,
) -> Examples:
    """Add synthetic rows to real ones, for which the original's sum is `raw`, and answer all.

    Any `answer` gives the sum in the original's place, but for values that only that one knows.
    """
    original = model.tree_sum
    n_rows, teacher = columns.shape[1], original.with_only(bins.columns)
    # Of few real rows more are made, but with no more weight in all.
    wanted = min(int(settings.synthetic_per_row * n_rows), settings.most_synthetic)
    count = max(wanted, settings.fewest_synthetic)
    real = np.arange(n_rows)
    parts = [
        (bins.encode(columns).T, answer(columns, real) if answer else raw, real, np.ones(n_rows))
    ]
    for rows, sources, factors in near_rows(columns, bins, count, wanted / n_rows, settings, rng):
        raw = answer(rows, sources) if answer else teacher.raw(rows)
        parts.append((bins.encode(rows).T, raw, sources, factors))
    profiles = model.category_profiles()
    for rows, sources, factors in lacking_rows(columns, bins, profiles, count // 2, settings, rng):
        parts.append((bins.encode(rows).T, teacher.raw(rows), sources, factors))
    cells, raw, sources, factors = map(np.concatenate, zip(*parts, strict=True))
    offset = None if offset is None else offset[sources]
    answers = original.link.response(raw if offset is None else raw + offset)
    cells = np.ascontiguousarray(cells.T)
    return Examples(cells, sources, n_rows, answers, weights[sources] * factors, offset)


def make_datafit(examples: Examples, template: TreeSum, loss: Loss, settings: Settings) -> Datafit:
    """Return what a student like `template` minimises, for an original trained on `loss`."""

    def grouped(outputs: np.ndarray) -> np.ndarray:
        outputs = outputs[:, -len(template.base) :]  # one logistic output stands for a forest's two
        return np.ascontiguousarray(
            outputs.reshape(len(outputs), -1, template.width).transpose(1, 0, 2)
        )

    real, labels = slice(examples.n_real), examples.labels
    unit = examples.weights[real].mean()
    weights, means = examples.weights / unit, grouped(examples.answers).copy()
    weights[examples.n_real :] *= settings.synthetic_weight
    offset = None if examples.offset is None else grouped(examples.offset)
    smooth = loss.under(template.link)
    datafit: Datafit | None = None
    if labels is not None:
        say = settings.label_share * labels.weights / unit
        weights[real] *= 1 - settings.label_share
        if isinstance(loss, Pinball):
            noise = _logistic_scale(loss, labels, examples.answers[real])
            datafit = QuantileFit(
                smooth,
                Targets.of(means, weights + np.pad(say, (0, len(weights) - len(say)))),
                offset,
                pinball=loss,
                answers=Term(means[0, :, 0], weights, noise),
                labels=Term(labels.truth[:, 0], say, noise / settings.label_sharpness),
            )
        else:  # the loss is linear in the target, so two terms are one of their mean
            weights[real] += say
            shares = say / weights[real].clip(1e-300)
            means[:, real] += (grouped(labels.truth) - means[:, real]) * shares[:, None]
    datafit = datafit or Datafit(smooth, Targets.of(means, weights), offset)
    curvature = datafit.hessian(grouped(examples.answers)).mean(axis=0).sum() / weights.sum()
    growth = float(datafit.weights.sum() / settings.ridge_rows) ** 0.5
    return replace(datafit, ridge=settings.ridge * _unit(template, curvature, settings) * growth)


def _unit(template: TreeSum, curvature: float, settings: Settings) -> float:
    """Return the curvature in which the ridge is counted.

    That of log odds vanishes where the classes separate, and those need a ridge most. So a low
    one is drawn towards a quarter, its largest value, by a geometric mean. Under a softmax, the
    odds of two classes have two coefficients, so each gets twice that.
    """
    if not template.link.is_log_odds:
        return max(curvature, 1e-9)
    drawn = (max(curvature, 1e-6) / 4) ** 0.5 * (2 if template.link == SOFTMAX else 1)
    return max(curvature, min(drawn, settings.low_curvature))


def _logistic_scale(loss: Pinball, labels: Lesson, answers: np.ndarray) -> float:
    """Return the scale of logistic noise that would give the original's pinball loss."""
    pinball = np.average(loss.of_rows(labels.truth, answers), weights=labels.weights)
    entropy = entr(loss.parameter) + entr(1 - loss.parameter)
    return float(max(pinball / entropy, 1e-3 * answers.std(), 1e-100))

"""What a student learns from: real and synthetic rows, with answers and any labels."""

from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from scipy.special import entr, softmax

from boostprune.shrinking.solver import losses
from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.synthetic import lacking_rows, near_rows
from boostprune.trees.formats.base import Format, LossName
from boostprune.trees.tree_sum import LINKS, TreeSum

RIDGE_TUNED_AT = 20_000  # rows
VOTE_LOG_ODDS = 4  # for a vote with the mean lead; chosen on the eight calibration datasets


@dataclass(frozen=True)
class Examples:
    """The real rows come first. Arrays of outputs are shaped (rows, outputs).

    `answers` are the original's responses, under any `offset`. `labels` and `label_weights` are
    for the real rows alone.
    """

    cells: np.ndarray  # (features, rows)
    sources: np.ndarray  # the real row that each is, or started from
    n_real: int
    answers: np.ndarray
    weights: np.ndarray
    offset: np.ndarray | None = None
    labels: np.ndarray | None = None
    label_weights: np.ndarray | None = None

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
            None if self.labels is None else self.labels[is_real],
            None if self.label_weights is None else self.label_weights[is_real],
        )

    def sharpened(self) -> "Examples":
        """Turn shares of a vote into probabilities, by the mean lead of the real rows' winners.

        Boosting makes each member err where the others do not, so even a sure vote is close.
        """
        ranked = np.sort(self.answers[: self.n_real])
        lead = max(float(np.mean(ranked[:, -1] - ranked[:, -2])), 1e-9)
        return replace(self, answers=softmax(self.answers * VOTE_LOG_ODDS / lead, axis=1))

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
) -> Examples:
    """Add synthetic rows to real ones, for which the original's sum is `raw`, and answer all."""
    original = model.tree_sum
    n_rows, teacher = columns.shape[1], original.with_only(bins.columns)
    # Of few real rows more are made, but with no more weight in all.
    wanted = min(int(settings.synthetic_per_row * n_rows), settings.most_synthetic)
    count = max(wanted, settings.fewest_synthetic)
    blocks = chain(
        near_rows(columns, bins, count, wanted / n_rows, rng),
        lacking_rows(columns, bins, model.category_profiles(), count // 2, rng),
    )
    parts: list[tuple] = [(bins.encode(columns).T, raw, np.arange(n_rows), np.ones(n_rows))]
    parts += [(bins.encode(rows).T, teacher.raw(rows), *rest) for rows, *rest in blocks]
    cells, raw, sources, factors = map(np.concatenate, zip(*parts, strict=True))
    offset = None if offset is None else offset[sources]
    answers = LINKS[original.link](raw if offset is None else raw + offset)
    cells = np.ascontiguousarray(cells.T)
    return Examples(cells, sources, n_rows, answers, weights[sources] * factors, offset)


def make_loss(examples: Examples, form: TreeSum, name: LossName, settings: Settings) -> losses.Loss:
    """Return the loss of a student with the link of `form`, for an original trained on `name`."""

    def grouped(outputs: np.ndarray) -> np.ndarray:
        outputs = outputs[:, -len(form.base) :]  # one logistic output stands for a forest's two
        return np.ascontiguousarray(
            outputs.reshape(len(outputs), -1, form.width).transpose(1, 0, 2)
        )

    n_real, labels = examples.n_real, examples.labels
    unit = examples.weights[:n_real].mean()
    weights, targets = examples.weights / unit, grouped(examples.answers).copy()
    weights[n_real:] *= settings.synthetic_weight
    offset = None if examples.offset is None else grouped(examples.offset)
    loss: losses.Loss | None = None
    if labels is not None and examples.label_weights is not None:
        say = settings.label_share * examples.label_weights / unit
        weights[:n_real] *= 1 - settings.label_share
        if name.name == "quantile":
            noise = _logistic_scale(examples, name.parameter)
            loss = losses.Pinball(
                targets, weights, offset, name.parameter, noise, labels[:, 0], say
            )
        else:  # these losses are linear in the target, so two terms are one of their mean
            weights[:n_real] += say
            real = targets[:, :n_real]
            real += (grouped(labels) - real) * (say / weights[:n_real].clip(1e-300))[:, None]
    if form.link == "log":
        loss = losses.Tweedie(targets, weights, offset, name.parameter or 1)
    elif loss is None:
        kinds = {"logistic": losses.Logistic, "softmax": losses.Softmax}
        loss = kinds.get(form.link, losses.SquaredError)(targets, weights, offset)
    curvature = max(
        loss.hessian(grouped(examples.answers)).mean(axis=0).sum() / weights.sum(), 1e-9
    )
    loss.ridge = settings.ridge * curvature * float(loss.weights.sum() / RIDGE_TUNED_AT) ** 0.5
    return loss


def _logistic_scale(examples: Examples, quantile: float) -> float:
    """Return the scale of logistic noise that would give the original's pinball loss."""
    assert examples.labels is not None
    answers = examples.answers[: examples.n_real]
    errors = (examples.labels - answers)[:, 0]
    pinball = np.average(errors * (quantile - (errors < 0)), weights=examples.label_weights)
    return float(max(pinball / (entr(quantile) + entr(1 - quantile)), 1e-3 * answers.std(), 1e-100))

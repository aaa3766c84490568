"""One score on one set of rows, for real models and for the outputs of imagined ones."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from boostprune.core.checks import check_weights
from boostprune.scoring.estimate import Estimate, deal_groups
from boostprune.scoring.metrics import (
    REGRESSION_METRICS,
    ROOT_BRIER,
    label_metrics,
    probability_metrics,
)
from boostprune.scoring.reach import Trial, measure_reach, tried_answers, tried_outputs, with_one

NEED_A_POSITIVE = ("f1", "precision", "recall")
_MEAN_LOSSES = ("neg_log_loss", "neg_brier_score", ROOT_BRIER)  # in which all rows count alike


class Scorer:
    """Any scikit-learn scorer, or the name of one, bound to rows. Common names run as kernels.

    Parameters
    ----------
    scoring : str, callable or None
        None is accuracy, or R² for a regressor.
    classes : ndarray or None
        The sorted labels, or None for a regressor.
    X, y, weights
        The rows. `X` may be None if only outputs are scored.
    positive : label, default 1
        The class that "f1", "precision" and "recall" are about.
    link : callable, optional
        Turns the outputs given to `of_outputs` into the model's probabilities.
    """

    stand_in_for: Any = None  # the model whose other attributes a scorer of outputs may read

    def __init__(
        self,
        scoring: Any,
        classes: np.ndarray | None,
        X: Any,
        y: Any,
        weights: Any = None,
        *,
        positive: Any = 1,
        link: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self.scoring = scoring or ("r2" if classes is None else "accuracy")
        self.classes, self.link = classes, link
        self.y = np.asarray(y, dtype=float if classes is None else None).ravel()
        self.X = np.empty((len(self.y), 0)) if X is None else X
        self.weights = check_weights(weights, len(self.y), "sample_weight")
        self._w = np.ones(len(self.y)) if self.weights is None else self.weights
        self._truth = self.y if classes is None else np.searchsorted(classes, self.y)
        name = self.scoring if isinstance(self.scoring, str) else ""
        metrics, self.reads_labels = REGRESSION_METRICS, False
        if classes is not None:
            labels = classes.tolist()
            is_known = len(labels) == 2 and positive in labels
            metrics = label_metrics(labels.index(positive) if is_known else None)
            self.reads_labels = name in metrics
            metrics |= probability_metrics(len(labels))
            _check_fits_classes(name, labels, is_known)
        self._metric = metrics.get(name)
        if self._metric is None:
            from boostprune.scoring.replay import check_scorer

            check_scorer(self.scoring)

    def score(self, outputs: np.ndarray) -> float:
        """Return the score of outputs shaped (rows, classes), or (rows, 1) for a regressor."""
        if self._metric is None:
            return self.of_outputs(outputs).value
        outputs = outputs if self.link is None or self.reads_labels else self.link(outputs)
        return self._defined(self._metric(outputs, self._truth, self._w))

    def of_outputs(self, outputs: np.ndarray) -> Estimate:
        """Return the score of outputs shaped (rows, columns), with its uncertainty."""
        outputs = outputs if self.link is None else self.link(outputs)
        if self._metric is not None:
            return self._compiled(outputs)
        answers = {"predict": lambda: outputs[:, 0]}
        if (classes := self.classes) is not None:
            answers["predict"] = lambda: classes[outputs.argmax(axis=1)]
            answers["predict_proba"] = lambda: outputs
        if hasattr(self.stand_in_for, "decision_function") and outputs.shape[1] > 1:
            gaps = outputs[:, 1] - outputs[:, 0]
            answers["decision_function"] = lambda: gaps if outputs.shape[1] == 2 else outputs
        return self._replayed(answers, self.stand_in_for, is_real=False)

    def of_model(self, model: Any) -> Estimate:
        """Return the score of a model with scikit-learn's methods. It predicts only once."""
        if self._metric is not None and self.classes is None:
            return self._compiled(np.asarray(model.predict(self.X), dtype=float).reshape(-1, 1))
        if self._metric is not None and self.classes is not None:
            if self.reads_labels:
                labels = np.asarray(model.predict(self.X)).reshape(-1, 1)
                return self._compiled(1.0 * (labels == self.classes))
            if hasattr(model, "predict_proba"):
                return self._compiled(model.predict_proba(self.X))
        answers = {
            name: cache(lambda name=name: getattr(model, name)(self.X))
            for name in ("predict", "predict_proba", "decision_function")
            if hasattr(model, name)
        }
        return self._replayed(answers, model, is_real=True)

    @cached_property
    def _groups(self) -> np.ndarray:
        return deal_groups(len(self.y), None if self.classes is None else self._truth)

    def _compiled(self, outputs: np.ndarray) -> Estimate:
        metric, outputs = self._metric, np.ascontiguousarray(outputs, dtype=float)
        assert metric is not None
        if len(outputs) != len(self.y):
            raise ValueError(f"X has {len(outputs)} rows and y has {len(self.y)}.")

        def tried(trial: Trial) -> float:
            truth = with_one(self._truth, trial.row, trial.true)
            return metric(tried_outputs(outputs, trial, self.reads_labels), truth, self._w)

        return self._estimate(
            lambda rows: metric(outputs, self._truth, self._w * rows),
            lambda: self._reach(tried, outputs.argmax(axis=1)),
        )

    def _replayed(self, answers: dict[str, Any], model: Any, is_real: bool) -> Estimate:
        from boostprune.scoring.replay import Replay

        score = Replay(answers, self.classes, model, is_real).score

        def reach() -> float:
            classes, everything = self.classes, np.ones(len(self.y), bool)
            assert classes is not None

            def tried(trial: Trial) -> float:
                replay = Replay(tried_answers(answers, trial, classes), classes, model, is_real)
                y = with_one(self.y, trial.row, classes[trial.true])
                return replay.score(self.scoring, self.X, y, self.weights, everything)

            return self._reach(tried, np.searchsorted(classes, np.ravel(answers["predict"]())))

        return self._estimate(
            lambda rows: score(self.scoring, self.X, self.y, self.weights, rows), reach
        )

    def _reach(self, tried: Callable[[Trial], float], decisions: np.ndarray) -> float:
        assert self.classes is not None
        decided = np.bincount(decisions, self._w, len(self.classes))
        return measure_reach(tried, self._truth, self._w, decided) or 1 / np.count_nonzero(self._w)

    def _estimate(
        self, score: Callable[[np.ndarray], float], reach: Callable[[], float]
    ) -> Estimate:
        step = 0.0 if self.classes is None else 1 / np.count_nonzero(self._w)
        groups, is_mean = self._groups, self.classes is None or self.scoring in _MEAN_LOSSES
        estimate = Estimate(
            lambda group: score(groups != group),
            int(groups.max()) + 1,
            step,
            None if is_mean else reach,
        )
        self._defined(estimate.value)
        return estimate

    def _defined(self, score: float) -> float:
        if np.isnan(score):
            raise ValueError(f"scoring={self.scoring!r} is undefined on these rows.")
        return score


def _check_fits_classes(name: str, labels: list, has_positive: bool) -> None:
    if name in (*NEED_A_POSITIVE, "roc_auc") and len(labels) > 2:
        other = "roc_auc_ovr" if name == "roc_auc" else f"{name}_macro"
        raise ValueError(f"scoring={name!r} is for two classes. With {len(labels)}, use {other!r}.")
    if name in NEED_A_POSITIVE and not has_positive:
        raise ValueError(
            f"scoring={name!r} needs to know which of {labels} is positive. Pass "
            f"make_scorer({name}_score, pos_label=...), or --positive on the command line."
        )

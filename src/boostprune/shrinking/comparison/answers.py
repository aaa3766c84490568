"""What any fitted model says on some rows, in its own words."""

import copy
import json
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from boostprune.core.checks import count_rows
from boostprune.core.wrappers import Shell, unwrap
from boostprune.shrinking.rows import Reader, Rows
from boostprune.shrinking.shells import behind_threshold
from boostprune.trees.formats.base import with_both_classes
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.losses import Loss
from boostprune.trees.several import link_of
from boostprune.trees.size import count_leaves

CHECKED_ROWS = 2000  # of a booster, whose trees are its whole model
AGREEMENT = 1e-4  # between a model and its trees, as a share of the largest output


@dataclass(frozen=True)
class Answers:
    """One model's answers on the rows.

    Attributes
    ----------
    outputs : ndarray of shape (rows, classes) or (rows, 1)
        Probabilities, a label as zeros and a one, or values.
    classes : ndarray or None
        The label of each column.
    decisions : ndarray of shape (rows,) or None
        The column that the model decides for. Under a threshold, 1 is yes.
    has_probabilities : bool
    reader : Reader or None
        Given only if the model's trees alone give its outputs.
    parts : tuple of Answers
        One for each output, if there are several. `outputs` then has theirs side by side.
    """

    outputs: np.ndarray
    classes: np.ndarray | None = None
    decisions: np.ndarray | None = None
    has_probabilities: bool = False
    reader: Reader | None = None
    parts: tuple["Answers", ...] = ()

    @classmethod
    def of_parts(cls, parts: list["Answers"]) -> "Answers":
        """Join the answers for each output, unless there is only one."""
        if len(parts) == 1:
            return parts[0]
        return cls(np.hstack([part.outputs for part in parts]), parts=tuple(parts))

    @property
    def loss(self) -> Loss | None:
        """What the model was trained to minimise, if that is known."""
        return None if self.reader is None else self.reader.format.loss

    def take(self, rows: np.ndarray) -> "Answers":
        """Keep some rows."""
        decisions = None if self.decisions is None else self.decisions[rows]
        return replace(self, outputs=self.outputs[rows], decisions=decisions)

    def in_order(self, columns: np.ndarray) -> "Answers":
        """Reorder the classes, given their present columns."""
        if self.classes is None:
            return self
        decisions = np.argsort(columns)[self.decisions]
        outputs, classes = self.outputs[:, columns], self.classes[columns]
        return replace(self, outputs=outputs, classes=classes, decisions=decisions)

    def as_labels(self) -> "Answers":
        """Put a classifier's decisions in place of its probabilities."""
        outputs = np.eye(self.outputs.shape[1])[self.decisions]
        return replace(self, outputs=outputs, has_probabilities=False)

    def at(self, threshold: float | None) -> "Answers":
        """Decide by whether the last column reaches a threshold, if there is one."""
        if threshold is None:
            return self
        return replace(self, decisions=1 * (self.outputs[:, -1] >= threshold))


def ask(model: Any, X: Any, offset: Any, missing: float | None, name: str) -> Answers:
    """Return a model's own predictions, with its classes sorted. `name` is for an error.

    The trees are read only for what `predict` cannot give: an offset's effect, and the reasons.
    """
    if not hasattr(model, "predict"):
        raise TypeError(f"A {type(model).__name__} is not a fitted model: it cannot predict.")
    thresholded = behind_threshold(model)
    if thresholded is not None and offset is not None:
        raise ValueError(
            f"The model {name} takes no offset, since it has a threshold of its own. Take that "
            "off, and pass threshold."
        )
    shell = thresholded or unwrap(model)
    if (reader := _reader(shell, missing)) is None:
        answers = _of_unread(model, shell, X, missing, name)
    else:
        rows = reader.rows(X, None, None, None)
        answers = _of_trees(model, rows, missing)
        if _agree(answers.outputs, rows.answers):
            parts = [replace(own, reader=reader.of_part(k)) for k, own in enumerate(answers.parts)]
            answers = replace(answers, reader=reader, parts=tuple(parts))
    _check_finite(answers.outputs, name)
    if offset is not None:
        if answers.parts:
            raise ValueError(f"offset is for one output, and the model {name} has several.")
        answers = _with_offset(answers, X, offset, name)
    return Answers.of_parts(list(map(_with_sorted_classes, answers.parts or [answers])))


def _with_sorted_classes(answers: Answers) -> Answers:
    return answers if answers.classes is None else answers.in_order(np.argsort(answers.classes))


def leaves_if_any(model: Any) -> int | None:
    """Return the number of leaves, or None for a model that is not made of trees."""
    with suppress(TypeError):
        return count_leaves(model)
    return None


def _reader(shell: Shell, missing: float | None) -> Reader | None:
    try:
        trees = open_model(shell.core, missing=missing)
    except TypeError:
        return None
    return None if trees.counts_votes else Reader(shell, trees)


def _of_unread(model: Any, shell: Shell, X: Any, missing: float | None, name: str) -> Answers:
    """Ask a model whose trees cannot be read, or that has none."""
    objective = _xgboost_objective(shell.core)
    if not hasattr(shell.core, "inplace_predict"):  # which only XGBoost's bare booster has
        if missing is not None and objective is not None:
            model = _with_marker(shell, missing)
        return _predicted(model, X, getattr(model, "classes_", None), objective)
    if objective != "binary:logitraw":
        raise TypeError(
            f"The model {name} is a Booster ({objective}) whose trees cannot be read. Load it into "
            "an XGBClassifier or an XGBRegressor, and pass that."
        )
    marker = np.nan if missing is None else missing
    logits = shell.core.inplace_predict(shell.transform(X), missing=marker)
    return Answers.of_parts(
        [
            Answers(with_both_classes(expit(own)), np.arange(2), 1 * (own > 0), True)
            for own in logits.reshape(len(logits), -1).T
        ]
    )


def _xgboost_objective(core: Any) -> str | None:
    booster = core.get_booster() if hasattr(core, "get_booster") else core
    if not hasattr(booster, "save_config"):
        return None
    return json.loads(booster.save_config())["learner"]["objective"]["name"]


def _with_marker(shell: Shell, missing: float) -> Any:
    core = copy.copy(shell.core)
    core.missing = missing
    return shell.rebuild(core)


def _predicted(model: Any, X: Any, classes: Any, objective: str | None = None) -> Answers:
    """Ask through scikit-learn's methods.

    Under two objectives of XGBoost, `predict_proba` gives logits or labels.
    """
    predicted = np.asarray(model.predict(X)).reshape(count_rows(X), -1)
    if classes is None or not len(classes):  # CatBoost's regressors list no class
        return Answers.of_parts([Answers(own[:, None].astype(float)) for own in predicted.T])
    count, scores = predicted.shape[1], None
    if hasattr(model, "predict_proba") and objective != "binary:hinge":
        scores = model.predict_proba(X)
    if count == 1:
        classes, scores = [classes], [scores]
    elif not isinstance(classes[0], np.ndarray):  # so each column is a label that a row may have
        classes = [np.arange(2)] * count
    if scores is None:
        scores = [None] * count
    elif not isinstance(scores, list):
        scores = [with_both_classes(own) for own in np.asarray(scores).T]
    each = zip(predicted.T, classes, scores, strict=True)
    return Answers.of_parts([_classified(model, objective, *own) for own in each])


def _classified(
    model: Any, objective: str | None, predicted: np.ndarray, classes: Any, scores: Any
) -> Answers:
    """Return one output's answers, from its labels and from what `predict_proba` gave, if any."""
    is_chosen = predicted[:, None] == (classes := np.asarray(classes))
    if len(unknown := predicted[~is_chosen.any(axis=1)].tolist()):
        raise ValueError(
            f"A {type(model).__name__} predicts {unknown[0]!r}, which is not one of its classes_."
        )
    decisions = is_chosen.argmax(axis=1)
    if scores is None:
        return Answers(1.0 * is_chosen, classes, decisions)
    outputs = np.asarray(scores, float)
    if objective == "binary:logitraw":
        outputs = with_both_classes(expit(outputs[:, 1]))
    if np.abs(outputs - 0.5).max() > 0.5 + AGREEMENT:  # scores of an unknown kind
        return Answers(1.0 * is_chosen, classes, decisions)
    if len(classes) > 2:  # one model for each class need not add up to 1
        outputs = outputs / outputs.sum(axis=1, keepdims=True)
    return Answers(outputs, classes, decisions, has_probabilities=True)


def _of_trees(model: Any, rows: Rows, missing: float | None) -> Answers:
    """Ask a model of a known library, whose `predict` may give probabilities or margins."""
    shell, trees = rows.reader.shell, rows.reader.format
    if type(shell.core).__name__ in ("Booster", "CatBoost"):
        some = rows.table.take(rows.spaced(CHECKED_ROWS)).inner
        trees.check(shell.core, trees.tree_sum, some, trees.encode(some), "As read")
        outputs = trees.outputs(shell.core, rows.table.inner)
    else:
        if missing is not None:
            model = _with_marker(shell, missing)
        if trees.is_several:
            return _predicted(model, rows.table.X, getattr(model, "classes_", None))
        if trees.classes is None or hasattr(model, "predict_proba"):
            return _predicted(model, rows.table.X, trees.classes)
        outputs = with_both_classes(model.predict(rows.table.X))  # a regressor with a logistic link
    if not trees.is_several:
        return _likeliest(outputs, trees.classes)
    each = zip(trees.parts, link_of(trees.tree_sum).spans, strict=True)
    return Answers.of_parts([_likeliest(outputs[:, span], part.classes) for part, span in each])


def _likeliest(outputs: np.ndarray, classes: np.ndarray | None) -> Answers:
    if classes is None:
        return Answers(outputs)
    return Answers(outputs, classes, outputs.argmax(axis=1), True)


def _agree(own: np.ndarray, read: np.ndarray) -> bool:
    return own.shape == read.shape and np.abs(own - read).max() <= AGREEMENT * np.abs(own).max()


def _check_finite(outputs: np.ndarray, name: str) -> None:
    if count := np.count_nonzero(~np.isfinite(outputs).all(axis=1)):
        raise ValueError(
            f"The model {name} predicts NaN or infinity for {count:,} of {len(outputs):,} rows."
        )


def _with_offset(answers: Answers, X: Any, offset: Any, name: str) -> Answers:
    """Add an offset to the trees' sum, which stands for the model only if it decides alike."""
    if answers.reader is None:
        raise ValueError(
            f"The model {name} takes no offset, since its predictions are not just those of "
            "boosted trees. Leave it out."
        )
    outputs = answers.reader.rows(X, None, None, offset).answers
    if answers.decisions is None:
        return replace(answers, outputs=outputs)
    of_decided = answers.outputs[np.arange(len(outputs)), answers.decisions]
    if (of_decided < answers.outputs.max(axis=1) - AGREEMENT).any():
        raise ValueError(
            f"The model {name} does not decide for the likeliest class, so its decisions with an "
            "offset are unknown. Take its own rule off, and pass threshold."
        )
    return replace(answers, outputs=outputs, decisions=outputs.argmax(axis=1))

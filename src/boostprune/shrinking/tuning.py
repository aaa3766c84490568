"""Choose what the solver learns from, by quick trial runs that are judged on rows held out of X."""

from dataclasses import replace

import numpy as np

from boostprune.core.threads import in_parts
from boostprune.scoring.estimate import Estimate
from boostprune.shrinking.objective import Objective
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.solver.curvature import Diagonal
from boostprune.shrinking.solver.cut import worth_of
from boostprune.shrinking.solver.path import Paths
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.student import Student

LABEL_SHARE = 0.8
HELD_OUT, FEWEST_ROWS, TRIAL_STEP = 0.25, 100, 2.5
TRIAL_ROWS, REFIT_ITERATIONS, MOST_STEPS = 40_000, 8, 2
TRIAL_LEAVES = 200  # times the root of the number of outputs
# Of the loss, to change a setting. A small trial gains a little from less ridge where the final
# model loses, and the original has seen the held-out rows, which flatters any closer imitation.
LEAST_GAIN = 0.04


def choose_settings(
    paths: Paths,
    objective: Objective,
    training: Rows,
    validation: Rows | None,
    most_leaves: int,
    rng: np.random.Generator,
) -> Settings | None:
    """Return the settings, or None if the labels tell of another task than the model's.

    Labels count fully only if a trial with them clearly beats one without. On noisy data it does
    not, since the original's answers are the labels with much of the noise removed. The better
    trial is then refitted under other ridges and weights of the synthetic rows.
    """
    settings, examples = paths.settings, paths.examples
    if len(training) < FEWEST_ROWS or examples.labels is None:
        return settings
    is_held = rng.random(len(training)) < HELD_OUT
    held, is_kept = training.take(np.flatnonzero(is_held)), ~is_held[examples.sources]
    is_kept &= rng.random(len(is_kept)) < np.where(
        np.arange(len(is_kept)) < len(training), TRIAL_ROWS / len(training), 0.5
    )
    trial = replace(paths, examples=examples.take(is_kept))

    def loss(rows: Rows, student: Student) -> Estimate:
        return objective.mean_loss(rows, rows.outputs(student.model()))

    without, with_labels = in_parts(
        lambda share: _trial(
            replace(trial, settings=replace(settings, label_share=share)), most_leaves
        ),
        [0, LABEL_SHARE],
    )
    # An offset that was left out shows as much that is easy to learn, and that the model has not.
    constant, original = (
        objective.mean_loss(held, o) for o in (objective.constant(held), held.answers)
    )
    missed = original - loss(held, with_labels)
    is_easy = missed.value > max((constant - original).value, 3 * missed.standard_error)
    if is_easy and not training.reader.format.counts_votes:
        return None
    gain = loss(held, without) - loss(held, with_labels)
    share = LABEL_SHARE if _is_clear(gain) else LABEL_SHARE / 2 * (gain.value > 0)
    if validation is not None and validation.truth is not None:
        share *= not _is_clear(loss(validation, with_labels) - loss(validation, without))
    settings, student = replace(settings, label_share=share), with_labels if share else without

    def refitted(settings: Settings) -> Estimate:
        student.loss = replace(trial, settings=settings).loss
        student.refresh()
        trial.settle(student, REFIT_ITERATIONS)
        return loss(held, student)

    least = refitted(settings)
    for name, factor in (("ridge", 1 / 3), ("ridge", 3), ("synthetic_weight", 1 / 3)):
        for _ in range(MOST_STEPS):
            other = replace(settings, **{name: getattr(settings, name) * factor})
            found = refitted(other)
            gain = least - found
            if not _is_clear(gain, 2) or gain.value < LEAST_GAIN * abs(least.value):
                break
            settings, least = other, found
    return settings


def _is_clear(gain: Estimate, standard_errors: float = 1) -> bool:
    return gain.value > standard_errors * gain.standard_error


def best_columns(
    paths: Paths, features_of: dict[int, list[int]], count: int, most_leaves: int
) -> frozenset[int]:
    """Return the columns of `count` features.

    The least useful third is dropped, again and again.
    """
    features = {feature for used in features_of.values() for feature in used}
    while True:
        columns = frozenset(c for c, used in features_of.items() if features.issuperset(used))
        if len(features) <= count:
            return columns
        student = _trial(replace(paths, limits=replace(paths.limits, columns=columns)), most_leaves)
        splits, worth = student.splits, dict.fromkeys(sorted(features), 0.0)
        tested = paths.bins.columns[student.feature[splits]].tolist()
        for column, gain in zip(tested, worth_of(student, Diagonal(student))[splits], strict=True):
            for feature in features_of[column]:
                worth[feature] += gain
        n_useful = sum(gain > 0 for gain in worth.values())
        n_kept = max(min(2 * len(features) // 3, n_useful), count)
        features = set(sorted(worth, key=lambda feature: -worth[feature])[:n_kept])


def _trial(paths: Paths, most_leaves: int) -> Student:
    n_groups = paths.form.n_groups
    size = max(min(most_leaves, int(TRIAL_LEAVES * n_groups**0.5)), 2 * n_groups)
    paths = replace(paths, settings=replace(paths.settings, step=TRIAL_STEP))
    *_, student = paths.growing(paths.sizes(min(4 * n_groups, size), size))
    return student

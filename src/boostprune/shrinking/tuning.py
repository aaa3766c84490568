"""Choose what the solver learns from, by quick trial runs that are judged on rows held out of X."""

from dataclasses import replace

import numpy as np

from boostprune.scoring.estimate import Estimate
from boostprune.shrinking.objective import Objective
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.solver.curvature import Diagonal
from boostprune.shrinking.solver.cut import worth_of
from boostprune.shrinking.solver.path import Paths
from boostprune.shrinking.solver.student import Student
from boostprune.trees.tree_sum import TreeSum

LABEL_SHARE = 0.8
HELD_OUT, FEWEST_ROWS, TRIAL_STEP = 0.25, 100, 2.5
TRIAL_LEAVES = 200  # times the root of the number of outputs


def label_share(
    paths: Paths,
    objective: Objective,
    training: Rows,
    validation: Rows | None,
    most_leaves: int,
    rng: np.random.Generator,
) -> float | None:
    """Return the labels' share of a target, or None if they tell of another task than the model's.

    Labels count fully only if a trial with them clearly beats one without. On noisy data it does
    not, since the original's answers are the labels with much of the noise removed.
    """
    if len(training) < FEWEST_ROWS:
        return 0.0
    is_held = rng.random(len(training)) < HELD_OUT
    held, examples = training.take(np.flatnonzero(is_held)), paths.examples
    is_kept = ~is_held[examples.sources]
    is_kept[examples.n_real :] &= rng.random(len(is_kept) - examples.n_real) < 0.5
    trial = replace(paths, examples=examples.take(is_kept))
    without, with_labels = (
        _trial(
            replace(trial, settings=replace(paths.settings, label_share=share)), most_leaves
        ).model()
        for share in (0, LABEL_SHARE)
    )

    def loss(rows: Rows, model: TreeSum) -> Estimate:
        return objective.mean_loss(rows, rows.outputs(model))

    # An offset that was left out shows as much that is easy to learn, and that the model has not.
    constant, original = (
        objective.mean_loss(held, o) for o in (objective.constant(held), held.answers)
    )
    missed = original - loss(held, with_labels)
    if missed.value > max((constant - original).value, 3 * missed.standard_error):
        return None
    if validation is not None and validation.truth is not None:
        harm = loss(validation, with_labels) - loss(validation, without)
        if harm.value > harm.standard_error:
            return 0.0
    gain = loss(held, without) - loss(held, with_labels)
    return LABEL_SHARE if gain.value > gain.standard_error else LABEL_SHARE / 2 * (gain.value > 0)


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

"""The second stage: choose what the solver learns from, by quick trial runs on a part of X."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from boostprune.core.threads import in_parts
from boostprune.scoring.estimate import Estimate
from boostprune.shrinking.diagnosis import MISFIT
from boostprune.shrinking.objective import Labels
from boostprune.shrinking.solver.curvature import Diagonal
from boostprune.shrinking.solver.cut import worth_of
from boostprune.shrinking.solver.distillation import Examples, make_examples
from boostprune.shrinking.solver.path import Paths
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.student import Student
from boostprune.shrinking.solver.synthetic import lacking_rows
from boostprune.shrinking.task import Task
from boostprune.shrinking.teachers.teacher import Teacher
from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True)
class Plan:
    """The ways to smaller models, and the task with any doubt that the trials have raised.

    `teacher` answered the examples of `paths`. Without it, no others can be made.
    """

    task: Task
    paths: Paths
    teacher: Teacher | None = None

    def paths_for(self, n_leaves: int) -> Paths:
        """Return paths with enough examples for a size. With too few, it learns them by heart."""
        paths, count = self.paths, self._synthetic_rows(n_leaves)
        n_synthetic = len(paths.examples.sources) - paths.examples.n_real
        if self.teacher is None or count < paths.settings.step * n_synthetic:
            return paths
        examples = _examples(self.task, self.teacher, self.task.rng(), count)
        settings = replace(paths.settings, synthetic_weight=self.task.settings.synthetic_weight)
        return replace(paths, examples=examples, settings=settings)

    def faithful_paths(self, n_leaves: int) -> Paths:
        """Return paths that only imitate the original. A ridge would pull its own trees away."""
        task, usual = self.task, self.task.settings
        examples = _examples(task, Teacher(task), task.rng(), self._synthetic_rows(n_leaves))
        ridge = usual.ridge * (1 if task.original.is_mean else usual.faithful_ridge)
        settings = replace(usual, label_share=0, ridge=ridge)
        return replace(self.paths, examples=examples, settings=settings)

    def unseen_loss(self) -> Callable[[TreeSum], Estimate] | None:
        """Return the loss on validation rows, or else from the teacher on new synthetic rows.

        A teacher cannot judge a student that has clearly gained from the labels beside it.
        """
        task, teacher, settings = self.task, self.teacher, self.paths.settings
        if teacher is None or task.format.counts_votes:
            return None
        is_outgrown = settings.label_share >= settings.trial_label_share and teacher.blend is None
        if task.validation is None and is_outgrown:
            return None
        if task.validation is not None or teacher.is_original:
            return task.held_out.loss_of
        return (task.taught or teacher.between()).loss_of

    def _synthetic_rows(self, n_leaves: int) -> int:
        settings, task = self.paths.settings, self.task
        wanted = settings.synthetic_per_leaf * n_leaves / self.paths.template.n_groups**0.5
        in_memory = (
            settings.sample_cells // max(len(task.bins.columns), 8 * len(task.original.base)),
            settings.row_places // len(task.original.trees),
        )
        return min(int(wanted), settings.most_for_leaves, *in_memory)


def tune(task: Task) -> Plan:
    """Return the paths for a task, with the teacher, settings and features that suit its size."""
    budget, rng, teacher = task.budget, task.rng(), Teacher.faithful(task)
    if teacher.out_of_bag and teacher.out_of_bag.has_other_labels:
        task = replace(task, doubt=MISFIT)
    size = budget.likely_leaves or task.original.n_leaves // 4
    paths = Paths(
        task.original,
        task.writer.tree_sum,
        task.bins,
        _examples(task, teacher, rng),
        task.training.loss,
        task.limits,
        task.settings,
    )
    is_taught = paths.examples.labels is not None
    if is_taught and len(task.training.rows) >= task.settings.fewest_to_tune:
        if settings := _best_settings(task, paths, size, rng, bool(teacher.out_of_bag)):
            paths = replace(paths, settings=settings)
        else:
            task = replace(task, doubt=MISFIT)
    if paths.settings.label_share and (better := teacher.improved(rng)) is not teacher:
        task, teacher = replace(task, teacher_note=better.note, taught=better.between()), better
        paths = replace(paths, examples=_examples(task, teacher, task.rng()))
        if teacher.boosters:  # whose answers on X hold much of the labels already
            half = task.settings.trial_label_share / 2
            paths = replace(paths, settings=replace(task.settings, label_share=half))
    if paths.settings.label_share:
        weight = min(
            paths.settings.synthetic_weight, _synthetic_weight(task, paths.template.n_groups)
        )
        paths = replace(paths, settings=replace(paths.settings, synthetic_weight=weight))
    return Plan(task, within_features(task, paths, size), teacher)


def _synthetic_weight(task: Task, n_groups: int) -> float:
    """Synthetic rows guard against learning by heart, but lie where few real rows do.

    So they count less if there are many real rows for each leaf, unless only they show some value.
    """
    settings = task.settings
    if _lacks_values(task):
        return settings.synthetic_weight
    leaves = (task.budget.max_leaves or settings.small_up_to) / n_groups**0.5
    share = settings.rows_for_a_leaf * leaves / len(task.training.rows)
    return settings.synthetic_weight * min(max(share, settings.least_synthetic_share), 1)


def within_features(task: Task, paths: Paths, size: int) -> Paths:
    """Return the paths on the `max_features` that serve a model of about some size best."""
    if task.budget.max_features is None:
        return paths
    features = {c: task.format.features_of(c) for c in task.bins.columns.tolist()}
    columns = _best_columns(paths, features, task.budget.max_features, size)
    return replace(paths, limits=replace(paths.limits, columns=columns))


def _examples(task: Task, teacher: Teacher, rng: np.random.Generator, fewest: int = 0) -> Examples:
    """Return real and synthetic rows with the teacher's answers, and any labels to be learnt."""
    objective, rows = task.training, task.training.rows
    real = rows.table.columns, rows.table.raw, rows.weights, rows.raw_offset
    settings = replace(task.settings, fewest_synthetic=max(task.settings.fewest_synthetic, fewest))
    answer = None if teacher.is_original else teacher.raw
    examples = make_examples(task.format, task.bins, *real, settings, rng, answer)
    if objective.class_weights is not None:
        examples = examples.with_class_weights(objective.class_weights)
    if task.doubt or task.withheld or (lesson := objective.lesson()) is None:
        return examples
    if task.format.counts_votes:
        examples = examples.sharpened(task.settings.vote_log_odds)
    return replace(examples, labels=lesson)


def _best_settings(
    task: Task, paths: Paths, size: int, rng: np.random.Generator, is_out_of_bag: bool
) -> Settings | None:
    """Return the settings, or None if the labels tell of another task than the model's.

    Labels count fully only if a trial with them clearly beats one without, and not at all if it
    clearly loses. On noisy data, the original's answers are the labels with less of the noise.
    Answers from out of the bag lack a row's own label, so that one always adds to them.
    """
    settings, full = paths.settings, paths.settings.trial_label_share
    trial, held = _hold_out(task, paths, rng)
    if not settings.fewest_held <= len(held.rows) <= len(task.training.rows) / 2:  # few that differ
        return settings

    def student_under(share: float) -> Student:
        return _trial(replace(trial, settings=replace(settings, label_share=share)), size)

    students = in_parts(student_under, [0, full])
    without, taught = (student.model() for student in students)
    if _is_easily_beaten(held, taught) and not task.format.counts_votes:
        return None
    gain = held.loss_of(without) - held.loss_of(taught)
    is_harmful = _is_clear(gain * -1, 2) and not is_out_of_bag
    share = full if _is_clear(gain, 2) else 0 if is_harmful else full / 2
    # Rows that certify a tolerance must not have shaped the model.
    if isinstance(validation := task.validation, Labels) and not task.has_tolerance:
        share *= not _is_clear(validation.loss_of(taught) - validation.loss_of(without), 2)
    trial = replace(trial, settings=replace(settings, label_share=share))
    # Less ridge looks too good if the original is sure of the held rows, which it has seen, and
    # they cannot show what it does at values that no row has.
    may_relax = not paths.template.link.is_log_odds and not _lacks_values(task)
    return _best_penalties(trial, students[bool(share)], held, may_relax)


def _lacks_values(task: Task) -> bool:
    columns, profiles = task.training.rows.table.columns, task.format.category_profiles()
    blocks = lacking_rows(columns, task.bins, profiles, 1, task.settings, task.rng())
    lacking = sum(block.factors.sum() for block in blocks)
    return lacking > task.settings.negligible_lack * columns.shape[1]


def _hold_out(task: Task, paths: Paths, rng: np.random.Generator) -> tuple[Paths, Labels]:
    """Return the paths of a trial, and rows from which none of its examples is made."""
    assert isinstance(task.training, Labels)
    settings, examples, n_rows = paths.settings, paths.examples, len(task.training.rows)
    is_held = rng.random(n_rows)[task.twins] < settings.held_out
    is_real = np.arange(len(examples.sources)) < n_rows
    is_kept = rng.random(len(is_real)) < np.where(is_real, settings.trial_rows / n_rows, 0.5)
    trial = replace(paths, examples=examples.take(is_kept & ~is_held[examples.sources]))
    return trial, task.training.take(np.flatnonzero(is_held))


def _is_easily_beaten(held: Labels, trial: TreeSum) -> bool:
    """Whether a small trial gains more over the original than that does over a constant.

    An offset that was left out shows as much that is easy to learn, and that the model has not.
    """
    original = held.mean_loss(held.rows.answers)
    missed = original - held.loss_of(trial)
    return missed.value > (held.mean_loss(held.constant) - original).value and _is_clear(missed, 3)


def _best_penalties(trial: Paths, student: Student, held: Labels, may_relax: bool) -> Settings:
    """Refit a trial's student under other ridges, and under less weight on synthetic rows."""

    def refitted(settings: Settings) -> Estimate:
        student.datafit = replace(trial, settings=settings).datafit
        student.refresh()
        trial.settle(student, settings.trial_iterations)
        return held.loss_of(student.model())

    settings, least, up = trial.settings, refitted(trial.settings), trial.settings.trial_factor
    changes = [("ridge", 1 / up)] * may_relax + [("ridge", up), ("synthetic_weight", 1 / up)]
    for name, factor in changes:
        for _ in range(settings.trial_changes):
            other = replace(settings, **{name: getattr(settings, name) * factor})
            found = refitted(other)
            gain = least - found
            if not _is_clear(gain, 2) or gain.value < settings.least_gain * abs(least.value):
                break
            settings, least = other, found
    return settings


def _is_clear(gain: Estimate, standard_errors: float = 1) -> bool:
    return gain.value > standard_errors * gain.standard_error


def _best_columns(
    paths: Paths, features_of: dict[int, list[int]], count: int, most_leaves: int
) -> frozenset[int]:
    """Return the columns of `count` features, by dropping the least useful third in turn."""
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
    n_groups = paths.template.n_groups
    size = max(min(most_leaves, int(paths.settings.trial_leaves * n_groups**0.5)), 2 * n_groups)
    paths = replace(paths, settings=replace(paths.settings, step=paths.settings.trial_step))
    *_, student = paths.growing(paths.sizes(min(4 * n_groups, size), size))
    return student

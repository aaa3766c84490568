"""The first stage: read a model and its rows, and refuse at once what cannot be shrunk."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from boostprune.core.names import check_choice
from boostprune.shrinking import sizes
from boostprune.shrinking.budget import Budget
from boostprune.shrinking.calibration import open_folds, set_aside
from boostprune.shrinking.checks.catalogue import check_rows
from boostprune.shrinking.comparisons import ComparisonCounter
from boostprune.shrinking.criteria import Criteria
from boostprune.shrinking.diagnosis import (
    LEAK,
    MISFIT,
    UNLEARNT,
    Diagnosis,
    diagnose,
    listed_class_weights,
)
from boostprune.shrinking.leakage import leaks_labels
from boostprune.shrinking.lost_offset import LostOffset, lost_offset
from boostprune.shrinking.monotone import signs_by_column
from boostprune.shrinking.objective import Labels
from boostprune.shrinking.outputs.each import tree_for_each
from boostprune.shrinking.outputs.read import with_outputs
from boostprune.shrinking.outputs.units import in_common_units
from boostprune.shrinking.rows import Reader, Rows
from boostprune.shrinking.sampling import sample, sample_size
from boostprune.shrinking.shells import open_shell
from boostprune.shrinking.solver.settings import Limits, Settings
from boostprune.shrinking.task import Task
from boostprune.trees import structure
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.c.planned import PlannedHeader
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.dispatch import open_model, writer_for

KEYS = ("X", "y", "sample_weight", "offset", "groups")
MAX_LEAVES, MAX_TREES, MAX_FEATURES, MAX_OUTPUTS = 20_000_000, 50_000, 20_000, 200


def read_task(
    model: Any,
    training: tuple | Mapping,
    validation: tuple | Mapping | None = None,
    budget: Budget | None = None,
    *,
    missing: float | None = None,
    at_best_round: bool = False,
    random_state: Any = None,
    settings: Settings | None = None,
    criteria: Criteria | None = None,
) -> Task:
    """Return the task that the other stages take.

    Parameters
    ----------
    model : fitted model
    training, validation : (X, y), (X, y, sample_weight) or dict
        A dict has keys among `KEYS`.
    budget : Budget, optional
        By default, the smallest model that is as good as the original.
    missing, at_best_round
        As in `Reading`.
    random_state : int, Generator, RandomState or None
    settings, criteria : optional
        The thresholds of the solver and of acceptance, if they are not the usual ones.
    """
    budget, settings, given = budget or Budget(), settings or Settings(), _by_key(training)
    rng, is_free = np.random.default_rng(random_state), budget.form == "free"
    folds = open_folds(model, given["X"])
    if isinstance(model, Reader):  # of one among several outputs
        shell, reader = model.shell, model
    else:
        shell = folds.shell if folds else open_shell(model)
        reader = Reader(shell, open_model(shell.core, is_free, missing, at_best_round))
        reader = in_common_units(reader, given, budget)
    writer = writer_for(reader.format, is_free)
    _check_size(reader.format)
    if budget.header and budget.header.missing not in (None, missing):
        raise ValueError("Give `missing` to shrink itself, as well as in header.")

    everything, calibration = _rows(reader, given), None
    header = PlannedHeader(shell, budget.header or HeaderOptions(), everything.table.X)
    comparisons = ComparisonCounter.of(given["X"], everything)
    if folds:
        calibration, everything = set_aside(folds, everything, rng)
    rows, sampled = sample(everything, sample_size(reader, budget.max_leaves, settings), rng)
    rows.check_trees(reader.format, shell.core, reader.format.tree_sum, "As read")
    held_out = None if validation is None else _validation_rows(validation, rows)
    check_rows(rows, held_out)
    objective, doubt, withheld = _diagnose(rows, held_out)
    task = Task(
        reader=reader,
        writer=writer,
        budget=budget,
        everything=everything,
        sampled=sampled,
        training=objective,
        validation=None if held_out is None else objective.on(held_out),
        doubt=doubt,
        withheld=withheld,
        limits=_limits(rows, budget, comparisons),
        comparisons=comparisons,
        header=header,
        missing=missing,
        calibration=calibration,
        settings=settings,
        criteria=criteria or Criteria(),
        random_state=copy.deepcopy(rng),
        between_seed=int(rng.integers(2**63)),
    )
    for scoring in budget.scorings:  # an unknown one is refused before the work
        (task.validation or objective.imitation).score(scoring, budget.positive)
    if budget.needs_header:  # and so is a model that has no header
        sizes.flash(task, task.original.first_rounds(1), task.format)
        header.preview(task.format)
    return with_outputs(task, read_task)


def _by_key(given: Any) -> Mapping:
    if isinstance(given, tuple | list) and len(given) in (2, 3):
        return dict(zip(KEYS, given, strict=False))
    if not isinstance(given, Mapping) or "X" not in given:
        raise ValueError(
            f"validation must be (X, y), (X, y, sample_weight), or a dict with keys among {KEYS}."
        )
    for key in given:
        check_choice("key of validation", key, KEYS)
    return given


def _rows(reader: Reader, given: Mapping, of: str = "") -> Rows:
    X, y, weights, offset, groups = map(given.get, KEYS)
    return reader.rows(X, y, weights, offset, of, groups)


def _validation_rows(validation: Any, training: Rows) -> Rows:
    given = _by_key(validation)
    if (given.get("offset") is None) != (training.offset is None):
        raise ValueError(
            "Give an offset for both X and the validation rows, or for neither. Theirs goes in "
            'validation={"X": ..., "y": ..., "offset": ...}.'
        )
    return _rows(training.reader, given, " of validation")


def _diagnose(training: Rows, validation: Rows | None) -> Diagnosis:
    """Return the objective on the training rows, and whether a student may learn its labels."""
    found, model = diagnose(training), training.reader.format
    if not isinstance(labels := found.objective, Labels):
        if validation is not None:  # whose labels, if it has any, can show the class weights
            found = diagnose(validation)
        return found._replace(objective=found.objective.on(training))
    if found.doubt or not labels.loss.can_learn_labels:
        return found
    if leaks_labels(labels):
        return found._replace(withheld=LEAK)
    if (offset := lost_offset(labels)) is LostOffset.SHOWN:
        # Class weights that were inferred from such labels would only stand in for the offset.
        return Diagnosis(replace(labels, class_weights=listed_class_weights(model)), MISFIT)
    if offset is LostOffset.POSSIBLE and model.classes is not None:
        return found._replace(withheld=UNLEARNT)
    return found


def _limits(rows: Rows, budget: Budget, comparisons: ComparisonCounter) -> Limits:
    """Take constraints from the model. Where it does not say, keep all that its trees obey."""
    model, used = rows.reader.format, set(rows.reader.used.tolist())
    original = model.tree_sum
    kept = structure.monotone_columns(original) if model.monotone is None else model.monotone
    asked = signs_by_column(rows, budget.monotone)
    signs = {column: sign for column, sign in (kept | asked).items() if sign and column in used}
    if any(kept.get(column) != sign for column, sign in signs.items()):
        kept = kept | structure.monotone_columns(original)
    if budget.max_trees is not None and budget.max_trees < original.n_groups:
        each = tree_for_each(model, original.n_groups)
        raise ValueError(f"max_trees must be at least {original.n_groups}, for {each}.")
    return Limits(
        depth=budget.max_depth or original.depth,
        trees=1 if model.is_one_tree else budget.max_trees,
        comparisons=budget.max_comparisons,
        count_comparisons=comparisons,
        count_in_leaves=comparisons.in_leaves,
        monotone=signs,
        keeps_monotone=signs.items() <= kept.items(),
        groups=model.interactions or [],
        partners=structure.partners(original) if model.interactions is None else None,
    )


def _check_size(model: Format) -> None:
    for count, limit, what in (
        (model.tree_sum.n_leaves, MAX_LEAVES, "leaves"),
        (len(model.tree_sum.trees), MAX_TREES, "trees"),
        (len(model.tree_sum.base), MAX_OUTPUTS, "classes"),
        (model.n_features, MAX_FEATURES, "features"),
    ):
        if count > limit:
            raise ValueError(f"The model has {count:,} {what}; the limit is {limit:,}.")

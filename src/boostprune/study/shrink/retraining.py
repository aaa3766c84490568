"""The main rival: small LightGBM models, trained on the labels or on the original's answers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from boostprune.scoring.ranking import DEPTH
from boostprune.shrinking.rivals import IMITATING, RETRAINING, Grid
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.synthetic import near_rows
from boostprune.shrinking.task import Task
from boostprune.study.shrink.originals import PATIENCE, library, lightgbm_settings
from boostprune.study.shrink.partition import Part, Partition, query_sizes
from boostprune.study.shrink.standings import Offer, Scored

LEAST_SHARE = 0.02  # of the likeliest class's probability, for another to be imitated

Offers = Iterator[tuple[Offer, np.ndarray]]  # each with its outputs on the validation rows


def retrained(partition: Partition, most_leaves: Callable[[], int]) -> Offers:
    """Yield the starts of a model for each size of tree and each rate."""
    training = partition.parts("lightgbm")[0]
    return _sweep(partition, training, RETRAINING, most_leaves)


def imitators(partition: Partition, most_leaves: Callable[[], int], task: Task) -> Offers:
    """Yield the starts of models that learn the original's answers, on real and synthetic rows.

    A row counts once for each likely class, weighted by its probability.
    """
    table, settings = task.training.rows.table, task.settings
    real = task.format.encode(table.inner)
    count = max(int(settings.synthetic_per_row * real.shape[1]), settings.fewest_synthetic)
    columns = real
    for block in near_rows(table.columns, task.bins, count, 1, settings, task.rng()):
        made = real[:, block.sources]
        made[task.reader.used] = block.columns
        columns = np.hstack([columns, made])
    for place in np.flatnonzero(
        partition.n_categories
    ):  # some originals take the codes for numbers
        columns[place] = columns[place].round().clip(0, partition.n_categories[place] - 1)
    outputs = task.original.outputs(columns)
    rows, y, weights = np.arange(len(outputs)), outputs[:, 0], None
    if task.format.classes is not None:
        rows, y = np.nonzero(outputs >= LEAST_SHARE * outputs.max(axis=1, keepdims=True))
        weights = outputs[rows, y]
    training = {"X": partition.as_input("lightgbm", columns.T[rows]), "y": y, "weights": weights}
    return _sweep(partition, training, IMITATING, most_leaves)


def _sweep(
    partition: Partition, training: Part, grid: Grid, most_leaves: Callable[[], int]
) -> Offers:
    """Boost until the validation rows show no more gain, or the model is too large to matter."""
    lightgbm, (_, validation, test) = library("lightgbm"), partition.parts("lightgbm")
    settings = lightgbm_settings(partition) | {"num_class": partition.n_groups}
    if "groups" in training:
        settings["eval_at"] = DEPTH
    learnt = _dataset(training, params=settings).construct()
    watched = _dataset(validation, params=settings, reference=learnt)
    watched_rounds = set(sizes_between(1, grid.most_rounds, Settings.fine_step))  # as for `shrink`
    for rate, leaves in product(grid.rates, grid.leaves):
        booster = lightgbm.Booster(settings | {"learning_rate": rate, "num_leaves": leaves}, learnt)
        booster.add_valid(watched, "validation")
        n_leaves, least, best_round = 0, np.inf, 0
        for count in range(1, grid.most_rounds + 1):
            if booster.update():  # no split is left
                break
            n_leaves += _leaves_of_round(booster, count)
            if n_leaves >= most_leaves():
                break
            if count not in watched_rounds:
                continue
            loss, outputs = _watch(booster, partition)
            yield Offer(n_leaves, partial(_score, booster, count, partition, test)), outputs
            if loss < least:
                least, best_round = loss, count
            elif count - best_round >= PATIENCE:
                break
        booster.free_dataset()


def _dataset(part: Part, **options: Any) -> Any:
    return library("lightgbm").Dataset(
        part["X"],
        part["y"],
        weight=part.get("weights"),
        init_score=part.get("offset"),
        group=query_sizes(part),
        **options,
    )


def _leaves_of_round(booster: Any, count: int) -> int:
    text = booster.model_to_string(num_iteration=1, start_iteration=count - 1)
    return sum(int(rest.partition("\n")[0]) for rest in text.split("\nnum_leaves=")[1:])


def _watch(booster: Any, partition: Partition) -> tuple[float, np.ndarray]:
    """Return the validation rows' loss and outputs, both of which LightGBM keeps up to date."""
    seen = []

    def keep(predictions: np.ndarray, _: Any) -> list:
        seen.append(predictions.copy())
        return []

    ((_, _, score, is_higher_better),) = (found[:4] for found in booster.eval_valid(keep))
    outputs = seen[0].reshape(len(seen[0]), -1)
    if partition.objective == "binary":
        outputs = np.hstack([1 - outputs, outputs])
    return -score if is_higher_better else score, outputs


def _score(booster: Any, count: int, partition: Partition, test: Part) -> Scored:
    small = library("lightgbm").Booster(model_str=booster.model_to_string(num_iteration=count))
    raw = small.predict(test["X"], raw_score=True, num_threads=1) + test.get("offset", 0)
    if partition.objective == "multiclass":
        return Scored(softmax(raw, axis=1), small)
    if partition.objective == "binary":
        return Scored(expit(np.column_stack([-raw, raw])), small)
    return Scored((np.exp(raw) if partition.objective == "poisson" else raw)[:, None], small)

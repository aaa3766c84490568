"""The main rival: small LightGBM models, trained on the labels or on the original's answers."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from boostprune.scoring.ranking import DEPTH
from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.solver.search import FINE_STEP
from boostprune.shrinking.solver.synthetic import near_rows
from boostprune.study.shrink.judge import Offer, Scored
from boostprune.study.shrink.originals import PATIENCE, library, lightgbm_settings
from boostprune.study.shrink.task import Part, Task, query_sizes

# What most often passes comes first, since a model that has passed cuts the later trials short.
LEAVES, RATES = (16, 8, 32, 4, 64, 2, 128), (0.3, 0.5, 0.15, 0.8)
MOST_ROUNDS = 1000
IMITATION_RATE, LEAST_SHARE = 0.5, 0.02
_ROUNDS = set(sizes_between(1, MOST_ROUNDS, FINE_STEP))  # as fine as the last steps of `shrink`

Offers = Iterator[tuple[Offer, np.ndarray]]  # each with its outputs on the validation rows


def retrained(task: Task, most_leaves: Callable[[], int]) -> Offers:
    """Yield the starts of a model for each size of tree and each rate."""
    training = task.parts("lightgbm")[0]
    return _sweep(task, training, list(product(RATES, LEAVES)), most_leaves)


def imitators(task: Task, most_leaves: Callable[[], int], run: Shrinking) -> Offers:
    """Likewise at one rate, on the real and synthetic rows that the original labels.

    A row counts once for each likely class, weighted by its probability.
    """
    real, settings = run.format.encode(run.training.inner), run.settings
    count = max(int(settings.synthetic_per_row * real.shape[1]), settings.fewest_synthetic)
    columns = real
    for block in near_rows(run.training.columns, run.bins, count, 1, run.rng):
        made = real[:, block.sources]
        made[run.reader.used] = block.columns
        columns = np.hstack([columns, made])
    for place in np.flatnonzero(task.n_levels):  # some originals take the codes for numbers
        columns[place] = columns[place].round().clip(0, task.n_levels[place] - 1)
    outputs = run.original.outputs(columns)
    rows, y, weights = np.arange(len(outputs)), outputs[:, 0], None
    if run.format.classes is not None:
        rows, y = np.nonzero(outputs >= LEAST_SHARE * outputs.max(axis=1, keepdims=True))
        weights = outputs[rows, y]
    training = {"X": task.as_input("lightgbm", columns.T[rows]), "y": y, "weights": weights}
    return _sweep(task, training, list(product([IMITATION_RATE], LEAVES)), most_leaves)


def _sweep(task: Task, training: Part, grid: list[tuple], most_leaves: Callable[[], int]) -> Offers:
    """Boost until the validation rows show no more gain, or the model is too large to matter."""
    lightgbm, (_, validation, test) = library("lightgbm"), task.parts("lightgbm")
    settings = lightgbm_settings(task) | {"num_class": task.n_groups}
    if "groups" in training:
        settings["eval_at"] = DEPTH
    learnt = _dataset(training, params=settings).construct()
    watched = _dataset(validation, params=settings, reference=learnt)
    for rate, leaves in grid:
        booster = lightgbm.Booster(settings | {"learning_rate": rate, "num_leaves": leaves}, learnt)
        booster.add_valid(watched, "validation")
        n_leaves, least, best_round = 0, np.inf, 0
        for count in range(1, MOST_ROUNDS + 1):
            if booster.update():  # no split is left
                break
            n_leaves += _leaves_of_round(booster, count)
            if n_leaves >= most_leaves():
                break
            if count not in _ROUNDS:
                continue
            loss, outputs = _watch(booster, task)
            yield Offer(n_leaves, partial(_score, booster, count, task, test)), outputs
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


def _watch(booster: Any, task: Task) -> tuple[float, np.ndarray]:
    """Return the validation rows' loss and outputs, both of which LightGBM keeps up to date."""
    seen = []

    def keep(predictions: np.ndarray, _: Any) -> list:
        seen.append(predictions.copy())
        return []

    ((_, _, score, is_higher_better),) = (found[:4] for found in booster.eval_valid(keep))
    outputs = seen[0].reshape(len(seen[0]), -1)
    if task.objective == "binary":
        outputs = np.hstack([1 - outputs, outputs])
    return -score if is_higher_better else score, outputs


def _score(booster: Any, count: int, task: Task, test: Part) -> Scored:
    small = library("lightgbm").Booster(model_str=booster.model_to_string(num_iteration=count))
    raw = small.predict(test["X"], raw_score=True, num_threads=1) + test.get("offset", 0)
    if task.objective == "multiclass":
        return Scored(softmax(raw, axis=1), small)
    if task.objective == "binary":
        return Scored(expit(np.column_stack([-raw, raw])), small)
    return Scored((np.exp(raw) if task.objective == "poisson" else raw)[:, None], small)

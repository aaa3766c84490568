"""One original, and every way of making it small. Validation rows choose; test rows only score."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from boostprune.core.files import read_archive, write_archive
from boostprune.core.seeds import stream
from boostprune.scoring.metrics import ROOT_BRIER
from boostprune.shrinking.budget import Budget
from boostprune.shrinking.choice import Chooser
from boostprune.shrinking.curve import (
    Candidate,
    first_rounds,
    frontier,
    outputs_of,
    retrained,
    shrunk,
)
from boostprune.shrinking.report import measure
from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.scores import ModelScorer
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.tolerance import RELATIVE_TOLERANCE
from boostprune.study.engine.job import Job
from boostprune.study.shrink.originals import as_input, train_original
from boostprune.study.shrink.rivals import imitators, selected_trees

SHARES = (0.6, 0.8)  # where the training and the validation rows end


def contest(job: Job) -> None:
    """Store each method's models with their errors, which are RMSEs, of any probabilities."""
    settings = job.settings
    data = read_archive(job.input["data"], "table", settings["data_key"])[0]
    rng = stream(settings["seed"], settings["dataset"], settings["split"], "shrink")
    order = rng.permutation(len(data["y"]))
    convert = partial(as_input, settings["model"], n_categories=data["n_levels"])
    parts = np.split(order, (len(order) * np.array(SHARES)).astype(int))
    training, validation, test = ((convert(data["X"][rows]), data["y"][rows]) for rows in parts)
    with warnings.catch_warnings(action="ignore"):  # the libraries' notices
        model = train_original(settings["model"], training, validation, int(rng.integers(2**31)))
        rows = list(_rows(model, training, validation, test, convert, int(rng.integers(2**31))))
    about = {name: settings[name] for name in ("dataset", "group", "model", "split")}
    write_archive(job.output["archive"], "contest", job.key, {}, [about | row for row in rows])


def _rows(
    model: Any, training: tuple, validation: tuple, test: tuple, convert: Any, seed: int
) -> Iterator[dict[str, Any]]:
    run, free = (
        Shrinking(model, *training, validation=validation, form=form, random_state=seed)
        for form in ("same", "free")
    )
    scoring = "neg_root_mean_squared_error" if run.format.classes is None else ROOT_BRIER
    scorer = run.scorer(scoring)
    final = ModelScorer(run.reader.rows(*test, None, None), run.objective, scoring)  # type: ignore[call-arg]
    sizes = sizes_between(run.original.n_groups, run.original.n_leaves)
    methods: dict[str, Callable[[], list[Candidate]]] = {
        "shrink": partial(shrunk, run, scoring),
        "first_rounds": partial(first_rounds, run.format, scorer, sizes),
        "tree_selection": partial(selected_trees, run, scorer, sizes),
        "retrained": partial(retrained, run, scorer, sizes),
        "imitator": partial(imitators, run, scorer, sizes, convert),
    }
    if run.original.link == "average" or run.original.is_symmetric:
        methods["shrink_free"] = partial(shrunk, free, scoring)
    enough = -final.original.value * (1 + RELATIVE_TOLERANCE)

    def row(method: str, candidate: Candidate, native: Any = None) -> dict[str, Any]:
        tree_sum, score, writer = candidate
        tested = final.of_outputs(outputs_of(candidate, final.rows))
        found = {"method": method, "leaves": tree_sum.n_leaves, "validation_error": -score}
        found["test_error"] = -tested.value
        if native is not None:
            costs = measure(run, writer, native, tree_sum, test[0], tested)
            found |= {name: costs[name] for name in ("bytes", "latency")}
        return found

    original = Candidate(run.original, scorer.original.value, run.format)
    yield row("original", original, model)
    for method, candidates in methods.items():
        start, is_reached = time.perf_counter(), False
        for candidate in frontier(candidates(), sizes):
            found = row(method, candidate)
            if found["test_error"] <= enough and not is_reached:
                native = candidate.writer.write(candidate.tree_sum)
                found, is_reached = row(method, candidate, native), True
            yield found
        print(f"{method}: {time.perf_counter() - start:.1f} s")
    if chosen := Chooser(run, Budget(), [None]).choose().model:
        yield row("default", Candidate(chosen, scorer(chosen).value, run.writer), run.write(chosen))
    else:
        yield row("default", original, model)

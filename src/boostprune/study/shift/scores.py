"""Select from each pool in every way, and score the selections on the target domain."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.files import read_archive
from boostprune.core.seeds import stream
from boostprune.output.tidy import write_csv
from boostprune.pruning.problem import Problem
from boostprune.pruning.select import select
from boostprune.study.engine.job import Job
from boostprune.study.shift.subsets import (
    Choice,
    best_and_all,
    named_streams,
    oracle,
    scored,
    with_topology,
    without_topology,
)

RANDOM_SUBSETS = 20


def score(job: Job) -> None:
    """Write one row per target domain, seed, method, k and λ."""
    settings, rows = job.settings, []
    arrays, runs = read_archive(job.input["pools"][0], "shift pools", settings["pools_key"])
    for number, (domain, run) in enumerate(runs):
        prefix = f"{number}/"
        pool = {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
        probabilities, y = pool["target"], pool.pop("y_target")
        rng = stream(settings["seed"], f"{settings['dataset']}/{domain}", run, "select")
        where = {
            "dataset": settings["dataset"],
            "pool": settings["pool"],
            "domain": domain,
            "seed": run,
        }
        choices = list(choose(pool, settings, rng))
        choices.append({"method": "oracle", "subsets": [oracle(probabilities, y, settings["k"])]})
        for choice in choices:
            subsets = choice.pop("subsets")
            answers = [probabilities[members].sum(axis=0).argmax(axis=1) for members in subsets]
            rows.append(where | choice | scored(subsets, answers, y))
    write_csv(job.output["scores"], pd.DataFrame(rows))


def choose(
    pool: dict[str, np.ndarray], settings: dict[str, Any], rng: np.random.Generator
) -> Iterator[Choice]:
    """Yield every selection that does without target labels, which `pool` does not hold."""
    probabilities, y = pool["source"], pool["y_source"]
    problem = Problem(
        probabilities.argmax(2),
        y,
        probabilities=probabilities,
        classes=np.arange(probabilities.shape[2]),
    )
    cost, streams = problem.cost, named_streams(rng)
    yield from best_and_all(cost)
    graphs = {key.removeprefix("W_"): graph for key, graph in pool.items() if key.startswith("W_")}
    for k in sorted({settings["k"], *settings["ks"]}):
        yield from without_topology(cost, k, RANDOM_SUBSETS, streams)
        greedy = select(problem, k, "reduce_error", streams("greedy", k))
        yield {"method": "greedy_selection", "subsets": [greedy.indices]}
        weights = {settings["weight"], *(settings["weights"] if k == settings["k"] else [])}
        for choice in with_topology(cost, graphs, k, weights, streams):
            distance, weight = choice["method"].removeprefix("tep_"), choice["weight"]
            if (k, weight) == (settings["k"], settings["weight"]):
                total = cost + weight * graphs[distance]
                sdp_rng = streams(f"{distance} {weight:g} relaxed", k)
                relaxed = select(total, k, "sdp", sdp_rng, rounding="diagonal")
                choice |= {"relaxation": relaxed.lower_bound, "rounded": relaxed.objective}
            yield choice

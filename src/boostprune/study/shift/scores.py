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
from boostprune.study.shift.subsets import errors, named_streams, optimum, oracle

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
            right = np.mean(
                [probabilities[members].sum(axis=0).argmax(axis=1) == y for members in subsets], 0
            )
            members = " ".join(map(str, subsets[0])) if len(subsets) == 1 else ""
            size = len(subsets[0])
            rows.append({**where, **choice, "k": size, **errors(right, y), "members": members})
    write_csv(job.output["scores"], pd.DataFrame(rows))


def choose(
    pool: dict[str, np.ndarray], settings: dict[str, Any], rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """Yield every selection that does without target labels, which `pool` does not hold."""
    probabilities, y, n = pool["source"], pool["y_source"], len(pool["source"])
    problem = Problem(
        probabilities.argmax(2),
        y,
        probabilities=probabilities,
        classes=np.arange(probabilities.shape[2]),
    )
    cost = problem.cost
    own_stream = named_streams(rng)
    yield {"method": "best_single", "subsets": [[cost.diagonal().argmin()]]}
    yield {"method": "uniform", "subsets": [np.arange(n)]}
    graphs = {key.removeprefix("W_"): graph for key, graph in pool.items() if key.startswith("W_")}
    for k in sorted({settings["k"], *settings["ks"]}):
        subset_rng = own_stream("random", k)
        yield {
            "method": "random",
            "subsets": [subset_rng.permutation(n)[:k] for _ in range(RANDOM_SUBSETS)],
        }
        yield {
            "method": "greedy_selection",
            "subsets": [select(problem, k, "reduce_error", own_stream("greedy", k)).indices],
        }
        yield {"method": "plain", "weight": 0.0, **_optimum(cost, k, own_stream("plain", k))}
        weights = {settings["weight"], *(settings["weights"] if k == settings["k"] else [])}
        for distance, graph in graphs.items():
            for weight in sorted(weights):
                choice = {"method": f"tep_{distance}", "weight": weight}
                name, total = f"{distance} {weight:g}", cost + weight * graph
                choice |= _optimum(total, k, own_stream(name, k))
                if (k, weight) == (settings["k"], settings["weight"]):
                    sdp_rng = own_stream(f"{name} relaxed", k)
                    relaxed = select(total, k, "sdp", sdp_rng, rounding="diagonal")
                    choice |= {"relaxation": relaxed.lower_bound, "rounded": relaxed.objective}
                yield choice


def _optimum(cost: np.ndarray, k: int, rng: np.random.Generator) -> dict[str, Any]:
    chosen = optimum(cost, k, rng)
    return {"subsets": [chosen.indices], "objective": chosen.objective}

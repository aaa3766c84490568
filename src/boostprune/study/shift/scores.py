"""Select from each pool in every way, and score the selections on the target domain."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from boostprune.core.files import read_archive
from boostprune.core.seeds import stream
from boostprune.core.tidy import write_csv
from boostprune.pruning.problem import Problem
from boostprune.pruning.select import select
from boostprune.study.job import Job

RANDOM_SUBSETS = 20
NODE_LIMIT = 10**8


def score(job: Job) -> None:
    """Write one row per target domain, seed, method, k and λ."""
    settings, rows = job.settings, []
    arrays, runs = read_archive(job.input["pools"][0], "shift pools", settings["pools_key"])
    for number, (domain, run) in enumerate(runs):
        prefix = f"{number}/"
        pool = {key.removeprefix(prefix): a for key, a in arrays.items() if key.startswith(prefix)}
        shares, y = pool["target"], pool.pop("y_target")
        rng = stream(settings["seed"], f"{settings['dataset']}/{domain}", run, "select")
        where = {
            "dataset": settings["dataset"],
            "pool": settings["pool"],
            "domain": domain,
            "seed": run,
        }
        choices = [*choose(pool, settings, rng), _oracle(shares, y, settings["k"])]
        for choice in choices:
            subsets = choice.pop("subsets")
            right = np.mean(
                [shares[members].sum(axis=0).argmax(axis=1) == y for members in subsets], 0
            )
            by_class = [right[y == code].mean() for code in np.unique(y)]
            errors = {
                "error": 100 - 100 * right.mean(),
                "balanced_error": 100 - 100 * np.mean(by_class),
            }
            members = " ".join(map(str, subsets[0])) if len(subsets) == 1 else ""
            rows.append({**where, **choice, "k": len(subsets[0]), **errors, "members": members})
    write_csv(job.output["scores"], pd.DataFrame(rows))


def choose(
    pool: dict[str, np.ndarray], settings: dict[str, Any], rng: np.random.Generator
) -> Iterator[dict[str, Any]]:
    """Yield every selection that does without target labels, which `pool` does not hold."""
    shares, y, n = pool["source"], pool["y_source"], len(pool["source"])
    problem = Problem(shares.argmax(2), y, probabilities=shares, classes=np.arange(shares.shape[2]))
    cost = problem.cost
    (subset_rng,) = rng.spawn(1)  # how much a solver draws can hang on a last bit
    yield {"method": "best_single", "subsets": [[cost.diagonal().argmin()]]}
    yield {"method": "uniform", "subsets": [np.arange(n)]}
    graphs = {key.removeprefix("W_"): graph for key, graph in pool.items() if key.startswith("W_")}
    for k in sorted({settings["k"], *settings["ks"]}):
        yield {
            "method": "random",
            "subsets": [subset_rng.permutation(n)[:k] for _ in range(RANDOM_SUBSETS)],
        }
        yield {
            "method": "greedy_selection",
            "subsets": [select(problem, k, "reduce_error").indices],
        }
        yield {"method": "plain", "weight": 0.0, **_optimum(cost, k, rng)}
        weights = {settings["weight"], *(settings["weights"] if k == settings["k"] else [])}
        for distance, graph in graphs.items():
            for weight in sorted(weights):
                choice = {"method": f"tep_{distance}", "weight": weight}
                choice |= _optimum(cost + weight * graph, k, rng)
                if (k, weight) == (settings["k"], settings["weight"]):
                    relaxed = select(cost + weight * graph, k, "sdp", rng, rounding="diagonal")
                    choice |= {"relaxation": relaxed.lower_bound, "rounded": relaxed.objective}
                yield choice


def _optimum(cost: np.ndarray, k: int, rng: np.random.Generator) -> dict[str, Any]:
    chosen = select(cost, k, "exact", rng, node_limit=NODE_LIMIT)
    if not chosen.proven:
        raise ValueError(f"No optimum was proven within {NODE_LIMIT:,} nodes.")
    return {"subsets": [chosen.indices], "objective": chosen.objective}


def _oracle(shares: np.ndarray, y: np.ndarray, k: int) -> dict[str, Any]:
    """Try every subset on the target's labels, which no real method can."""
    subsets = np.array(list(combinations(range(len(shares)), k)))
    wrong = []
    for block in np.array_split(subsets, len(subsets) // 100 + 1):
        masks = np.eye(len(shares), dtype=shares.dtype)[block].sum(axis=1)
        wrong += list((np.tensordot(masks, shares, 1).argmax(axis=2) != y).sum(axis=1))
    return {"method": "oracle", "subsets": [subsets[np.argmin(wrong)]]}

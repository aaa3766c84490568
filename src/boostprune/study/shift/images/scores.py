"""Score every choice from one pool on its target domain."""

from typing import Any

import numpy as np

from boostprune.core.files import read_archive, write_archive
from boostprune.study.engine.job import Job
from boostprune.study.shift.images.choices import choose, similarities
from boostprune.study.shift.images.pool import COMBINATIONS, Predictions
from boostprune.study.shift.images.sources import in_order, pool_stream, read_sources
from boostprune.study.shift.images.training import starting_network
from boostprune.study.shift.subsets import errors, oracle


def score(job: Job) -> None:
    """Store a row for each choice and each member, and each W."""
    settings = job.settings
    paths = in_order(job.input["members"], "image member", "member")
    members, runs = zip(*(read_archive(path, "image member") for path in paths), strict=True)

    def take(name: str) -> np.ndarray:
        return np.array([member.pop(name) for member in members], float)

    source_probabilities, target_probabilities = take("source"), take("target")
    graphs = similarities(target_probabilities, take("paper_fisher"), take("authors_fisher"))
    weights = [{n.removeprefix("weights/"): v for n, v in member.items()} for member in members]
    sources, network = read_sources(job), starting_network(job)
    domain, _ = read_archive(job.input["target"], "image features")
    y = domain["y"]
    probe_right = network.probabilities(domain["inputs"]).argmax(axis=1) == y
    held = Predictions(sources.held_inputs, source_probabilities, weights, network)
    target = Predictions(domain["inputs"], target_probabilities, weights, network)

    choices = list(choose(held, sources.held_y, graphs, settings, pool_stream(settings, "select")))
    choices.append(
        {"method": "oracle", "subsets": [oracle(target_probabilities, y, settings["k"])]}
    )
    rows = [
        {"method": "probe", "combination": how, "k": 1, **errors(probe_right, y)}
        for how in COMBINATIONS
    ]
    for choice in choices:
        rows += [_row(choice, how, target, y) for how in choice.get("combinations", COMBINATIONS)]
    singles = [
        run
        | {"source_error": 100 * np.mean(held.of([run["member"]], "weights") != sources.held_y)}
        | errors(target.of([run["member"]], "weights") == y, y)
        for run in runs
    ]
    where = {"dataset": settings["dataset"], "domain": settings["target"], "seed": settings["run"]}
    about = {"scores": [where | row for row in rows], "members": [where | row for row in singles]}
    write_archive(job.output["archive"], "image scores", job.key, graphs, about)


def _row(choice: dict[str, Any], how: str, target: Predictions, y: np.ndarray) -> dict[str, Any]:
    subsets = choice["subsets"]
    right = np.mean([target.of(members, how) == y for members in subsets], axis=0)
    return {
        "method": choice["method"],
        "combination": how,
        "weight": choice.get("weight"),
        "k": len(subsets[0]),
        **errors(right, y),
        "members": " ".join(map(str, sorted(subsets[0]))) if len(subsets) == 1 else "",
    }

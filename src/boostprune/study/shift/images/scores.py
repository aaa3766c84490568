"""Score every choice from one pool on each of its target domains."""

import copy
from collections import defaultdict
from typing import Any

import numpy as np

from boostprune.core.files import read_archive, write_archive
from boostprune.study.engine.job import Job
from boostprune.study.shift.claims import disagreement, gain_on_other_rows, mean_similarity
from boostprune.study.shift.images.choices import choose, choose_removals, similarities
from boostprune.study.shift.images.pool import COMBINATIONS, Predictions
from boostprune.study.shift.images.sources import pool_stream, read_sources, read_targets
from boostprune.study.shift.images.training import starting_network
from boostprune.study.shift.subsets import errors, oracle, scored

Rows = list[dict[str, Any]]


def score(job: Job) -> None:
    """Store rows for the choices, the members, their removals and the lemma, and each W."""
    settings, sources = job.settings, read_sources(job)
    arrays: dict[str, np.ndarray] = {}
    runs: Rows = []
    for path in job.input["members"]:
        own_arrays, own_runs = read_archive(path, "image members")
        arrays |= own_arrays
        runs += own_runs
    runs.sort(key=lambda run: run["member"])

    def take(name: str) -> np.ndarray:
        return np.array([arrays.pop(f"{run['member']}/{name}") for run in runs], float)

    probe = starting_network(job)
    network = copy.deepcopy(probe)  # each mean of weights overwrites it
    weights = [
        {name: arrays[f"{run['member']}/weights/{name}"] for name in network.state_dict()}
        for run in runs
    ]
    held = Predictions(sources.held_inputs, take("source"), weights, network)
    for run, probabilities in zip(runs, held.probabilities, strict=True):
        run["source_error"] = 100 * np.mean(probabilities.argmax(axis=1) != sources.held_y)

    tables: dict[str, Rows] = defaultdict(list)
    every_graph: dict[str, np.ndarray] = {}
    for number, (domain, inputs, y) in enumerate(read_targets(job)):
        target = Predictions(inputs, take(f"{number}/target"), weights, network)
        fisher = take(f"{number}/paper_fisher"), take(f"{number}/authors_fisher")
        graphs = similarities(target.probabilities, *fisher)
        choices = list(
            choose(held, sources.held_y, graphs, settings, pool_stream(settings, "select"))
        )
        removed = choose_removals(
            held, sources.held_y, graphs, settings, pool_stream(settings, "remove")
        )
        probe_errors = errors(probe.probabilities(inputs).argmax(axis=1) == y, y)
        found = {
            "scores": _scores(choices, probe_errors, target, y, settings["k"]),
            "members": _members(runs, held, target, y),
            "lemma": _lemma(choices, graphs),
            "removals": _removals(removed, target, y, pool_stream(settings, "halve")),
        }
        where = {"dataset": settings["dataset"], "domain": domain, "seed": settings["run"]}
        if settings["single_source"]:
            where["source"] = settings["domain"]
        for name, rows in found.items():
            tables[name] += [where | row for row in rows]
        every_graph |= {f"{number}/{distance}": graph for distance, graph in graphs.items()}
    write_archive(job.output["archive"], "image scores", job.key, every_graph, tables)


def _scores(
    choices: Rows, probe_errors: dict[str, float], target: Predictions, y: np.ndarray, k: int
) -> Rows:
    rows = [{"method": "probe", "combination": how, "k": 1, **probe_errors} for how in COMBINATIONS]
    for choice in [*choices, {"method": "oracle", "subsets": [oracle(target.probabilities, y, k)]}]:
        for how in choice.get("combinations", COMBINATIONS):
            answers = [target.of(members, how) for members in choice["subsets"]]
            row = {"method": choice["method"], "combination": how, "weight": choice.get("weight")}
            rows.append(row | scored(choice["subsets"], answers, y))
    return rows


def _members(runs: Rows, held: Predictions, target: Predictions, y: np.ndarray) -> Rows:
    of_pool = {
        "source_disagreement": disagreement(held.probabilities),
        "disagreement": disagreement(target.probabilities),
    }
    return [
        run | errors(probabilities.argmax(axis=1) == y, y) | of_pool
        for run, probabilities in zip(runs, target.probabilities, strict=True)
    ]


def _lemma(choices: Rows, graphs: dict[str, np.ndarray]) -> Rows:
    """How alike the exact optimum's members are, under each W and for each λ from 0."""
    return [
        {
            "method": f"tep_{distance}",
            "weight": choice["weight"],
            "similarity": mean_similarity(graph, choice["subsets"][0]),
            "pool_similarity": mean_similarity(graph, range(len(graph))),
        }
        for distance, graph in graphs.items()
        for choice in choices
        if choice["method"] in ("plain", f"tep_{distance}")
    ]


def _removals(
    removed: dict[str, int], target: Predictions, y: np.ndarray, rng: np.random.Generator
) -> Rows:
    """Figure 1: the points of accuracy that the ensemble gains without each member."""
    rows, everyone = [], np.arange(len(target.probabilities))
    for how in COMBINATIONS:
        right = np.array([target.of(np.delete(everyone, m), how) == y for m in everyone], int)
        gains = right - (target.of(everyone, how) == y)
        confirmed = 100 * gain_on_other_rows(gains, rng)
        rows += [
            {"combination": how, "member": member, "gain": 100 * own.mean()}
            | {f"removed_by_{method}": member == which for method, which in removed.items()}
            | {"best_on_other_images": confirmed}
            for member, own in enumerate(gains)
        ]
    return rows

"""For each metric and k of an experiment: a table, rank tests, wins, t-tests and verdicts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, product
from operator import itemgetter
from typing import Any

import pandas as pd

from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.paper import tables
from boostprune.study.paper.curves import metric_against_k
from boostprune.study.render.captions import VOTE_IN_WORDS
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import paired_tests, rank_methods
from boostprune.study.statistics.findings import verdict_of
from boostprune.study.statistics.metric_names import METRICS
from boostprune.study.statistics.resampled import overlaps, t_tests
from boostprune.study.statistics.summary import by_method, summarise

_CELL = ["arm", "metric", "k"]
_FINDING = ["claim", "verdict", "shown", "reversed", "pairs"]


@analysis
def paper(job: Job, out: Outputs) -> None:
    """Write all that an experiment's `metrics` ask for."""
    prefix, parts, alpha = (job.settings[key] for key in ("prefix", "parts", "significance"))
    scores, timing = (_with_arms(read_csv(job.input[name])) for name in ("scores", "timing"))
    overlap = overlaps(read_csv(job.input["indexes"]))
    found: dict[str, list[pd.DataFrame]] = {}
    for part in parts:
        where = {key: part[key] for key in _CELL}
        for name, table in _analyse(out, scores, part, overlap, alpha).items():
            found.setdefault(name, []).append(table.assign(**where))
    files = {name: pd.concat(own).set_index(_CELL).reset_index() for name, own in found.items()}
    constant = scores.groupby(["arm", "dataset"], as_index=False)["constant_members"].mean()
    for name, table in (files | {"constant_members": constant}).items():
        out.csv(prefix + name, table)

    voting = " ".join(dict.fromkeys(VOTE_IN_WORDS[_vote(part)] for part in parts))
    methods = list(dict.fromkeys(method for part in parts for method in part["methods"]))
    out.table(f"{prefix}wins", *tables.wins(files["wins"], voting))
    out.table(f"{prefix}t_tests", *tables.t_tests(files["t_tests"], voting))
    out.table(f"{prefix}findings", *tables.findings(files["findings"], voting))
    out.table(f"{prefix}constant_members", *tables.constant_members(constant))
    out.table(f"{prefix}times", *tables.times(timing, methods))
    for (arm, metric), (part, *_) in groupby(parts, itemgetter("arm", "metric")):
        cells = files["metrics"].query("arm == @arm and metric == @metric")
        means = by_method(cells, ["k", "dataset"])[["full", *part["methods"]]]
        figure = metric_against_k(means, part["baseline"], METRICS[metric].title, arm)
        replace(out, vote=_vote(part)).figure(part["curve"], figure)
    _remove_leftovers(out, parts)


def _analyse(
    out: Outputs, scores: pd.DataFrame, part: dict[str, Any], overlap: pd.Series, alpha: float
) -> dict[str, pd.DataFrame]:
    """Write one arm, metric and k as a table and a diagram. Return its rows of each file."""
    metric, column, baseline = METRICS[part["metric"]], f"test_{part['metric']}", part["baseline"]
    methods, scores = ["full", *part["methods"]], scores[scores["arm"] == part["arm"]]
    scores = scores[(scores["k"] == part["k"]) | (scores["method"] == "full")]
    summary = summarise(scores, column)
    means = by_method(summary)[methods]
    losses = means if metric.is_loss else -means
    ranking = rank_methods(losses, alpha)
    title = f"{metric.title} at k = {part['k']}" + f", {part['arm']}" * bool(part["arm"])
    table, caption = tables.means(summary, ranking.mean_ranks, metric, title)
    out.table(part["name"], table, f"{caption} {VOTE_IN_WORDS[_vote(part)]}")
    replace(out, vote=_vote(part)).figure(f"cd_{part['name']}", cd_diagram(ranking, title))
    pairs = [(method, baseline) for method in methods if method != baseline]
    return {
        "metrics": summary,
        "metric_ranks": ranking.table(),
        "wins": win_counts(losses, baseline, alpha, metric.is_loss),
        "t_tests": t_tests(scores, column, pairs, overlap, alpha, is_loss=metric.is_loss),
        "findings": pd.DataFrame(verdicts(losses, part["claims"], alpha), columns=_FINDING),
    }


def win_counts(losses: pd.DataFrame, baseline: str, alpha: float, is_loss: bool) -> pd.DataFrame:
    """Count the datasets on which each method's mean is better than, equal to or worse than one."""
    tests = paired_tests(
        losses, [(method, baseline) for method in losses if method != baseline], alpha
    )
    gaps = losses[tests["method"]].sub(losses[baseline], axis=0)
    counts = {"wins": gaps < 0, "ties": gaps == 0, "losses": gaps > 0}
    tests = tests.assign(**{name: marks.sum().to_numpy() for name, marks in counts.items()})
    tests["difference"] *= 1 if is_loss else -1
    return tests[["method", "reference", *counts, "difference", "holm_p", "outcome"]]


def verdicts(losses: pd.DataFrame, claims: list[dict], alpha: float) -> Iterator[dict[str, Any]]:
    """A claim holds if each of its pairs is shown, and fails if none is and one is reversed."""
    for claim in claims:
        outcomes = paired_tests(losses, product(claim["better"], claim["than"]), alpha)["outcome"]
        shown, reversed_ = (int(outcomes.eq(side).sum()) for side in ("better", "worse"))
        yield {
            "claim": claim["statement"],
            "verdict": verdict_of(outcomes.eq("better"), refuted=reversed_ > 0),
            "shown": shown,
            "reversed": reversed_,
            "pairs": len(outcomes),
        }


def _with_arms(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(arm=table["arm"].fillna("") if "arm" in table else "")


def _vote(part: dict[str, Any]) -> str:
    return "own" if part["is_own_pool"] and part["vote"] == "weighted" else part["vote"]


def _remove_leftovers(out: Outputs, parts: list[dict[str, Any]]) -> None:
    """Delete the tables and figures of metrics and sizes that the config no longer has."""
    made = [name for part in parts for name in (part["name"], f"cd_{part['name']}", part["curve"])]
    stems = {re.escape(part["name"].rpartition(part["metric"])[0]) for part in parts}
    out.remove_others(rf"(cd_)?({'|'.join(stems)})({'|'.join(METRICS)})_(k\d+|by_k)", made)

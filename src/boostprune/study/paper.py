"""For each metric and k of an experiment: a table, rank tests, wins and the verdicts on claims."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any

import pandas as pd

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import MARKS, VOTE_IN_WORDS, headed
from boostprune.study.render.cd_diagram import cd_diagram
from boostprune.study.render.markup import ranked_cells
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import paired_tests, rank_methods
from boostprune.study.statistics.findings import verdict_of
from boostprune.study.statistics.metric_names import METRICS
from boostprune.study.statistics.summary import by_method, summarise

_CELL = ["arm", "metric", "k"]
_FINDING = [*_CELL, "claim", "verdict", "shown", "reversed", "pairs"]


@analysis
def paper(job: Job, out: Outputs) -> None:
    """Write all that an experiment's `metrics` ask for."""
    scores, prefix = read_csv(job.input["scores"]), job.settings["prefix"]
    scores = scores.assign(arm=scores["arm"].fillna("") if "arm" in scores else "")
    alpha, cells, ranks, wins, findings = job.settings["significance"], [], [], [], []
    votes = []
    for part in job.settings["parts"]:
        metric, where = METRICS[part["metric"]], {key: part[key] for key in _CELL}
        summary = summarise(scores[scores["arm"] == part["arm"]], f"test_{part['metric']}")
        summary = summary[summary["k"] == part["k"]]
        means, title = by_method(summary), f"{metric.title} at k = {part['k']}"
        title += f", {part['arm']}" * bool(part["arm"])
        shown = ranked_cells(
            means, by_method(summary, values="sd"), metric.decimals, metric.is_loss
        )
        is_usual = part["is_own_pool"] and part["vote"] == "weighted"
        votes.append(voting := VOTE_IN_WORDS[vote := "own" if is_usual else part["vote"]])
        caption = f"{title}: mean ± sd over {summary['n'].min()} splits. {MARKS} {voting}"
        out.table(part["name"], headed(shown), caption)
        losses = means if metric.is_loss else -means
        ranking = rank_methods(losses, alpha)
        replace(out, vote=vote).figure(f"cd_{part['name']}", cd_diagram(ranking, title))
        cells.append(summary.assign(**where))
        ranks.append(ranking.table().assign(**where))
        wins.append(win_counts(losses, part["baseline"], alpha, metric.is_loss).assign(**where))
        findings += [where | finding for finding in verdicts(losses, part["claims"], alpha)]
    made = [name for part in job.settings["parts"] for name in (part["name"], f"cd_{part['name']}")]
    stems = {
        re.escape(part["name"].rpartition(part["metric"])[0]) for part in job.settings["parts"]
    }
    out.remove_others(rf"(cd_)?({'|'.join(stems)})({'|'.join(METRICS)})_k\d+", made)
    for name, parts in (("metrics", cells), ("metric_ranks", ranks), ("wins", wins)):
        out.csv(prefix + name, pd.concat(parts).set_index(_CELL).reset_index())
    out.csv(f"{prefix}findings", found := pd.DataFrame(findings, columns=_FINDING))
    _summary_tables(out, prefix, pd.concat(wins), found, scores, " ".join(dict.fromkeys(votes)))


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


def _summary_tables(
    out: Outputs,
    prefix: str,
    wins: pd.DataFrame,
    findings: pd.DataFrame,
    scores: pd.DataFrame,
    voting: str,
) -> None:
    def write(name: str, table: pd.DataFrame, caption: str) -> None:
        has_arms = table["arm"].ne("").any()
        table = table if has_arms else table.drop(columns="arm")
        is_voted = name != "constant_members"
        out.table(
            prefix + name, table.rename(columns=style.label), caption + f" {voting}" * is_voted
        )

    wins = wins.assign(
        method=wins["method"].map(style.label),
        reference=wins["reference"].map(style.label),
        difference=[
            f"{d:+.{METRICS[m].decimals}f}"
            for d, m in zip(wins["difference"], wins["metric"], strict=True)
        ],
    )
    tested = "Wilcoxon's test over datasets, Holm-corrected"
    caption = f"Datasets on which a method's mean wins, ties or loses. The outcome is by {tested}."
    write("wins", wins.drop(columns="holm_p").set_index(_CELL).reset_index(), caption)
    caption = f"A claim compares pairs of methods, each of which is shown or reversed by {tested}."
    write("findings", findings, caption)
    constant = scores.groupby(["arm", "dataset"], as_index=False)["constant_members"].mean()
    out.csv(f"{prefix}constant_members", constant)
    write("constant_members", constant, "Members that give one class to every selection row (%).")

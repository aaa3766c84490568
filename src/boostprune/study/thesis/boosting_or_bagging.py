"""Section 4.2.1: boosting beats bagging, pruned or not, unless some training labels are wrong."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import counted
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.comparisons import paired_tests
from boostprune.study.statistics.findings import WILCOXON, differs
from boostprune.study.statistics.summary import by_method, summarise

_HEADINGS = {
    "claim": "Claim",
    "verdict": "Verdict",
    "boosting_error": "Boosting",
    "rival_error": "Its rival",
    "statistic": "Statistic",
}


@analysis
def boosting_or_bagging(job: Job, out: Outputs) -> None:
    """Write a verdict for each share of wrong labels, against bagging and against its pruners."""
    cells = summarise(read_csv(job.input["scores"]), "test_error")
    out.csv("boosting_or_bagging_by_dataset", cells)
    k, alpha = cells["k"].min(), job.settings["significance"]
    means: dict[float, dict[str, pd.DataFrame]] = {}
    for arm, ensemble, noise in job.settings["arms"]:
        of_arm = cells[(cells["arm"] == arm) & (cells["k"] == k)]
        means.setdefault(noise, {})[ensemble] = by_method(of_arm)
    table = pd.DataFrame(
        row
        for noise, of_noise in means.items()
        for row in _verdicts(of_noise["boosting"]["full"], of_noise["bagging"], noise, alpha)
    )
    out.csv("boosting_or_bagging", table)
    caption = (
        f"Mean test error (%) of boosting's full pool, and of bagging's, whole or pruned to {k} "
        f"trees, on {counted(cells['dataset'].nunique(), 'dataset')} of {cells['n'].min()} splits. "
        f"Boosting votes with its weights, and bagging by majority. The test is {WILCOXON}."
    )
    out.table("boosting_or_bagging", table[list(_HEADINGS)].rename(columns=_HEADINGS), caption)


def _verdicts(
    boosting: pd.Series, bagging: pd.DataFrame, noise: float, alpha: float
) -> Iterator[dict[str, Any]]:
    rivals = {"bagging": ["full"], "pruned bagging": [m for m in bagging if m != "full"]}
    for rival, methods in rivals.items():
        pairs = [("boosting", method) for method in methods]
        tests = paired_tests(bagging.assign(boosting=boosting), pairs, alpha)
        claim = f"With no label flipped, boosting beats {rival}"
        if noise:
            claim = f"With {noise:.0%} of the labels flipped, boosting is worse than {rival}"
        yield {
            "label_noise": noise,
            "rival": rival,
            "claim": claim,
            **differs(tests, "worse" if noise else "better")._asdict(),
            "boosting_error": boosting.mean(),
            "rival_error": bagging[methods].to_numpy().mean(),
            "n_datasets": len(boosting),
        }

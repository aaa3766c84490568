"""What a run must have for each claim of the thesis to be about it."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from boostprune.study.statistics.findings import UNTESTED, Finding
from boostprune.study.thesis.claims import Claim
from boostprune.study.thesis.numbers import POOL_SIZE, PRUNERS, VARIANT_DATASETS


class Needs(NamedTuple):
    """The input that a claim is judged on, and what that must hold at least."""

    source: str
    methods: Collection[str] = ()
    pool_sizes: Collection[int] = ()
    ks: Collection[int] = ()
    variants: Collection[str] = ()
    datasets: Collection[str] = ()


_AGAINST_FIRST = ("early_stopping", *PRUNERS)
_WHOLE = Needs("scores", PRUNERS, [POOL_SIZE])
_SMALL = Needs("small_pools", _AGAINST_FIRST, [31], range(1, 31, 2))
_SHRUNK = ("reweighting_shrinkage", "resampling_shrinkage")
_TABLE_2 = Needs("variants", ("greedy", "sdp"), variants=("reweighting", "resampling", *_SHRUNK))
NEEDS = {
    "beats_early_stopping": _WHOLE._replace(methods=_AGAINST_FIRST, ks=(21, 31, 51)),
    "worse_at_21": _WHOLE._replace(ks=[21]),
    "no_worse_at_31": _WHOLE._replace(ks=[31]),
    "no_worse_at_51": _WHOLE._replace(ks=[51]),
    "pruners_alike": _WHOLE._replace(ks=(21, 31, 51)),
    "zero_training_error": _WHOLE._replace(methods=()),
    "beats_above_5": _SMALL._replace(ks=range(7, 31, 2)),
    "loses_below_5": _SMALL._replace(ks=(1, 3)),
    "annealing_near_optimum": _SMALL._replace(methods=["annealing"]),
    "greedy_near_optimum": _SMALL._replace(methods=["greedy"]),
    "certified_gap": _WHOLE._replace(methods=("greedy", "annealing")),
    "similar_variants": _TABLE_2,
    "variants_never_better": _TABLE_2,
    "variants_beat_first": _TABLE_2._replace(
        methods=("early_stopping", "greedy", "sdp"), datasets=VARIANT_DATASETS
    ),
    "shrinkage_lowers_error": _TABLE_2._replace(methods=()),
    "resampling_with_shrinkage": Needs("variants", variants=_SHRUNK),
    "greedy_cheapest": Needs("timing", PRUNERS),
    "annealing_slowest": Needs("timing", PRUNERS),
    "sdp_faster_when_small": Needs("timing", ("sdp", "genetic"), (51, 101, 201)),
    "objective_predicts_among_pruners": Needs("scores", PRUNERS),
    "objective_predicts_at_all": Needs("scores", ("early_stopping", "greedy")),
}


def if_tested(claim: Claim, files: dict[str, pd.DataFrame], boosted: Collection[str]) -> Claim:
    """Return the claim, with no verdict but "not tested" if the run lacks what it speaks of.

    `boosted` names those `files` whose pools are boosted trees, trained on the true labels.
    """
    needs = NEEDS[claim.name]
    lacking = _lacking(needs, files[needs.source])
    if needs.source not in boosted:
        lacking.append("boosted trees without label noise")
    if not lacking:
        return claim
    untested = UNTESTED._replace(statistic=f"this study lacks {'; '.join(lacking)}")
    by_thesis, paired = (
        untested if finding.verdict else Finding() for finding in (claim.by_thesis, claim.paired)
    )
    return claim._replace(by_thesis=by_thesis, paired=paired)


def _lacking(needs: Needs, table: pd.DataFrame) -> list[str]:
    is_full = table["method"] == "full"
    sizes = table["T"] if "T" in table else table.loc[is_full, "k"]
    wanted_and_present = {
        "": (needs.methods, table["method"]),
        "T = ": (needs.pool_sizes, sizes),
        "k = ": (needs.ks, table.loc[~is_full, "k"]),
        "boosting by ": (needs.variants, table.get("arm", ())),
        "the data of ": (needs.datasets, table["dataset"]),
    }
    lacking = []
    for start, (wanted, column) in wanted_and_present.items():
        present = set(column)
        if absent := [str(item) for item in wanted if item not in present]:
            lacking.append(start + ", ".join(absent))
    return lacking

"""Test every claim four times: on the thesis's printed numbers, and on ours under each vote."""

import pandas as pd

from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.findings import Finding
from boostprune.study.statistics.summary import summarise, with_vote
from boostprune.study.statistics.votes import BASELINES, BASES, VOTES
from boostprune.study.thesis import claims
from boostprune.study.thesis.claims import Claim
from boostprune.study.thesis.conditions import if_tested
from boostprune.study.thesis.numbers import PRUNERS, SPLITS, TIMED_SPLITS, published

_INPUTS = ("scores", "small_pools", "variants", "exhaustive", "exact", "optimum", "timing")


@analysis
def verdicts(job: Job, out: Outputs) -> None:
    """Write all verdicts, those under the study's own vote, and the table that shows them."""
    alpha = job.settings["significance"]
    files = {name: read_csv(job.input[name]) for name in _INPUTS}
    found = {"printed": printed_claims(alpha)}
    found |= {vote: our_claims(files, vote, alpha, job.settings["boosted"]) for vote in VOTES}
    table = pd.DataFrame([_row(c, basis) for basis, judged in found.items() for c in judged])
    order = {claim.name: place for place, claim in enumerate(found[VOTES[0]])}
    table = table.sort_values("claim", key=lambda names: names.map(order), kind="stable")
    out.csv("verdicts", table)
    under_vote = table[table["basis"] == job.settings["vote"]]
    out.csv("claims", under_vote)
    caption = (
        "Verdicts on the thesis's claims, from its printed numbers and from ours under each vote. "
        "Of two verdicts, the first is by the thesis's test and the second by paired tests. "
        "The thesis's g̃ is taken after our corrections of its misprints. "
        "Our data is this run's datasets × splits. The column of the thesis's numbers rests on all "
        "that it prints, whatever this run has: 27 × 100 for its main tables, 5 × 100 for Table 2 "
        'and 1 × 10 for its times. A claim is "not tested" if this run lacks its methods, sizes or '
        "datasets."
    )
    out.table("claims", _layout(table, under_vote), caption)


def our_claims(
    files: dict[str, pd.DataFrame], vote: str, alpha: float, boosted: list[str]
) -> list[Claim]:
    """Judge the claims on this study's splits. Methods that the thesis lacks are left out."""
    scores, small, variants = (
        with_vote(files[name][files[name]["method"].isin([*BASELINES, *PRUNERS])], vote)
        for name in ("scores", "small_pools", "variants")
    )
    variants = summarise(variants, "test_error").rename(columns={"arm": "variant"})
    judged = [
        *claims.whole_pools(summarise(scores, "test_error"), alpha),
        claims.zero_training_error(scores),
        *claims.small_pools(summarise(small, "test_error"), alpha),
        *claims.near_optimum(files["exhaustive"]),
        claims.certified_gap(files["optimum"], files["exact"]),
        claims.similar_variants(variants, alpha),
        *claims.pruning_of_variants(variants),
        *claims.shrinkage(variants),
        *claims.speed(files["timing"]),
        *claims.objective_predicts_error(scores, alpha),
    ]
    return [if_tested(claim, files, boosted) for claim in judged]


def printed_claims(alpha: float) -> list[Claim]:
    """Judge the claims for which the thesis prints numbers. Its means stand in for splits."""
    errors = published("test_error").assign(n=SPLITS)
    both = errors.merge(published("objective"), on=["dataset", "k", "method"])
    both = both.rename(columns={"mean": "test_error", "corrected": "objective"}).assign(split=0)
    variants = published("boosting_variants").assign(n=SPLITS)
    timing = published("timing").assign(dataset="diabetes", n=TIMED_SPLITS)
    timing["seconds"] = timing["seconds"].str.lstrip(">").astype(float)  # slowest even at its bound
    return [
        *claims.whole_pools(errors, alpha),
        claims.similar_variants(variants, alpha),
        *claims.pruning_of_variants(variants),
        *claims.shrinkage(variants),
        *claims.speed(timing),
        *claims.objective_predicts_error(both, alpha),
    ]


def _row(claim: Claim, basis: str) -> dict[str, object]:
    return {
        "claim": claim.name,
        "statement": claim.statement,
        **claim.by_thesis._asdict(),
        **{f"paired_{field}": getattr(claim.paired, field) for field in Finding._fields},
        "basis": basis,
        "section": claim.section,
        "n_datasets": len(claim.datasets),
        "splits": claim.splits,
        "datasets": " ".join(claim.datasets),
    }


def _layout(table: pd.DataFrame, under_vote: pd.DataFrame) -> pd.DataFrame:
    pairs = zip(table["verdict"], table["paired_verdict"], strict=True)
    text = [" / ".join(dict.fromkeys(filter(None, pair))) for pair in pairs]
    cells = table.assign(text=text).pivot(index="claim", columns="basis", values="text")
    under_vote = under_vote.set_index("claim")
    data = under_vote["n_datasets"].astype(str) + " × " + under_vote["splits"].astype(str)
    layout = pd.DataFrame(
        {"Claim": under_vote["statement"], "Section": under_vote["section"], "Our data": data}
    )
    return layout.join(cells[list(BASES)].rename(columns=BASES).fillna("no numbers"))

"""How much the members differ, and what holds of the paper's Figure 1 and Lemma 4.1."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from boostprune.output import style
from boostprune.study.render.outputs import Outputs
from boostprune.study.shift.summary import LOOKS, summarise, with_interval

COMBINATIONS = {"probabilities": "Mean probabilities", "weights": "Averaged weights"}
MEMBERS = {
    "source_error": "Held-out error",
    "error": "Target error",
    "source_disagreement": "Held-out disagreement",
    "disagreement": "Target disagreement",
}
REMOVALS = {
    "best": "The best, picked and scored on the same images",
    "best_on_other_images": "The best, picked on half and scored on the other half",
    "tep": "The one that TEP removes",
    "plain": "The one that λ = 0 removes",
    "random": "Any one, on average",
    "tep_finds": "TEP removes a best one (% of cases)",
    "chance_finds": "Chance would (% of cases)",
}


def case_keys(strata: str) -> list[str]:
    """Return the columns that name one pool, one target and one way to combine."""
    return sorted({"dataset", "domain", "seed", "combination", strata})


def write_members(out: Outputs, name: str, members: pd.DataFrame, strata: str) -> None:
    """Write each member, and the means by domain and over all domains."""
    out.csv(f"{name}_members", members)
    by_domain = summarise(members, ["dataset", strata], list(MEMBERS))
    means = pd.concat([by_domain, summarise(members, ["dataset"], list(MEMBERS), strata)])
    heading = "Target" if strata == "domain" else "Source"
    rows = [
        {"Dataset": row["dataset"], heading: row[strata]}
        | {text: with_interval(row, column) for column, text in MEMBERS.items()}
        for _, row in means.fillna({strata: "(all)"}).iterrows()
    ]
    caption = (
        "A single member's mean error, and how often two members of a pool answer differently, "
        "in percent of the images. The 95% intervals are over pools."
    )
    out.table(f"{name}_members", pd.DataFrame(rows), caption)


def write_removals(out: Outputs, name: str, removals: pd.DataFrame, strata: str) -> None:
    """Write what removing one member gains, by who picks it."""
    out.csv(f"{name}_removals_runs", removals)
    means = summarise(
        gains_by_case(removals, strata), ["dataset", "combination"], list(REMOVALS), strata
    )
    out.csv(f"{name}_removals", means)
    rows = [
        {"Dataset": dataset, "Member removed": text}
        | {COMBINATIONS[r["combination"]]: with_interval(r, column) for _, r in own.iterrows()}
        for dataset, own in means.groupby("dataset")
        for column, text in REMOVALS.items()
    ]
    caption = (
        "Points of target accuracy that the whole ensemble gains when one member is removed. Only "
        "the first two rows use target labels to pick it. The 95% intervals are over pools."
    )
    out.table(f"{name}_removals", pd.DataFrame(rows), caption)
    if strata == "domain":
        out.figure(f"{name}_removals", _figure_1(removals))


def gains_by_case(removals: pd.DataFrame, strata: str) -> pd.DataFrame:
    """Return the columns of `REMOVALS` for each pool, target and way to combine."""
    keys, rows = case_keys(strata), []
    for values, case in removals.groupby(keys):
        gain, is_best = case["gain"], case["gain"] == case["gain"].max()
        rows.append(
            dict(zip(keys, values, strict=True))
            | {
                "best": gain.max(),
                "best_on_other_images": case["best_on_other_images"].iloc[0],
                "tep": gain[case["removed_by_tep"]].item(),
                "plain": gain[case["removed_by_plain"]].item(),
                "random": gain.mean(),
                "tep_finds": 100.0 * is_best[case["removed_by_tep"]].item(),
                "chance_finds": 100 * is_best.mean(),
            }
        )
    return pd.DataFrame(rows)


def write_lemma(out: Outputs, name: str, lemma: pd.DataFrame, strata: str) -> None:
    """Write how often the chosen members are less similar than their pool."""
    lemma = lemma.assign(change=lemma["similarity"] - lemma["pool_similarity"])
    cell = ["dataset", "method", "weight"]
    counts = lemma.groupby(cell)["change"].agg(held=lambda own: (own < 0).sum(), cases="size")
    means = summarise(lemma, cell, ["change"], strata).join(counts, on=cell)
    out.csv(f"{name}_lemma", means)
    rows = [
        {"Dataset": dataset, "Method": LOOKS[method][0]}
        | {f"λ = {row.weight:g}": f"{row.held} of {row.cases}" for row in own.itertuples()}
        for (dataset, method), own in means.groupby(["dataset", "method"])
    ]
    caption = (
        "Lemma 4.1: the cases in which the exact optimum's members are less similar on average "
        "than the whole pool. A case is one pool on one target domain."
    )
    out.table(f"{name}_lemma", pd.DataFrame(rows), caption)


def _figure_1(removals: pd.DataFrame) -> Figure:
    targets = removals.groupby(["dataset", "domain"])
    figure, grid = style.panels(len(targets), 2, (11, 0.8 + 2.1 * len(targets)), sharey="row")
    for ((dataset, domain), of_target), row in zip(targets, grid, strict=True):
        for (combination, how), axes in zip(COMBINATIONS.items(), row, strict=True):
            own = of_target[of_target["combination"] == combination]
            spacing, seeds = own["member"].max() + 3, np.unique(own["seed"])
            places, by_tep = own["seed"] * spacing + own["member"], own["removed_by_tep"]
            axes.bar(places, own["gain"], color="#88CCEE", label="Without one member")
            axes.plot(
                places[by_tep], own["gain"][by_tep], "D", color="#332288", label="TEP's removal"
            )
            axes.hlines(
                own.groupby("seed")["best_on_other_images"].first(),
                seeds * spacing - 0.5,
                (seeds + 1) * spacing - 2.5,
                color="#D55E00",
                label="The best removal, scored on other images",
            )
            axes.axhline(0, color="black", lw=0.8)
            axes.set_xticks((seeds + 0.5) * spacing - 1.5, [f"Pool {seed + 1}" for seed in seeds])
            axes.set_title(f"{dataset}, target {domain}: {how.lower()}")
        row[0].set_ylabel("Accuracy gained (points)")
    style.legend_below(figure, 3)
    return figure

"""Set each chosen model beside its original and its best rival, and summarise over the tables.

A *run* is one original on one split. Its best rival is the one with the fewest leaves, among those
that passed on the validation rows.
"""

from typing import Any

import numpy as np
import pandas as pd

from boostprune.study.statistics.comparisons import half_interval

RUN = ["group", "dataset", "model", "split"]
BOOSTED = ("lightgbm", "xgboost", "histogram")
# What is summarised together, and by which of our methods. CatBoost runs on a few tables only.
FAMILIES = {
    "boosting": (BOOSTED, "shrink"),
    "forest": (("forest",), "shrink"),
    "forest_free": (("forest",), "shrink_free"),
    "catboost": (("catboost",), "shrink"),
    "catboost_free": (("catboost",), "shrink_free"),
}
MEASURES = ["leaves", "flash", "seconds", "latency", "test_loss", "excess", "auc", "accuracy"]


def with_best_rivals(models: pd.DataFrame) -> pd.DataFrame:
    """Add the method "best_rival" under each rule. Its `setting` names it, unless none passed."""
    rivals = models.dropna(subset="rule")
    # The stable sort gives a tie to the rival that ran first.
    best = rivals.sort_values("leaves", kind="stable").drop_duplicates([*RUN, "rule"])
    whole = of(models, "original")["leaves"].loc[pd.MultiIndex.from_frame(best[RUN])].to_numpy()
    best = best.assign(method="best_rival", setting=best["method"].where(best["leaves"] < whole))
    return pd.concat([models, best]).sort_values(RUN, kind="stable", ignore_index=True)


def of(models: pd.DataFrame, method: str, rule: str = "lenient") -> pd.DataFrame:
    """Return one method's models by run."""
    own = models[(models["method"] == method) & (models["rule"].fillna(rule) == rule)]
    return own.set_index(RUN)


def leads(models: pd.DataFrame, method: str) -> pd.DataFrame:
    """Return for each run how many times less our method needs than others, and what it lost."""
    ours = of(models, method)
    original, best, retrained = (
        of(models, other).loc[ours.index] for other in ("original", "best_rival", "retrained")
    )
    # A retraining that never passed leaves its user with the original.
    flash = retrained["flash"].mask(retrained["leaves"] == original["leaves"], original["flash"])
    strict = of(models, "best_rival", "strict").loc[ours.index]
    found = {
        "leaves_best_rival": best["leaves"] / ours["leaves"],
        "leaves_best_rival_strict": strict["leaves"] / ours["leaves"],
        "leaves_retrained": retrained["leaves"] / ours["leaves"],
        "leaves_original": original["leaves"] / ours["leaves"],
        "flash_retrained": flash / ours["flash"],
        "latency_original": original["latency"] / ours["latency"],
    }
    for who, own in (("ours", ours), ("rival", best)):
        found[f"excess_{who}"] = own["excess"]
        found |= {f"{score}_{who}": own[score] - original[score] for score in ("auc", "accuracy")}
    return pd.DataFrame(found)


def summary(models: pd.DataFrame) -> pd.DataFrame:
    """Return each measure's mean over the tables of a group, with its interval and its median.

    A table's runs are averaged first. Ratios get geometric means. `worst` is of single runs.
    """
    rows = []
    for family, (kinds, method) in FAMILIES.items():
        for group, own in models[models["model"].isin(kinds)].groupby("group"):
            for measure, values in leads(own, method).items():
                if values.notna().any():
                    about = {"group": group, "family": family, "measure": measure}
                    rows.append(about | _over_tables(str(measure), values.dropna()))
    return pd.DataFrame(rows)


def is_ratio(measure: str) -> bool:
    """Whether a column of `leads` says how many times less, and not by how much a score changed."""
    return measure.startswith(("leaves", "flash", "latency"))


def _over_tables(measure: str, values: pd.Series) -> dict[str, Any]:
    forward, back = (np.log, np.exp) if is_ratio(measure) else (np.positive, np.positive)
    tables = forward(values).groupby("dataset").mean()
    mean, half = tables.mean(), half_interval(tables)
    sign = -1 if measure.startswith("excess") else 1
    found = {"mean": mean, "low": mean - half, "high": mean + half, "median": tables.median()}
    return {name: back(value) for name, value in found.items()} | {
        "worst": sign * (sign * values).min(),
        "losses": int((sign * tables < -1e-9).sum()),
        "tables": len(tables),
        "runs": len(values),
    }


def reported(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the group "report", or else the first that a run has."""
    groups = [g for g in ("report", "develop", "production") if g in set(table["group"])]
    return table[table["group"] == groups[0]]


def geometric_mean(ratios: pd.Series) -> float:
    """Return the mean of some ratios."""
    return float(np.exp(np.log(ratios).mean()))

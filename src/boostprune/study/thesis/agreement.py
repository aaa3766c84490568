"""Agreement with the thesis: in the objective, the level of the error, and the effects."""

import numpy as np
import pandas as pd

from boostprune.study.statistics.summary import summarise
from boostprune.study.thesis.numbers import POOL_SIZE, PRUNERS, group_of, published

OBJECTIVE_TOLERANCE, CLOSE_TOLERANCE = 0.15, 0.05
CLEAR_EFFECT = 0.5  # points; the sign of a smaller published effect is not compared
MEASURES = ("objective", "objective_close", "level", "effect")
FOLDS = 10
_CLOSENESS = ["quantity", "cells", "mean_distance", "correlation", "same_sign"]
_CLOSENESS += ["other_seed_distance", "other_seed_correlation"]
_CELL = ["dataset", "k", "method"]
_MEASURE_OF = {"objective": "objective", "test_error": "level"}


def compare_with_thesis(scores: pd.DataFrame) -> pd.DataFrame:
    """Return one row per published cell. `agrees` is missing where no verdict is possible."""
    columns = ["quantity", *_CELL, "ours", "thesis", "agrees", "printed", "erratum", "n"]
    if not scores.loc[scores["method"] == "full", "k"].eq(POOL_SIZE).all():
        scores = scores[:0]  # the thesis has no number for other pools
    objective = summarise(scores, "objective").merge(published("objective"), on=_CELL)
    objective = objective.rename(columns={"mean": "ours", "corrected": "thesis"})
    objective["agrees"] = _within(objective, OBJECTIVE_TOLERANCE)
    level = summarise(scores, "test_error").drop(columns="sd").rename(columns={"mean": "ours"})
    level = level.merge(published("test_error"), on=_CELL).rename(columns={"mean": "thesis"})
    level["agrees"] = (level["ours"] - level["thesis"]).abs() <= level["sd"] / 2
    parts = [
        objective.assign(quantity="objective"),
        level.assign(quantity="test_error", printed=level["thesis"]),
        *(_effects(level, baseline) for baseline in ("early_stopping", "full")),
    ]
    table = pd.concat(parts, ignore_index=True).reindex(columns=columns)
    table["agrees"] = table["agrees"].astype("boolean").mask(table["thesis"].isna())
    return table.assign(group=group_of(table["dataset"]))


def _within(cells: pd.DataFrame, tolerance: float) -> pd.Series:
    return (cells["ours"] / cells["thesis"] - 1).abs() <= tolerance


def _effects(level: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """The pruners' mean error less the baseline's, ours and the thesis's."""
    cell, values = ["dataset", "k"], ["ours", "thesis"]
    pruners = level[level["method"].isin(PRUNERS)].groupby(cell)[values].mean()
    base = level[level["method"] == baseline].set_index(cell)
    effects = (pruners - base[values]).dropna().round(6)
    same_sign = (np.sign(effects["ours"]) == np.sign(effects["thesis"])).astype("boolean")
    effects["agrees"] = same_sign.mask(effects["thesis"].abs() < CLEAR_EFFECT)
    effects["n"] = base["n"].reindex(effects.index)
    return effects.reset_index().assign(quantity=f"effect_vs_{baseline}", method="pruners")


def agreement_shares(comparison: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return, per measure, the percentage of cells that agree and the correlation of all cells."""
    comparison = comparison.reset_index(drop=True)
    measures = comparison["quantity"].map(lambda quantity: _MEASURE_OF.get(quantity, "effect"))
    rows = []
    measured, close = comparison.assign(measure=measures), comparison[measures == "objective"]
    is_close = _within(close, CLOSE_TOLERANCE).astype("boolean").mask(close["thesis"].isna())
    measured = pd.concat([measured, close.assign(measure="objective_close", agrees=is_close)])
    for keys, cells in measured.groupby([*by, "measure"]):
        judged = cells["agrees"].dropna().astype(float)
        correlation = cells[["ours", "thesis"]].corr().iloc[0, 1]
        rows.append((*keys, len(judged), 100 * judged.mean(), correlation))
    return pd.DataFrame(rows, columns=[*by, "measure", "cells", "share", "correlation"])


def closeness(scores: pd.DataFrame) -> pd.DataFrame:
    """Say how near our errors and effects are to the thesis's, and how near another seed would be.

    For that, the even and the odd repeats stand for two runs of half the splits each. Their mean
    distance is divided by √2, and their correlation raised by the Spearman-Brown formula.
    """
    cells, keys = compare_with_thesis(scores), ["quantity", *_CELL]
    is_even = scores["split"] // FOLDS % 2 == 0
    halves = [
        compare_with_thesis(scores[rows]).set_index(keys)["ours"] for rows in (is_even, ~is_even)
    ]
    rows = []
    for quantity, part in cells[cells["quantity"] != "objective"].groupby("quantity", sort=False):
        ours, thesis = part["ours"], part["thesis"]
        even, odd = (
            half.reindex(pd.MultiIndex.from_frame(part[keys])).astype(float) for half in halves
        )
        between = _correlation(even, odd)
        rows.append(
            {
                "quantity": quantity,
                "cells": len(part),
                "mean_distance": (ours - thesis).abs().mean(),
                "correlation": _correlation(ours, thesis),
                "same_sign": np.nan
                if quantity == "test_error"
                else 100 * np.mean(np.sign(ours) == np.sign(thesis)),
                "other_seed_distance": (even - odd).abs().mean() / 2**0.5,
                "other_seed_correlation": 2 * between / (1 + between),
            }
        )
    return pd.DataFrame(rows, columns=_CLOSENESS)


def _correlation(first: pd.Series, second: pd.Series) -> float:
    return pd.DataFrame({"first": first, "second": second}).astype(float).corr().iloc[0, 1]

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
_MEASURE_OF["variant_test_error"] = "variant_level"
_COLUMNS = ["quantity", *_CELL, "ours", "thesis", "agrees", "printed", "erratum", "n", "group"]
_COLUMNS += ["agrees_printed", "table", "variant"]


def compare_with_thesis(scores: pd.DataFrame, variants: pd.DataFrame | None = None) -> pd.DataFrame:
    """Return one row per published cell. `agrees` is missing where no verdict is possible.

    `variants` are the splits behind Table 2.
    """
    if not scores.loc[scores["method"] == "full", "k"].eq(POOL_SIZE).all():
        scores = scores[:0]  # the thesis has no number for other pools
    objective = summarise(scores, "objective").merge(published("objective"), on=_CELL)
    objective = objective.rename(columns={"mean": "ours", "corrected": "thesis"})
    objective["agrees"] = is_near(objective, "thesis")
    objective["agrees_printed"] = is_near(objective, "printed")
    level = _levels(summarise(scores, "test_error"), published("test_error"), _CELL)
    parts = [
        objective.assign(quantity="objective"),
        level.assign(quantity="test_error"),
        *(_effects(level, baseline) for baseline in ("early_stopping", "full")),
    ]
    if variants is not None:
        parts.append(_variant_levels(variants).assign(quantity="variant_test_error"))
    table = pd.concat(parts, ignore_index=True).reindex(columns=_COLUMNS)
    table["variant"] = table["variant"].astype("string").fillna("")
    table = table.astype({"agrees": "boolean", "agrees_printed": "boolean", "table": "Int64"})
    table["agrees"] = table["agrees"].mask(table["thesis"].isna())
    return table.assign(group=group_of(table["dataset"]))


def _levels(errors: pd.DataFrame, printed: pd.DataFrame, cell: list[str]) -> pd.DataFrame:
    level = errors.drop(columns="sd").rename(columns={"mean": "ours"})
    level = level.merge(printed, on=cell).rename(columns={"mean": "thesis"})
    agrees = (level["ours"] - level["thesis"]).abs() <= level["sd"] / 2
    return level.assign(agrees=agrees, printed=level["thesis"], agrees_printed=agrees)


def _variant_levels(scores: pd.DataFrame) -> pd.DataFrame:
    """Table 2, for those arms that have its sizes."""
    sizes = scores.groupby("arm")["k"].max()
    errors = summarise(scores, "test_error").rename(columns={"arm": "variant"})
    printed = published("boosting_variants")
    printed["T"] = np.where(printed["variant"].str.endswith("shrinkage"), 201, POOL_SIZE)
    printed["k"] = printed["T"] // 5 + 1
    errors["T"] = errors["variant"].map(sizes)
    return _levels(errors, printed, [*_CELL, "variant", "T"])


def is_near(cells: pd.DataFrame, column: str, tolerance: float = OBJECTIVE_TOLERANCE) -> pd.Series:
    """Say whether our g̃ is within a share of that in `column`. It is missing where that is."""
    near = (cells["ours"] / cells[column] - 1).abs() <= tolerance
    return near.astype("boolean").mask(cells[column].isna())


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
    costs = comparison[measures == "objective"]
    close = costs.assign(
        measure="objective_close", agrees=is_near(costs, "thesis", CLOSE_TOLERANCE)
    )
    printed = costs.assign(
        measure="objective_printed", agrees=costs["agrees_printed"], thesis=costs["printed"]
    )
    measured = pd.concat([comparison.assign(measure=measures), close, printed])
    for keys, cells in measured.groupby([*by, "measure"]):
        judged = cells["agrees"].dropna().astype(float)
        correlation = cells[["ours", "thesis"]].corr().iloc[0, 1]
        rows.append((*keys, len(judged), 100 * judged.mean(), correlation, int(judged.sum())))
    return pd.DataFrame(rows, columns=[*by, "measure", "cells", "share", "correlation", "agreeing"])


def closeness(scores: pd.DataFrame, variants: pd.DataFrame | None = None) -> pd.DataFrame:
    """Say how near our errors and effects are to the thesis's, and how near another seed would be.

    For that, the even and the odd repeats stand for two runs of half the splits each. Their mean
    distance is divided by √2, and their correlation raised by the Spearman-Brown formula.
    """
    cells, keys = compare_with_thesis(scores, variants), ["quantity", *_CELL, "variant"]
    given = [scores] if variants is None else [scores, variants]
    halves = [
        compare_with_thesis(*(own[own["split"] // FOLDS % 2 == parity] for own in given))
        for parity in (0, 1)
    ]
    rows = []
    for quantity, part in cells[cells["quantity"] != "objective"].groupby("quantity", sort=False):
        ours, thesis = part["ours"], part["thesis"]
        even, odd = (part[keys].merge(half, "left", keys)["ours"].astype(float) for half in halves)
        between = _correlation(even, odd)
        rows.append(
            {
                "quantity": quantity,
                "cells": len(part),
                "mean_distance": (ours - thesis).abs().mean(),
                "correlation": _correlation(ours, thesis),
                "same_sign": np.nan
                if quantity.endswith("test_error")
                else 100 * np.mean(np.sign(ours) == np.sign(thesis)),
                "other_seed_distance": (even - odd).abs().mean() / 2**0.5,
                "other_seed_correlation": 2 * between / (1 + between),
            }
        )
    return pd.DataFrame(rows, columns=_CLOSENESS)


def _correlation(first: pd.Series, second: pd.Series) -> float:
    return pd.DataFrame({"first": first, "second": second}).astype(float).corr().iloc[0, 1]

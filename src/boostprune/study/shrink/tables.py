"""The shrinking study's tables."""

import pandas as pd

from boostprune.output import style
from boostprune.study.render.outputs import Outputs
from boostprune.study.shrink.ratios import RUN, geometric_mean, leads, of, reported

MODELS = {"lightgbm": "LightGBM", "xgboost": "XGBoost", "catboost": "CatBoost"}
MODELS |= {"histogram": "Histogram boosting", "forest": "Random forest"}
_FAMILIES = {
    "boosting": "Boosting",
    "forest": "Forest",
    "forest_free": "Forest, free form",
    "catboost": "CatBoost",
    "catboost_free": "CatBoost, free form",
}
_AGAINST = {
    "leaves_best_rival": "The best rival",
    "leaves_best_rival_strict": "The best rival, strict rule",
    "leaves_retrained": "Retraining",
    "leaves_original": "The original",
}
_SAVED = {
    "flash_retrained": "Flash, against retraining",
    "latency_original": "Time to predict, against the original",
}
_LOST = {"excess": ("Loss (%)", 1), "auc": ("AUC", 4), "accuracy": ("Accuracy (points)", 2)}


def times(ratio: float) -> str:
    """Print a ratio with enough digits that a loss never looks like a tie."""
    if pd.isna(ratio):
        return ""
    if ratio < 0.1:
        return f"{ratio:.2g}"
    if 0 < abs(ratio - 1) < 0.005:
        return f"{ratio:.3f}"
    return f"{ratio:,.0f}" if ratio >= 99.95 else f"{ratio:.1f}" if ratio >= 2 else f"{ratio:.2f}"


def write_tables(out: Outputs, models: pd.DataFrame, summary: pd.DataFrame) -> None:
    """Write the summaries of the reported tables, and then each table's own figures."""
    means = "Geometric means over tables. On a lost table, the ratio is below 1."
    out.table(
        "shrink_groups",
        _groups(summary),
        "The report tables, which did not shape shrink, beside the develop tables, which did. "
        "Brackets hold 95% intervals over the tables.",
    )
    summary = reported(summary)
    out.table(
        "shrink",
        _ratios(summary, _AGAINST, "Against"),
        f"How many times fewer leaves the default call of shrink needs. {means}",
    )
    out.table(
        "shrink_saved",
        _ratios(summary, _SAVED, "What"),
        f"How many times less flash and time the same models need. {means}",
    )
    out.table(
        "shrink_costs",
        _costs(summary),
        "What the chosen models lose on the test rows, as a change from the original. Means over "
        "tables with 95% intervals, and the worst single run. The loss is the original's own.",
    )
    out.table(
        "shrink_methods",
        _methods(reported(models)),
        "Each method over all runs. A search's seconds are the median processor time of all its "
        "trials. Retraining and RGF search once for all the originals of a split, and a rival "
        "stops where it can no longer be the smallest.",
    )
    is_production = models["group"] == "production"
    out.table(
        "shrink_by_dataset",
        _by_dataset(models[~is_production]),
        "Leaves on each table, as geometric means over its splits. The last column is the best "
        "rival's leaves over ours, with the free form where there is one.",
    )
    out.table(
        "shrink_production",
        _production(models[is_production]),
        "The large, many-class, constrained and ranking tables. Changes are on the test rows, and "
        "the loss has a 95% interval over those. A method that passed at no size has the original.",
    )


def _ratios(summary: pd.DataFrame, names: dict[str, str], heading: str) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Original": _FAMILIES[row.family],
            heading: names[row.measure],
            "Mean": times(row.mean),
            "95% interval": "" if pd.isna(row.low) else f"{times(row.low)} to {times(row.high)}",
            "Median": times(row.median),
            "Tables lost": f"{row.losses} of {row.tables}",
        }
        for row in summary[summary["measure"].isin(names)].itertuples()
    )


def _groups(summary: pd.DataFrame) -> pd.DataFrame:
    cells: dict[tuple[str, str], dict[str, str]] = {}
    for row in summary[summary["group"] != "production"].itertuples():
        found = {}
        if row.measure == "leaves_best_rival":
            interval = "" if pd.isna(row.low) else f" ({times(row.low)} to {times(row.high)})"
            found["The best rival's leaves over ours"] = times(row.mean) + interval
            found["Tables lost"] = f"{row.losses} of {row.tables}"
        elif row.measure == "excess_ours":
            interval = "" if pd.isna(row.low) else f" ({row.low:+.1f} to {row.high:+.1f})"
            found["Change of the test loss (%)"] = f"{row.mean:+.1f}{interval}"
        for what, text in found.items():
            cells.setdefault((_FAMILIES[row.family], what), {})[row.group.title()] = text
    rows = [{"Original": family, "What": what} | own for (family, what), own in cells.items()]
    return pd.DataFrame(rows, columns=["Original", "What", "Report", "Develop"]).fillna("")


def _costs(summary: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for row in summary.itertuples():
        score, _, who = row.measure.partition("_")
        if score in _LOST:
            name, digits = _LOST[score]
            half = "" if pd.isna(row.low) else f" ± {row.high - row.mean:.{digits}f}"
            cell = f"{row.mean:+.{digits}f}{half} ({row.worst:+.{digits}f})"
            who = "Ours" if who == "ours" else "Best rival"
            rows.append({"Original": _FAMILIES[row.family], "Model": who, name: cell})
    return pd.DataFrame(rows).groupby(["Original", "Model"], sort=False, as_index=False).first()


def _methods(models: pd.DataFrame) -> pd.DataFrame:
    winners, whole = of(models, "best_rival")["setting"], of(models, "original")["leaves"]
    rows = []
    for method in models["method"].unique():
        own = of(models, method)
        if method != "best_rival":
            is_rival = bool(own["rule"].notna().all())
            copies = (own["leaves"] >= whole.loc[own.index]).sum()
            rows.append(
                {
                    "Method": style.label(method),
                    "Runs": len(own),
                    "Runs as the best rival": str((winners == method).sum()) * is_rival,
                    "Runs that gave a copy": str(copies) * method.startswith("shrink"),
                    "Seconds": f"{own['seconds'].median():.1f}",
                }
            )
    return pd.DataFrame(rows)


def _by_dataset(models: pd.DataFrame) -> pd.DataFrame:
    if models.empty:
        return pd.DataFrame(columns=["Table"])
    methods = ["original", "shrink", "shrink_free", "retrained", "best_rival"]
    runs = pd.DataFrame({method: of(models, method)["leaves"] for method in methods})
    lead = leads(models, "shrink")["leaves_best_rival"]
    lead.update(leads(models, "shrink_free")["leaves_best_rival"])
    means = runs.assign(ratio=lead).groupby(RUN[:3]).agg(geometric_mean)
    cells = means[methods].map("{:,.0f}".format, na_action="ignore")
    cells = cells.assign(ratio=means["ratio"].map(times)).rename(MODELS, level="model")
    return cells.reset_index().rename(columns=style.label)


def _production(models: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for run, original in of(models, "original").iterrows():
        for method in ("original", "shrink", "best_rival"):
            own = of(models, method).loc[run]
            cells = {"Table": run[1], "Model": style.label(method), "Leaves": f"{own.leaves:,}"}
            cells["Flash"] = "" if pd.isna(own.flash) else f"{own.flash:,.0f}"
            cells["Seconds"] = f"{own.seconds:.0f}"
            if own.leaves < original.leaves:
                cells["Loss (%)"] = f"{own.excess:+.2f} ± {own.excess_interval:.2f}"
                for score in ("auc", "accuracy") if pd.notna(own.auc) else ():
                    name, digits = _LOST[score]
                    cells[name] = f"{own[score] - original[score]:+.{digits}f}"
            rows.append(cells)
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=["Table"])

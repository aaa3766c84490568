"""A comparison of two models, as text, JSON and an HTML page."""

import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from boostprune.core.files import write_text

ALL, WORST_ROWS, SHOWN_FLIPS, SHOWN_OF_CLASSES = "All rows", 10, 10, 6
LARGE, QUANTILES = 0.1, (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
DECISION = "decision"  # the quantity, if a model has no probabilities
OF_DECISIONS = ("Precision", "Recall", "Share of yes", "Accuracy")  # how those metrics' names start
FLIPS = {
    "flipped": "Decisions that flip",
    "yes_to_no": "Rows that go from yes to no",
    "no_to_yes": "Rows that go from no to yes",
    "yes_lost": "The original's yeses that vanish",
}
SHARES = {
    "moved_much": f"Predictions that move by over {LARGE:.0%}",
    "reason_changed": "Main reasons that change",
    "reason_changed_if_yes": "Main reasons that change, where the original said yes",
}


@dataclass(frozen=True)
class Verdict:
    """Whether a limit on flips or on a score is shown to hold for a group of rows.

    `value` is the share of flips or the fall of the score, and `bound` its upper 95% bound, which
    must be at most `allowed`. `text` says the same in words.
    """

    limit: str
    group: str
    holds: bool
    text: str
    value: float | None = None
    bound: float | None = None
    allowed: float | None = None

    def __str__(self) -> str:
        where = "" if self.group == ALL else f" in the group {self.group}"
        return f"{'Holds' if self.holds else 'MISSED'}{where}: {self.text}"


@dataclass(frozen=True)
class Comparison:
    """What `compare_models` found. It prints as a short table.

    `to_html(path)` writes one page that needs no other file, and `to_json(path)` the numbers.

    Attributes
    ----------
    metrics : DataFrame
        For each `group` and `metric`, the value `before` and `after`, their `difference`, and half
        its paired 95% `interval`. The first group is "All rows". Precision and recall come first.
    changes : DataFrame
        For each group, the mean and the quantiles of the change, and these shares where they apply:
        `yes_before`, `yes_after`, `flipped`, `yes_to_no` and `no_to_yes` of all rows, `yes_lost` of
        the original's yeses, `moved_much` (by over 10%), `reason_changed` and
        `reason_changed_if_yes`. Each has its 95% interval in `_low` and `_high`. Reasons are found
        for at most 5,000 rows.
    flips : DataFrame or None
        For each pair of decisions `before` and `after` that differ, its `rows`, and their `share`
        of the rows that had that decision before. The largest share comes first. It is None for
        rankers, and for values without a threshold.
    rows : DataFrame
        Each row's prediction `before` and `after`, its `change`, its decisions and its flags, under
        the index of X. `worst` has the ten that change most, and `worst_in(group)` a group's.
    quantity, decision : str
        What is predicted, and what is decided by it. If a classifier has no probabilities, the
        quantity is "decision", and both models' predictions are 1 for yes and 0 for no. Of more
        than two classes, they are 1 for the original's class.
    leaves : tuple
        Of each model, or None for one without trees.
    verdicts : tuple
        On each limit of the commands `diff` and `shrink`, whether it `holds`.
    """

    metrics: pd.DataFrame
    changes: pd.DataFrame
    rows: pd.DataFrame
    quantity: str
    decision: str
    leaves: tuple
    flips: pd.DataFrame | None = None  # also for a pickle that lacks it
    verdicts: tuple[Verdict, ...] = ()

    @property
    def worst(self) -> pd.DataFrame:
        """The rows whose prediction changes most."""
        return self.worst_in(ALL)

    @property
    def has_moves(self) -> bool:
        """Whether both models give a number that can move, and not only a label."""
        return self.quantity != DECISION

    def worst_in(self, group: str) -> pd.DataFrame:
        """Return the rows of one group whose prediction changes most."""
        rows = self.rows if group == ALL else self.rows[(self.rows["group"] == group).to_numpy()]
        order = rows["change"].abs().to_numpy().argsort()[::-1]
        return rows.iloc[order[:WORST_ROWS]][["before", "after", "change"]]

    def __str__(self) -> str:
        whole = self.changes.iloc[0]
        lines = [f"The decision is {self.decision}."] if self.decision else []
        lines += _as_text(self.shown_metrics(ALL, of_decisions=True))
        lines += [f"{name}: {value}" for name, value in self.shown_decisions(ALL).items()]
        lines += _as_text(self.shown_flips())
        lines += _as_text(self.shown_metrics(ALL, of_decisions=False))
        if self.has_moves:
            lines.append(
                f"On {whole['rows']:,} rows, the {self.quantity} moves by "
                f"{whole['mean_distance']:.3g} on average. For 90% of them, it changes by "
                f"{whole['change_5%']:+.3g} to {whole['change_95%']:+.3g}."
            )
        else:
            lines.append(
                f"On {whole['rows']:,} rows, only the decisions were compared, since at least one "
                "model gives no probabilities."
            )
        lines += [f"{name}: {value}" for name, value in self.shown_moves().items()]
        if "reason_changed" not in whole:
            lines.append("Main reasons were not compared: that needs SHAP values that match.")
        if len(self.changes) > 1:
            lines += _as_text(self.shown_groups(brief=True))
        return "\n".join([*lines, *map(str, self.verdicts)])

    def shown_decisions(self, group: str) -> dict[str, str]:
        """Return how one group's decisions change, as text."""
        row = self.changes[self.changes["group"] == group].iloc[0]
        if "yes_before" not in row:
            return shares(row, FLIPS)
        before, after = (round(row[name] * row["rows"]) for name in ("yes_before", "yes_after"))
        counts = f"{before:,} before and {after:,} after, of {row['rows']:,}"
        return {"Rows that get a yes": counts} | shares(row, FLIPS)

    def shown_moves(self) -> dict[str, str]:
        """Return the shares of all rows that move far or get another main reason, as text."""
        return shares(self.changes.iloc[0], SHARES)

    def shown_worst(self, group: str) -> pd.DataFrame:
        """Return a group's rows that move most as text, with the digits that show the change."""
        return pd.DataFrame(
            {"Row": str(label)} | before_and_after(before, after, 2) | {"Change": f"{change:+.3g}"}
            for label, before, after, change in self.worst_in(group).itertuples()
        )

    def shown_flips(self) -> pd.DataFrame:
        """Return the main directions of the flips between more than two classes, as text."""
        if self.flips is None or "was_yes" in self.rows:
            return pd.DataFrame()
        return pd.DataFrame(
            {"Class before": row.before, "Class after": row.after, "Rows": f"{row.rows:,}"}
            | {"Share of the class before": percent(row.share)}
            for row in self.flips.head(SHOWN_FLIPS).itertuples()
        )

    def shown_metrics(self, group: str, of_decisions: bool) -> pd.DataFrame:
        """Return one group's metrics of the decisions, or its other metrics, as text.

        Of the precisions and recalls of many classes, only those that fall most are kept.
        """
        table = self.metrics[self.metrics["group"] == group]
        table = table[table["metric"].astype(str).str.startswith(OF_DECISIONS) == of_decisions]
        if of_decisions:
            is_overall = table["metric"].isin(OF_DECISIONS)
            of_classes = table[~is_overall].sort_values("difference", kind="stable")
            table = pd.concat([table[is_overall], of_classes.head(SHOWN_OF_CLASSES)])
        return pd.DataFrame(
            {
                "Metric": row.metric,
                "Better is": row.best,
                **before_and_after(row.before, row.after, 1),
                "Change (95% interval)": number(row.difference, "+.2g")
                + f" ± {row.interval:.2g}" * pd.notna(row.interval),
            }
            for row in table.itertuples()
        )

    def shown_groups(self, brief: bool = False) -> pd.DataFrame:
        """Return each group's changes as text."""
        titles = FLIPS | SHARES
        if "yes_to_no" in self.changes:
            del titles["flipped"]  # it is the sum of the two directions
        names = [name for name in titles if name in self.changes][: 2 if brief else None]
        means = {"Mean change": ("mean_change", "+.2g"), "Mean distance": ("mean_distance", ".2g")}
        return pd.DataFrame(
            {"Group": row["group"], "Rows": f"{row['rows']:,}"}
            | shares(row, {name: titles[name] for name in names})
            | {title: number(row[n], form) for title, (n, form) in means.items() if self.has_moves}
            for _, row in self.changes.iterrows()
        )

    def to_html(self, path: str | Path) -> None:
        """Write one page with the tables and plots."""
        from boostprune.shrinking.comparison.page import page  # which imports matplotlib

        write_text(path, page(self))

    def to_json(self, path: str | Path) -> None:
        """Write all but the single rows, with every digit. A number that is not finite is null."""
        text = json.dumps(self.as_dict(), indent=1, ensure_ascii=False, default=str)
        write_text(path, text + "\n")

    def as_dict(self) -> dict[str, Any]:
        """Return what `to_json` writes."""
        worst = self.worst.set_axis(self.worst.index.to_flat_index().map(str)).reset_index(
            names="row"
        )
        tables = {"metrics": self.metrics, "changes": self.changes}
        tables |= {"flips": self.flips, "worst": worst}
        tables["verdicts"] = pd.DataFrame(map(asdict, self.verdicts))
        found: dict = {"quantity": self.quantity, "decision": self.decision, "leaves": self.leaves}
        return found | {name: None if t is None else _records(t) for name, t in tables.items()}


def number(value: float, form: str = ".4g") -> str:
    """Return a number as text, or a dash if it is undefined."""
    return "–" if pd.isna(value) else format(value, form)


def before_and_after(before: float, after: float, digits_of_change: int) -> dict[str, str]:
    """Return two numbers as text, with four digits or as many as show their difference."""
    digits, gap = 4, abs(after - before)
    if 0 < gap < math.inf:
        largest, step = (math.floor(math.log10(v)) for v in (max(abs(before), abs(after)), gap))
        digits = min(max(largest - step + digits_of_change, digits), 15)
    return {"Before": number(before, f".{digits}g"), "After": number(after, f".{digits}g")}


def percent(share: float) -> str:
    """Return a share as text, which says 0% and 100% only if they are exact."""
    nearest = min(share, 1 - share)
    decimals = -math.floor(math.log10(100 * nearest)) if 1e-12 < nearest < 0.001 else 1
    return f"{share:.{decimals}%}"


def shares(row: Any, names: dict[str, str]) -> dict[str, str]:
    """Return by their titles the named shares that a row has, each with its interval."""

    def text(name: str) -> str:
        value, low, high = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
        return "–" if pd.isna(value) else f"{percent(value)} ({percent(low)} to {percent(high)})"

    return {title: text(name) for name, title in names.items() if name in row}


def _as_text(table: pd.DataFrame) -> list[str]:
    return [table.to_string(index=False)] if len(table) else []


def _records(table: pd.DataFrame) -> list[dict]:
    """Return a table's rows with every digit, where pandas' `to_json` keeps 15 decimals."""
    finite = table.replace([math.inf, -math.inf], math.nan)
    return finite.astype(object).where(finite.notna(), None).to_dict("records")

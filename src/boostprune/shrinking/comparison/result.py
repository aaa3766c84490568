"""A comparison of two models, as text, JSON and an HTML page."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from boostprune.core.files import write_text

ALL, WORST_ROWS = "All rows", 10
LARGE, QUANTILES = 0.1, (0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99)
SHARES = {
    "flipped": "Decisions that flip",
    "moved_much": f"Predictions that move by over {LARGE:.0%}",
    "reason_changed": "Main reasons that change",
    "reason_changed_if_yes": "Main reasons that change, where the original said yes",
}


@dataclass(frozen=True)
class Comparison:
    """What `compare_models` found. It prints as a short table.

    `to_html(path)` writes one page that needs no other file, and `to_json(path)` the numbers.

    Attributes
    ----------
    metrics : DataFrame
        For each `group` and `metric`, the value `before` and `after`, their `difference`, and half
        its paired 95% `interval`. The first group is "All rows".
    changes : DataFrame
        For each group, the mean and the quantiles of the change, and these shares where they apply:
        `flipped`, `moved_much` (by over 10%), `reason_changed` and `reason_changed_if_yes`. Each
        has its 95% interval in `_low` and `_high`. Reasons are found for at most 5,000 rows.
    rows : DataFrame
        Each row's prediction `before` and `after`, its `change` and its flags, under the index of
        X. `worst` has the ten that change most, and `worst_in(group)` those of a group.
    quantity, decision : str
        What is predicted, and what is decided by it.
    leaves : tuple
        Of each model, or None for one without trees.
    """

    metrics: pd.DataFrame
    changes: pd.DataFrame
    rows: pd.DataFrame
    quantity: str
    decision: str
    leaves: tuple

    @property
    def worst(self) -> pd.DataFrame:
        """The rows whose prediction changes most."""
        return self.worst_in(ALL)

    def worst_in(self, group: str) -> pd.DataFrame:
        """Return those of one group."""
        rows = self.rows if group == ALL else self.rows[(self.rows["group"] == group).to_numpy()]
        order = rows["change"].abs().to_numpy().argsort()[::-1]
        return rows.iloc[order[:WORST_ROWS]][["before", "after", "change"]]

    def __str__(self) -> str:
        whole, lines = self.changes.iloc[0], []
        if len(self.metrics):
            lines.append(self.shown_metrics(ALL).to_string(index=False))
        lines.append(
            f"On {whole['rows']:,} rows, the {self.quantity} moves by "
            f"{whole['mean_distance']:.3g} on average. For 90% of them, it changes by "
            f"{whole['change_5%']:+.3g} to {whole['change_95%']:+.3g}."
        )
        lines += [f"{SHARES[name]}: {share(whole, name)}" for name in SHARES if name in whole]
        if len(self.changes) > 1:
            lines.append(self.shown_groups(brief=True).to_string(index=False))
        return "\n".join(lines)

    def shown_metrics(self, group: str) -> pd.DataFrame:
        """Return one group's metrics as text."""
        return pd.DataFrame(
            {
                "Metric": row.metric,
                "Better is": row.best,
                "Before": number(row.before),
                "After": number(row.after),
                "Change (95% interval)": number(row.difference, "+.2g")
                + f" ± {row.interval:.2g}" * pd.notna(row.interval),
            }
            for row in self.metrics[self.metrics["group"] == group].itertuples()
        )

    def shown_groups(self, brief: bool = False) -> pd.DataFrame:
        """Return each group's changes as text."""
        names = [name for name in SHARES if name in self.changes][: 1 if brief else None]
        return pd.DataFrame(
            {"Group": row["group"], "Rows": f"{row['rows']:,}"}
            | {"Mean change": number(row["mean_change"], "+.2g")}
            | {"Mean distance": number(row["mean_distance"], ".2g")}
            | {SHARES[name]: share(row, name) for name in names}
            for _, row in self.changes.iterrows()
        )

    def to_html(self, path: str | Path) -> None:
        """Write one page with the tables and plots."""
        from boostprune.shrinking.comparison.page import page  # which imports matplotlib

        write_text(path, page(self))

    def to_json(self, path: str | Path) -> None:
        """Write all but the single rows. An undefined number is null."""
        worst = self.worst.set_axis(self.worst.index.to_flat_index().map(str)).reset_index(
            names="row"
        )
        tables = {"metrics": self.metrics, "changes": self.changes, "worst": worst}
        found = {"quantity": self.quantity, "decision": self.decision, "leaves": self.leaves}
        found |= {name: json.loads(t.to_json(orient="records")) for name, t in tables.items()}
        write_text(path, json.dumps(found, indent=1, ensure_ascii=False) + "\n")


def number(value: float, form: str = ".4g") -> str:
    """Return a number as text, or a dash if it is undefined."""
    return "–" if pd.isna(value) else format(value, form)


def share(row: Any, name: str) -> str:
    """Return a share with its interval."""
    if pd.isna(row[name]):
        return "–"
    return f"{row[name]:.1%} ({row[f'{name}_low']:.1%} to {row[f'{name}_high']:.1%})"

"""The report's answers in a few sentences each, worded by the numbers themselves."""

from collections.abc import Callable

import pandas as pd

from boostprune.output import style
from boostprune.study.render.captions import counted


def _compared(row: pd.Series, alpha: float) -> str:
    side = "worse" if row["difference"] > 0 else "better"
    doubt = "" if row["p"] < alpha else ", so not shown"
    return f"{abs(row['difference']):.2f} points {side} (p = {row['p']:.2g}{doubt})"


def vote_summary(effects: pd.DataFrame, alpha: float) -> dict[str, str]:
    """By vote, and for the thesis's own numbers, how the pruners fare against early stopping."""
    effects = effects[effects["reference"] == "early_stopping"]
    return {
        str(basis): "; ".join(
            f"{_compared(row, alpha)} at k = {row['k']}, and better on {row['wins']} of "
            f"{counted(row['n'], 'dataset')}"
            for _, row in of_basis.iterrows()
        )
        for basis, of_basis in effects.groupby("basis", sort=False)
    }


def _arms(table: pd.DataFrame, method: str, k: int) -> pd.DataFrame:
    rows = table[(table["method"] == method) & (table["k"] == k)]
    return rows.set_index(rows["arm"].str.rpartition("=")[2])


def _noise(table: pd.DataFrame, alpha: float) -> str:
    low, high = table["k"].min(), table["k"].max()
    full = _arms(table, "full", low)["test_error"]
    small, large = (_arms(table, "greedy", k).iloc[-1] for k in (low, high))
    return (
        f"Flipping {float(full.index[-1]):.0%} of the labels takes the full pool's error from "
        f"{full.iloc[0]:.1f}% to {full.iloc[-1]:.1f}%. Against that pool, greedy pruning is "
        f"{_compared(small, alpha)} at k = {low} and {_compared(large, alpha)} at k = {high}."
    )


def _base_learner(table: pd.DataFrame, alpha: float) -> str:
    k = table["k"].min()
    full, greedy = _arms(table, "full", k)["test_error"], _arms(table, "greedy", k)
    errors = ", ".join(f"{error:.1f}% for {arm}" for arm, error in full.items())
    gaps = ", ".join(f"{_compared(row, alpha)} for {arm}" for arm, row in greedy.iterrows())
    return f"The full pool's error is {errors}. Against it, greedy pruning to {k} is {gaps}."


def _pool_size(table: pd.DataFrame, alpha: float) -> str:
    k = table["k"].min()
    full, greedy = _arms(table, "full", k)["test_error"], _arms(table, "greedy", k)
    errors = greedy["test_error"]
    return (
        f"From T = {full.index[0]} to {full.index[-1]}, the error of {k} greedy trees goes from "
        f"{errors.iloc[0]:.1f}% to {errors.iloc[-1]:.1f}%, and is lowest at T = {errors.idxmin()}. "
        f"The full pool goes from {full.iloc[0]:.1f}% to {full.iloc[-1]:.1f}%, which leaves the "
        f"subset of the largest {_compared(greedy.iloc[-1], alpha)}."
    )


def _choose_k(table: pd.DataFrame, alpha: float) -> str:
    auto, fixed = (table.set_index("rule").loc[rule] for rule in ("auto", "fixed 30%"))
    return (
        f"The automatic rule keeps {auto['mean_k']:.0f} trees on average and is "
        f"{_compared(auto, alpha)} than all members. Keeping a fixed 30% holds no rows out and is "
        f"{_compared(fixed, alpha)}."
    )


def _leaderboard(table: pd.DataFrame, alpha: float) -> str:
    board = table[table["group"] == table["group"].max()].rename(columns={"holm_p": "p"})
    board = board[board["method"] != "full"].set_index("method")
    ours = [
        f"{style.label(method).lower()} is {_compared(board.loc[method], alpha)}"
        for method in ("smooth_margin", "refit")
        if method in board.index
    ]
    return (
        f"{style.label(board.index[0])} has the best mean rank of {len(board)} pruners, and is "
        f"{_compared(board.iloc[0], alpha)} than the full pool. "
        + f"Of the attempts to close that gap, {' and '.join(ours)}."
        * bool(ours)
    )


QUESTIONS: dict[str, tuple[str, Callable[[pd.DataFrame, float], str]]] = {
    "noise": ("Does pruning undo the overfitting of label noise?", _noise),
    "base_learner": ("Does the base learner matter?", _base_learner),
    "pool_size": ("Does a larger pool give a better subset?", _pool_size),
    "choose_k": ("Can k be chosen automatically?", _choose_k),
    "leaderboard": ("Can any pruner match the full pool with a fifth of it?", _leaderboard),
}

"""The headline figures as sentences. The report opens with them, and the README repeats them."""

from collections.abc import Callable

import pandas as pd

from boostprune.study.savings.verdicts import KS
from boostprune.study.shrink.ratios import reported
from boostprune.study.shrink.tables import times
from boostprune.study.thesis.numbers import PRUNERS

Read = Callable[[str], pd.DataFrame]  # a result file, by its name


def replication(read: Read) -> str:
    """How near our errors are to the thesis's."""
    closeness = read("closeness")
    if closeness.empty or pd.isna((error := closeness.iloc[0])["mean_distance"]):
        return ""
    distance = error["mean_distance"]
    text = f"Our test errors differ from the thesis's by {distance:.2f} points on average"
    if pd.notna(error["other_seed_distance"]):
        text += f", where another seed of ours would differ by {error['other_seed_distance']:.2f}"
    return f"{text}."


def vote(read: Read) -> str:
    """Pruning against early stopping at the smallest k, under each vote."""
    effects = read("vote_effect").query("reference == 'early_stopping'")
    if effects.empty:
        return ""
    k = effects["k"].min()
    rows = effects[effects["k"] == k].set_index("basis")
    mixed, majority, weighted = (
        _signed(*rows.loc[basis, ["difference", "interval"]])
        for basis in ("mixed", "majority", "weighted")
    )
    return (
        f"Against the first {k} trees, {k} pruned trees change the test error by {mixed} points if "
        f"only the first trees vote with weights, by {majority} if all vote by majority, and by "
        f"{weighted} if all use weights."
    )


def savings(read: Read, name: str) -> str:
    """The memory of pruned ensembles, and their error at equal memory."""
    curves, budgets = read(f"{name}_curves"), read(f"{name}_budgets")
    kept = curves[curves["method"].isin(PRUNERS) & (curves["k"] == KS[0])]["leaves"]
    errors = budgets[budgets["share"] == 0.2].groupby("method")["test_error"].mean()
    if kept.empty or not {"greedy", "early_stopping"} <= set(errors.index):
        return ""
    return (
        f"{KS[0]} pruned trees hold {kept.mean():.0f}% of the leaves. Within a fifth of them, "
        f"greedy pruning has a test error of {errors['greedy']:.1f}%, and the first trees "
        f"{errors['early_stopping']:.1f}%."
    )


def shrinking(read: Read) -> str:
    """`shrink` against its best rival, and what it costs."""
    means = reported(read("shrink_summary"))
    rows = means.set_index(["family", "measure"])
    sentences = []
    for family, kind in (("boosting", "boosted models"), ("forest", "forests")):
        if family in set(means["family"]):
            lead, whole, cost = (
                rows.loc[family, measure]
                for measure in ("leaves_best_rival", "leaves_original", "excess_ours")
            )
            sentences.append(
                f"For tuned {kind}, the best rival needs {times(lead['mean'])} times the leaves of "
                f"shrink ({_interval(lead)}median {times(lead['median'])}), and is smaller on "
                f"{lead['losses']} of {lead['tables']} tables. The originals have "
                f"{times(whole['mean'])} times as many ({_interval(whole)}median "
                f"{times(whole['median'])}), and shrinking changes their test loss by "
                f"{_signed(cost['mean'], cost['high'] - cost['mean'], 1)} percent."
            )
    return " ".join(sentences)


def shift(read: Read) -> str:
    """TEP as in the paper against plain pruning, on images."""
    tep = read("shift_images").query("method == 'tep_paper' and combination == 'weights'").iloc[0]
    return (
        f"On the images of {tep['dataset'].upper()}, topology-aware pruning changes the error by "
        f"{_signed(tep['vs_plain'], tep['vs_plain_interval'])} points against plain pruning."
    )


def _signed(mean: float, half: float, digits: int = 2) -> str:
    text = f"{mean:+.{digits}f}".replace("-", "−")
    return text if pd.isna(half) else f"{text} ± {half:.{digits}f}"


def _interval(row: pd.Series) -> str:
    return (
        "" if pd.isna(row["low"]) else f"95% interval {times(row['low'])} to {times(row['high'])}; "
    )

"""The headline figures as sentences. The report and a run's guide open with them."""

from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from boostprune.study.savings.verdicts import KS
from boostprune.study.shrink.ratios import reported
from boostprune.study.shrink.tables import times
from boostprune.study.thesis.agreement import is_near
from boostprune.study.thesis.numbers import PRUNERS

Read = Callable[[str], pd.DataFrame]  # a result file, by its name
_ORIGINALS = {
    "boosting": "boosted models",
    "forest": "forests that stay forests",
    "forest_free": "forests that may become boosted models",
}


def replication(read: Read) -> str:
    """How near our errors are to the thesis's."""
    closeness = read("closeness").query("quantity == 'test_error'")
    if closeness.empty or pd.isna((error := closeness.iloc[0])["mean_distance"]):
        return ""
    distance = error["mean_distance"]
    text = f"Our test errors differ from the thesis's by {distance:.2f} points on average"
    if pd.notna(error["other_seed_distance"]):
        text += f", where another seed of ours would differ by {error['other_seed_distance']:.2f}"
    return f"{text}."


def variants(read: Read) -> str:
    """How near our errors are to those of the thesis's Table 2."""
    cells = read("closeness").query("quantity == 'variant_test_error'")
    if cells.empty:
        return ""
    return (
        "Our test errors for the variants of boosting differ from the thesis's by "
        f"{cells['mean_distance'].item():.2f} points on average."
    )


def objective(read: Read) -> str:
    """How many values of g̃ agree with the thesis's, as printed and as we corrected them."""
    cells = read("comparison").query("quantity == 'objective'")
    if cells.empty:
        return ""
    printed, corrected = (is_near(cells, column).dropna() for column in ("printed", "thesis"))
    text = (
        f"{printed.sum()} of our {len(printed)} values of g̃ are within 15% of those that the "
        "thesis prints."
    )
    if mended := (cells["erratum"].notna() & cells["thesis"].notna()).sum():
        text += (
            f" After we correct {mended} cells that we take for misprints, {corrected.sum()} of "
            f"{len(corrected)} are."
        )
    return text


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


def savings(read: Read) -> str:
    """The memory of pruned ensembles, and their error at equal memory."""
    curves, budgets = read("savings_curves"), read("savings_budgets")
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
    for family, kind in _ORIGINALS.items():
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


class Source(NamedTuple):
    """Where one figure of a headline is found."""

    figure: str
    file: str
    rows: str
    columns: str


class Headline(NamedTuple):
    """A sentence, the section of the report that expands it, and the sources of its figures."""

    title: str
    anchor: str
    sentence: Callable[[Read], str]
    sources: list[Source]
    elsewhere: str = ""  # where its files are, if a default run does not make them


def _sources(file: str, *figures: tuple[str, str, str]) -> list[Source]:
    return [Source(figure, file, rows, columns) for figure, rows, columns in figures]


_ERRORS, _COSTS = "`quantity` is `test_error`", "`quantity` is `objective`"
_FIRST = "`reference` is `early_stopping`, `k` is the smallest, and `basis` is"
_FIFTH = "`share` is 0.2, and `method` is"
_FAMILY = "`group` is `report` (if there), `family` is `boosting`, `forest` or `forest_free`, and"
_SPREAD = "`mean`; `low` to `high`; `median`"
HEADLINES = [
    Headline(
        "The replication of Tables 5, 7 and 9",
        "agreement",
        replication,
        _sources(
            "closeness",
            ("The distance from the thesis", _ERRORS, "`mean_distance`"),
            ("That from another seed, if given", _ERRORS, "`other_seed_distance`"),
        ),
    ),
    Headline(
        "Table 2",
        "agreement",
        variants,
        _sources(
            "closeness", ("The distance", "`quantity` is `variant_test_error`", "`mean_distance`")
        ),
    ),
    Headline(
        "Tables 4, 6 and 8",
        "agreement",
        objective,
        _sources(
            "comparison",
            ("As printed", _COSTS, "Count `True` in `agrees_printed`"),
            ("Any corrected cells", f"{_COSTS}, and `thesis` has a value", "Count `erratum`"),
            ("As corrected", _COSTS, "Count `True` in `agrees`, and leave out empty cells"),
        ),
    ),
    Headline(
        "The vote",
        "vote",
        vote,
        _sources(
            "vote_effect",
            ("Only the first trees with weights", f"{_FIRST} `mixed`", "`difference` ± `interval`"),
            ("All by majority", f"{_FIRST} `majority`", "`difference` ± `interval`"),
            ("All with weights", f"{_FIRST} `weighted`", "`difference` ± `interval`"),
        ),
    ),
    Headline(
        "What pruning saves",
        "savings",
        savings,
        _sources(
            "savings_curves",
            (
                "The share of the leaves",
                "`k` is 21, and `method` is `greedy`, `sdp`, `genetic` or `annealing`",
                "The mean of `leaves`",
            ),
        )
        + _sources(
            "savings_budgets",
            ("Greedy's error", f"{_FIFTH} `greedy`", "The mean of `test_error`"),
            ("The first trees' error", f"{_FIFTH} `early_stopping`", "The mean of `test_error`"),
        ),
    ),
    Headline(
        "Shrinking",
        "shrink",
        shrinking,
        _sources(
            "shrink_summary",
            (
                "The best rival's leaves",
                f"{_FAMILY} `measure` is `leaves_best_rival`",
                f"{_SPREAD}; `losses` of `tables`",
            ),
            ("The originals' leaves", f"{_FAMILY} `measure` is `leaves_original`", _SPREAD),
            (
                "The test loss",
                f"{_FAMILY} `measure` is `excess_ours`",
                "`mean` ± (`high` − `mean`)",
            ),
        ),
        "The target `shrink` makes this file. The published one is in the repository's "
        "`results/published/`.",
    ),
    Headline(
        "Domain shift",
        "shift",
        shift,
        _sources(
            "shift_images",
            (
                "The change",
                "`method` is `tep_paper`, and `combination` is `weights`",
                "`vs_plain` ± `vs_plain_interval`",
            ),
        ),
        "The target `shift` makes this file with `config/pacs.yaml`. The published one, which a "
        "report quotes, is in the repository's `results/published/images/`.",
    ),
]


def _signed(mean: float, half: float, digits: int = 2) -> str:
    text = f"{mean:+z.{digits}f}".replace("-", "−")
    return text if pd.isna(half) else f"{text} ± {half:.{digits}f}"


def _interval(row: pd.Series) -> str:
    return (
        "" if pd.isna(row["low"]) else f"95% interval {times(row['low'])} to {times(row['high'])}; "
    )

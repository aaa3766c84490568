"""From the outcomes of tests to a verdict: "holds", "partly", "not shown" or "fails"."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from boostprune.study.statistics.comparisons import MARGIN, NOT_SHOWN

WILCOXON = "Wilcoxon, Holm-corrected"
EQUIVALENCE = f"{WILCOXON}; equivalence within {MARGIN} points"


class Finding(NamedTuple):
    """What was tested, what came out, and what follows."""

    test: str = ""
    statistic: str = ""
    verdict: str = ""


UNTESTED = Finding("", "this study lacks the methods, sizes or datasets", "not tested")


def verdict_of(supported: Iterable[bool], *, refuted: bool) -> str:
    """Judge a claim by its cases. Without support, it fails only if there is proof against it."""
    supported = list(supported)
    if any(supported):
        return "holds" if all(supported) else "partly"
    return "fails" if refuted else NOT_SHOWN


def span(values: pd.Series) -> str:
    """Return the range of some differences."""
    return f"{values.min():+z.2f} to {values.max():+z.2f}"


def differs(tests: pd.DataFrame, direction: str) -> Finding:
    """Judge a claim that every method is "better" or "worse" than its reference."""
    shown = tests["outcome"] == direction
    opposite = ~shown & (tests["outcome"] != NOT_SHOWN)
    statistic = (
        f"{shown.sum()} of {len(tests)} significantly {direction}, {opposite.sum()} the reverse; "
        f"differences {span(tests['difference'])} points; largest p = {tests['holm_p'].max():.2g}"
    )
    return Finding(WILCOXON, statistic, verdict_of(shown, refuted=opposite.any()))


def alike(tests: pd.DataFrame, harmless: tuple[str, ...] = ()) -> Finding:
    """Judge a claim of no difference. Only equivalence supports it; silence does not."""
    supported = tests["equivalent"] | tests["outcome"].isin(harmless)
    different = ~tests["outcome"].isin([NOT_SHOWN, *harmless])
    refuted = (different & ~supported).any()
    verdict = verdict_of(supported if refuted else [supported.all()], refuted=refuted)
    statistic = (
        f"{tests['equivalent'].sum()} of {len(tests)} equivalent, {different.sum()} significantly "
        f"{'worse' if harmless else 'different'}; differences {span(tests['difference'])} points"
    )
    return Finding(EQUIVALENCE, statistic, verdict)

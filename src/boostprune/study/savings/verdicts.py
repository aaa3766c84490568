"""Does pruning reach the thesis's goal of less memory and work, without a significant loss?"""

from itertools import product

import pandas as pd

from boostprune.study.statistics.comparisons import paired_tests
from boostprune.study.statistics.findings import UNTESTED, Finding, alike, differs
from boostprune.study.statistics.summary import by_method
from boostprune.study.thesis.numbers import PRUNERS

KS, SHARES = (21, 31, 51), (0.05, 0.2, 0.5)


def savings_verdicts(curves: pd.DataFrame, budgets: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return one row for each claim, from the means by dataset."""

    def tested(means: pd.DataFrame, methods: list, references: list) -> pd.DataFrame:
        has_all = {*methods, *references} <= set(means)
        return paired_tests(means, product(methods, references) if has_all else [], alpha)

    def of_size(k: int, measure: str) -> pd.DataFrame:
        return by_method(curves[curves["k"] == k], values=measure)

    pruners, ks = list(PRUNERS), [k for k in KS if k in set(curves["k"])]
    errors = {s: by_method(part, values="test_error") for s, part in budgets.groupby("share")}
    found: dict[str, Finding] = {}
    for cost, what in (("leaves", "memory"), ("comparisons", "the work of classifying")):
        tests = [tested(of_size(k, cost).assign(full=100), pruners, ["full"]) for k in ks]
        found[f"Pruning reduces {what}"] = _better(tests)
    for k in ks:
        losses = tested(of_size(k, "excess").assign(full=0), pruners, ["full"])
        finding = alike(losses, harmless=("better",)) if len(losses) else UNTESTED
        found[f"Pruning to {k} trees loses nothing"] = finding
    for share in SHARES:
        tests = [tested(errors[share], pruners, ["early_stopping"])]
        found[f"Within {share:.0%} of the leaves, pruning beats early stopping"] = _better(tests)
    for share, means in errors.items():
        if "shrink" in means:
            rivals = {"every pruner": pruners, "early stopping": ["early_stopping"]}
            rivals["a retrained LightGBM model"] = ["retrained"]
            start = f"Within {share:.0%} of the leaves, shrinking beats"
            for name, methods in rivals.items():
                found[f"{start} {name}"] = _better([tested(means, ["shrink"], methods)])
            larger = of_size(KS[0], "test_error").assign(shrink=means["shrink"])
            found[f"{start} {KS[0]} pruned trees"] = _better([tested(larger, ["shrink"], pruners)])
    return pd.DataFrame({"claim": claim, **finding._asdict()} for claim, finding in found.items())


def _better(tests: list[pd.DataFrame]) -> Finding:
    return differs(pd.concat(tests), "better") if any(map(len, tests)) else UNTESTED

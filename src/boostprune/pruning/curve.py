"""What each size costs: the score against k."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from boostprune.core.checks import check_count, check_row_order
from boostprune.pruning.run import Request, start_pruning
from boostprune.pruning.size import candidate_sizes
from boostprune.scoring.footprint import latency, pickled_bytes
from boostprune.scoring.scorer import Scorer


def size_curve(
    ensemble: Any,
    X: Any,
    y: Any,
    X_test: Any,
    y_test: Any,
    ks: Iterable[int] | None = None,
    method: str = "auto",
    *,
    rows: str = "auto",
    vote: str = "original",
    scoring: Any = None,
    sample_weight: Any = None,
    random_state: Any = None,
    **options: Any,
) -> pd.DataFrame:
    """Prune on (X, y) to each size, and score each model on other rows.

    The arguments are those of `prune`. `ks` defaults to about 20 sizes from 1 to all. If you
    choose k from this curve, its score there is optimistic. Regressors that have diverged are left
    out with a warning, also from the unpruned model and from the first k.

    Returns
    -------
    DataFrame
        Per `k`: the `score`, its `difference` from the unpruned model's `full_score`, and half of a
        95% interval for each (`interval`, `difference_interval`); the `first_k_score` of simply
        keeping the first k members; the `agreement` with the unpruned model, as a share of labels
        or a regressor's R²; the `bytes` of a pickle; and the `latency` in microseconds a row.
    """
    request = Request(X, y, method, rows, vote, sample_weight, scoring)
    request.random_state, request.options = random_state, options
    pruning: Any = start_pruning(ensemble, request)
    check_row_order(X_test, {"y_test": y_test})
    pruning.scorer(X_test, y_test, name="y_test")  # for its checks
    if ks is not None:
        ks = {check_count("Each of ks", k, 1, pruning.n_members) for k in ks}
    pruning = pruning.sound()
    ks = candidate_sizes(pruning.n_members, ordered=False) if ks is None else ks
    ks = sorted({min(k, pruning.n_members) for k in ks})
    scorer = Scorer(scoring, pruning.classes, X_test, y_test)
    whole = pruning.first(pruning.n_members)
    full, table = scorer.of_model(whole), []
    agreement = Scorer(None, pruning.classes, X_test, whole.predict(X_test))
    for k, selection in zip(ks, pruning.selections(ks), strict=True):
        model = pruning.model(selection)
        score = scorer.of_model(model)
        table.append(
            {
                "k": k,
                "score": score.value,
                "agreement": agreement.of_model(model).value,
                "first_k_score": scorer.of_model(pruning.first(k)).value,
                "full_score": full.value,
                "interval": score.margin(),
                "difference": (score - full).value,
                "difference_interval": (score - full).margin(),
                "bytes": pickled_bytes(model),
                "latency": latency(model.predict, X_test),
            }
        )
    return pd.DataFrame(table)


def plot_size_curve(curve: pd.DataFrame) -> Any:
    """Draw a table from `size_curve`, with the paired intervals, and return the Figure."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    scores, agreement = figure.subplots(1, 2)
    scores.plot(curve["k"], curve["score"], "o-", color="#332288", ms=4, label="Pruned")
    scores.plot(curve["k"], curve["first_k_score"], "x-", color="#8C8C8C", ms=4, label="First k")
    scores.plot(curve["k"], curve["full_score"], "--", color="black", label="All members")
    band = [curve["score"] + sign * curve["difference_interval"] for sign in (-1, 1)]
    scores.fill_between(curve["k"], *band, color="#332288", alpha=0.15, linewidth=0)
    scores.set(xlabel="Members kept", ylabel="Score")
    scores.legend(frameon=False)
    agreement.plot(curve["k"], curve["agreement"], "o-", color="#332288", ms=4)
    agreement.set(xlabel="Members kept", ylabel="Agreement with all members")
    return figure

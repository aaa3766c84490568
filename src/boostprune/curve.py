"""What each size costs: the score against k."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from boostprune._prune import Pruning, resolve_method, score_model
from boostprune.adapters import adapt
from boostprune.core.checks import check_count
from boostprune.evidence import build_problem
from boostprune.pruning.size import candidate_sizes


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
    choose k from this curve, its score there is optimistic.

    Returns
    -------
    DataFrame
        Per `k`: the `score`, the `agreement` with the unpruned model's labels, the `first_k_score`
        of simply keeping the first k members, and the unpruned model's `full_score`.
    """
    adapter = adapt(ensemble, vote, X)
    problem = build_problem(adapter, X, y, rows, sample_weight, None)
    pruning = Pruning(adapter, problem, resolve_method(method), random_state, options)
    ks = candidate_sizes(problem.n_members, ordered=False) if ks is None else ks
    ks = sorted({check_count("k", k, 1, problem.n_members) for k in ks})
    full = pruning.model()
    full_labels, table = full.predict(X_test), []
    for k, selection in zip(ks, pruning.selections(ks), strict=True):
        model = pruning.model(selection)
        table.append(
            {
                "k": k,
                "score": score_model(model, scoring, X_test, y_test),
                "agreement": np.mean(model.predict(X_test) == full_labels),
                "first_k_score": score_model(adapter.keep(np.arange(k)), scoring, X_test, y_test),
            }
        )
    return pd.DataFrame(table).assign(full_score=score_model(full, scoring, X_test, y_test))


def plot_size_curve(curve: pd.DataFrame) -> Any:
    """Draw a table from `size_curve`, and return the matplotlib Figure."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.5), layout="constrained")
    scores, agreement = figure.subplots(1, 2)
    scores.plot(curve["k"], curve["score"], "o-", color="#332288", ms=4, label="Pruned")
    scores.plot(curve["k"], curve["first_k_score"], "x-", color="#8C8C8C", ms=4, label="First k")
    scores.plot(curve["k"], curve["full_score"], "--", color="black", label="All members")
    scores.set(xlabel="Members kept", ylabel="Score")
    scores.legend(frameon=False)
    agreement.plot(curve["k"], curve["agreement"], "o-", color="#332288", ms=4)
    agreement.set(xlabel="Members kept", ylabel="Agreement with all members")
    return figure

"""The default of `prune` beside the first k members, and beside a list's best member.

Each table gives at most 12,000 rows, split 35/25/40 into training, selection and test rows. The
list is trained on the first part and pruned on the second. All other pools are trained and pruned
on both, the voting ensemble by `PrunedEnsemble`. The score is the AUC (one against the rest) or R².
For class weights it is the rarest class's recall, and for boosted stumps the accuracy.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from common import show, table, tables_of
from joblib import Parallel, delayed
from pools import mixed_models
from sklearn import ensemble as sk
from sklearn.metrics import make_scorer, recall_score

from boostprune import PrunedEnsemble, prune
from boostprune.pruning.adapters import adapt
from boostprune.scoring.scorer import Scorer
from boostprune.study.statistics.comparisons import half_interval

ROWS, SEED = 12_000, 0
RIVALS = ("First k", "Best one")


def contenders(model: Any, k: int, rows: tuple, scoring: Any) -> dict[str, Any]:
    """Return the models to compare. The best member is the best on the selection rows."""
    adapter = adapt(model)
    found = {
        "All": adapter.keep(np.arange(len(adapter.members))),
        "First k": adapter.keep(np.arange(k)),
    }
    if isinstance(model, list):
        scorer = Scorer(scoring, adapter.classes, *rows)
        found["Best one"] = max(model, key=lambda member: scorer.of_model(member).value)
    return found | {"Default": prune(model, *rows, k, random_state=0)}


def cases(name: str) -> Iterator[tuple[str, dict[str, Any], Scorer]]:
    X, y = table(name)
    X, rng = np.where(np.isnan(X), np.nanmedian(X, axis=0), X), np.random.default_rng(SEED)
    rows = rng.permutation(len(y))[:ROWS]
    parts = np.split(rows, (len(rows) * np.array([0.35, 0.6])).astype(int))
    first, second, test, both = ((X[part], y[part]) for part in (*parts, np.append(*parts[:2])))
    classes = None if y.dtype.kind == "f" else np.unique(y)
    task, scoring = ("Regressor", "r2") if classes is None else ("Classifier", "roc_auc_ovr")
    usual, models = Scorer(scoring, classes, *test), mixed_models(classes is None, SEED)
    pool = [models[place].fit(*first) for place in rng.permutation(len(models))]
    yield "10 of a list of 40 mixed models", contenders(pool, 10, second, scoring), usual

    options = {} if classes is None else {"voting": "soft"}
    voting = getattr(sk, f"Voting{task}")([(f"m{n}", m) for n, m in enumerate(pool[:9])], **options)
    found = {"Default": PrunedEnsemble(voting, k=3, random_state=0).fit(*both)}
    found |= {"All": voting.fit(*both), "First k": adapt(voting).keep(np.arange(3))}
    yield "3 of 9 in a voting ensemble", found, usual

    forest = getattr(sk, f"RandomForest{task}")(
        100, min_samples_leaf=3, max_features="sqrt", random_state=SEED
    )
    yield "15 of 100 trees", contenders(forest.fit(*both), 15, both, scoring), usual
    if classes is None:
        return
    stumps = sk.AdaBoostClassifier(n_estimators=100, random_state=SEED).fit(*both)
    yield (
        "20 of 100 boosted stumps, accuracy",
        contenders(stumps, 20, both, None),
        Scorer(None, classes, *test),
    )
    if len(classes) == 2:
        forest.set_params(min_samples_leaf=20, class_weight="balanced").fit(*both)
        recall = Scorer(
            make_scorer(recall_score, pos_label=np.bincount(y).argmin()), classes, *test
        )
        yield "15 of 100 balanced trees, recall", contenders(forest, 15, both, None), recall


def measure(name: str) -> list[dict]:
    warnings.simplefilter("ignore")  # of members that do not converge
    rows = []
    for case, models, scorer in cases(name):
        scores = {contender: scorer.of_model(model) * 100 for contender, model in models.items()}
        row = {"Pool": case, "Table": name} | {
            contender: s.value for contender, s in scores.items()
        }
        for rival in scores.keys() & RIVALS:
            gap = scores["Default"] - scores[rival]
            row |= {f"Default − {rival.lower()}": gap.value, f"{rival} ±": gap.margin()}
        rows.append(row)
    return rows


if __name__ == "__main__":
    parts = Parallel(-1)(map(delayed(measure), tables_of("develop")))
    runs = pd.DataFrame([row for part in parts for row in part])
    groups = runs.groupby("Pool", sort=False)
    cells = groups[["All", *RIVALS, "Default"]].mean().map("{:.2f}".format, na_action="ignore")
    for rival in RIVALS:
        gap = f"Default − {rival.lower()}"
        cells[gap] = groups[gap].apply(
            lambda d: f"{d.mean():+.2f} ± {half_interval(d):.2f}" if d.notna().all() else ""
        )
        worst = runs.nsmallest(6, gap)[["Pool", "Table", gap, f"{rival} ±"]]
        show(f"The worst cases against {rival.lower()}, with 95% intervals over test rows.", worst)
    show("Test scores in percent, with 95% intervals over the tables.", cells.reset_index())

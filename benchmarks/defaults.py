"""The default of `prune` beside the first k members, the best single one and a plain hill climb.

Each table gives at most 12,000 rows, split 35/25/40 into training, selection and test rows. The
mixed pool is trained on the first part and pruned on the second. The forests are trained and pruned
on both. The score is the AUC (one against the rest) or R², and for class weights the rarest class's
recall.
"""

import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from common import show, table, tabular_sources
from pools import mixed_models
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import recall_score
from threadpoolctl import threadpool_limits

from boostprune import prune
from boostprune.pruning.adapters import adapt
from boostprune.scoring.scorer import Scorer
from boostprune.study.statistics.comparisons import half_interval

ROWS, SEEDS = 12_000, 2


def contest(model: object, k: int, selection: tuple, test: tuple, classes: object) -> dict:
    """Return each contender's outputs on the test rows."""
    vote = "soft" if isinstance(model, list) and classes is not None else "original"
    adapter, scoring = adapt(model, vote), "r2" if classes is None else "roc_auc_ovr"
    seen, new = (
        adapter.values(X)[:, :, None] if classes is None else adapter.probabilities(X)
        for X, _ in (selection, test)
    )
    score, bag, total = Scorer(scoring, classes, *selection).score, [], 0
    for size in range(1, k + 1):
        bag.append(int(np.argmax([score((total + member) / size) for member in seen])))
        total = total + seen[bag[-1]]
    outputs = {"All": new.mean(0), "First k": new[:k].mean(0), "Best one": new[bag[0]]}
    outputs["Hill climb"] = new[bag].mean(0)
    choose = partial(prune, model, *selection, k, vote=vote, random_state=0, return_selection=True)
    for name, options in {
        "tabu": {"method": "tabu"},
        "Default": {},
        "With scoring": {"scoring": scoring},
    }.items():
        chosen = choose(**options)[1]
        outputs[name] = np.average(new[chosen.indices], axis=0, weights=chosen.weights)
    return outputs


def measure(name: str, seed: int) -> Iterator[tuple[str, str, float]]:
    X, y = table(name)
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(y))[:ROWS]
    first, second, third = np.split(rows, (len(rows) * np.array([0.35, 0.6])).astype(int))
    both, test = np.append(first, second), (X[third], y[third])
    classes = None if y.dtype.kind == "f" else np.unique(y)
    models = mixed_models(classes is None, seed)
    pool = [models[place].fit(X[first], y[first]) for place in rng.permutation(len(models))]
    kind = RandomForestRegressor if classes is None else RandomForestClassifier
    forest = kind(100, min_samples_leaf=3, max_features="sqrt", random_state=seed)
    score = Scorer("r2" if classes is None else "roc_auc_ovr", classes, *test).score
    for case, model, k, used in (
        ("10 of 40 mixed models", pool, 10, second),
        ("15 of 100 trees", forest.fit(X[both], y[both]), 15, both),
    ):
        for contender, outputs in contest(model, k, (X[used], y[used]), test, classes).items():
            yield case, contender, 100 * score(outputs)
    if classes is not None and len(classes) == 2:
        forest.set_params(min_samples_leaf=20, class_weight="balanced").fit(X[both], y[both])
        for contender, outputs in contest(forest, 15, (X[both], y[both]), test, classes).items():
            recall = recall_score(test[1], outputs.argmax(1), pos_label=np.bincount(y).argmin())
            yield "15 of 100 balanced trees, recall", contender, 100 * recall


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # of the harm that some contenders do
    with threadpool_limits(1):
        runs = [
            (source["group"], name, *result)
            for name, source in tabular_sources().items()
            for seed in range(SEEDS)
            for result in measure(name, seed)
        ]
    runs = pd.DataFrame(runs, columns=["Sets", "name", "Pool", "contender", "score"])
    scores = runs.pivot_table("score", ["Pool", "Sets", "name"], "contender", sort=False)
    groups = scores.groupby(["Pool", "Sets"])
    cells = groups.mean().map("{:.2f}".format)
    for rival in ("First k", "Hill climb"):
        gaps = (scores["Default"] - scores[rival]).groupby(["Pool", "Sets"])
        cells[f"Default − {rival.lower()}"] = gaps.apply(
            lambda d: f"{d.mean():+.2f} ± {half_interval(d):.2f}"
        )
    show("Test scores in percent, with 95% intervals over the tables.", cells.reset_index())

"""`shrink` beside retraining under the same constraints, at a twentieth of the leaves.

Each table is split 60/20/20, for mq2008 by its five official folds. Retraining takes the best of
its grid on the validation rows. Both are then scored on the test rows, and set beside the original.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
from common import show, table
from joblib import Parallel, delayed
from production import claims, read

from boostprune import compare_models, count_leaves, shrink
from boostprune.shrinking.read import read_task
from boostprune.shrinking.rivals import retrained
from boostprune.study.statistics.comparisons import half_interval

SPLITS, MOST_CLAIMS = 5, 300_000
QUERIES_OF_A_PART = 157  # mq2008's five official parts, in the order of their ids
LARGE = {"n_estimators": 300, "learning_rate": 0.03, "n_jobs": 1, "verbose": -1}
METRICS = {"fremtpl2": "Deviance", "credit-default": "Log loss", "mq2008": "NDCG@10"}


def parts(split: int, most: int | None = None, **arrays: Any) -> list[dict]:
    order = np.random.default_rng(split).permutation(len(arrays["y"]))[:most]
    return taken(arrays, np.split(order, [len(order) * 3 // 5, len(order) * 4 // 5]))


def taken(arrays: dict, parts: list[np.ndarray]) -> list[dict]:
    return [{key: getattr(a, "iloc", a)[rows] for key, a in arrays.items()} for rows in parts]


def case(name: str, split: int) -> tuple[Any, list[dict]]:
    if name == "fremtpl2":  # the risk rises with the bonus-malus level
        X, y, years = claims()
        rows = parts(split, MOST_CLAIMS, X=X, y=y, offset=np.log(years * y.sum() / years.sum()))
        signs = [int(column == "BonusMalus") for column in X]
        model = lightgbm.LGBMRegressor(objective="poisson", monotone_constraints=signs, **LARGE)
        return model.fit(rows[0]["X"], rows[0]["y"], init_score=rows[0]["offset"]), rows
    if name == "credit-default":  # the risk falls with the limit, and rises with each delay
        X, y = table(name)
        rows, signs = parts(split, X=X, y=y), [-1] + [0] * 4 + [1] * 6 + [0] * 12
        return lightgbm.LGBMClassifier(monotone_constraints=signs, **LARGE).fit(**rows[0]), rows
    letor = read(name).sort_values("qid", kind="stable")
    turn = (pd.factorize(letor["qid"])[0] // QUERIES_OF_A_PART - split) % 5
    arrays = {"X": letor.drop(columns=["qid", "relevance"])}
    arrays |= {"y": letor["relevance"].to_numpy(), "groups": letor["qid"].to_numpy()}
    rows = taken(arrays, [np.flatnonzero(is_in) for is_in in (turn < 3, turn == 3, turn == 4)])
    sizes = np.unique(rows[0]["groups"], return_counts=True)[1]
    return lightgbm.LGBMRanker(**LARGE).fit(rows[0]["X"], rows[0]["y"], group=sizes), rows


def measure(name: str, split: int) -> Iterator[dict]:
    warnings.simplefilter("ignore")
    model, (training, validation, test) = case(name, split)
    budget = count_leaves(model) // 20
    ours = shrink(
        model, **training, validation=validation, max_leaves=budget, n_jobs=1, random_state=0
    )
    task = read_task(model, training, validation)
    sizes = [budget // 4, budget // 2, 3 * budget // 4, budget]
    best = max(retrained(task, sizes), key=lambda candidate: candidate.score)
    for method, small in (("Ours", ours), ("Retrained", best.writer.write(best.tree_sum))):
        found = compare_models(model, small, **test)
        score, changes = found.metrics.set_index("metric").loc[METRICS[name]], found.changes.iloc[0]
        yield {"Table": name, "split": split, "Method": method, "Original": score["before"]} | {
            "Score": score["after"],
            "Distance": changes["mean_distance"],
            "Flipped or moved by 10% (%)": 100 * changes.get("flipped", changes.get("moved_much")),
            "Reasons changed (%)": 100 * changes["reason_changed"],
        }


if __name__ == "__main__":
    jobs = (delayed(lambda *a: list(measure(*a)))(n, s) for n in METRICS for s in range(SPLITS))
    runs = pd.DataFrame([row for rows in Parallel(-1)(jobs) for row in rows])
    means = runs.drop(columns="split").groupby(["Table", "Method"], sort=False).mean()
    means[["Original", "Score"]] = means[["Original", "Score"]].map("{:.4f}".format)
    show(f"Means over {SPLITS} splits. The scores are {METRICS}.", means.reset_index())
    scores = runs.pivot(index=["Table", "split"], columns="Method", values="Score")
    for name, gaps in (scores["Ours"] - scores["Retrained"]).groupby("Table"):
        print(f"{name}: ours less retrained is {gaps.mean():+.4f} ± {half_interval(gaps):.4f}")

"""At equal test loss, how many times more comparisons does the best retrained model need?

The tables, the split and the LightGBM original are those of the shrinking study. The rival is the
study's grid of small LightGBM models, stopped at any round, and also models of level trees, which
suit a limit on comparisons. For each number of comparisons, the validation rows choose its best.

For each of `LEVELS`, `shrink` gets half the comparisons of the first rival whose validation loss is
that close to the best rival's. Test rows then score both: the ratio is taken to the first chosen
rival whose test loss is no higher than ours. If there is none, the best rival stands in, and the
true ratio is higher. Since the rivals' losses are nearly flat towards their best, a small lead in
loss gives a large ratio, so our loss is also set against that of the halved rival.

Both models of a ratio are timed in ONNX Runtime, on one thread.

With more than two classes, XGBoost's vector leaves run over the same grid, since one such tree
serves all classes. "With vector leaves" is the ratio when they may be chosen too. They are not
timed, as the converter to ONNX does not know them.

    python benchmarks/comparisons.py [TABLE ...]
"""

import sys
import time
import warnings
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
import pandas as pd
import xgboost
from common import first_original, first_partition, first_seed, show, tables_of, vector_leaves
from onnxmltools.convert.common.data_types import FloatTensorType

from boostprune import count_leaves, shrink
from boostprune.shrinking.rivals import RETRAINING
from boostprune.study.shrink.originals import PATIENCE, lightgbm_settings
from boostprune.study.shrink.partition import Partition
from boostprune.study.shrink.ratios import geometric_mean
from boostprune.trees.formats.dispatch import open_model

TIMINGS, SINGLE_ROWS = 7, 200
LEVELS = (0.04, 0.1)  # of the loss; the default tolerance of `shrink` is about the first
GRID = [
    {"num_leaves": leaves, "learning_rate": rate}
    for leaves, rate in product(RETRAINING.leaves, RETRAINING.rates)
]
LEVEL_TREES = [
    {"max_depth": depth, "num_leaves": 2**depth, "learning_rate": rate}
    for depth, rate in product((3, 5, 7, 9), (0.3, 0.6, 1.0))
]


def retrained(partition: Partition, trials: list[dict]) -> Iterator[lightgbm.Booster]:
    shared = lightgbm_settings(partition) | {"num_class": partition.n_groups}
    training, validation, _ = partition.parts("lightgbm")
    learnt = lightgbm.Dataset(training["X"], training["y"], params=shared)
    watched = [learnt.create_valid(validation["X"], validation["y"])]
    for trial in trials:
        stop = [lightgbm.early_stopping(PATIENCE, verbose=False)]
        yield lightgbm.train(
            shared | trial, learnt, RETRAINING.most_rounds, watched, callbacks=stop
        )


def one_hot(partition: Partition) -> Partition:
    """Give each category a column of its own, since vector leaves take only numbers."""
    parts = [
        part | {"X": pd.get_dummies(pd.DataFrame(part["X"])).to_numpy(float)}
        for part in partition.parts("xgboost")
    ]
    none = np.zeros(parts[0]["X"].shape[1], int)
    return Partition(*parts, n_categories=none, monotone=none)


def starts_with_vector_leaves(partition: Partition) -> Iterator[pd.DataFrame]:
    learnt, watched = (xgboost.DMatrix(p["X"], p["y"]) for p in partition.parts("xgboost")[:2])
    stopping = {"evals": [(watched, "validation")], "early_stopping_rounds": PATIENCE}
    for leaves, rate in product(RETRAINING.leaves, RETRAINING.rates):
        settings, rounds = vector_leaves(partition.n_groups, leaves, rate), RETRAINING.most_rounds
        booster = xgboost.train(settings, learnt, rounds, verbose_eval=False, **stopping)
        yield starts(booster, partition)


def loss(outputs: np.ndarray, y: np.ndarray) -> float:
    """The mean squared error, or the log loss."""
    if y.dtype.kind == "f":
        return float(np.mean(np.square(outputs[:, 0] - y)))
    return float(-np.log(outputs[np.arange(len(y)), y].clip(1e-15)).mean())


def starts(booster: Any, partition: Partition) -> pd.DataFrame:
    """The comparisons on the training rows, and both held-out losses, after each round."""
    opened, parts = (
        open_model(booster),
        partition.parts("xgboost" if isinstance(booster, xgboost.Booster) else "lightgbm"),
    )
    model, columns = opened.tree_sum, [opened.encode(part["X"]) for part in parts]
    raws = [np.tile(model.base.astype(float), (len(part["y"]), 1)) for part in parts]
    rows, comparisons = [], 0.0
    for count, tree in enumerate(model.trees, 1):
        in_leaves, *_ = (tree.add_to(*each) for each in zip(raws, columns, strict=True))
        comparisons += in_leaves @ tree.described()[2] / in_leaves.sum()
        if count % model.n_groups == 0:
            losses = [loss(model.link.outputs(raws[at]), parts[at]["y"]) for at in (1, 2)]
            rows.append((count // model.n_groups, comparisons, *losses))
    table = pd.DataFrame(rows, columns=["rounds", "comparisons", "validation", "test"])
    return table.assign(booster=[booster] * len(table))


def frontier(tables: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The starts that beat all with fewer comparisons on the validation rows."""
    table = pd.concat(tables).sort_values(["comparisons", "validation"], ignore_index=True)
    return table[table["validation"] < table["validation"].cummin().shift(fill_value=np.inf)]


def rival_at(rivals: pd.DataFrame, level: float) -> pd.Series:
    return rivals[rivals["validation"] <= (1 + level) * rivals["validation"].min()].iloc[0]


def equal_rival(rivals: pd.DataFrame, test_loss: float) -> pd.Series:
    as_good = rivals[rivals["test"] <= test_loss]
    return as_good.iloc[0] if len(as_good) else rivals.iloc[-1]


def onnx_times(boosters: list[lightgbm.Booster], partition: Partition) -> np.ndarray:
    """Each model's microseconds a row, in a batch of the test rows and alone. They take turns."""
    X, options = np.float32(partition.test["X"]), onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    types, sessions = [("X", FloatTensorType([None, X.shape[1]]))], []
    for booster in boosters:
        exported = onnxmltools.convert_lightgbm(booster, initial_types=types, zipmap=False)
        sessions.append(onnxruntime.InferenceSession(exported.SerializeToString(), options))
        answers, own = sessions[-1].run(None, {"X": X})[-1], booster.predict(X).reshape(len(X), -1)
        is_alike = np.isclose(answers[:, -1], own[:, -1], 1e-3, 1e-3 * own.std())
        assert is_alike.mean() > 0.98, "ONNX rounds thresholds, which should move few rows."
    calls = [[X], np.split(X[:SINGLE_ROWS], SINGLE_ROWS)]
    best = np.full((len(boosters), len(calls)), np.inf)
    for _, kind, which in product(range(TIMINGS), range(len(calls)), range(len(boosters))):
        start = time.thread_time()
        for rows in calls[kind]:
            sessions[which].run(None, {"X": rows})
        taken = 1e6 * (time.thread_time() - start) / sum(map(len, calls[kind]))
        best[which, kind] = min(best[which, kind], taken)
    return best


def measure(name: str) -> Iterator[dict]:
    partition, model = first_partition(name), first_original(name, "lightgbm")
    training, validation, _ = partition.parts("lightgbm")
    rivals = frontier(starts(each, partition) for each in retrained(partition, GRID + LEVEL_TREES))
    vectors = starts_with_vector_leaves(one_hot(partition)) if partition.n_groups > 1 else []
    all_rivals = frontier([rivals, *vectors])
    for level in LEVELS:
        halved = rival_at(rivals, level)
        small = shrink(
            model,
            **training,
            validation=validation,
            max_comparisons=max(halved["comparisons"] / 2, 1),
            n_jobs=1,
            random_state=first_seed(name, "lightgbm"),
        ).booster_
        ours = starts(small, partition).iloc[-1]
        rival, of_all = (equal_rival(among, ours["test"]) for among in (rivals, all_rivals))
        text = rival["booster"].model_to_string(num_iteration=rival["rounds"])
        other = lightgbm.Booster(model_str=text)
        our_times, rival_times = onnx_times([small, other], partition)
        yield {
            "Table": name,
            "Level": level,
            "Many classes": partition.n_groups > 1,
            "Test loss": ours["test"],
            "Over the halved rival's": ours["test"] / halved["test"],
            "Ours": ours["comparisons"],
            "Retrained": rival["comparisons"],
            "Is matched": rival["test"] <= ours["test"],
            "Comparisons": rival["comparisons"] / ours["comparisons"],
            "With vector leaves": of_all["comparisons"] / ours["comparisons"],
            "ONNX, batch": rival_times[0] / our_times[0],
            "ONNX, one row": rival_times[1] / our_times[1],
            "Leaves": count_leaves(other) / count_leaves(small),
        }


def summarise(runs: pd.DataFrame) -> None:
    show("Each run. The last five columns are the retrained model's over ours.", runs)
    ratios = ["Comparisons", "With vector leaves", "ONNX, batch", "ONNX, one row", "Leaves"]
    for by in ("Table", "Level", "Many classes"):
        means = runs.groupby(by, sort=False)[ratios].agg(geometric_mean)
        show(f"Geometric means by {by.lower()}.", means.reset_index())
    overall = {"Geometric mean": geometric_mean, "Median": np.median, "Least": min}
    show("All runs.", [{"": name, **runs[ratios].apply(of)} for name, of in overall.items()])
    losses = runs["Over the halved rival's"]
    print(f"In {sum(losses <= 1)} of {len(runs)} runs, ours was as good as the rival it halved.")
    print(
        f"Our loss over that rival's: {geometric_mean(losses):.3f}, and at most {max(losses):.3f}."
    )
    print(f"In {sum(~runs['Is matched'])} of {len(runs)} runs, no retrained model was as good.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    names = sys.argv[1:] or tables_of("report")
    summarise(pd.DataFrame(run for name in names for run in measure(name)))

"""The flash that a model needs on a Cortex-M4, beside retraining and other generators of C.

It needs gcc, arm-none-eabi-gcc, and `pip install m2cgen tl2cgen hessboost`. Each `report` table
gives at most 20,000 rows, split 60/20/20. The loss to reach is our test loss within 4,096 bytes.
Every method then takes its smallest model that reaches it. A rival that never does takes its best
model, which flatters it. So does counting only 8 bytes a split for emlearn, which takes forests.
With more than two classes, XGBoost's vector leaves are a rival too, written by our `to_c`.
"""

import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import hessboost
import lightgbm
import m2cgen
import numpy as np
import pandas as pd
import tl2cgen
import treelite
import xgboost
from common import show, table, tables_of, vector_leaves
from joblib import Parallel, delayed
from scipy import stats
from sklearn import ensemble
from sklearn.base import is_classifier

from boostprune import count_leaves, shrink, to_c
from boostprune.shrinking.rivals import FOR_FLASH
from boostprune.trees.c.header import layout_of

BUDGETS = (1100, 1400, 2000, 2900, 4096)
M4 = ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
ROUNDS = np.unique(np.geomspace(1, FOR_FLASH.most_rounds, 40).astype(int)).tolist()
MOST_LEAVES = 12_000
TIMER = """
#include <stdio.h>
#include <time.h>
static float rows[1000][FEATURES], out[99];
int main(void) {
    int n = fread(rows, sizeof *rows, 1000, stdin);
    double least = 1e9;
    for (int turn = 0; turn < 30; turn++) {
        clock_t start = clock();
        for (int row = 0; row < n; row++) { CALL; __asm__ volatile("" :: "r"(out) : "memory"); }
        least = clock() - start < least ? clock() - start : least;
    }
    printf("%f", least / n);
}
"""


def compiled(code: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        command = [*M4, "-Os", "-w", "-fsingle-precision-constant", "-xc", "-", "-c", "-o", "m.o"]
        subprocess.run(command, input=code.encode(), cwd=folder, check=True)
        return sum(map(int, subprocess.check_output(["size", "m.o"], cwd=folder).split()[6:8]))


def microseconds(code: str, call: str, X: np.ndarray) -> float:
    """The time for one row on this machine, under -Os."""
    code += TIMER.replace("FEATURES", str(X.shape[1])).replace("CALL", call)
    with tempfile.TemporaryDirectory() as folder:
        command = ["gcc", "-Os", "-w", "-fsingle-precision-constant", "-xc", "-", "-lm"]
        subprocess.run(command, input=code.encode(), cwd=folder, check=True)
        return float(subprocess.check_output(f"{folder}/a.out", input=np.float32(X).tobytes("C")))


def in_floats(code: str) -> str:
    return re.sub(r"\bexp\(", "expf(", code.replace("double", "float"))


def by_tl2cgen(model: Any) -> str:
    with tempfile.TemporaryDirectory() as folder:
        tl2cgen.generate_c_code(treelite.frontend.from_lightgbm(model.booster_), folder, {})
        code = Path(folder, "main.c").read_text()
        return in_floats(code.replace('#include "header.h"', Path(folder, "header.h").read_text()))


def loss(outputs: np.ndarray, y: np.ndarray) -> float:
    if y.dtype.kind == "f":
        return np.square(outputs - y).mean()
    outputs = np.column_stack([1 - outputs, outputs]) if outputs.ndim == 1 else outputs
    return -np.log(outputs[np.arange(len(y)), y].clip(1e-6)).mean()


def loss_of(model: Any, X: np.ndarray, y: np.ndarray, **options: Any) -> float:
    return loss((model.predict_proba if is_classifier(model) else model.predict)(X, **options), y)


def smallest(candidates: Iterator[tuple[float, int, Any]], target: float) -> tuple[bool, int, Any]:
    """Of (loss, size, model), the smallest that reaches the target, or else the best."""
    found, size, model = min(candidates, key=lambda c: (max(c[0], target), c[1]))
    return bool(found <= target), size, model


def boosted(task: str, training: tuple, test: tuple, groups: int, target: float) -> Iterator[tuple]:
    for leaves, rate in product(FOR_FLASH.leaves, FOR_FLASH.rates):
        rounds = [count for count in ROUNDS if count * leaves * groups <= MOST_LEAVES]
        options = {"num_leaves": leaves, "learning_rate": rate, "reg_lambda": 1, "verbose": -1}
        kind = getattr(lightgbm, f"LGBM{task}")
        model = kind(n_estimators=rounds[-1], n_jobs=1, **options).fit(*training)
        for count in rounds:
            found = loss_of(model, *test, num_iteration=count)
            yield found, count * leaves * groups, kind(n_estimators=count, n_jobs=1, **options)
            if found <= target:
                break


def vectors(training: tuple, test: tuple, groups: int, target: float) -> Iterator[tuple]:
    """Yield for each setting its first start that reaches the target, or else its best."""
    learnt, scored = xgboost.DMatrix(*training), xgboost.DMatrix(test[0])
    for leaves, rate in product(FOR_FLASH.leaves, FOR_FLASH.rates):
        rounds = [count for count in ROUNDS if count * leaves * groups <= MOST_LEAVES]
        model = xgboost.train(vector_leaves(groups, leaves, rate), learnt, rounds[-1])
        starts = ((loss(model[:n].predict(scored), test[1]), n, model[:n]) for n in rounds)
        start = smallest(starts, target)[2]
        yield loss(start.predict(scored), test[1]), layout_of(start).flash, start


def forests(task: str, training: tuple, test: tuple) -> Iterator[tuple]:
    for leaves, trees in product((8, 64, 512), (2, 6, 16)):
        kind = getattr(ensemble, f"RandomForest{task}")
        model = kind(trees, max_leaf_nodes=leaves, max_features=0.5, random_state=0).fit(*training)
        yield loss_of(model, *test), 8 * (count_leaves(model) - trees), model


def compact(training: tuple, test: tuple, groups: int, target: float) -> Iterator[tuple]:
    objective = "reg:squarederror" if training[1].dtype.kind == "f" else "binary:logistic"
    task = (
        {"objective": "multi:softprob", "num_class": groups}
        if groups > 1
        else {"objective": objective}
    )
    for depth, penalty in product((2, 4, 6), (0, 1, 8)):
        rounds = [count for count in ROUNDS if count * 2**depth * groups <= 2 * MOST_LEAVES]
        options = {"max_depth": depth, "eta": 0.4, "toad_penalty_threshold": penalty, "nthread": 1}
        model = hessboost.train(task | options, hessboost.DMatrix(*training), rounds[-1])
        for count in rounds:
            found = loss(model.predict(test[0], iteration_range=(0, count)), test[1])
            yield found, model[:count].size_report().compact_bytes, None
            if found <= target:
                break


def original(training: tuple, validation: tuple) -> Any:
    kind = lightgbm.LGBMRegressor if training[1].dtype.kind == "f" else lightgbm.LGBMClassifier
    model = kind(n_estimators=300, n_jobs=1, verbose=-1, random_state=0)
    stop = lightgbm.early_stopping(20, verbose=False)
    return model.fit(*training, eval_X=validation[0], eval_y=validation[1], callbacks=[stop])


def measure(name: str) -> dict:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)  # for m2cgen
    X, y = table(name)
    y = (y - y.mean()) / y.std() if y.dtype.kind == "f" else y  # for hessboost's penalties
    order = np.random.default_rng(0).permutation(len(y))[:20_000]
    parts = np.split(order, [len(order) * 3 // 5, len(order) * 4 // 5])
    training, validation, test = ((X[rows], y[rows]) for rows in parts)
    model = original(training, validation)
    task, groups = type(model).__name__[4:], model.booster_.num_model_per_iteration()
    ours = [shrink(model, *training, max_flash=b, n_jobs=1, random_state=0) for b in BUDGETS]
    target = loss_of(ours[-1], *test)
    _, flash, small = smallest(((loss_of(m, *test), compiled(to_c(m)), m) for m in ours), target)
    is_reached, _, rival = smallest(boosted(task, training, test, groups, target), target)
    generated = in_floats(m2cgen.export_to_c(rival.fit(*training)))
    sizes = [compiled(generated), compiled(by_tl2cgen(rival))]
    retrained, with_vectors = compiled(to_c(rival)), np.nan
    best = retrained
    if groups > 1:
        vectors_reach, _, booster = smallest(vectors(training, test, groups, target), target)
        with_vectors = compiled(to_c(booster))
        best = min((not is_reached, retrained), (not vectors_reach, with_vectors))[1]
    forest_reaches, forest_bytes, _ = smallest(forests(task, training, test), target)
    # hessboost has no C of its own, so it is given code of the size of ours.
    code = flash - layout_of(small).table_bytes
    call = "out[0] = score(rows[row])" if task == "Regressor" else "score(rows[row], out)"
    seconds = microseconds(to_c(small), "model_predict(rows[row], out)", test[0])
    larger = shrink(model, *training, max_flash=8000, max_leaves=1000, n_jobs=1, random_state=0)
    return {
        "Table": name,
        "Our bytes": flash,
        "Retraining gets there": is_reached,
        "m2cgen, tl2cgen or emlearn": min(sizes + [forest_bytes] * forest_reaches) / flash,
        "hessboost": (smallest(compact(training, test, groups, target), target)[1] + code) / flash,
        "Retrained, with to_c": retrained / flash,
        "Vector leaves, with to_c": with_vectors / flash,
        "The better of those two": best / flash,
        "Time over m2cgen's": seconds / microseconds(generated, call, test[0]),
        "Bytes a leaf": layout_of(larger).table_bytes / count_leaves(larger),
        "Accuracy in 4,096 (%)": 100 * ours[-1].score(*test) if task == "Classifier" else np.nan,
    }


if __name__ == "__main__":
    names = sys.argv[1:] or tables_of("report")
    runs = pd.DataFrame(Parallel(-1)(map(delayed(measure), names)))
    show("A rival's column is its flash over ours.", runs)
    for name, ratios in runs.iloc[:, 3:-1].dropna(axis=1, how="all").items():
        logs = np.log(ratios.dropna())
        low, high = np.exp(stats.t.interval(0.95, len(logs) - 1, logs.mean(), logs.sem()))
        print(f"{name}: {np.exp(logs.mean()):.2f} (geometric mean; {low:.2f} to {high:.2f})")

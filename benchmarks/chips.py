"""Time, flash and RAM on two chips without floating point, beside integer `if`s and emlearn.

It needs git, gcc, avr-gcc, simavr, arm-none-eabi-gcc, QEMU and `pip install emlearn m2cgen`. Each
table has only whole numbers, with codes for its categories, and is dealt as in the shrinking study.

We shrink the study's LightGBM model once, within budgets that follow one rule. The rivals are the
retrained models, and the trees and forests under emlearn, that fit an ATmega328P and do as well as
ours on the validation rows. If no rival does as well, the best one stands in, which flatters it.
"""

import copy
import pickle
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import emlearn
import lightgbm
import m2cgen
import numpy as np
import pandas as pd
from common import show, table
from sklearn import ensemble

from boostprune import count_leaves, shrink, to_c
from boostprune.core.seeds import stream
from boostprune.shrinking.rivals import RETRAINING
from boostprune.shrinking.solver.path import sizes_between
from boostprune.study.shrink.originals import train_original
from boostprune.study.shrink.partition import Partition, deal
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.tree_sum import Tree

sys.path.append("tests")
from emulated import CHIPS, LEAN, Measured, emulate

np.seterr(all="warn", under="ignore")  # importing emlearn makes these errors

TABLES = ("adult", "bank-marketing", "credit-default", "letter", "pendigits", "pol")
MOST_ROWS, EMULATED_ROWS = 20_000, 80
FLASH, FLASH_A_CLASS, COMPARISONS, COMPARISONS_A_CLASS = 3000, 200, 30, 3
RIVAL_LEAVES = {"int16": 1600, "int32": 1000}  # which fit in 32 KB with the program that times them
RATES = (0.3, 0.5, 0.8)  # a lower one needs more trees
UNO, M0 = CHIPS
# avr-gcc 5.4 can misjudge the reach of a branch. The first of these under which it links is taken.
REARRANGING = ("-Os", "-fno-tree-dominator-opts", "-fno-crossjumping", "-fno-reorder-blocks")
RELEASED = "c48fff9"  # release 0.2.0, whose packed header took only floats
TIMER = """
#include <stdio.h>
#include <time.h>
static float rows[4000][FEATURES], out[99];
int main(void) {
    int n = fread(rows, sizeof *rows, 4000, stdin);
    double least = 1e9;
    for (int turn = 0; turn < 40; turn++) {
        clock_t start = clock();
        for (int row = 0; row < n; row++) { CALL; __asm__ volatile("" :: "r"(out) : "memory"); }
        least = clock() - start < least ? clock() - start : least;
    }
    printf("%f", least / n);
}
"""


class Rival(NamedTuple):
    """A boosted model's first `rounds`, or a forest. `scores` are on the validation rows."""

    model: Any
    rounds: int | None
    leaves: int
    comparisons: float
    scores: dict[str, float]


def dealt(name: str) -> Partition:
    X, y = table(name)
    assert (X % 1 == 0).all()
    rng, none = stream(0, name, 0, "shrink"), np.zeros(X.shape[1], int)
    kept = rng.permutation(len(y))[:MOST_ROWS]
    return deal({"X": X[kept], "y": y[kept], "n_levels": none, "monotone": none}, rng)


def scores(outputs: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """The share of errors and the log loss, or the squared error for both."""
    if y.dtype.kind == "f":
        return dict.fromkeys(("accuracy", "loss"), np.square(outputs.ravel() - y).mean())
    loss = -np.log(outputs[np.arange(len(y)), y].clip(1e-6)).mean()
    return {"accuracy": np.mean(outputs.argmax(axis=1) != y), "loss": loss}


def scores_of(model: Any, part: dict, **options: Any) -> dict[str, float]:
    return scores(getattr(model, "predict_proba", model.predict)(part["X"], **options), part["y"])


def retrained(rows: Partition, most_leaves: int) -> Iterator[Rival]:
    kind = lightgbm.LGBMRegressor if rows.objective == "regression" else lightgbm.LGBMClassifier
    columns, groups = np.ascontiguousarray(rows.validation["X"].T), rows.n_groups
    for leaves, rate in product(RETRAINING.leaves, RATES):
        if not (most := min(most_leaves // (leaves * groups), RETRAINING.most_rounds)):
            continue
        options = {"num_leaves": leaves, "learning_rate": rate, "reg_lambda": 1, "verbose": -1}
        model = kind(n_estimators=most, n_jobs=1, **options).fit(**rows.training)
        whole, watched = open_model(model).tree_sum, set(sizes_between(1, most, 1.05))
        raw, n_leaves, comparisons = np.tile(whole.base, (columns.shape[1], 1)), 0, 0.0
        for count, tree in enumerate(whole.trees, 1):
            comparisons += tree.add_to(raw, columns) @ tree.described()[2] / len(raw)
            n_leaves += tree.n_leaves
            if count / groups in watched:
                found = scores(whole.link.outputs(raw), rows.validation["y"])
                yield Rival(model, count // groups, n_leaves, comparisons, found)


def forests(rows: Partition, most_leaves: int) -> Iterator[Rival]:
    """emlearn's small form counts votes, so a forest is scored by them."""
    is_value, X = rows.objective == "regression", rows.validation["X"]
    kind = ensemble.RandomForestRegressor if is_value else ensemble.RandomForestClassifier
    for leaves, trees in product((4, 8, 16, 32, 64, 128, 256, 512, 1024), (1, 3, 5, 9)):
        if leaves * trees > most_leaves:
            continue
        single = {"bootstrap": trees > 1, "max_features": 0.5 if trees > 1 else 1.0}
        model = kind(trees, max_leaf_nodes=leaves, random_state=0, **single).fit(**rows.training)
        votes = np.array([tree.predict(X) for tree in model.estimators_])
        outputs = (votes if is_value else votes[..., None] == model.classes_).mean(axis=0)
        comparisons = model.decision_path(X)[0].sum() / len(X) - trees
        found = scores(outputs, rows.validation["y"])
        yield Rival(model, None, count_leaves(model), comparisons, found)


def as_ifs(rival: Rival) -> tuple[str, Callable]:
    """Nested `if`s on integers with sums of 16 bits, and what they should answer."""
    model = open_model(rival.model).tree_sum.first_rounds(rival.rounds)
    reach = np.abs(model.base)
    for tree in model.trees:
        reach[tree.output] += np.abs(tree.value[tree.left < 0]).max()
    step, count = reach.max() / 30_000, len(model.base)

    def below(tree: Tree, node: int) -> str:
        if tree.left[node] < 0:
            return f"sum += {round(tree.value[node, 0] / step)};"
        test = f"x[{tree.feature[node]}] <= {int(np.floor(tree.threshold[node]))}"
        passed, failed = below(tree, tree.left[node]), below(tree, tree.right[node])
        return f"if ({test}) {{{passed}}} else {{{failed}}}"

    lines = [
        "#include <stdint.h>",
        "int32_t answer(const INPUT *x) {",
        "int16_t sum, most = -32767;",
    ]
    lines.append("uint8_t best = 0;")
    for output in range(count):
        lines.append(f"sum = {round(model.base[output] / step)};")
        lines += [below(tree, 0) for tree in model.trees if tree.output == output]
        lines += [f"if (sum > most) most = sum, best = {output};"] * (count > 1)
    is_value = model.link.name == "identity"
    lines.append(f"return {'best' if count > 1 else 'sum' if is_value else 'sum > 0'}; }}")

    def expected(X: np.ndarray) -> np.ndarray:
        found = rival.model.predict(X, num_iteration=rival.rounds)
        return found / step if is_value else found

    return "\n".join(lines), expected


def by_emlearn(rival: Rival, kind: str) -> tuple[str, Callable]:
    """emlearn writes `x <= 4.5` as `x < 4`, so it is given the first integer that fails."""
    model = copy.deepcopy(rival.model)
    for tree in model.estimators_:
        tree.tree_.threshold[:] = np.floor(tree.tree_.threshold) + 1
    code = emlearn.convert(model, method="inline", dtype=f"{kind}_t").save(name="forest")
    code = re.sub(r"#include <eml_\w+\.h>", "", code)  # of which its inline form needs nothing
    call = f"forest_predict(x, {rival.model.n_features_in_})"
    answer = f"int32_t answer(const INPUT *x) {{ return {call}; }}"
    return f"#include <stdint.h>\n{code}\n{answer}", rival.model.predict


def answering(header: str, is_value: bool) -> str:
    """Add a call for the class or the sum. A header of the release has no `model_class`."""
    if "model_sums" in header:
        body = (
            "int32_t sum; model_sums(x, &sum); return sum;"
            if is_value
            else "return model_class(x);"
        )
    else:
        body = """float out[MODEL_OUTPUTS]; int best = 0; model_raw(x, out);
            for (int k = 1; k < MODEL_OUTPUTS; k++) best = out[k] > out[best] ? k : best;"""
        body += (
            "return 1000 * out[0];" if is_value else "return MODEL_OUTPUTS > 1 ? best : out[0] > 0;"
        )
    return f"{header}\nint32_t answer(const INPUT *x) {{ {body} }}"


def released_header(model: Any, folder: Path) -> str:
    """The same model's header under the release, whose source is put in a folder."""
    if not (folder / "src").exists():
        source = subprocess.check_output(["git", "archive", RELEASED, "src"])
        subprocess.run(["tar", "x"], input=source, cwd=folder, check=True)
    code = "import boostprune, pickle, sys; print(boostprune.to_c(pickle.load(sys.stdin.buffer)))"
    command = [sys.executable, "-c", code]
    return subprocess.check_output(command, input=pickle.dumps(model), cwd=folder / "src").decode()


def on_chip(chip: str, code: str, x: np.ndarray, expected: np.ndarray, share: float) -> Measured:
    """Measure some code, whose answers must be those of its model for at least a share of rows."""
    with tempfile.TemporaryDirectory() as folder:
        for option in REARRANGING:
            try:
                found = emulate(chip, code, x, Path(folder), [*LEAN, option])
                break
            except AssertionError as error:
                if "_PCREL" not in str(error) or option == REARRANGING[-1]:
                    raise
    if expected.dtype.kind == "f":
        assert np.corrcoef(found.answers, expected)[0, 1] > share - 1e-6
    else:
        assert np.mean(found.answers == expected) >= share
    return found


class Bench:
    """One table, with our model and the rivals."""

    def __init__(self, name: str) -> None:
        self.name, self.rows = name, dealt(name)
        everything = np.vstack([part["X"] for part in self.rows.parts("forest")])
        self.kind = "int16" if np.abs(everything).max() < 2**15 else "int32"
        self.x = self.rows.test["X"][:EMULATED_ROWS].astype(self.kind)
        self.is_value = self.rows.objective == "regression"
        self.original = train_original("lightgbm", self.rows, 0)[0]
        most = RIVAL_LEAVES[self.kind]
        self.rivals = [*retrained(self.rows, most), *forests(self.rows, most)]
        self.measured: dict[tuple[str, int], Measured] = {}

    def shrunk(self) -> Any:
        return shrink(
            self.original,
            *self.rows.training.values(),
            max_flash=FLASH + FLASH_A_CLASS * self.rows.n_groups,
            max_comparisons=COMPARISONS + COMPARISONS_A_CLASS * self.rows.n_groups,
            header={"inputs": self.kind, "optimize": "speed"},
            n_jobs=1,
            random_state=0,
        )

    def own(self, chip: str, small: Any, header: str) -> Measured:
        x = self.x if "model_sums" in header else np.float32(self.x)
        return on_chip(chip, answering(header, self.is_value), x, small.predict(self.x), 1)

    def run(self, chip: str, place: int) -> Measured:
        """Measure a rival. Rounding, or a tie of votes, can change a few of its answers."""
        if (chip, place) not in self.measured:
            rival = self.rivals[place]
            code, expected = as_ifs(rival) if rival.rounds else by_emlearn(rival, self.kind)
            self.measured[chip, place] = on_chip(chip, code, self.x, expected(self.x), 0.85)
        return self.measured[chip, place]

    def matching(self, measure: str, target: float, is_emlearn: bool) -> tuple[bool, list[int]]:
        """Whether a method reaches a score, and its cheapest models that do, or else its best."""
        rivals = {p: r for p, r in enumerate(self.rivals) if (r.rounds is None) == is_emlearn}
        if not (good := [p for p, rival in rivals.items() if rival.scores[measure] <= target]):
            return False, [min(rivals, key=lambda p: rivals[p].scores[measure])]
        costs = np.array([(rivals[p].comparisons, rivals[p].leaves) for p in good])
        cheapest = {*costs.argmin(axis=0), costs.prod(axis=1).argmin()}
        return True, [good[position] for position in sorted(cheapest)]

    def for_speed(self, small: Any) -> Iterator[dict]:
        header = to_c(small, inputs=self.kind, optimize="speed")
        own = {chip: self.own(chip, small, header) for chip in CHIPS}
        for measure, target in scores_of(small, self.rows.validation).items():
            ifs, forest = (self.matching(measure, target, is_it) for is_it in (False, True))
            able = [p for reaches, places in (ifs, forest) if reaches for p in places] or ifs[1]

            def size(place: int) -> float:
                return self.run(UNO, place).time * self.run(UNO, place).flash

            chosen = {
                "the best rival": min(able, key=size),
                "the fastest rival": min(able, key=lambda place: self.run(UNO, place).time),
                "the smallest rival": min(able, key=lambda place: self.run(UNO, place).flash),
                "the best integer ifs": min(ifs[1], key=size),
            } | ({"the best of emlearn": min(forest[1], key=size)} if forest[0] else {})
            for label, place in chosen.items():
                rival, theirs = self.rivals[place], self.run(UNO, place)
                rounds = {"num_iteration": rival.rounds} if rival.rounds else {}
                row = {
                    "Against": f"{label} at equal {measure}",
                    "Table": self.name,
                    "Rival": ("ifs" if rounds else "emlearn")
                    + " (short)" * (not ifs[0] and bool(rounds)),
                    "Our test error": scores_of(small, self.rows.test)[measure],
                    "Its": scores_of(rival.model, self.rows.test, **rounds)[measure],
                    "Cycles": round(own[UNO].time),
                    "Flash": own[UNO].flash,
                    "RAM": own[UNO].ram,
                    "RAM on the M0": own[M0].ram,
                    "Cycles over its": own[UNO].time / theirs.time,
                    "Flash over its": own[UNO].flash / theirs.flash,
                }
                if label == "the best rival":
                    row["M0 instructions over its"] = own[M0].time / self.run(M0, place).time
                    row["M0 flash over its"] = own[M0].flash / self.run(M0, place).flash
                yield row

    def for_size(self, small: Any, folder: Path) -> dict:
        headers = to_c(small, inputs=self.kind), to_c(small), released_header(small, folder)
        whole, packed, released = (self.own(UNO, small, header) for header in headers)
        on_m0, released_on_m0 = (self.own(M0, small, header) for header in headers[::2])
        return {
            "Table": self.name,
            "Cycles": round(whole.time),
            "Flash": whole.flash,
            "RAM": whole.ram,
            "RAM on the M0": on_m0.ram,
            "Cycles over 0.2.0": whole.time / released.time,
            "Flash over 0.2.0": whole.flash / released.flash,
            "M0 instructions over 0.2.0": on_m0.time / released_on_m0.time,
            "With floats, cycles over 0.2.0": packed.time / released.time,
        }

    def on_this_machine(self, small: Any) -> dict:
        """Time floats against m2cgen, on our model and on the fastest that is as accurate."""
        target = scores_of(small, self.rows.validation)["accuracy"]
        rivals = [self.rivals[place] for place in self.matching("accuracy", target, False)[1]]
        rival = min(rivals, key=lambda rival: rival.comparisons)
        other = type(rival.model)(**rival.model.get_params() | {"n_estimators": rival.rounds})
        X, theirs = self.rows.test["X"], []
        for model in (other.fit(**self.rows.training), small):
            code = re.sub(r"\bexp\(", "expf(", m2cgen.export_to_c(model).replace("double", "float"))
            call = "score(rows[row], out)" if "void score" in code else "out[0] = score(rows[row])"
            theirs.append(microseconds(code, call, X))
        fast, packed = (
            microseconds(to_c(small, optimize=goal), "model_predict(rows[row], out)", X)
            for goal in ("speed", "size")
        )
        return {
            "Table": self.name,
            "Speed over m2cgen at equal accuracy": fast / theirs[0],
            "Speed over m2cgen on our model": fast / theirs[1],
            "Size over m2cgen on our model": packed / theirs[1],
        }


def microseconds(code: str, call: str, X: np.ndarray) -> float:
    """The time for one row on this machine, under -O2."""
    code += TIMER.replace("FEATURES", str(X.shape[1])).replace("CALL", call)
    with tempfile.TemporaryDirectory() as folder:
        command = ["gcc", "-O2", "-w", "-fsingle-precision-constant", "-xc", "-", "-lm"]
        subprocess.run(command, input=code.encode(), cwd=folder, check=True)
        return float(subprocess.check_output(f"{folder}/a.out", input=np.float32(X).tobytes("C")))


def report(caption: str, rows: pd.DataFrame) -> None:
    rows = rows.dropna(axis=1, how="all")
    means = np.exp(np.log(rows.filter(regex=" over |RAM")).mean())
    show(caption, [*rows.to_dict("records"), {"Table": "Geometric mean", **means}])


def main(names: list[str]) -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20_000)  # for m2cgen
    speed, size, here = [], [], []
    with tempfile.TemporaryDirectory() as folder:
        for bench in map(Bench, names):
            speed += bench.for_speed(small := bench.shrunk())
            size.append(bench.for_size(small, Path(folder)))
            here.append(bench.on_this_machine(small))
    for against, rows in pd.DataFrame(speed).groupby("Against", sort=False):
        report(f"For speed, against {against}.", rows.drop(columns="Against"))
    report("For size, beside the same model's header of release 0.2.0.", pd.DataFrame(size))
    report("With floats on this machine: the time of each goal.", pd.DataFrame(here))


if __name__ == "__main__":
    main(sys.argv[1:] or list(TABLES))

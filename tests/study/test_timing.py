"""What `timing` times, and what Table 3 says of it."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from boostprune.core.pool import Pool, save_pools
from boostprune.pruning import problem
from boostprune.study.engine.config import load_config
from boostprune.study.engine.job import Job
from boostprune.study.engine.plan import Plan
from boostprune.study.stages import timing as stage
from boostprune.study.thesis.timing import timing

OWN = ["greedy", {"name": "short", "method": "tabu", "options": {"rounds": 2}}]
SIZES = {51, 101, 201, 401, 801, 1601}
FOREST = {"class": "RandomForestClassifier", "params": {"n_estimators": 40}}


@pytest.mark.parametrize(
    ("config", "names", "sizes"),
    [
        ({}, {"greedy", "sdp", "genetic", "annealing", "tabu"}, SIZES),
        ({"methods": OWN}, {"greedy", "short"}, SIZES),
        ({"methods": OWN, "experiments": {"timing": {"methods": ["sdp"]}}}, {"sdp"}, SIZES),
        ({"methods": OWN, "ensemble": FOREST, "ks": [9]}, {"greedy", "short"}, {40}),
    ],
)
def test_a_study_times_its_own_methods_on_its_own_pools(root, config, names, sizes):
    plan = Plan(load_config(root, {"datasets": ["twonorm"], "repeats": 1} | config))
    step = plan.timing("timing")
    assert step.path == "results/thesis/timing.csv"
    assert {part["name"] for part in step.settings["selections"]} == names
    assert {part["size"] for part in step.settings["selections"]} == sizes


@pytest.mark.parametrize(("long_seconds", "rows"), [(60, [[5, 2], [9, 2]]), (0, [[5, 1]])])
def test_a_slow_method_is_not_repeated(root, tmp_path, monkeypatch, long_seconds, rows):
    config = {"datasets": ["twonorm"], "methods": [{"name": "first", "method": "early_stopping"}]}
    part = Plan(load_config(root, config)).timing("timing").settings["selections"][0]
    y, *codes = np.random.default_rng(0).integers(2, size=(10, 30), dtype=np.uint8)
    pool = Pool(*[np.array(codes)] * 3, y, y, y, np.ones(9))
    save_pools(tmp_path / "p.npz", dict.fromkeys(range(3), pool), "key")
    part |= {"pools": [tmp_path / "p.npz"], "pool_keys": ["key"], "ks": [3]}
    settings = {"selections": [part | {"size": T} for T in (9, 5)], "splits": 2, "plugins": []}
    monkeypatch.setattr(stage, "LONG_SECONDS", long_seconds)
    stage.time_pruners(Job(settings, "", {}, {"timing": tmp_path / "t.csv"}))
    table = pd.read_csv(tmp_path / "t.csv")
    assert table[["T", "n"]].to_numpy().tolist() == rows
    assert set(table["method"]) == {"first"}
    assert table["processor"].notna().all()


@pytest.mark.parametrize(("method", "matrices"), [("early_stopping", 0), ("greedy", 1)])
def test_the_cost_matrix_is_charged_only_to_those_who_read_it(root, monkeypatch, method, matrices):
    config = {"datasets": ["twonorm"], "repeats": 1, "methods": [method]}
    part = Plan(load_config(root, config)).timing("timing").settings["selections"][0]
    y, *codes = np.random.default_rng(0).integers(2, size=(10, 30), dtype=np.uint8)
    built, build = [], problem.error_matrix
    monkeypatch.setattr(problem, "error_matrix", lambda *a, **k: built.append(1) or build(*a, **k))
    monkeypatch.setattr(stage, "time", SimpleNamespace(perf_counter=lambda: len(built)))
    pool = Pool(*[np.array(codes)] * 3, y, y, y, np.ones(9))
    assert stage._time_one(pool, 0, part, 3)[0] == matrices  # on a clock that counts them


@pytest.mark.parametrize("dataset", ["diabetes", "iris"])
def test_the_thesiss_times_stand_only_beside_the_same_task(tmp_path, dataset):
    cells = [(m, T, k, T**2 / 1e4) for m in ("greedy", "mine") for T, k in ((51, 11), (101, 21))]
    timed = pd.DataFrame(cells, columns=["method", "T", "k", "seconds"])
    timed = timed.assign(
        dataset=dataset, objective=1.0, fastest=0.1, slowest=2, processor="Z80", n=3
    )
    timed.to_csv(tmp_path / "timing.csv", index=False)
    is_same = dataset == "diabetes"
    settings = {"methods": ["mine", "greedy"], "is_thesis_pool": is_same}
    settings |= {"results": str(tmp_path), "figures": str(tmp_path)}
    timing(Job(settings, "", {"timing": str(tmp_path / "timing.csv")}, {}))
    caption, _, heading, _, *rows = Path(tmp_path, "tables/table3.md").read_text().splitlines()
    assert f"on {dataset}" in caption
    assert "Z80" in caption
    assert ("Q6660" in caption) == is_same
    assert heading == "| Method | Complexity | T = 51 | T = 101 | Exponent |"
    assert rows == [
        "| Mine |  | 0.26 (1.00) | 1 (1.00) | 2.00 |",
        "| Greedy | O(T²) | 0.26 (1.00) | 1 (1.00) | 2.00 |",
        *["| Greedy, in the thesis |  | 0.022 | 0.076 | 1.81 |"] * is_same,
    ]

"""The shrinking study's choices and summaries. docs/shrink-results.md runs it from end to end."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import make_friedman1
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression

from boostprune import count_leaves, shrink
from boostprune.shrinking.read import read_task
from boostprune.shrinking.rivals import Grid
from boostprune.study.engine.config import load_config
from boostprune.study.shrink import data, originals, retraining, rgf
from boostprune.study.shrink.contest import Entrant, compete
from boostprune.study.shrink.partition import deal
from boostprune.study.shrink.ratios import MEASURES, summary, with_best_rivals
from boostprune.study.shrink.standings import Offer, Standings
from boostprune.study.shrink.tables import times
from boostprune.study.shrink.whole_trees import selected_trees

X, Y = make_friedman1(3600, 5, noise=1, random_state=0)
X[:, 4] = np.floor(4 * X[:, 4])  # a category
TARGETS = {
    "regression": {"y": Y},
    "binary": {"y": 1 * (Y > 14)},
    "multiclass": {"y": np.digitize(Y, [12, 17])},
    "poisson": {"y": np.floor(Y / 5).clip(0), "offset": X[:, 0] - 1},
    "lambdarank": {"y": 1.0 * np.digitize(Y, [12, 17]), "groups": np.arange(len(Y)) % 45},
}


def partition_for(objective):
    table = {"X": X, "n_levels": np.array([0, 0, 0, 0, 4]), "monotone": np.zeros(5, int)}
    return deal(table | TARGETS[objective], np.random.default_rng(0))


@pytest.fixture(autouse=True)
def few_trials(monkeypatch):
    pytest.importorskip("lightgbm")
    for name in ("RETRAINING", "IMITATING"):
        monkeypatch.setattr(retraining, name, Grid((4, 2), (0.5,), 1000))
    monkeypatch.setattr(rgf, "PENALTIES", (0.01,))


def test_test_rows_choose_nothing_and_ours_is_the_default_call():
    partition, rivals = (
        partition_for("binary"),
        ["retrained", "imitator", "tree_selection", "first_rounds"],
    )
    misled = replace(partition, test={"X": partition.test["X"][::-1], "y": 1 - partition.test["y"]})
    entrants = [Entrant("lightgbm", own, 0) for own in (partition, misled)]
    first, second = (pd.DataFrame(compete(e.partition, [e], rivals, True)) for e in entrants)
    chosen = ["method", "rule", "setting", "leaves"]
    pd.testing.assert_frame_equal(first[chosen], second[chosen])
    assert set(first["method"]) == {"original", "shrink", *rivals}

    model, (training, validation, test) = entrants[0].task.shell.core, partition.parts("lightgbm")
    small = shrink(model, **training, validation=validation, random_state=0)
    assert count_leaves(small) < count_leaves(model)
    for native, (_, row) in zip((model, small), first.iterrows(), strict=False):
        positive = native.predict_proba(test["X"])[:, 1]
        assert row["leaves"] == count_leaves(native)
        assert row["test_loss"] == pytest.approx(metrics.log_loss(test["y"], positive))
        assert row["auc"] == pytest.approx(metrics.roc_auc_score(test["y"], positive))
        assert row["accuracy"] == pytest.approx(100 * native.score(test["X"], test["y"]))


@pytest.mark.parametrize("objective", TARGETS)
def test_a_retrained_model_is_judged_and_scored_as_the_same_model(objective):
    partition = partition_for(objective)
    assert partition.objective == objective
    offers = list(retraining.retrained(replace(partition, test=partition.validation), lambda: 40))
    assert len(offers) > 4
    for offer, outputs in offers[::3]:
        scored = offer.score()
        np.testing.assert_allclose(scored.outputs, outputs, rtol=1e-6)
        assert count_leaves(scored.native) == offer.leaves < 40


@pytest.mark.parametrize("objective", ["regression", "binary", "multiclass"])
def test_rgf_learns_and_keeps_the_two_kinds_of_rows_apart(objective):
    if not find_spec("rgf"):
        pytest.skip("rgf-python is not installed")
    partition = partition_for(objective)
    *_, (offer, outputs) = rgf.greedy_forests(partition, lambda: 90)
    assert 70 <= offer.leaves <= 96  # the classes' forests end at the fewest stops of any
    for part, found in ((partition.validation, outputs), (partition.test, offer.score().outputs)):
        if objective == "regression":
            assert metrics.r2_score(part["y"], found) > 0.7
        else:
            assert metrics.accuracy_score(part["y"], found.argmax(axis=1)) > 0.65


def test_rgf_gives_the_same_models_beside_a_column_without_values():
    if not find_spec("rgf"):
        pytest.skip("rgf-python is not installed")
    table = {"X": np.column_stack([X, np.full(len(X), np.nan)]), "monotone": np.zeros(6, int)}
    table |= {"n_levels": np.array([0, 0, 0, 0, 4, 0])} | TARGETS["binary"]
    partitions = deal(table, np.random.default_rng(0)), partition_for("binary")
    last = [list(rgf.greedy_forests(own, lambda: 40))[-1][1] for own in partitions]
    np.testing.assert_array_equal(*last)


def test_an_original_is_the_best_on_the_validation_rows_and_stops_by_itself():
    partition = partition_for("regression")
    model, setting = originals.train_original("lightgbm", partition, 0)
    training, validation, _ = partition.parts("lightgbm")
    losses = {}
    for leaves in (7, 31, 127):
        long = type(model)(**model.get_params() | {"num_leaves": leaves, "n_estimators": 500})
        long.fit(training["X"], training["y"], eval_X=validation["X"], eval_y=validation["y"])
        losses[leaves] = min(long.evals_result_["valid_0"]["l2"])
    assert setting == f"num_leaves={min(losses, key=losses.get)}"
    assert model.best_iteration_ < 1000


def test_a_query_is_never_split():
    partition = partition_for("lambdarank")
    queries = [part["groups"] for part in partition.parts("lightgbm")]
    assert [len(set(own)) for own in queries] == [27, 9, 9]
    assert len(set(np.concatenate(queries))) == 45
    assert all((np.diff(own) >= 0).all() for own in queries)


@pytest.fixture(scope="module")
def task():
    model = GradientBoostingRegressor(n_estimators=12, random_state=0).fit(X[:300], Y[:300])
    return read_task(model, (X[:300], Y[:300]), (X[300:900], Y[300:900]), random_state=0)


def test_a_rival_passes_by_the_test_or_by_matching_our_loss(task):
    rows = task.validation.rows
    worse = rows.answers + 2
    standings = Standings(task.validation, 96, ours=worse)
    for leaves, outputs in ((50, rows.answers), (30, worse), (10, worse + 1), (60, rows.answers)):
        standings.consider("rival", Offer(leaves, None), outputs)
    assert [standings.smallest("rival", rule) for rule in ("strict", "lenient")] == [50, 30]
    assert standings.smallest("another") == 96


def test_tree_selection_is_greedy_least_squares(task):
    model = task.shell.core
    whole = model.predict(X[:300])
    each = np.column_stack([tree.predict(X[:300]) for (tree,) in model.estimators_])
    kept = []
    for found in selected_trees(task, 32):
        parts = {tree: each[:, [*kept, tree]] for tree in set(range(12)) - set(kept)}
        fits = {tree: LinearRegression().fit(A, whole).predict(A) for tree, A in parts.items()}
        kept.append(min(fits, key=lambda tree: np.sum((fits[tree] - whole) ** 2)))
        np.testing.assert_allclose(
            found.raw(task.training.rows.table.columns)[:, 0], fits[kept[-1]], 1e-6
        )
    assert len(kept) == 4


def test_the_summary_is_against_each_runs_smallest_rival():
    leaves = {"won": (100, 10, 80, 40), "lost": (100, 40, 20, 100), "copy": (100, 100, 100, 100)}
    rows = [
        {"dataset": name, "method": method, "rule": rule, "leaves": size}
        for name, sizes in leaves.items()
        for method, size in zip(("original", "shrink", "retrained", "rgf"), sizes, strict=True)
        for rule in ([None] if method in ("original", "shrink") else ["lenient", "strict"])
    ]
    models = pd.DataFrame(rows).assign(group="report", model="lightgbm", split=0)
    models = with_best_rivals(models.assign(**dict.fromkeys(MEASURES[1:], 1.0)))
    best = models.query("method == 'best_rival' and rule == 'lenient'")
    assert best["setting"].fillna("none").tolist() == ["none", "retrained", "rgf"]
    lead = summary(models).set_index("measure").loc["leaves_best_rival"]
    assert lead["mean"] == pytest.approx(2 ** (1 / 3))
    assert lead[["median", "worst", "losses", "tables"]].tolist() == [1, 0.5, 1, 3]


def test_a_near_loss_is_not_printed_as_a_tie():
    assert list(map(times, [0.96, 1.96, 17.74, 995.2])) == ["0.96", "1.96", "17.7", "995"]
    assert list(map(times, [0.004, 0.997, 1, 17.74])) == ["0.004", "0.997", "1.00", "17.7"]


@pytest.mark.parametrize("name", ["flights", "fremtpl2", "mq2008", "kropt", "news20"])
def test_a_mirrors_copy_of_a_production_table_is_checked(root, shared, tmp_path, name):
    source = load_config(root, {})["shrink_sources"][name] | {"dataset": name}
    table = data.production_table(source | {"mirror": shared / "production"})
    table.iloc[:50].to_parquet(tmp_path / f"{name}.parquet")
    with pytest.raises(ValueError, match=f"{name} is not the expected one"):
        data.production_table(source | {"mirror": tmp_path})


def test_a_published_file_is_checked_before_it_is_read(root, tmp_path):
    source = load_config(root, {})["shrink_sources"]["kropt"]
    (tmp_path / "kropt.csv").write_text("a,game\n1,draw\n")
    with pytest.raises(ValueError, match="SHA-256"):
        data.production_table(source | {"dataset": "kropt", "mirror": tmp_path, "seconds": 1})

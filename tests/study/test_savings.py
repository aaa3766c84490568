"""The costs in a pool, and the analysis of what pruning saves."""

import numpy as np
import pandas as pd
import pytest

from boostprune.study.datasets.generators import waveform
from boostprune.study.engine.config import load_config
from boostprune.study.engine.plan import Plan
from boostprune.study.savings import analysis, shrunk
from boostprune.study.savings.plan import plan_savings
from boostprune.study.savings.verdicts import savings_verdicts
from boostprune.study.stages.pools import train_pool, train_trees
from boostprune.study.stages.splits import Split
from boostprune.study.thesis.numbers import PRUNERS


@pytest.fixture
def split():
    X, y = waveform(260, np.random.default_rng(0))
    X[:, 0], X[::9, 6] = (y + (X[:, 0] > 1)) % 3, np.nan
    return Split(0, X[:200], y[:200], X[200:], y[200:], 3 * (np.arange(21) == 0))


@pytest.fixture
def settings(root):
    return plan_savings(Plan(load_config(root, {"datasets": ["waveform"]})))[1][0].settings


def depth(tree, row):
    node = count = 0
    while tree.left[node]:
        cell, threshold = row[tree.feature[node]], tree.threshold[node]
        if np.isnan(cell):
            goes_left = tree.missing_left[node]
        elif np.isnan(threshold):
            goes_left = int(tree.left_categories[node, 0]) >> int(cell) & 1
        else:
            goes_left = cell <= threshold
        node, count = tree.left[node] + (not goes_left), count + 1
    return count


def test_a_pool_records_what_each_tree_costs(split, settings):
    pool, (trees, _) = train_pool(split, settings["pool"]), train_trees(split, settings["pool"])
    assert pool.leaves.tolist() == [np.sum(tree.left == 0) for tree in trees]
    walked = [np.mean([depth(tree, row) for row in split.X_test]) for tree in trees]
    np.testing.assert_allclose(pool.comparisons, walked)
    assert pool.first(3).leaves.tolist() == pool.leaves[:3].tolist()


def test_the_pools_own_trees_are_shrunk_within_the_budget_and_without_test_labels(split, settings):
    pytest.importorskip("lightgbm")
    pool = train_pool(split, settings["pool"])
    tables = [shrunk._as_table(rows, split.n_categories) for rows in (split.X, split.X_test)]
    model = shrunk._as_model(split, tables[0], settings)
    np.testing.assert_array_equal(model.member_predictions(tables[1]), pool.test)
    rows, other = (
        pd.DataFrame(shrunk._rows(split._replace(y_test=y), settings))
        for y in (split.y_test, (split.y_test + 1) % 3)
    )
    assert (rows["leaves"] <= rows["share"] * pool.leaves.sum()).all()
    assert rows["leaves"].equals(other["leaves"])
    assert (rows["test_error"] < 35).all()


def test_a_budget_takes_the_largest_size_that_fits_or_else_the_smallest():
    rows = pd.DataFrame({"k": [1, 3, 5, 7] * 2, "leaves": [1, 4, 4.9, 9, 6, 12, 20, 30]})
    rows = rows.assign(dataset="d", split=0, method=["a"] * 4 + ["b"] * 4)
    assert analysis._within(rows, 0.05)["k"].tolist() == [5, 1]


@pytest.mark.parametrize(("lead", "verdict"), [(2, "holds"), (0, "not shown"), (-2, "fails")])
def test_the_verdict_against_early_stopping(lead, verdict):
    noise = np.random.default_rng(0).random(20)
    budgets = pd.DataFrame(
        {"share": s, "dataset": d, "method": m, "test_error": noise[d] - lead * (m in PRUNERS)}
        for s in (0.05, 0.2, 0.5)
        for d in range(20)
        for m in (*PRUNERS, "early_stopping")
    )
    curves = budgets.query("share == 0.2").assign(k=21, leaves=40, comparisons=100, excess=1)
    found = savings_verdicts(curves, budgets, 0.05).set_index("claim")["verdict"]
    assert set(found.filter(like="beats early stopping")) == {verdict}
    assert found.iloc[:3].tolist() == ["holds", "not shown", "fails"]
    curves, budgets = (table.query("method != 'sdp'") for table in (curves, budgets))
    assert set(savings_verdicts(curves, budgets, 0.05)["verdict"]) == {"not tested"}

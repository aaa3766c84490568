from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom, binomtest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import AdaBoostClassifier, RandomForestRegressor
from sklearn.metrics import log_loss
from tree_models import KINDS, fitted, lgb, rows_for, skl

from boostprune import compare_models, count_leaves, shrink
from boostprune.scoring.share import most_flips, rows_needed, upper_bound
from boostprune.shrinking.comparison.repeats import repeats_among
from boostprune.shrinking.flips import choose
from boostprune.shrinking.missed import MissedLimitError

LIMIT, HELD = 0.06, 1500
QUICK = ["forest two", "extra three", "lgb tweedie"]


def fresh(kind, seed=1):
    return rows_for(kind, HELD, seed)[0]


def alike(model, kind, **asked):
    """Shrink, and hold the result and its report to the models' own predictions."""
    asked = {"max_flips": LIMIT, "validation": (fresh(kind), None)} | asked
    small, report = shrink(model, rows_for(kind)[0], return_report=True, n_jobs=1, **asked)
    changes = compare_models(model, small, fresh(kind), threshold=asked.get("threshold"))
    n_flips = int(changes.rows["flipped"].sum())
    assert binomtest(n_flips, HELD, asked["max_flips"], "less").pvalue <= 0.05
    assert f"It flips on {n_flips} of 1,500 validation rows" in report.note
    assert count_leaves(small) < count_leaves(model)
    return small, report


def test_the_bound_is_the_exact_binomial_one():
    rng = np.random.default_rng(0)
    for n_rows, limit in zip(rng.integers(1, 5000, 30), rng.uniform(0, 0.1, 30), strict=True):
        allowed = most_flips(limit, int(n_rows), 0.05)
        assert binom.cdf(allowed, n_rows, limit) <= 0.05 < binom.cdf(allowed + 1, n_rows, limit)
        needed = rows_needed(limit, 0.05)
        assert upper_bound(0, needed, 0.05) <= limit < upper_bound(0, needed - 1, 0.05)


@pytest.mark.parametrize(
    "kind", [pytest.param(k, marks=[] if k in QUICK else pytest.mark.slow) for k in KINDS]
)
def test_every_kind_of_model_keeps_its_decisions(kind):
    task, y = KINDS[kind][1], rows_for(kind)[1]
    threshold = {"two": 0.3, "three": None}[task] if task in ("two", "three") else np.median(y)
    small, report = alike(fitted(kind), kind, threshold=threshold, max_flips=0.08)
    assert type(small) is type(fitted(kind))
    assert "Only that decision is kept" in report.note


def test_many_lucky_tries_do_not_break_the_bound():
    """Each of 60 models is just beyond the limit, and has its own luck on the rows."""
    rng, task = np.random.default_rng(0), SimpleNamespace(has_tolerance=False)
    test = SimpleNamespace(rule=SimpleNamespace(task=task), count=lambda n_flips: n_flips)
    counts, allowed = rng.binomial(2000, 0.0201, (2000, 60)), most_flips(0.02, 2000, 0.05)
    assert np.mean(counts.min(axis=1) <= allowed) > 0.8
    assert 0.01 < np.mean([bool(choose._passed(test, run, allowed, [])) for run in counts]) < 0.05


@pytest.mark.parametrize("size", [None, 30])
def test_the_validation_rows_have_no_part_in_the_models_that_are_tested(size, monkeypatch):
    tested, count = [], choose.FlipTest.count_as_written if size else choose.FlipTest.count

    def spy(test, model):
        tested[-1].append((model.n_leaves, model.trees[0].value.tobytes()))
        return count(test, model)

    monkeypatch.setattr(choose.FlipTest, count.__name__, spy)
    for seed in (1, 2):
        tested.append([])
        asked = {"validation": rows_for("lgb two", HELD, seed), "max_leaves": size}
        shrink(fitted("lgb two"), *rows_for("lgb two"), max_flips=0.1, random_state=0, **asked)
    shorter, longer = sorted(tested, key=len)
    assert shorter
    assert shorter == longer[: len(shorter)]


def test_leaves_go_to_the_boundary():
    """Most of the model is about a column that matters only far above the threshold."""
    X, held = (np.random.default_rng(seed).uniform(size=(1000, 2)) for seed in (0, 1))
    y = X[:, 0] + 20 * (X[:, 0] > 0.5) * (1 + np.sin(20 * X[:, 1]))
    model = RandomForestRegressor(3, random_state=0).fit(X, y)
    small = shrink(model, X, validation=(held, None), max_flips=0.02, threshold=0.2)
    assert count_leaves(small) <= 4
    assert np.mean((small.predict(held) >= 0.2) != (held[:, 0] >= 0.2)) < 0.02


def test_beside_a_tolerance_both_hold():
    model, (X, y) = fitted("lgb two"), rows_for("lgb two", HELD, 1)
    small, report = alike(model, "lgb two", validation=(X, y), tolerance=0.02)
    assert log_loss(y, small.predict_proba(X)) < log_loss(y, model.predict_proba(X)) + 0.02
    assert "Only that decision" not in report.note


def test_a_size_meets_the_limit_or_is_an_error():
    assert count_leaves(alike(fitted("lgb two"), "lgb two", max_leaves=60)[0]) <= 60
    with pytest.raises(MissedLimitError, match=r"not shown to be within max_flips=0\.06") as missed:
        alike(fitted("lgb two"), "lgb two", max_leaves=2)
    assert count_leaves(missed.value.model) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    "asked",
    [
        {"form": "free"},
        {"form": "free", "threshold": 0.2},
        {"max_flash": 1500},
        {"max_bytes": 15_000},
        {"max_comparisons": 20},
        {"max_depth": 2},
        {"max_features": 4, "max_flips": 0.15},
    ],
    ids=str,
)
def test_with_other_limits(asked):
    alike(fitted("forest two"), "forest two", **{"max_flips": 0.08} | asked)


@pytest.mark.slow
def test_within_wrappers_and_other_forms():
    X, y = rows_for("boosting two")
    boosting = skl("GradientBoostingClassifier", n_estimators=40)(X, y)
    alike(CalibratedClassifierCV(boosting, cv=2).fit(X, y), "boosting two", threshold=0.3)
    alike(AdaBoostClassifier(random_state=0).fit(X, y), "boosting two", form="free")
    alike(fitted("extra three"), "extra three", form="free", max_flips=0.15)
    X, y = rows_for("boosting")
    falling = {"func": np.reciprocal, "inverse_func": np.reciprocal}
    model = TransformedTargetRegressor(RandomForestRegressor(5, random_state=0), **falling)
    alike(model.fit(X, y), "boosting", threshold=115, max_flips=0.08)
    counts = RandomForestRegressor(5, criterion="poisson", random_state=0).fit(X, y)
    assert alike(counts, "boosting", threshold=115, max_flips=0.08)[0].predict(X).min() > 0


@pytest.mark.slow
def test_a_monotone_forest_stays_so():
    X, y = rows_for("boosting two")
    model = skl("RandomForestClassifier", n_estimators=5, monotonic_cst=[1, 0, 0, 0, 0])(X, y)
    small = alike(model, "boosting two", threshold=0.4)[0]
    moved = [small.predict_proba(X.assign(a=a))[:, 1] for a in np.linspace(-3, 3, 25)]
    assert np.diff(moved, axis=0).min() >= 0


def test_an_offset_takes_part_in_the_decision():
    (X, y), held, rng = rows_for("lgb two"), fresh("lgb two"), np.random.default_rng(0)
    model = lgb("Booster", objective="binary")(X, 1 * (y == "yes"))
    offset, later = rng.normal(1, 1, len(X)), rng.normal(1, 1, HELD)
    small = shrink(model, X, offset=offset, validation={"X": held, "offset": later}, max_flips=0.04)
    old, new = (expit(own.predict(held, raw_score=True) + later) > 0.5 for own in (model, small))
    assert np.mean(old != new) < 0.04
    assert count_leaves(small) < count_leaves(model) / 2


def test_what_can_show_nothing_is_refused():
    model, X, held = fitted("lgb two"), rows_for("lgb two")[0], fresh("lgb two")
    with pytest.raises(ValueError, match=r"needs at least 299 validation rows.* there are 298"):
        shrink(model, X, validation=(held[:298], None), max_flips=0.01)
    with pytest.raises(ValueError, match="12% of the validation rows are rows of X"):
        shrink(model, X, validation=(pd.concat([held, X[:200]]), None), max_flips=0.01)
    with pytest.raises(ValueError, match="Give max_flips a threshold"):
        alike(fitted("forest"), "forest")
    with pytest.raises(ValueError, match="probabilities of two classes"):
        alike(fitted("extra three"), "extra three", threshold=0.5)


@pytest.mark.slow
def test_the_flips_are_those_of_the_model_as_rounded_for_integer_inputs():
    X, held = (np.random.default_rng(seed).integers(-50, 50, (HELD, 2)) for seed in (0, 1))
    model = skl("RandomForestClassifier", n_estimators=4)(X, X[:, 0] > X[:, 1])
    asked = {"max_flips": 0.05, "header": {"inputs": "int16"}, "return_report": True}
    small, report = shrink(model, X, validation=(held, None), **asked)
    assert f"It flips on {np.sum(small.predict(held) != model.predict(held))} of" in report.note


def test_losing_most_of_a_rare_decision_gets_a_warning():
    X, held = (np.random.default_rng(seed).random((HELD, 2)) for seed in (0, 1))
    model = skl("RandomForestClassifier", n_estimators=4)(X, X[:, 0] > 0.95)
    n_yes = model.predict(held).sum()
    with pytest.warns(UserWarning, match=f"class True on {n_yes} validation rows.* keeps 0 of"):
        shrink(model, X, validation=(held, None), max_flips=0.1)
    small, report = shrink(model, X, validation=(held, None), max_flips=0.01, return_report=True)
    assert "The original decides" not in report.note
    assert small.predict(held)[model.predict(held)].mean() > 0.8


def test_copied_rows_get_a_warning_and_a_discrete_table_gets_none():
    with pytest.warns(UserWarning, match="Only 30 of the 1,500 validation rows are distinct"):
        shrink(
            fitted("forest two"),
            rows_for("forest two")[0],
            validation=(pd.concat([fresh("forest two")[:30]] * 50), None),
            max_flips=LIMIT,
        )
    rng = np.random.default_rng(0)
    for levels in ([2], [60, 2], [3, 4, 5], [2] * 8, [12, 12]):
        rows, like = (pd.DataFrame(rng.integers(levels, size=(n, len(levels)))) for n in (900, 300))
        assert repeats_among(rows, "rows") is None
        assert repeats_among(rows, "rows", like) is None


def test_a_copy_that_rounding_changes_is_held_to_the_limit(monkeypatch):
    X, held = (np.random.default_rng(seed).integers(-50, 50, (HELD, 2)) for seed in (0, 1))
    model = skl("RandomForestClassifier", n_estimators=2, max_depth=3)(X, X[:, 0] > X[:, 1])
    asked = {"max_flips": 0.01, "max_leaves": 999, "header": {"inputs": "int16"}}
    assert count_leaves(shrink(model, X, validation=(held, None), **asked)) > 2
    monkeypatch.setattr(choose.Rule, "_as_released", lambda rule, trees: trees.as_constant())
    with pytest.raises(MissedLimitError, match="as rounded for integer inputs, is not shown"):
        shrink(model, X, validation=(held, None), **asked)

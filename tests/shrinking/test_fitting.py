"""The refit, the cuts and the new splits, against scikit-learn and brute force."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, TweedieRegressor
from sklearn.tree import DecisionTreeRegressor
from tree_models import numbers, table, targets

from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.curvature import Diagonal, Explicit
from boostprune.shrinking.solver.cut import cut, precut
from boostprune.shrinking.solver.datafit import Datafit, QuantileFit, Term
from boostprune.shrinking.solver.histograms import Cells
from boostprune.shrinking.solver.move import move_thresholds
from boostprune.shrinking.solver.refit import refit, refit_monotone
from boostprune.shrinking.solver.regrow import regrow
from boostprune.shrinking.solver.settings import Limits, Settings
from boostprune.shrinking.solver.student import Student
from boostprune.trees import links
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.losses import Pinball, SquaredError, Targets, Tweedie

pytestmark = pytest.mark.parametrize("seed", range(3))


def prepared(link, seed, is_weighted=False, is_empty=False, power=1, monotone=None):
    X, signal = table(300, seed)
    X = numbers(X).fillna(2)
    y = targets(
        signal, {"identity": "value", "log": "positive", "logistic": "two"}.get(link, "three")
    )
    kind = GradientBoostingRegressor if y.dtype.kind == "f" else GradientBoostingClassifier
    own = open_model(kind(n_estimators=6, random_state=0).fit(X, np.log(y) if link == "log" else y))
    own.tree_sum.link, columns = getattr(links, link.upper()), own.encode(X)
    truth = np.eye(3)[y].T if link == "softmax" else 1.0 * y[None]
    weights = np.random.default_rng(seed).random(300) * 2 if is_weighted else np.ones(300)
    wanted = Targets.of(np.ascontiguousarray(truth[:, :, None]), weights)
    datafit = Datafit(Tweedie(power).under(own.tree_sum.link), wanted, ridge=3.0)
    bins = Bins(own.tree_sum)
    cells = Cells(bins.encode(columns[bins.columns]), bins)
    student = Student(own.tree_sum, bins, cells, datafit, Limits(9, monotone=monotone or {}))
    if not is_empty:
        student.adopt(own.tree_sum)
        np.testing.assert_allclose(student.raw[:, :, 0].T, own.tree_sum.raw(columns), atol=1e-9)
    return student, y, columns


def features(student):
    """One column for each split, by its definition."""
    columns = np.zeros((student.n_rows, len(student.splits)))
    for place, node in enumerate(student.splits):
        columns[student.rows(student.left[node]), place] = 1
        columns[student.rows(node), place] -= student.share[node]
    return columns


@pytest.mark.parametrize("curvature", [Diagonal, Explicit])
@pytest.mark.parametrize("link", ["identity", "logistic", "log"])
def test_the_refit_is_scikit_learns(link, curvature, seed):
    student, y, columns = prepared(link, seed, is_weighted=True)
    refit(student, curvature(student), 500, 1e-20)
    ridge, weights = student.datafit.ridge, student.datafit.weights
    peer = {
        "identity": Ridge(ridge),
        "logistic": LogisticRegression(C=1 / ridge, solver="newton-cholesky", tol=1e-12),
        "log": PoissonRegressor(alpha=ridge / weights.sum(), solver="newton-cholesky", tol=1e-12),
    }[link].fit(features(student), y, weights)
    np.testing.assert_allclose(student.coef[student.splits, 0], peer.coef_.ravel(), atol=1e-5)
    np.testing.assert_allclose(student.intercept[0], peer.intercept_, atol=1e-5)
    np.testing.assert_allclose(student.model().raw(columns), student.raw[0], atol=1e-9)


@pytest.mark.parametrize("power", [1.4, 2])
def test_the_refit_of_amounts_is_scikit_learns(power, seed):
    student, y, _ = prepared("log", seed, is_weighted=True, power=power)
    refit(student, Explicit(student), 500, 1e-20)
    alpha, weights = student.datafit.ridge / student.datafit.weights.sum(), student.datafit.weights
    peer = TweedieRegressor(power=power, alpha=alpha, solver="newton-cholesky", tol=1e-12)
    peer.fit(features(student), y, weights)
    np.testing.assert_allclose(student.coef[student.splits, 0], peer.coef_, atol=1e-5)


def test_the_pinball_loss_has_its_minimum_at_the_quantile(seed):
    y = np.random.default_rng(seed).normal(size=5000)
    answers, ones = np.full((1, 5000, 1), 1.0), np.ones(5000)
    for weights, wanted in (((ones, 0 * ones), 1.0), ((0 * ones, ones), np.quantile(y, 0.9))):
        loss = QuantileFit(
            SquaredError(),
            Targets.of(answers, ones),
            pinball=Pinball(0.9),
            answers=Term(ones, weights[0], 0.5),
            labels=Term(y, weights[1], 0.1),
        )
        best = minimize(lambda c, loss=loss: loss.evaluate(c * answers)[0] / 5000, [0.0]).x
        assert best == pytest.approx(wanted, abs=0.03)
        assert loss.gradient(best * answers).mean() == pytest.approx(0, abs=1e-3)


def test_the_monotone_refit_nears_the_constrained_minimum(seed):
    import cvxpy as cp

    student, y, _ = prepared("identity", seed, monotone={0: 1, 1: 1, 3: -1})
    refit(student, Explicit(student), 2)
    refit_monotone(student, 200)
    coef, gaps = cp.Variable(len(student.splits)), []
    units = np.eye(student.size)[student.splits]
    by_node = np.hstack([student.values(unit[:, None]) for unit in units])
    for nodes, left in student.trees():
        lower, higher = nodes[student.ordered_leaves(nodes, left)].T
        gaps += list(by_node[higher] - by_node[lower])
    errors = features(student) @ coef + cp.Variable() - y
    goal = cp.Minimize((cp.sum_squares(errors) + student.datafit.ridge * cp.sum_squares(coef)) / 2)
    least = cp.Problem(goal, [np.array(gaps) @ coef >= 0]).solve()
    assert least - 1e-3 <= student.objective < 1.01 * least
    assert cp.Problem(goal).solve() < 0.95 * least


def test_the_refit_of_many_classes_is_the_minimum(seed):
    student, y, _ = prepared("softmax", seed)
    refit(student, Explicit(student), 500, 1e-20)
    own, groups = features(student), np.eye(3)[student.group[student.splits]]

    def objective(point):
        raw = own @ (point[3:, None] * groups) + point[:3]
        penalty = student.datafit.ridge / 2 * point[3:] @ point[3:]
        return (logsumexp(raw, axis=1) - raw[np.arange(300), y]).sum() + penalty

    found = np.append(student.intercept, student.coef[student.splits])
    assert objective(found) == pytest.approx(student.objective)
    assert minimize(objective, found).fun == pytest.approx(student.objective, rel=1e-8)


def test_each_corrected_cut_is_a_refit_by_brute_force(seed):
    student, y, _ = prepared("identity", seed)
    refit(student, Explicit(student), 1)
    for n_cuts in (1, 1, 1, 5, 1, 12, 1):
        size = student.n_leaves - n_cuts
        cut(student, Explicit(student), size)
        peer = Ridge(student.datafit.ridge).fit(features(student), y)
        assert size - 1 <= student.n_leaves <= size
        np.testing.assert_allclose(student.coef[student.splits, 0], peer.coef_, atol=1e-6)


def test_among_stumps_the_cut_is_the_cheapest(seed):
    student, y, _ = prepared("identity", seed)
    student.remove(np.setdiff1d(student.splits, student.roots))
    student.refresh()
    refit(student, Explicit(student), 1)
    own, ridge, objectives = features(student), student.datafit.ridge, []
    for place in range(own.shape[1]):
        peer = Ridge(ridge).fit(rest := np.delete(own, place, axis=1), y)
        objectives.append(
            (np.sum((peer.predict(rest) - y) ** 2) + ridge * peer.coef_ @ peer.coef_) / 2
        )
    cut(student, Explicit(student), student.n_leaves - 2)
    assert student.objective == pytest.approx(min(objectives))


def test_a_new_split_is_the_best_stump(seed):
    student, y, _ = prepared("identity", seed, is_empty=True)
    student.datafit = replace(student.datafit, ridge=1e-9)
    regrow(student, 1, 1.0, Settings())
    stump = DecisionTreeRegressor(max_depth=1).fit(student.cells.by_row, y)
    np.testing.assert_allclose(student.raw[0, :, 0], stump.predict(student.cells.by_row))


@pytest.mark.parametrize("link", ["identity", "logistic", "log", "softmax"])
def test_moving_thresholds_lowers_the_loss(link, seed):
    student, _, columns = prepared(link, seed)
    before = student.value
    move_thresholds(student)
    assert student.value < before
    np.testing.assert_allclose(student.model().raw(columns), student.raw[:, :, 0].T, atol=1e-9)


def test_the_first_cut_of_one_tree_is_cost_complexity_pruning(seed):
    X, y = table(300, seed)
    X = numbers(X).fillna(2)
    options = {"n_estimators": 1, "learning_rate": 1, "max_depth": 3, "random_state": 0}
    own = open_model(GradientBoostingRegressor(**options).fit(X, y))
    alphas = own.model.estimators_[0, 0].cost_complexity_pruning_path(X, y).ccp_alphas
    peer = DecisionTreeRegressor(max_depth=3, ccp_alpha=alphas[3] * 1.001, random_state=0).fit(X, y)
    small = precut(own.tree_sum, peer.get_n_leaves())
    np.testing.assert_allclose(small.raw(own.encode(X))[:, 0], peer.predict(X))


def test_the_nearest_distribution(seed):
    point = np.random.default_rng(seed).normal(size=5)
    bounds = [(links.AVERAGE.doubt / 10, 1)] * 5
    limits = {"bounds": bounds, "constraints": {"type": "eq", "fun": lambda p: p.sum() - 0.5}}
    nearest = minimize(lambda p: np.sum((p - point) ** 2), np.full(5, 0.1), tol=1e-12, **limits).x
    np.testing.assert_allclose(
        links.AVERAGE.allowed_leaves(point[None], 2, 0)[0], nearest, atol=1e-6
    )

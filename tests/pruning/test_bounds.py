"""No lower bound may exceed the optimum, wherever a solver stops."""

import naive
import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.tree import DecisionTreeClassifier

from boostprune import error_matrix, load_table, select
from boostprune.pruning.certificate import TightRelaxation
from boostprune.pruning.methods import exact
from boostprune.pruning.relaxation import dual_bound

KINDS = ["pool", "ties", "duplicates", "perfect", "negative", "constant", "zero", "outlier"]


def awkward_matrix(kind, seed, n=11):
    rng = np.random.default_rng(seed)
    predictions, y = naive.random_pool(seed, n_members=n)
    if kind == "duplicates":
        predictions = predictions[rng.integers(4, size=n)]
    if kind == "perfect":
        predictions[rng.random(n) < 0.4] = y
    cost = {
        "ties": rng.integers(2, size=(n, n)),
        "negative": rng.standard_normal((n, n)),
        "constant": np.ones((n, n)),
        "zero": np.zeros((n, n)),
        "outlier": rng.random((n, n)) + np.diag(1e9 * (np.arange(n) == 3)),
    }.get(kind, error_matrix(predictions, y))
    return (cost + cost.T) / 2


@pytest.fixture
def poor_start(monkeypatch):
    """Without this the search would only ever confirm what tabu had found."""
    monkeypatch.setattr(exact, "tabu_search", lambda cost, k, rng, rounds: np.arange(k))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(3))
def test_exact_equals_enumeration(kind, seed, poor_start):
    cost = awkward_matrix(kind, seed)
    for k in range(1, 12):
        chosen = select(cost, k, "exact", 0)
        assert chosen.proven
        assert chosen.objective == pytest.approx(naive.optimum(cost, k), rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_branching_alone_finds_the_optimum(kind, poor_start, monkeypatch):
    search = exact.descend
    monkeypatch.setattr(exact, "descend", lambda *arguments: search(*arguments[:-1], 1))
    monkeypatch.setattr(exact, "ITERATIONS", (2,))
    cost = awkward_matrix(kind, 5, n=10)
    for k in (2, 5, 8):
        chosen = select(cost, k, "exact", 0)
        assert chosen.proven
        assert chosen.objective == pytest.approx(naive.optimum(cost, k), rel=1e-8, abs=1e-8)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("sdp", {}),
        ("sdp", {"max_iterations": 1}),
        ("sdp", {"max_iterations": 7, "rounding": "diagonal"}),
        ("sdp", {"solver": "cvxpy", "tolerance": 0.1}),
        ("exact", {"node_limit": 1}),
        ("exact", {"node_limit": 40}),
        ("exact", {"time_limit": 0}),
    ],
)
def test_bounds_hold_at_any_stopping_point(kind, method, options, poor_start):
    for seed, k in enumerate((1, 3, 6, 10, 11)):
        cost = awkward_matrix(kind, seed)
        chosen, least = select(cost, k, method, seed, **options), naive.optimum(cost, k)
        assert -np.inf < chosen.lower_bound <= least + 1e-8 * max(abs(least), 1)
        assert not chosen.proven or chosen.objective == pytest.approx(least, rel=1e-8, abs=1e-8)


def test_any_multipliers_give_a_bound():
    rng = np.random.default_rng(0)
    for seed in range(40):
        cost, k = awkward_matrix(KINDS[seed % 5], seed, n=7), 1 + seed % 7
        bound = dual_bound(cost, k, rng.random(7), rng.random(7), rng.standard_normal())
        assert bound <= naive.optimum(cost, k)


@pytest.mark.parametrize("iterations", [0, 3, 200])
def test_certificate_is_an_identity_of_nonnegative_terms(iterations):
    cost = awkward_matrix("negative", 0)
    relaxation = TightRelaxation(cost, 4)
    relaxation.iterate(iterations)
    bound, centre, squares, pairs = relaxation.certificate()
    assert pairs.min() >= 0
    assert np.linalg.eigvalsh(squares).min() > 0
    for seed in range(20):
        s = np.random.default_rng(seed).permutation(11) < 4
        assert bound + (s - centre) @ squares @ (s - centre) + s @ pairs @ s == pytest.approx(
            s @ cost @ s
        )


@pytest.mark.parametrize("solver", ["low_rank", "cvxpy"])
@pytest.mark.parametrize(
    ("kind", "k"), [("pool", 5), ("pool", 15), ("duplicates", 8), ("negative", 6)]
)
def test_bound_reaches_equation_44_as_printed(kind, k, solver):
    import cvxpy as cp

    cost, e = awkward_matrix(kind, 0, n=20), np.ones((20, 1))
    H = np.block([[e.T @ cost @ e, e.T @ cost], [cost @ e, cost]])  # Eq. 35
    D = np.block([[20, e.T], [e, np.eye(20)]])  # Eq. 36
    V = cp.Variable((21, 21), PSD=True)
    relaxed = cp.Problem(
        cp.Minimize(cp.trace(H @ V) / 4), [cp.trace(D @ V) == 4 * k, cp.diag(V) == 1]
    )
    bound = select(cost, k, "sdp", 0, solver=solver).lower_bound
    assert bound == pytest.approx(relaxed.solve(solver=cp.CLARABEL), rel=1e-3)


def test_a_node_limit_leaves_a_reproducible_unproven_result():
    cost = awkward_matrix("negative", 0, n=60)
    first, second = (select(cost, 30, "exact", 0, node_limit=50_000) for _ in range(2))
    assert not first.proven
    assert first.lower_bound == second.lower_bound < first.objective == second.objective


def test_a_large_pool_is_proven():
    cost = error_matrix(*naive.random_pool(0, n_members=101, n_rows=300))
    chosen = select(cost, 21, "exact", 0, node_limit=10**8)
    assert chosen.proven
    assert select(cost, 21, "sdp", 0).lower_bound <= chosen.objective
    assert chosen.objective <= select(cost, 21, "annealing", 0).objective + 1e-9


@pytest.mark.parametrize("depth", [2, 4])
def test_the_default_bound_is_within_its_promise_of_scs(shared, depth):
    X, y = load_table(shared / "datasets/vehicle.arff", "class")
    trees = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=101)
    trees.set_params(random_state=0).fit(X.to_numpy(), y)
    cost = error_matrix([tree.predict(X.to_numpy()) for tree in trees.estimators_], y)
    optimum = select(cost, 20, "sdp", 0, solver="cvxpy", tolerance=1e-6).lower_bound
    for seed in range(20):
        assert select(cost, 20, "sdp", seed).lower_bound == pytest.approx(optimum, rel=3.6e-4)

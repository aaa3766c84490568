import copy

import numpy as np
import pytest
from scipy.stats import wasserstein_distance
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.neural_network import MLPClassifier

import boostprune as bp
from boostprune.pruning.topology import distances, fisher

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
X, Y = make_classification(150, 5, n_informative=3, n_classes=3, flip_y=0.1, random_state=0)
TARGET = 1.5 * X[:40] + 0.5


def network(seed=0, layers=(4, 3), activation="tanh", y=Y):
    return MLPClassifier(
        layers, activation, learning_rate_init=0.03, max_iter=15, random_state=seed
    ).fit(X, y)


@pytest.fixture(scope="module")
def networks():
    return [network(seed) for seed in range(9)]


@pytest.mark.parametrize("labels", ["expected", "predicted"])
@pytest.mark.parametrize(("activation", "y"), [("tanh", Y), ("relu", Y == 0), ("logistic", Y)])
def test_fisher_matches_finite_differences(activation, y, labels):
    model = network(activation=activation, y=y)
    p = model.predict_proba(TARGET)
    chances = p if labels == "expected" else p == p.max(axis=1, keepdims=True)
    found = bp.fisher_information(model, TARGET, labels)
    for parameter, values in zip(model.coefs_ + model.intercepts_, found, strict=True):
        for place in np.ndindex(parameter.shape):
            logs = []
            for step in (1e-6, -2e-6, 1e-6):
                parameter[place] += step
                logs.append(np.log(model.predict_proba(TARGET)))
            expected = (chances * ((logs[0] - logs[1]) / 2e-6) ** 2).sum(axis=1).mean()
            assert values[place] == pytest.approx(expected, rel=1e-4, abs=1e-10)


@pytest.mark.parametrize("y", [Y == 0, Y])
def test_fisher_of_logistic_regression_has_a_closed_form(y):
    model = LogisticRegression().fit(X, y)
    p = model.predict_proba(TARGET)[:, -len(model.coef_) :]
    weights, biases = bp.fisher_information(model, TARGET)
    np.testing.assert_allclose(weights, (TARGET**2).T @ (p * (1 - p)) / len(p))
    np.testing.assert_allclose(biases, (p * (1 - p)).mean(axis=0))


@pytest.mark.parametrize("labels", ["expected", "predicted"])
@pytest.mark.slow
def test_torch_modules_agree_with_the_same_networks_in_scikit_learn(networks, labels, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr(fisher, "MAX_GRADIENT_CELLS", 400)  # batches of seven rows
    nn = torch.nn

    def as_module(model):
        linear = [nn.Linear(*weights.shape).double() for weights in model.coefs_]
        for layer, weights, bias in zip(linear, model.coefs_, model.intercepts_, strict=True):
            layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": torch.tensor(bias)})
        return nn.Sequential(linear[0], nn.Tanh(), nn.Dropout(), linear[1], nn.Tanh(), linear[2])

    modules = [as_module(model) for model in networks]
    found, expected = (bp.fisher_information(m[0], TARGET, labels) for m in (modules, networks))
    for ours, theirs in zip(found[::2] + found[1::2], expected, strict=True):
        np.testing.assert_allclose(ours.T, theirs)
    small = [
        bp.prune(pool, X, Y, 3, "exact", X_target=TARGET, vote="soft")
        for pool in (modules, networks)
    ]
    np.testing.assert_allclose(*(model.predict_proba(TARGET) for model in small))
    np.testing.assert_allclose(*(bp.average_weights(m.members).predict_proba(X) for m in small))
    assert all(module.training for module in modules)


def test_distances_between_predictions_match_their_definitions():
    a, b = probabilities = np.random.default_rng(0).dirichlet(np.ones(3), (2, 30))
    assert distances.l2(probabilities)[0, 1] == pytest.approx(np.sqrt(((a - b) ** 2).sum(1).mean()))
    assert distances.emd(probabilities)[0, 1] == pytest.approx(
        sum(map(wasserstein_distance, a.T, b.T))
    )
    aa, bb, ab = (rbf_kernel(*pair, gamma=2).mean() for pair in ((a, a), (b, b), (a, b)))
    assert distances.mmd(probabilities)[0, 1] == pytest.approx(np.sqrt(aa + bb - 2 * ab))


@pytest.mark.parametrize("distance", ["fisher", "cosine", "l2", "mmd", "emd"])
def test_similarity_never_rises_with_lambda_and_zero_is_plain_pruning(networks, distance):
    W = bp.topology_matrix(networks, TARGET, distance)
    np.testing.assert_allclose(W.diagonal(), 1)
    assert distance == "cosine" or np.median(W[np.triu_indices(9, 1)]) == pytest.approx(
        np.exp(-0.5), abs=0.01
    )

    def kept(**options):
        return bp.prune(networks, X, Y, 4, "exact", return_selection=True, **options)[1].indices

    path = [
        kept(X_target=TARGET, distance=distance, topology_weight=w) for w in (0, 0.1, 0.5, 2, 50)
    ]
    similarities = [W[np.ix_(members, members)].sum() for members in path]
    np.testing.assert_array_equal(path[0], kept())
    assert (np.diff(similarities) <= 1e-9).all()  # Lemma 4.1
    assert similarities[-1] < similarities[0]


def test_trees_take_part_through_their_predictions():
    model = bp.PrunedEnsemble(bp.BoostedTrees(15), 5, random_state=0)
    plain = copy.deepcopy(model).fit(X, Y).selection_.objective
    assert (
        model.fit(X, Y, X_target=TARGET).selection_.objective > plain + 5
    )  # W's diagonal alone adds 5


def test_mistakes_get_clear_errors(networks):
    forest = RandomForestClassifier(5).fit(X, Y)
    for pool, options, message in [
        ([*networks, network(layers=(2,))], {"X_target": TARGET}, "one architecture, but member 9"),
        (networks, {"X_target": TARGET[:, :4]}, "must have the columns of X"),
        (networks, {"topology_weight": 2}, "ignored without X_target"),
        (networks, {"X_target": TARGET, "method": "reduce_error"}, "ignore the penalty"),
        (forest, {"X_target": TARGET, "distance": "fisher"}, "has no Fisher information"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            bp.prune(pool, X, Y, 3, **options)
    with pytest.raises(ValueError, match="one architecture"):
        bp.average_weights([networks[0], network(layers=(2,))])


def test_the_plot_marks_the_kept_members(networks):
    axes = bp.plot_topology(bp.topology_matrix(networks, TARGET), [1, 4])
    np.testing.assert_allclose(
        axes.collections[0].get_offsets(), [axes.texts[m].get_position() for m in (1, 4)]
    )

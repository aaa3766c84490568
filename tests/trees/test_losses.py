"""Each loss against scikit-learn, and its derivatives against finite differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn import metrics

from boostprune.trees import losses
from boostprune.trees.links import IDENTITY, LOG, LOGISTIC, SOFTMAX

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("loss", "peer"),
    [
        (losses.SquaredError(), metrics.mean_squared_error),
        (losses.Pinball(0.8), lambda *rows: metrics.mean_pinball_loss(*rows, alpha=0.8)),
        (losses.Tweedie(1), metrics.mean_poisson_deviance),
        (losses.Tweedie(2), metrics.mean_gamma_deviance),
        (losses.Tweedie(1.3), lambda *rows: metrics.mean_tweedie_deviance(*rows, power=1.3)),
        (losses.SquaredLogError(), metrics.mean_squared_log_error),
        (losses.PowerError(1), metrics.mean_absolute_error),
        (losses.Huber(99), lambda *rows: metrics.mean_squared_error(*rows) / 2),
    ],
)
def test_losses_are_scikit_learns_and_their_constant_is_the_best(loss, peer):
    y, predicted = np.random.default_rng(0).gamma(2, size=(2, 500, 1))
    assert loss.of_rows(y, predicted).mean() == pytest.approx(peer(y.ravel(), predicted.ravel()))
    best = loss.to_outputs(0 * y + loss.best_shift(y, 0 * y, np.ones(500))).ravel()
    assert peer(y.ravel(), best) <= min(peer(y.ravel(), best * f) for f in (0.99, 1.01))


@pytest.mark.parametrize(
    ("loss", "n_outputs", "factor"),
    [
        (losses.SquaredError(), 1, 2),
        (losses.LogLoss(LOGISTIC), 1, 1),
        (losses.LogLoss(SOFTMAX), 3, 1),
        (losses.Tweedie(1), 1, 2),
        (losses.Tweedie(1.4), 1, 2),
        (losses.Tweedie(2), 1, 2),
    ],
)
def test_trees_are_fitted_to_the_loss_that_scores_them(loss, n_outputs, factor):
    true, raw, change = RNG.normal(size=(3, 6, n_outputs))
    weights, link = RNG.random(6), loss.link

    def grouped(array):
        return array.T[:, :, None]

    def scored(raw):
        outputs = link.outputs(raw.reshape(true.shape))
        return weights @ loss.of_rows(link.outputs(true), outputs) / factor

    targets = losses.Targets.of(grouped(link.response(true)), weights)
    (value, response), (least, best) = (loss.evaluate(grouped(r), targets) for r in (raw, true))
    assert value - least == pytest.approx(scored(raw))
    slopes = approx_fprime(raw.ravel(), scored).reshape(raw.shape)
    np.testing.assert_allclose(loss.gradient(response, targets), grouped(slopes), atol=1e-5)
    second = (scored(true + 1e-4 * change) + scored(true - 1e-4 * change)) / 1e-8
    assert loss.curvature(best, grouped(change), weights) == pytest.approx(second, rel=1e-3)


@pytest.mark.parametrize("link", [IDENTITY, LOG, LOGISTIC, SOFTMAX])
def test_a_link_and_its_inverse_agree(link):
    response = link.response(RNG.normal(size=(5, 3)))
    np.testing.assert_allclose(link.response(link.raw_of(response)), response)

"""Headers of models with several outputs, compiled and set against the libraries' own answers."""

import copy

import numpy as np
import pytest
from compiled import as_floats, needs, run_all
from output_cases import outcome
from output_models import WITHOUT_HEADER, answers, fitted, rows_for

from boostprune import to_c

pytestmark = [pytest.mark.filterwarnings("ignore"), needs("gcc", "g++")]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 5, 6, 8, *range(11, 19)])
def test_a_drawn_case(seed, tmp_path):
    for library in ("lightgbm", "xgboost", "catboost"):
        pytest.importorskip(library)
    what, about = outcome(seed, tmp_path)
    assert what == "same" or "too few digits for 'seconds'" in what, about


@pytest.mark.parametrize("kind", ["forest classes", "xgb vectors", "cat", "each cat"])
def test_each_output_is_right_on_its_own_scale(kind, tmp_path):
    model, X = fitted(kind), rows_for(kind, 200, seed=1)[0]
    header = to_c(model, X=rows_for(kind)[0])
    expected = np.hstack([own[:, -1:] if own.shape[1] == 2 else own for own in answers(model, X)])
    found = run_all(header, as_floats(header, X), tmp_path).predicted
    assert (np.abs(found - expected).max(axis=0) < 1e-5 * np.abs(expected).max(axis=0)).all()
    assert "model_class" not in header


def test_the_comment_names_every_place():
    header = to_c(fitted("forest classes"))
    assert 'out[2]  output 0, the probability of the class "top"' in header
    assert 'out[4]  output 2, the probability of the class "yes"' in header


def test_the_check_sees_a_fault_in_the_smallest_output():
    model = fitted("forest")
    wrong = model.predict
    model = copy.copy(model)
    model.predict = lambda X: wrong(X) * [1, 1, 1.001]
    with pytest.raises(RuntimeError, match="not give the library's own predictions"):
        to_c(model)


@pytest.mark.parametrize("kind", WITHOUT_HEADER)
def test_what_has_no_header_is_refused(kind):
    with pytest.raises(TypeError, match="Cannot export"):
        to_c(fitted(kind))

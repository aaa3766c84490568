"""`max_flash`: the header compiles to no more, and gives the native model's answers."""

import shutil

import numpy as np
import pytest
from compiled import CORTEX_M4, WITH_FPU, as_floats, call, flash, needs, run
from libraries import LIBRARIES, answers, train
from sklearn.datasets import load_digits, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier
from tree_models import KINDS, fitted, rows_for

from boostprune import shrink, shrink_curve, to_c
from boostprune.trees.c.header import layout_of
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.formats.dispatch import open_model

pytestmark = [pytest.mark.filterwarnings("ignore"), needs("gcc", "g++")]
COMPILERS = [["gcc"], *[CORTEX_M4, WITH_FPU] * bool(shutil.which(CORTEX_M4[0]))]
QUICK = ["lgb", "lgb three, stopped", "xgb two", "xgb vectors", "cat", "forest", "extra three"]
WITH_HASHES = ["cat tables", "cat three", "cat depthwise"]
SLOW = [pytest.param(k, marks=pytest.mark.slow) for k in KINDS if k not in QUICK]


@pytest.mark.parametrize("kind", QUICK + SLOW)
def test_the_budget_holds_and_both_forms_agree(kind, tmp_path):
    model, (X, y) = fitted(kind), rows_for(kind)
    categories = {n: X[n].unique() for n in ("level", "kind")} if kind in WITH_HASHES else None
    whole = layout_of(model, HeaderOptions(categories=categories))
    budget = whole.flash - whole.table_bytes + min(whole.table_bytes // 3, 500)
    small, report = shrink(model, X, y, max_flash=budget, random_state=0, return_report=True)
    header, layout = (
        to_c(small, categories=categories),
        layout_of(small, HeaderOptions(categories=categories)),
    )
    assert max(flash(header, tmp_path, compiler) for compiler in COMPILERS) <= budget
    assert layout.flash == report.table.loc["after", "flash"] <= budget
    assert layout.sums.leaves.kind != "floats"
    X = rows_for(kind, seed=1)[0]
    expected, before = (open_model(each).outputs(each, X) for each in (small, model))
    found = run(header, as_floats(header, X), tmp_path)[1]
    found = found / found.sum(axis=1, keepdims=True) if kind == "lgb ova" else found
    np.testing.assert_allclose(found[:, -1], expected[:, -1], rtol=2e-5, atol=2e-6)
    assert np.corrcoef(expected[:, -1], before[:, -1])[0, 1] > 0.75


def test_searching_in_bytes_beats_exporting_a_model_of_as_many_bytes():
    X, y = make_friedman1(6000, noise=0.5, random_state=0)
    model = train("histogram", "squared", X[:3000], y[:3000], rounds=200)
    small = shrink(model, X[:3000], y[:3000], max_flash=1500, random_state=0)
    plain = shrink(model, X[:3000], y[:3000], max_leaves=130, random_state=0)
    assert 1400 < layout_of(small).flash <= 1500 < layout_of(plain).flash
    assert small.score(X[3000:], y[3000:]) > plain.score(X[3000:], y[3000:])


@pytest.mark.parametrize("library", LIBRARIES)
def test_rounding_keeps_a_model_monotone(library):
    X, y = make_friedman1(1500, 5, noise=2, random_state=0)
    model = train(library, "squared", X, y, signs=[0, 0, 0, 1, 0])
    small, grid = shrink(model, X, y, max_flash=1200), X[:100].repeat(60, axis=0)
    grid[:, 3] = np.tile(np.linspace(0, 1, 60), 100)
    assert np.diff(answers(small, "squared", grid).reshape(100, 60)).min() >= 0


def test_a_curve_shows_flash_and_a_tiny_budget_is_refused():
    model, rows = fitted("forest"), rows_for("forest")
    curve = shrink_curve(model, rows[0], validation=rows_for("forest", seed=1))
    assert curve["flash"][0] == layout_of(model).flash
    assert (curve["flash"] < curve["bytes"]).all()
    with pytest.raises(ValueError, match="a constant model takes"):
        shrink(model, *rows, max_flash=100)


@pytest.mark.slow
@needs(CORTEX_M4[0], "qemu-system-arm")
def test_a_header_runs_on_an_emulated_cortex_m4(root, tmp_path):
    X, y = load_digits(return_X_y=True)
    model = HistGradientBoostingClassifier(max_iter=30).fit(X[:1500], y[:1500])
    small = shrink(model, X[:1500], y[:1500], max_flash=4096, random_state=0)
    (tmp_path / "model.h").write_text(to_c(small))
    rows = ",\n".join("{" + ",".join(map(str, row)) + "}" for row in X[1500:])
    (tmp_path / "rows.h").write_text(f"static const float rows[][MODEL_FEATURES] = {{{rows}}};")
    link = ["-nostdlib", "-Wl,-Ttext=0x100,--section-start=.vectors=0,-e,start", "-lgcc"]
    call(*WITH_FPU, "-Os", "-I.", root / "docs/board.c", *link, "-o", "board.elf", cwd=tmp_path)
    machine = ["-M", "mps2-an386", "-nographic", "-semihosting", "-kernel", "board.elf"]
    printed = call("qemu-system-arm", *machine, cwd=tmp_path, timeout=60, input=b"")
    assert list(map(int, printed.split())) == small.predict(X[1500:]).tolist()
    assert small.score(X[1500:], y[1500:]) > 0.85

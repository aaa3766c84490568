"""The commands on a saved model with several outputs."""

import json
import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from output_models import fitted, rows_for
from sklearn.metrics import accuracy_score, root_mean_squared_error
from sklearn.neighbors import KNeighborsClassifier

from boostprune import count_leaves
from boostprune.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")
TARGETS = "--target u --target v --target w"


def save_rows(kind, path, seed):
    """The labels stand in another order than in training."""
    X, y = rows_for(kind, 300, seed)
    X.assign(w=y[:, 2], u=y[:, 0], v=y[:, 1]).to_csv(path, index=False)
    return X, y


def reported(metric):
    outputs = json.loads(Path("r.json").read_text())["outputs"]
    rows = {own["output"]: own["metrics"] for own in outputs}
    return {n: next(r["after"] for r in own if r["metric"] == metric) for n, own in rows.items()}


def test_shrink_takes_a_target_for_each_output(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("old").write_bytes(pickle.dumps(fitted("forest")))
    save_rows("forest", "rows.csv", 0)
    X, y = save_rows("forest", "new.csv", 1)
    command = "shrink old rows.csv --allow-pickle --max-leaves 30 --output small"
    assert main(f"{command} --target u".split()) == 2
    assert "once for each of the model's outputs, which number 3" in capsys.readouterr().err
    assert main(f"{command} --target u --target v --target u".split()) == 2
    assert "name a column twice" in capsys.readouterr().err
    assert main(f"{command} {TARGETS} --validation new.csv --report r.json".split()) == 0
    small = joblib.load("small")
    assert count_leaves(small) <= 30
    expected = root_mean_squared_error(y, small.predict(X), multioutput="raw_values")
    assert reported("RMSE") == pytest.approx(dict(zip("uvw", expected, strict=True)))


def test_a_size_below_a_constant_model_is_a_miss_and_no_error(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("old").write_bytes(pickle.dumps(fitted("each forest")))
    save_rows("each forest", "rows.csv", 0)
    command = f"shrink old rows.csv --allow-pickle {TARGETS} --max-bytes 100 --output small"
    assert main(command.split()) == 1
    assert "a constant model takes" in "".join(capsys.readouterr())
    assert not Path("small").exists()


def test_diff_gates_each_output_of_classes(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = rows_for("each forest")
    worse = KNeighborsClassifier().fit(X[["b"]], y)
    for name, model in (("old", fitted("each forest")), ("new", worse)):
        Path(name).write_bytes(pickle.dumps(model))
    X, y = save_rows("each forest", "rows.csv", 1)
    flags = f"rows.csv --allow-pickle {TARGETS} --report r.json --max-flips 0.05"
    assert main(f"diff old old {flags}".split()) == 0
    swapped = flags.replace(TARGETS, "--target u --target w --target v")
    assert main(f"diff old old {swapped}".split()) == 2
    assert "that is the order of --target" in capsys.readouterr().err
    assert main(f"diff old new {flags}".split()) == 1
    assert "for the output w" in capsys.readouterr().out
    expected = map(accuracy_score, y.T, np.transpose(worse.predict(X[["b"]])))
    assert reported("Accuracy") == pytest.approx(dict(zip("uvw", expected, strict=True)))

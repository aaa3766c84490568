"""Model files and tables as other programs and older releases wrote them."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from libraries import WITH_OFFSET, answers, train
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from boostprune import count_leaves
from boostprune.cli import main
from boostprune.trees.formats.files import load_model
from boostprune.trees.formats.xgboost_releases import for_release, saved_by

pytestmark = pytest.mark.filterwarnings("ignore")
RNG = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RNG.normal(size=(900, 2)).round(3), columns=["a", "b"])
CODES = RNG.integers(4, size=900)
Y = (20 + 2 * NUMBERS["a"] + np.array([3, -2, 0, 5])[CODES]).to_numpy()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(model, name="model.json"):
    getattr(model, "booster_", model).save_model(name)


def shrunk(table="rows.csv", flags="--target y", model="model.json"):
    assert (
        main(
            [
                "shrink",
                str(model),
                str(table),
                "--max-leaves",
                "50",
                "--output",
                "small",
                *flags.split(),
            ]
        )
        == 0
    )
    return load_model(Path("small"), False, []).model


def refusal(capsys, table="rows.csv", flags="--target y", model="model.json"):
    capsys.readouterr()
    assert (
        main(
            [
                "shrink",
                str(model),
                str(table),
                "--max-leaves",
                "50",
                "--output",
                "no",
                *flags.split(),
            ]
        )
        == 2
    )
    assert not Path("no").exists()
    (line,) = capsys.readouterr().err.splitlines()
    return line


def error(model, X, y=Y, **options):
    return np.sqrt(
        np.mean((getattr(model, "inplace_predict", model.predict)(X, **options) - y) ** 2)
    )


@pytest.mark.parametrize(
    ("library", "categories"),
    [
        ("catboost", [" ash", "", "ash", "NA"]),
        ("lightgbm", [" ash", "Elm", "ash", "NA"]),
        ("xgboost", ["Bonn", "Köln", "Zürich", "東京"]),
        ("xgboost", [3, 5, 70, 71]),
    ],
)
def test_categories_reach_the_model_as_it_knows_them(library, categories):
    X = NUMBERS.assign(kind=pd.Categorical.from_codes(CODES, categories))
    save(train(library, "squared", X, Y))
    X.assign(y=Y).to_csv("rows.csv", index=False)
    assert error(shrunk(), X) < 0.4


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "pipeline"])
def test_renamed_categories_are_refused_and_new_ones_are_named(library, capsys):
    shops = pd.Categorical([f"shop {number % 200}" for number in range(900)])
    X, flags = NUMBERS.assign(shop=shops), "--target y --allow-pickle"
    if library == "pipeline":
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        steps = make_column_transformer((encoder, ["shop"]), remainder="passthrough")
        model = make_pipeline(steps, RandomForestRegressor(3, random_state=0)).fit(X, Y)
        Path("model.json").write_bytes(pickle.dumps(model))
    else:
        save(train(library, "squared", X, Y + shops.codes % 5, rounds=10))
    names = {name: name.replace("shop", "store") for name in shops.categories[:68]}
    X.assign(y=Y, shop=shops.rename_categories(names)).to_csv("rows.csv", index=False)
    assert re.search(
        "reads as unknown, such as ..store.*has its ..shop", refusal(capsys, flags=flags)
    )
    X.assign(y=Y, shop=["kiosk"] * 7 + list(shops[7:])).to_csv("rows.csv", index=False)
    assert (
        main(["shrink", "model.json", "rows.csv", "--max-leaves=9", "--output=s", *flags.split()])
        == 0
    )
    assert "7 of 900 rows have a category that the model reads as" in capsys.readouterr().err


def test_a_partial_rename_is_refused_and_an_unused_category_is_no_sign_of_one(capsys):
    kinds = pd.Categorical.from_codes(CODES % 2, ["married", "single", "unpaid"])
    save(train("lightgbm", "squared", NUMBERS.assign(kind=kinds), Y, rounds=10))
    table = NUMBERS.assign(kind=kinds.astype(str), y=Y)
    table.assign(kind=table["kind"].mask((CODES == 0) | (CODES == 1), "wed")).to_csv("rows.csv")
    assert "such as ['wed']" in refusal(capsys)
    table.assign(kind=table["kind"].mask(table.index % 10 == 0, "gig")).to_csv("rows.csv")
    shrunk(flags="--target y --report r.json")
    printed = capsys.readouterr()
    assert "90 of 900 rows" in printed.err
    assert "on the rows that shrinking used" in printed.out


def test_catboost_names_the_categories_that_it_does_not_know(capsys):
    X = NUMBERS.assign(kind=pd.Categorical.from_codes(CODES, list("pqrs")))
    save(train("catboost", "squared", X, Y, rounds=20))
    X.assign(y=Y, kind=X["kind"].cat.rename_categories({"p": "pp"})).to_csv("rows.csv", index=False)
    shrunk(flags="--drop y")
    assert "reads as unknown, such as ['pp']" in capsys.readouterr().err


@pytest.mark.parametrize("library", WITH_OFFSET)
def test_a_table_as_people_save_it_gives_the_clean_tables_model(library):
    X = NUMBERS.assign(new=NUMBERS["b"] > 0, kind=pd.Categorical.from_codes(CODES, list("pqrs")))
    X.insert(1, "size", pd.cut(X["a"], [-9, 0, 1, 9], labels=["small", "medium", "large"]))
    table = X.assign(y=Y + X["new"] + X["size"].cat.codes)
    save(train(library, "squared", X, table["y"]))
    table.to_csv("rows.csv", index=False)
    clean = shrunk()
    assert error(clean, X, table["y"]) < 0.5
    untidy = table.assign(
        kind=table["kind"].str.upper() + " ", new=table["new"].astype(str).str.upper(), note="5%"
    )
    text = untidy.rename(columns=str.title).iloc[:, ::-1].to_csv(index=False, sep=";", decimal=",")
    Path("untidy.csv").write_text(f"Sales\n\n{text}\n", "utf-8-sig")
    table.to_parquet("rows.parquet")
    for name in ("untidy.csv", "rows.parquet"):
        assert error(shrunk(name), X, table["y"]) == error(clean, X, table["y"])


def test_an_offset_a_marker_and_fractions_on_the_command_line(capsys):
    offset = np.log(RNG.uniform(0.1, 1, 900))
    counts = RNG.poisson(np.exp(offset + NUMBERS["a"]))
    save(model := train("lightgbm", "poisson", NUMBERS, counts, offset=offset))
    NUMBERS.assign(y=counts, years=offset).to_csv("rows.csv", index=False)
    total = answers(shrunk(flags="--target y --offset years"), "poisson", NUMBERS, offset).sum()
    assert total == pytest.approx(answers(model, "poisson", NUMBERS, offset).sum(), rel=0.02)

    X, xgboost = (
        NUMBERS.where(CODES[:, None] != np.array([3, 0]), -999),
        pytest.importorskip("xgboost"),
    )
    save(
        model := xgboost.train(
            {"objective": "reg:logistic"}, xgboost.DMatrix(X, Y / 40, missing=-999), 30
        )
    )
    X.assign(y=Y / 40).to_csv("rows.csv", index=False)
    assert "--missing" in refusal(capsys)
    assert error(shrunk(flags="--target y --missing -999"), X, Y / 40, missing=-999) < 0.04


def test_a_file_that_stopped_early_is_read_to_its_best_round(capsys):
    xgboost = pytest.importorskip("xgboost")
    rows, new = (xgboost.DMatrix(NUMBERS[start::2], Y[start::2]) for start in (0, 1))
    model = xgboost.train(
        {}, rows, 99, evals=[(new, "new")], early_stopping_rounds=9, verbose_eval=False
    )
    save(model)
    NUMBERS.assign(y=Y)[::2].to_csv("rows.csv", index=False)
    shrunk()
    printed = capsys.readouterr()
    assert f"its best {model.best_iteration + 1} rounds" in printed.err
    assert re.search(rf"before +{count_leaves(model[: model.best_iteration + 1])} ", printed.out)


def test_an_xgboost_file_without_lists_of_categories(capsys):
    X = NUMBERS.assign(kind=pd.Categorical.from_codes(CODES, [3, 4, 6, 8]))
    document = json.loads(train("xgboost", "squared", X, Y).get_booster().save_raw("json"))
    document["learner"]["gradient_booster"]["model"].pop("cats")
    Path("model.json").write_text(json.dumps(document))
    X.assign(y=Y).to_csv("rows.csv", index=False)
    assert error(shrunk(), X) < 0.4
    assert "--target is needed" in refusal(capsys, flags="--drop y")
    X.assign(y=Y)[CODES > 0].to_csv("rows.csv", index=False)
    assert "do not fit it" in refusal(capsys)
    Path("model.json").write_text(json.dumps(document | {"version": [99, 0, 0]}))
    assert "XGBoost 99.0.0 saved it" in refusal(capsys)


@pytest.mark.parametrize(
    ("library", "name"),
    [("lightgbm", "m"), ("xgboost", "m.json"), ("xgboost", "m.ubj"), ("catboost", "m")],
)
def test_a_damaged_file_gets_one_line(library, name, capsys):
    save(train(library, "squared", NUMBERS, Y, rounds=5), name)
    NUMBERS.assign(y=Y).to_csv("rows.csv", index=False)
    whole = Path(name).read_bytes()
    damaged = [whole[: len(whole) // 2], whole[:-900], whole[:700] + whole[900:]]
    damaged += [re.sub(rb'(left_child=|"left_children":\[)-?\d', rb"\g<1>0", whole)] * (
        b"left_child=" in whole or name == "m.json"
    )
    for content in damaged:
        Path(name).write_bytes(content)
        assert re.search("damaged|cut short|cannot be loaded", refusal(capsys, model=name))


@pytest.mark.parametrize(
    ("model", "table", "target", "message"),
    [
        ("lgb25_audit.txt", "Audit.csv", "Adjusted", None),
        ("lgb18_toy.txt", "toy.csv", "y", None),
        ("xgb24_autoNA.json", "xAutoNA.csv", "mpg", None),
        ("cb21_regression.json", None, None, None),
        ("xgb26_dart_auto.json", "xAuto.csv", "mpg", "XGBoost 3.4.1 saved it"),
        ("xgb18_derm.model", None, None, "old binary format"),
    ],
)
def test_real_files(model, table, target, message, shared, capsys):
    pytest.importorskip({"l": "lightgbm", "x": "xgboost", "c": "catboost"}[model[0]])
    if "3.4.1" in (message or "") and pytest.importorskip("xgboost").__version__ >= "3.4":
        pytest.skip("this XGBoost reads it")
    pd.DataFrame(RNG.random((200, 8))).add_prefix("f").to_csv("rows.csv", index=False)
    arguments = (
        shared / "models" / table if table else "rows.csv",
        f"--target {target}" * bool(target),
    )
    if message:
        assert message in refusal(capsys, *arguments, shared / "models" / model)
        return
    assert 30 < count_leaves(small := shrunk(*arguments, shared / "models" / model)) <= 50
    if target == "mpg":
        rows = pd.read_csv(arguments[0])
        for name in ("cylinders", "model_year", "origin"):
            rows[name] = pd.Categorical(rows[name], np.unique(rows[name].dropna()).astype(int))
        # The original's is 2.72, and taking the values for codes gives 3.83.
        assert error(small, rows.drop(columns="mpg"), rows["mpg"]) < 3


@pytest.mark.parametrize("kind", ["json", "ubj"])
def test_xgboost_text_categories_are_written_as_an_older_release_spells_them(kind):
    X = NUMBERS.assign(kind=pd.Categorical.from_codes(CODES, ["Bonn", "Köln", "Ulm", "東京"]))
    model = train("xgboost", "squared", X, Y, rounds=10).get_booster()
    content = for_release(bytes(model.save_raw(kind)), kind, [3, 1, 0])
    assert saved_by(content, kind)[:2] == [3, 1]
    assert b"utf8_bytes" not in content
    assert b"scale_pos_weight" in content
    loaded = type(model)(model_file=bytearray(content))
    np.testing.assert_array_equal(loaded.inplace_predict(X), model.inplace_predict(X))


OLD_RELEASE = """
import sys, numpy as np
library, name, objective, step = sys.argv[1:]
X, y = np.load("X.npy"), np.load("y.npy")
if library == "lightgbm":
    array = np.array  # this release takes copy=False for what NumPy 2 calls copy=None
    np.array = lambda *a, copy=True, **k: array(*a, copy=copy or None, **k)
    sys.modules.update(pandas=None, sklearn=None)
    import lightgbm
    if step == "train":
        settings = {"objective": objective, "num_class": 3 if "multi" in objective else 1}
        lightgbm.train(settings, lightgbm.Dataset(X, y), 30).save_model(name)
    np.save(step, lightgbm.Booster(model_file=name).predict(X))
else:
    import xgboost
    if step == "train":
        settings = {"objective": objective, "num_class": 3 * ("multi" in objective)}
        xgboost.train(settings, xgboost.DMatrix(X, y), 30).save_model(name)
    np.save(step, xgboost.Booster(model_file=name).predict(xgboost.DMatrix(X)))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("release", "name", "objective"),
    [
        ("xgboost-cpu==2.1.4", "m.json", "reg:squarederror"),
        ("xgboost-cpu==2.1.4", "m.ubj", "multi:softprob"),
        ("xgboost-cpu==3.0.5", "m.ubj", "count:poisson"),
        ("xgboost-cpu==3.0.5", "m.json", "multi:softprob"),
        ("lightgbm==3.3.5", "m.txt", "poisson"),
        ("lightgbm==3.3.5", "m.txt", "multiclass"),
    ],
)
def test_an_older_release_reads_what_is_written_for_it(release, name, objective):
    folder = Path(os.environ.get("BOOSTPRUNE_OLD_LIBRARIES", "none"), release)
    if not folder.is_dir():
        pytest.skip("older releases are not installed; .ci/run shows how")
    y = np.digitize(NUMBERS["a"], [-0.5, 0.5]) if "multi" in objective else 20 + 2 * NUMBERS["a"]
    np.save("X", NUMBERS), np.save("y", y)
    NUMBERS.assign(y=y).to_csv("rows.csv", index=False)

    def run(*arguments):
        subprocess.run(
            [sys.executable, *arguments], env=os.environ | {"PYTHONPATH": str(folder)}, check=True
        )

    library, flags = re.match(r"\w+", release)[0], ["rows.csv", "--target=y", "--max-leaves=90"]
    run("-c", OLD_RELEASE, library, name, objective, "train")
    assert main(["shrink", name, *flags, f"--output=small-{name}"]) == 0
    run("-c", OLD_RELEASE, library, f"small-{name}", objective, "predict")
    before, after = np.load("train.npy"), np.load("predict.npy")
    # The labels can improve on a model that had not converged, so compare the errors.
    truth = np.eye(3)[y] if "multi" in objective else y.to_numpy()
    assert np.abs(after - truth).mean() < np.abs(before - truth).mean() + 0.05 * before.std()
    if library == "xgboost":  # and boostprune works where only that release is installed
        run("-m", "boostprune", "shrink", name, *flags, f"--output=small-{name}")
        run("-c", OLD_RELEASE, library, f"small-{name}", objective, "predict")
        np.testing.assert_allclose(np.load("predict.npy"), after, atol=0.05 * before.std())

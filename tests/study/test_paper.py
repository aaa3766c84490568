"""A researcher's own pools, metrics, datasets and claims."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from published_run import invalid, undescribed
from sklearn import metrics
from test_downloads import ARFF, describe, server, xml  # noqa: F401
from test_plan import plan, recomputed  # noqa: F401

from boostprune import load_pools, save_predictions
from boostprune.core.files import read_archive
from boostprune.output.tidy import read_csv
from boostprune.study.datasets.generators import waveform
from boostprune.study.engine.job import Job, planned_function
from boostprune.study.folds import load_fold
from boostprune.study.paper.analysis import verdicts, win_counts
from boostprune.study.stages.library_pools import train_pool
from boostprune.study.stages.selections import select_from
from boostprune.study.stages.splits import Split

FOREST = {"class": "RandomForestClassifier", "params": {"n_estimators": 8}}
MEMBERS = [{"class": "GaussianNB"}, {"class": "sklearn.neighbors.KNeighborsClassifier"}]
BOOSTED = {"class": "AdaBoostClassifier", "params": {"n_estimators": 4}}
BOOSTED["params"]["estimator"] = {"class": "DecisionTreeClassifier", "params": {"max_depth": 2}}


def made_elsewhere(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=120)
    probabilities = 0.1 * np.eye(3)[y] + 0.9 * rng.dirichlet([1] * 3, (8, 120))
    probabilities[7] = [0.5, 0.3, 0.2]
    y = np.array(["c", "a", "b"])[y]
    return {
        "selection": probabilities[:, :60],
        "y_selection": y[:60],
        "test": probabilities[:, 60:],
        "y_test": y[60:],
    }


def test_from_given_predictions_to_tables(root, tmp_path):
    splits = [made_elsewhere(seed) for seed in range(3)]
    save_predictions(tmp_path / "p.npz", splits, ["c", "a", "b"])
    config = {
        "study": "mine",
        "datasets": [{"name": "nets", "predictions": "p.npz"}],
        "methods": ["greedy", "hill_climb"],
        "ks": [3],
        "metrics": ["error", "f1_macro", "roc_auc", "log_loss"],
        "labels": {"greedy": "Ours & $co"},
    }
    (tmp_path / "c.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "--cores", "1"]
    subprocess.run([*command, "--configfile", "c.yaml"], cwd=tmp_path, check=True)
    folder = tmp_path / "results/mine"
    scores = read_csv(folder / "datasets/nets.csv").query("method != 'hill_climb'")
    assert len(scores) == 6
    for row in scores.itertuples():
        probabilities = splits[row.split]["test"][list(map(int, row.members.split()))].mean(axis=0)
        y = pd.Index(["c", "a", "b"]).get_indexer(splits[row.split]["y_test"])
        assert (
            row.test_error,
            row.test_f1_macro,
            row.test_roc_auc,
            row.test_log_loss,
        ) == pytest.approx(
            (
                100 * np.mean(probabilities.argmax(1) != y),
                100 * metrics.f1_score(y, probabilities.argmax(1), average="macro"),
                100 * metrics.roc_auc_score(y, probabilities, multi_class="ovr"),
                metrics.log_loss(y, probabilities),
            ),
            abs=1e-5,
        )
    assert read_csv(folder / "constant_members.csv")["constant_members"].tolist() == [12.5]
    header, _, cells, *_ = (folder / "tables/roc_auc_k3.md").read_text().splitlines()[2:]
    assert cells.split(" | ")[1].startswith("**")  # the full pool's is the highest
    assert r"Ours \& \$co" in header
    assert r"Ours \& \$co" in (folder / "tables/log_loss_k3.tex").read_text()
    assert (tmp_path / "figures/mine/cd_f1_macro_k3.pdf").exists()
    assert (undescribed(folder), invalid(folder)) == ([], [])
    page = (folder / "README.md").read_text()
    made = [*folder.glob("tables/*.md"), *tmp_path.glob("figures/mine/*.png")]
    assert all(f"[{path.name}]" in page for path in made)
    assert load_fold(folder, "nets", 2).class_names.tolist() == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test": np.ones((8, 60, 3))}, "Split 0: test must hold probabilities"),
        ({"y_test": ["z"] * 60}, r"y_test has \['z'\]"),
        ({"selection": np.full((60, 8), "a")}, r"selection must have shape \(members, 60\)"),
        ({"selection": np.full((8, 60), "a")}, "both labels or none"),
        ({"train": 1}, "needs the keys"),
    ],
)
def test_bad_predictions_are_refused(change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        save_predictions(tmp_path / "p.npz", [made_elsewhere(0) | change], ["c", "a", "b"])
    assert not list(tmp_path.iterdir())


def test_labels_are_stored_as_codes(tmp_path):
    split = {"selection": [["b", "a"]], "y_selection": ["b", "b"], "test": [["a"]], "y_test": ["b"]}
    save_predictions(tmp_path / "p.npz", [split], ["b", "a"])
    pool = load_pools(tmp_path / "p.npz")[0]
    assert (pool.train.tolist(), pool.y_test.tolist(), pool.part("test")[2]) == (
        [[0, 1]],
        [0],
        None,
    )


@pytest.mark.parametrize(
    ("ensemble", "n_members", "is_soft"),
    [
        (FOREST, 8, True),
        (FOREST | {"probabilities": False}, 8, False),
        ({"members": MEMBERS}, 2, True),
        (BOOSTED, 4, False),
    ],
)
def test_library_pools_never_see_test_or_held_out_rows(plan, ensemble, n_members, is_soft):  # noqa: F811
    steps = plan(
        ensemble=ensemble, ks=[1], holdout=0.25, select_on="held_out", methods=["greedy"]
    ).steps
    training, selecting = (
        next(s.settings for p, s in steps.items() if kind in p) for kind in ("pools", "selections")
    )
    (selecting,) = selecting["parts"].values()
    rng = np.random.default_rng(0)
    X, y = waveform(200, rng)
    X[::5, 1], X[:, 0], n_levels = np.nan, np.arange(200) % 3, 3 * (np.arange(21) == 0)
    first, second = (
        train_pool(Split(0, X, y, X[:n] + n, y[:n], n_levels), training) for n in (20, 30)
    )
    np.testing.assert_array_equal(first.validation, second.validation)
    assert (first.train.shape, first.validation.shape) == ((n_members, 150), (n_members, 50))
    assert hasattr(first, "test_probabilities") == is_soft
    errors = np.mean(first.validation != first.y_validation, axis=1)
    assert 0 < errors.min() < 0.5
    assert select_from(first, 0, selecting)[0].indices == errors.argmin()


def test_a_new_metric_or_label_retrains_and_reselects_nothing(plan):  # noqa: F811
    before = plan(ensemble=FOREST, ks=[3])
    after = plan(ensemble=FOREST, ks=[3], metrics=["log_loss"], labels={"sdp": "Theirs"})
    assert recomputed(before, after) == {"scores"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"metrics": ["log_loss"]}, "'log_loss' needs probabilities"),
        ({"metrics": ["roc_auc"], "ensemble": BOOSTED, "ks": [1]}, "'roc_auc' needs probabilities"),
        ({"metrics": ["f1"]}, "Unknown metric 'f1'.*f1_macro"),
        ({"ensemble": "forest"}, "Unknown ensemble 'forest'"),
        ({"ensemble": {"class": "RandomForest"}}, "Did you mean 'RandomForestClassifier'"),
        (
            {"ensemble": {"class": "GaussianNB"}},
            "Cannot prune a GaussianNB.*A right one is ensemble:",
        ),
        ({"ensemble": FOREST | {"params": {"depth": 1}}}, "Bad value for ensemble.*'depth'"),
        (
            {"ensemble": FOREST | {"params": {"max_depth": 0}}},
            "Bad value for ensemble.*'max_depth'",
        ),
        (
            {"ensemble": {"members": [{}]}},
            r'ensemble.members.0.*members: \[{"class": "GaussianNB"}\]',
        ),
        ({"ensemble": FOREST}, r"k = 51 exceeds T = 8. Set ks, as in ks: \[4\]"),
        ({"select_on": "held_out"}, "holdout: 0.2"),
        ({"metrics": ["error"], "baseline": "tabu"}, "Unknown baseline 'tabu'"),
        ({"labels": {"gredy": "x"}}, "Did you mean 'greedy'"),
        ({"datasets": [{"name": "kr"}]}, "Right ones are .*{name: kr, openml: 3}"),
        ({"datasets": [{"openml": 3}]}, r"lacks \['name'\]. A right one is {name: kr, openml: 3}"),
        (
            {"datasets": [{"name": "kr", "openml": "x"}]},
            "datasets.0.openml.*A right one is openml: 3",
        ),
        ({"sources": {"wine": {"openml": 3}}}, "sources.wine: .*required.*A right one is wine: {"),
        ({"folds": 1}, "Bad value for folds.*A right one is folds: 2"),
    ],
)
def test_a_wrong_entry_is_refused_with_a_right_one(plan, change, message):  # noqa: F811
    with pytest.raises(ValueError, match=message):
        plan(**change)


def load_all(study):
    for step in study.data.values():
        job = Job(step.settings | step.location, step.key, {}, {"data": step.path})
        planned_function(step.function)(job)
    return {name: read_archive(step.path, "data")[1] for name, step in study.data.items()}


def task(dataset, target, kind=1):
    source = f"<oml:data_set_id>{dataset}</oml:data_set_id>"
    source += f"<oml:target_feature>{target}</oml:target_feature>"
    procedure = "<oml:type>cv</oml:type><oml:data_splits_url>-</oml:data_splits_url>"
    procedure += (
        '<oml:parameter name="a">1</oml:parameter><oml:parameter name="b">1</oml:parameter>'
    )
    return xml(
        "task",
        f"<oml:task_id>{dataset}</oml:task_id><oml:task_type_id>{kind}</oml:task_type_id>"
        "<oml:task_type>-</oml:task_type>"
        f'<oml:input name="source_data"><oml:data_set>{source}</oml:data_set></oml:input>'
        '<oml:input name="estimation_procedure">'
        f"<oml:estimation_procedure>{procedure}</oml:estimation_procedure></oml:input>",
    )


def test_openml_by_number_and_by_suite(plan, server):  # noqa: F811
    about = {"url": f"{server.url}/arff", "default_target_attribute": "class"}
    suite = dict.fromkeys(["id", "creator"], 1) | dict.fromkeys(
        ["name", "description", "status", "creation_date"], "-"
    )
    suite |= {
        "main_entity_type": "task",
        "tasks": "".join(f"<oml:task_id>{n}</oml:task_id>" for n in (7, 3, 9)),
    }
    feature = "<oml:index>0</oml:index><oml:name>n</oml:name><oml:data_type>numeric</oml:data_type>"
    server.answers |= {
        "/data/3": [describe(id=3, name="kr(vs)kp", **about)],
        "/data/7": [describe(id=7, name="other", ignore_attribute="class", **about)],
        "/data/9": [describe(id=9, name="prices", **about)],
        **{f"/data/features/{n}": [xml("data_features", {"feature": feature})] for n in (3, 7)},
        "/task/3": [task(3, "class")],
        "/task/7": [task(7, "c")],
        "/task/9": [task(9, "n", kind=2)],
        "/study/CC": [xml("study", suite)],
        "/arff": [ARFF],
    }
    with pytest.raises(ValueError, match=r"tasks without classes.*skip: \[9\]"):
        plan(datasets=[{"suite": "CC"}], openml_server=server.url)
    with pytest.raises(ValueError, match="is continuous"):
        load_all(
            plan(datasets=[{"name": "p", "openml": 9, "target": "n"}], openml_server=server.url)
        )
    config = {"datasets": [{"name": "kr", "openml": 3}, {"suite": "CC", "skip": [9]}]}
    config["openml_server"] = server.url
    loaded = load_all(plan(**config))
    assert {name: own["features"] for name, own in loaded.items()} == {
        "kr": 2,
        "kr-vs-kp-3": 2,
        "other-7": 1,
    }
    assert json.loads(Path("fingerprints/kr.json").read_bytes())["class_counts"] == [2, 1, 1]
    assert json.loads(Path("fingerprints/other-7.json").read_bytes())["target"] == "c"
    server.requests.clear()
    again = plan(**config)
    assert not server.requests
    assert load_all(again) == loaded
    server.answers["/arff"] = [ARFF.replace(b"200", b"201")]
    with pytest.raises(ValueError, match=r"differs from its first load in numeric_sum.*kr\.json"):
        load_all(again)
    with pytest.raises(ValueError, match="Cannot list the suite 'absent'"):
        plan(datasets=[{"suite": "absent"}], openml_server=server.url)


def test_wins_and_verdicts():
    base = np.arange(18.0)
    losses = pd.DataFrame(
        {"full": base, "good": base - 1, "bad": base + 1, "mixed": base + [-1, 0, 1] * 6}
    )
    counts = win_counts(losses, "full", 0.05, is_loss=False).set_index("method")
    assert counts[["wins", "ties", "losses"]].to_numpy().tolist() == [
        [18, 0, 0],
        [0, 0, 18],
        [6, 6, 6],
    ]
    assert counts["difference"].tolist() == [1, -1, 0]
    sides = [["good"], ["good", "mixed"], ["bad", "mixed"], ["mixed"]]
    claims = [{"statement": "", "better": better, "than": ["full"]} for better in sides]
    assert [own["verdict"] for own in verdicts(losses, claims, 0.05)] == [
        "holds",
        "partly",
        "fails",
        "not shown",
    ]

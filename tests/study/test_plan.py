"""The config's checks, and what each change makes the study recompute."""

import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml

from boostprune import BoostedTrees
from boostprune.study.datasets.generators import twonorm
from boostprune.study.engine import code_hash
from boostprune.study.engine.config import BUILT_IN, check_config, load_config
from boostprune.study.engine.job import Job, planned_function
from boostprune.study.engine.plan import Plan
from boostprune.study.stages.pools import flip_labels, train_pool
from boostprune.study.stages.selections import select_from
from boostprune.study.stages.splits import Split
from boostprune.study.thesis.recipe import RECIPE, override_notice

PRUNERS = {"early_stopping", "greedy", "sdp", "genetic", "annealing"}
FROM_POOLS = {"pools", *PRUNERS, "scores"}
OTHER_RULES = {
    "pruning_cost": "impurity",
    "single_leaf": "allowed",
    "inner_folds": "each_tree",
    "missing_values": "better_side",
    "weight_floor": "of_total",
}


@pytest.fixture
def plan(root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = "config/datasets.yaml", "config/thesis.yaml", "workflow/schemas/config.schema.yaml"
    sources, defaults, schema = (yaml.safe_load((root / name).read_text()) for name in files)
    base = sources | defaults | {"datasets": ["wine"], "repeats": 1, "experiments": {}}
    return lambda **changes: Plan(check_config(base | changes, schema))


def make(study, path):
    """Run a step and all that is missing before it, as Snakemake would."""
    step = study.steps[path]
    for needed in step.inputs.values():
        for other in [needed] if isinstance(needed, str) else needed:
            if not Path(other).exists():
                make(study, other)
    outputs = dict.fromkeys(["data", "splits", "pools", "selections", "scores"], path)
    outputs["lookup"] = path.replace("/datasets/", "/index/")
    job = Job(step.settings | step.location, step.key, step.inputs, outputs)
    planned_function(step.function)(job)


def recomputed(before, after):
    old = {step.key for step in before.steps.values()}
    new = [(path, step) for path, step in after.steps.items() if step.key not in old]
    stages = {path.split("/")[2] if "cache" in path else "scores" for path, _ in new}
    methods = {
        part["method"] for _, step in new for part in step.settings.get("parts", {}).values()
    }
    return stages - {"selections"} | methods


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"study": "other", "download_seconds": 5, "tolerance": 0.1}, set()),
        ({"ks": ["51", "21", "31"], "datasets": "wine", "leaf_minimum": 1}, set()),
        ({"vote": "weighted"}, {"scores"}),
        ({"common_errors": "any"}, {*PRUNERS, "scores"}),
        *(({rule: value}, FROM_POOLS) for rule, value in OTHER_RULES.items()),
        ({"methods": [*sorted(PRUNERS), "tabu"]}, {"tabu", "scores"}),
        ({"options": {"annealing": {"runs": "2"}}}, {*PRUNERS, "scores"}),
        ({"ks": 5}, {*PRUNERS, "scores"}),
        ({"shrinkage": 0.1}, FROM_POOLS),
        ({"seed": 1}, {"splits", *FROM_POOLS}),
    ],
)
def test_a_setting_reruns_exactly_what_depends_on_it(plan, change, expected):
    assert recomputed(plan(), plan(**change)) == expected


def test_the_schema_is_standard_json_schema(root):
    schema = yaml.safe_load((root / "workflow/schemas/config.schema.yaml").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    is_valid = jsonschema.Draft202012Validator(schema).is_valid
    for file in root.glob("config/*.yaml"):
        assert is_valid(load_config(root, yaml.safe_load(file.read_text()))), file
    assert not is_valid({"repeat": 1})
    assert not is_valid({"experiments": {"x": {"arms": [{"name": "a", "shrinkag": 1}]}}})


def test_another_experiment_changes_no_file_of_the_first(plan):
    alone, both = (
        plan(repeats=3),
        plan(repeats=3, experiments={"few": {"repeats": 1, "methods": ["greedy"]}}),
    )
    assert set(alone.steps) < set(both.steps)
    assert recomputed(alone, both) == {"greedy", "scores"}


@pytest.mark.parametrize(
    ("library", "expected"),
    [("numba", FROM_POOLS), ("cvxpy", {*PRUNERS, "scores"}), ("lightgbm", set())],
)
def test_a_new_version_of_a_library_reruns_what_uses_it(plan, monkeypatch, library, expected):
    before, installed = plan(), code_hash._version
    monkeypatch.setattr(
        code_hash, "_version", lambda name: "99" if name == library else installed(name)
    )
    assert recomputed(before, plan()) == expected
    assert code_hash.libraries("boostprune.study.shrink.contest").get(
        "lightgbm"
    ) == code_hash._version("lightgbm")


def test_more_repeats_keep_the_pools_there_are(plan):
    one, two = ({path for path in plan(repeats=n).steps if "pools" in path} for n in (1, 2))
    assert one < two


@pytest.mark.parametrize(
    ("file", "line", "expected"),
    [
        ("pruning/methods/annealing.py", "X = 1", {*PRUNERS, "scores"}),
        ("pruning/relaxation.py", "X = 1", {*PRUNERS, "scores"}),
        ("pruning/methods/kappa.py", "X = 1", set()),
        ("pruning/catalogue.py", "X = 1", set()),
        ("ensemble/cart/growth.py", "X = 1", FROM_POOLS),
        ("ensemble/cart/growth.py", "# a comment", set()),
        ("study/stages/scores.py", "X = 1", {"scores"}),
    ],
)
def test_an_edit_reruns_exactly_what_depends_on_it(
    plan, tmp_path, monkeypatch, file, line, expected
):
    before, copy = plan(), tmp_path / "boostprune"
    shutil.copytree(code_hash._PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / file).write_text(f"{(copy / file).read_text()}\n{line}\n")
    monkeypatch.setattr(code_hash, "_PACKAGE", copy)
    assert recomputed(before, plan()) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"repeat": 1}, "Did you mean 'repeats'"),
        ({"datasets": ["sonnar"]}, "Did you mean 'sonar'"),
        ({"methods": ["anealing"]}, "Did you mean 'annealing'"),
        ({"vote": "weigted"}, "Did you mean 'weighted'"),
        ({"options": {"genetic": {"populaton": 5}}}, "Did you mean 'population'"),
        (
            {"experiments": {"x": {"arms": [{"name": "a", "shrinkag": 1}]}}},
            "Did you mean 'shrinkage'",
        ),
        ({"repeats": 0}, "Bad value for repeats"),
        ({"ks": [102]}, "k = 102 exceeds T = 101"),
        ({"ks": "auto"}, "needs a holdout"),
        ({"study": "published"}, "reserved"),
        ({"study": "../x"}, "Bad value for study"),
        ({"mirror": "nowhere"}, "not a folder"),
        ({"options": {"exact": {"time_limit": 5}}}, "irreproducible"),
        ({"plugins": ["absent.py"]}, "Cannot load the plugin"),
    ],
)
def test_mistakes_are_refused_with_the_nearest_name(plan, change, message):
    with pytest.raises(ValueError, match=message):
        plan(**change)


def test_test_rows_influence_neither_training_nor_selection_nor_k(plan):
    steps = plan(ks="auto", holdout=0.2, n_estimators=15, methods=["greedy"]).steps
    training, selecting = (
        next(s.settings for p, s in steps.items() if kind in p) for kind in ("pools", "selections")
    )
    (selecting,) = selecting["parts"].values()
    rng = np.random.default_rng(0)
    rows = twonorm(100, rng)
    first, second = (
        train_pool(Split(0, *rows, *twonorm(n, rng), np.zeros(20, int)), training) for n in (30, 50)
    )
    np.testing.assert_array_equal(first.train, second.train)
    np.testing.assert_array_equal(
        *(select_from(pool, 0, selecting)[0].indices for pool in (first, second))
    )
    assert (first.train.shape, first.validation.shape, first.test.dtype) == (
        (15, 80),
        (15, 20),
        np.uint8,
    )
    shorter = train_pool(Split(0, *rows, *rows, np.zeros(20, int)), training | {"n_estimators": 5})
    np.testing.assert_array_equal(shorter.train, first.first(5).train)


def test_the_recipe_is_the_default_of_the_study_and_of_boosted_trees(plan):
    config, defaults = plan().config, BoostedTrees().get_params()
    assert override_notice(config) == ""
    assert defaults.pop("vote") == "weighted"
    assert set(RECIPE) - set(defaults) == {"vote", "common_errors"}
    assert all(config[key] == value for key, value in defaults.items() if key != "random_state")
    assert "tree_pruning is one_se, not running_se" in override_notice(
        plan(tree_pruning="one_se").config
    )


def test_the_ablation_changes_every_rule_and_one_at_a_time(plan, root):
    experiment = yaml.safe_load((root / "config/experiments/calibration.yaml").read_text())
    base, *arms = plan(**experiment).experiments["calibration"].arms.values()
    changes = [[rule for rule in RECIPE if arm[rule] != base[rule]] for arm in arms]
    assert {rule for (rule,) in changes} == set(RECIPE)


@pytest.mark.parametrize(("vote", "used"), [("mixed", "majority"), ("weighted", "weighted")])
def test_an_experiment_with_one_vote_never_mixes_them(plan, vote, used):
    experiments = plan(vote=vote, experiments={"fair": {"one_vote": True}}).experiments
    assert [experiments[name].arms[""]["vote"] for name in ("main", "fair")] == [vote, used]


@pytest.mark.parametrize(
    ("change", "vote"),
    [
        ({}, "mixed"),
        ({"methods": ["greedy", "tabu"]}, "majority"),
        ({"metrics": ["error"]}, "majority"),
        ({"ensemble": {"class": "AdaBoostClassifier"}}, "weighted"),
        ({"methods": ["greedy", "tabu"], "vote": "mixed"}, "mixed"),
    ],
)
def test_the_mixed_vote_is_for_the_thesiss_own_tables(plan, change, vote):
    experiments = plan(experiments={"mine": {}}, **change).experiments
    assert experiments["main"].arms[""]["vote"] == vote
    assert (experiments["mine"].arms[""]["vote"] == "mixed") == ("vote" in change)


def test_noise_flips_the_stated_share():
    y = np.array([0, 2, 5, 5] * 50)
    noisy = flip_labels(y, 0.1, np.random.default_rng(0))
    assert ((noisy != y).sum(), set(noisy)) == (20, {0, 2, 5})


def test_every_shipped_experiment_is_known_as_built_in(root):
    assert set(load_config(root, {})["experiments"]) == set(BUILT_IN)

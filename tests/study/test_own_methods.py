"""One pruner under several names, and the notice of too few datasets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from test_plan import plan, recomputed  # noqa: F401

from boostprune.study.engine.config import Experiment
from boostprune.study.engine.few_datasets import datasets_needed, few_datasets_notice
from boostprune.study.engine.snakemake_insides import Pending
from boostprune.study.engine.trial import try_options
from boostprune.study.statistics.comparisons import paired_tests

SHORT = {"name": "short", "method": "tabu", "options": {"rounds": "2"}}


def selections(study):
    """By name, the settings that each method of the main experiment selects with."""
    (arm,) = study.steps[study.scores()[0]].settings["arms"]
    return {n: study.steps[path].settings["parts"][part] for n, path, _, part in arm["selections"]}


def test_each_name_has_its_own_options_over_the_pruners(plan):  # noqa: F811
    methods = ["tabu", SHORT, {"name": "again", "method": "tabu"}, "greedy"]
    study = plan(methods=methods, options={"tabu": {"rounds": 7}}, labels={"short": "Short"})
    found = {name: (part["method"], part["options"]) for name, part in selections(study).items()}
    assert found == {
        "tabu": ("tabu", {"rounds": 7}),
        "short": ("tabu", {"rounds": 2}),
        "again": ("tabu", {"rounds": 7}),
        "greedy": ("greedy", {}),
    }
    assert study.experiments["main"].arms[""]["methods"] == ["tabu", "short", "again", "greedy"]


def test_a_name_changes_no_selection(plan):  # noqa: F811
    plain = plan(methods=["tabu"], options={"tabu": {"rounds": 2}})
    assert recomputed(plain, plan(methods=[SHORT])) == {"scores"}


def test_a_renamed_pruner_of_the_thesis_gets_no_mixed_vote(plan):  # noqa: F811
    study = plan(methods=["early_stopping", {"name": "mine", "method": "greedy"}])
    assert study.experiments["main"].arms[""]["vote"] == "majority"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": [SHORT, SHORT | {"options": {}}]}, "Two entries of methods are named 'short'"),
        ({"methods": [SHORT | {"name": "greedy"}]}, "'greedy' in methods is taken"),
        ({"methods": [SHORT | {"name": "full"}]}, "'full' in methods is taken"),
        ({"methods": [SHORT | {"name": "a/b"}]}, "Bad value for methods.0.name"),
        ({"methods": [SHORT | {"method": "tabbu"}]}, "Did you mean 'tabu'"),
        ({"methods": [SHORT | {"options": {"round": 2}}]}, "Did you mean 'rounds'"),
        ({"methods": [{"name": "short"}]}, "'method' is a required property"),
        ({"methods": [SHORT | {"option": {}}]}, "Did you mean 'options'"),
        ({"methods": [SHORT], "options": {"short": {"rounds": 3}}}, "in its entry of methods"),
        ({"methods": [SHORT], "metrics": ["error"], "baseline": "tabu"}, "Unknown baseline"),
        ({"methods": [{"name": "a", "method": "exact", "options": {"time_limit": 1}}]}, "irrepro"),
        ({"methods": [{"name": "a", "method": "exact"}], "options": {}}, "node_limit"),
        ({"methods": [{"name": "a", "method": "early_stopping"}], "vote": "mixed"}, "keeps its"),
    ],
)
def test_bad_entries_are_refused(plan, change, message):  # noqa: F811
    with pytest.raises(ValueError, match=message):
        plan(**change)


@pytest.mark.parametrize("level", [0.01, 0.05, 0.0625, 0.1])
def test_the_datasets_needed_are_those_on_which_scipy_reaches_the_level(level):
    n = datasets_needed(level)
    assert stats.wilcoxon(range(1, n + 1)).pvalue < level <= stats.wilcoxon(range(1, n)).pvalue


@pytest.mark.parametrize(("n_methods", "n_datasets"), [(1, 5), (1, 6), (3, 6), (3, 7), (4, 7)])
def test_the_notice_comes_just_when_winning_everywhere_shows_nothing(n_methods, n_datasets):
    methods = [f"m{number}" for number in range(n_methods)]
    losses = pd.DataFrame(0.0, range(n_datasets), methods).assign(full=np.arange(n_datasets) + 1.0)
    is_shown = paired_tests(losses, [(m, "full") for m in methods])["outcome"].eq("better").any()
    experiment = Experiment(["d"] * n_datasets, {"": {"methods": methods, "metrics": ["error"]}})
    notice = few_datasets_notice("main", experiment, 0.05, "t_tests.csv")
    assert ("cannot reach 5%" in notice) != is_shown


def test_a_bad_option_is_refused_before_any_job(plan):  # noqa: F811
    def start(rounds):
        study = plan(methods=[SHORT | {"options": {"rounds": rounds}}])
        try_options(study, [Pending("any", list(study.steps))])

    start(2)
    with pytest.raises(ValueError, match=r"options of tabu: rounds must be .* at least 1"):
        start(0)


def test_a_bad_name_is_explained_in_words(plan):  # noqa: F811
    with pytest.raises(ValueError, match=r"'my data' must be up to 64 English .* name: .iris_2"):
        plan(datasets=[{"name": "my data", "openml": 3}])

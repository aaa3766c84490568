"""Snakemake itself, on a tiny study in a folder with spaces in its name."""

import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import naive
import numpy as np
import pandas as pd
import pytest
import yaml
from published_run import invalid, undescribed
from sklearn.datasets import load_iris

from boostprune import load_pools
from boostprune.study.folds import load_fold

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("workflow")]
TINY = {
    "study": "tiny",
    "datasets": ["twonorm", {"name": "iris", "path": "my data.csv", "target": "target"}],
    "repeats": 1,
    "folds": 2,
    "n_estimators": 9,
    "ks": [3],
    "methods": ["annealing", "early_stopping", "last", "placebo"],
    "plugins": ["mine.py"],
}
# With the file `hang` present, the next job to write its selections stops halfway through.
PLUGIN = """
import pathlib, time, helper
import numpy as np
from boostprune import register_pruner

def hang(file, *arguments, **options):
    file.write(b"half")
    pathlib.Path("hanging").touch()
    time.sleep(200)

@register_pruner("last")
def last(problem, k, rng):
    if pathlib.Path("hang").exists():
        np.lib.format.write_array = hang
    return np.arange(problem.n_members)[helper.KEPT(k)]

@register_pruner("placebo")
def placebo(problem, k, rng):
    print(f"Keeping the first {k}")
    return np.arange(k)
"""
IRIS = "results/tiny/datasets/iris.csv"


class Study:
    def __init__(self, root, folder):
        self.root, self.folder = root, folder

    def prepare(self):
        self.folder.mkdir()
        (self.folder / "tiny.yaml").write_text(yaml.safe_dump(TINY))
        (self.folder / "mine.py").write_text(PLUGIN)
        (self.folder / "helper.py").write_text("KEPT = lambda k: slice(-k, None)")
        load_iris(as_frame=True).frame.to_csv(self.folder / "my data.csv", index=False)
        return self

    def start(self, *arguments, cores=2):
        command = [
            sys.executable,
            "-m",
            "snakemake",
            "-s",
            self.root / "Snakefile",
            *[f"--cores={cores}"] * bool(cores),
        ]
        return subprocess.Popen(
            [*command, "--configfile", "tiny.yaml", "--show-failed-logs", *arguments],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def state(self):
        """Every file with its time, but for Snakemake's and Python's own."""
        paths = (
            p for p in self.folder.rglob("*") if not {".snakemake", "__pycache__"} & {*p.parts}
        )
        return {path: path.stat().st_mtime_ns for path in paths}

    def run(self, *arguments, succeeds=True, cores=2):
        process = self.start(*arguments, cores=cores)
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    def files(self):
        found = (
            path
            for pattern in ("results/*/**/[!.]*.*", "figures/**/*.*")
            for path in self.folder.glob(pattern)
        )
        return {p.relative_to(self.folder): p.read_bytes() for p in found if p.name != "run.json"}

    def jobs(self, *arguments):
        """Run, and return how many jobs of each rule Snakemake planned."""
        stats = self.run(*arguments).partition("Job stats:")[2].partition("total")[0]
        return {rule: int(count) for rule, count in re.findall(r"(?m)^(\w+) +(\d+)$", stats)}


@pytest.fixture(scope="module")
def finished(root, tmp_path_factory):
    study = Study(root, tmp_path_factory.mktemp("runs") / "first run").prepare()
    study.output = study.run("tables")
    return study


@pytest.fixture
def copy(root, finished, tmp_path):
    """The finished run, with Snakemake's records and the files' times."""
    shutil.copytree(finished.folder, tmp_path / "a copy")
    return Study(root, tmp_path / "a copy")


def test_every_number_follows_from_the_stored_pools(finished):
    (path,) = finished.folder.glob("results/cache/pools/iris/*.npz")
    pools, rows = load_pools(path), pd.read_csv(finished.folder / IRIS)
    assert len(rows) == 10
    for row in rows.itertuples():
        pool, members = pools[row.split], list(map(int, row.members.split()))
        assert row.method != "last" or members == [6, 7, 8]
        cost = naive.error_matrix(pool.train, pool.y_train, common_errors="same_class")
        assert row.objective == pytest.approx(naive.objective(cost, members), abs=1e-6)
        for found, weights in (
            (row.test_error, None),
            (row.test_error_majority, None),
            (row.test_error_weighted, pool.member_weights[members]),
        ):
            assert found == pytest.approx(
                100 * np.mean(naive.vote(pool.test[members], weights) != pool.y_test), abs=1e-6
            )
    means = pd.read_csv(
        finished.folder / "results/tiny/objective.csv", index_col=["dataset", "method"]
    )
    full = rows.query("method == 'full'")["objective"].mean()
    assert means.loc[("iris", "full"), "mean"] == pytest.approx(full * (3 / 9) ** 2, abs=1e-4)


def test_a_fold_leads_back_to_the_rows_of_the_users_file(finished):
    study, truth = finished.folder / "results/tiny", load_iris().target.astype(str)
    folds = [load_fold(study, "iris", split) for split in (0, 1)]
    assert sorted(np.concatenate([fold.test_rows for fold in folds])) == list(range(150))
    scores = pd.read_csv(finished.folder / IRIS, index_col=["split", "method"])
    for split, fold in enumerate(folds):
        np.testing.assert_array_equal(fold.class_names[fold.pool.y_train], truth[fold.train_rows])
        labels = naive.vote(fold.class_names[fold.pool.test[fold.members["annealing", 3]]])
        error = 100 * np.mean(labels != truth[fold.test_rows])
        assert error == pytest.approx(scores.loc[(split, "annealing"), "test_error"], abs=1e-6)
    assert load_fold(study, "twonorm", 1).test_rows is None
    with pytest.raises(ValueError, match=r"Unknown split 2.*Valid: 0, 1"):
        load_fold(study, "iris", 2)


def test_a_fold_of_an_experiment_knows_its_held_out_rows(copy):
    copy.run(
        "results/tiny/held/datasets/iris.csv", "--config", "experiments={held: {holdout: 0.3}}"
    )
    fold = load_fold(copy.folder / "results/tiny", "iris", 1, experiment="held")
    assert sorted([*fold.train_rows, *fold.validation_rows, *fold.test_rows]) == list(range(150))
    main = load_fold(copy.folder / "results/tiny", "iris", 1)
    assert set(fold.validation_rows) < set(main.train_rows)
    np.testing.assert_array_equal(load_iris().target[fold.validation_rows], fold.pool.y_validation)


def test_a_run_describes_its_files_and_tables_trains_nothing_for_table_2(finished):
    results = finished.folder / "results/tiny"
    assert (undescribed(results), invalid(results)) == ([], [])
    assert "[`test_error.csv`](test_error.csv)" in (results / "README.md").read_text()
    plans = (
        finished.jobs(target, "-n", "--config", "datasets=[wine]")
        for target in ("tables", "results/tiny/comparison.csv")
    )
    assert [jobs["pools"] for jobs in plans] == [1, 5]


def test_a_second_run_does_nothing(finished):
    assert "Nothing to be done" in finished.run("tables")


def test_a_run_on_one_core_killed_mid_write_resumes_to_the_same_bytes(root, finished, tmp_path):
    study = Study(root, tmp_path / "second run").prepare()
    (study.folder / "hang").touch()
    process = study.start("tables", "--quiet", cores=1)
    try:
        while not (study.folder / "hanging").exists():
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.2)
        assert "another run is using this folder" in study.run("tables", succeeds=False)
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    (study.folder / "hang").unlink()
    study.run("tables", cores=1)
    assert study.files() == finished.files()


def test_a_changed_data_file_is_recomputed(copy, finished):
    frame = load_iris(as_frame=True).frame
    frame.assign(target=np.roll(frame["target"], 10)).to_csv(
        copy.folder / "my data.csv", index=False
    )
    copy.run(IRIS)
    changed, original = (
        pd.read_csv(study.folder / IRIS)["test_error"].mean() for study in (copy, finished)
    )
    assert changed > original + 5


def test_a_file_saved_again_and_a_reworded_message_retrain_nothing(copy, finished):
    data, plugin = copy.folder / "my data.csv", copy.folder / "mine.py"
    data.write_bytes(data.read_bytes().replace(b"\n", b"\r\n"))
    plugin.write_text(PLUGIN.replace("Keeping", "Taking"))
    output = copy.run(IRIS)
    assert "will load 1 dataset and score 1 dataset." in output
    assert f"boostprune: Wrote {IRIS} and results/tiny/index/iris.csv." in output
    assert (copy.folder / IRIS).read_bytes() == (finished.folder / IRIS).read_bytes()
    assert copy.jobs(IRIS, "--dry-run") == {}


def test_a_foreign_pool_ends_in_an_error_whose_advice_works(copy, finished):
    (own,), (other,) = (
        copy.folder.glob(f"results/cache/pools/{name}/*.npz") for name in ("iris", "twonorm")
    )
    shutil.copy(other, own)
    assert "was made for other data or settings" in copy.run(
        IRIS, "--config", "vote=weighted", succeeds=False
    )
    own.unlink()  # as that error advises
    copy.run(IRIS, "--config", "vote=weighted")
    assert own.read_bytes() == (finished.folder / own.relative_to(copy.folder)).read_bytes()


def test_a_placebo_ties_with_early_stopping_and_the_vote_is_named(finished):
    for name in ("test_error", "ranks"):
        table = pd.read_csv(finished.folder / f"results/tiny/{name}.csv", index_col="method")
        np.testing.assert_array_equal(
            *(table.loc[[m]].filter(regex="^mean") for m in ("placebo", "early_stopping"))
        )
    assert (
        "All vote by majority"
        in (finished.folder / "results/tiny/tables/test_error_k3.md").read_text()
    )


def test_deleted_files_are_made_again_when_they_are_needed(copy, finished):
    (pool,) = copy.folder.glob("results/cache/pools/iris/*.npz")
    pool.unlink()
    assert copy.jobs(IRIS) == {}
    (copy.folder / IRIS).unlink()
    assert copy.jobs(IRIS) == {"pools": 1, "selections": 3, "scores": 1}
    assert copy.files() == finished.files()


def test_touching_changes_no_file_and_forcing_then_recomputes(copy, finished):
    copy.run("tables", "--touch", "--forceall")
    assert copy.files() == finished.files()
    assert copy.jobs("tables", "--dry-run") == {}
    assert copy.jobs(IRIS, "--forcerun", "scores") == {"scores": 1}
    (pool,) = copy.folder.glob("results/cache/pools/iris/*.npz")
    pool.write_bytes(b"damaged")
    assert "is damaged" in copy.run(IRIS, "--forcerun", "scores", succeeds=False)
    assert copy.jobs(IRIS, "-R", pool.relative_to(copy.folder)) == {
        "pools": 1,
        "selections": 3,
        "scores": 1,
    }
    assert copy.files() == finished.files()
    assert copy.jobs(IRIS, "--dry-run", "--forcerun", "pools")["pools"] == 1
    assert {"data", "splits", "pools", "selections"} < set(
        copy.jobs(IRIS, "--dry-run", "--forceall")
    )


def test_a_changed_setting_is_noticed_under_a_profile_of_ones_own(copy, finished):
    (copy.folder / "profile").mkdir()
    (copy.folder / "profile/config.yaml").write_text("keep-going: true")
    own = "--workflow-profile", "profile"
    assert copy.jobs(IRIS, *own, "--config", "vote=weighted") == {"scores": 1}
    record = json.loads((copy.folder / "results/tiny/run.json").read_text())
    assert (record["config"]["vote"], record["libraries"]["numpy"]) == ("weighted", np.__version__)
    assert record["commit"]
    assert copy.files() != finished.files()
    copy.run(IRIS, *own)
    assert copy.files() == finished.files()


def test_changed_code_and_a_changed_library_are_noticed(copy, monkeypatch, tmp_path):
    (copy.folder / "helper.py").write_text("KEPT = lambda k: slice(1, k + 1)")
    assert copy.jobs(IRIS) == {"selections": 2, "scores": 1}
    assert set(pd.read_csv(copy.folder / IRIS).query("method == 'last'")["members"]) == {"1 2 3"}
    (tmp_path / "numba-99.dist-info").mkdir()
    (tmp_path / "numba-99.dist-info/METADATA").write_text("Name: numba\nVersion: 99\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert copy.jobs(IRIS, "--dry-run")["pools"] == 1


def test_tables_of_other_sizes_do_not_stay(copy):
    copy.run("tables", "--config", "ks=[5]")
    made = {path.stem for path in copy.files() if re.search(r"_k\d", path.stem)}
    assert made == {"objective_k5", "test_error_k5", "cd_k5"}


def test_a_dry_run_and_a_refused_run_leave_no_trace(copy):
    before, other = copy.state(), ("--config", "vote=weighted")
    assert copy.jobs("tables", "--dry-run", *other)["scores"] == 2
    with (copy.folder / ".snakemake/boostprune.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another run is using this folder" in copy.run(IRIS, *other, succeeds=False)
    assert copy.state() == before


def test_a_run_says_what_it_does_and_logs_it(finished):
    assert "iris: pruning by annealing, early_stopping" in finished.output
    before_any_job = finished.output.partition("Select jobs")[0]
    assert "load 2 datasets, train 4 ensembles, run 4 pruners" in before_any_job
    assert "Wilcoxon's test cannot reach 5%" in before_any_job
    shares = [int(share) for share in re.findall(r"(\d+)% of the work", finished.output)]
    assert (shares, shares[-1]) == (sorted(shares), 100)
    assert "report.html" not in finished.output
    logs = list(finished.folder.glob("logs/**/*.log"))
    assert len(logs) > 10
    assert all(re.search(r"Wrote .*\nFinished in [\d.]+ s\n$", log.read_text()) for log in logs)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [(["--dag"], "digraph"), (["--summary"], IRIS), (["--report", "r.html"], "Report created")],
)
def test_snakemakes_own_views_need_no_cores(finished, tmp_path, flags, expected):
    flags = [str(tmp_path / flag) if flag.endswith(".html") else flag for flag in flags]
    assert expected in finished.run("tables", *flags, cores=None)


def test_the_linter_has_no_new_notes(root, tmp_path):
    command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "--lint"]
    text = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    notes = {
        (part.split()[1], title)
        for part in text.split("Lints for ")[1:]
        for title in re.findall(r"^    \* (.*):$", part, re.MULTILINE)
    }
    # Jobs run in the environment of Snakemake itself, since planning imports the same package.
    notes = {note for note in notes if "conda environment" not in note[1]}
    assert "Lints for" in text
    assert notes == set()


def test_a_run_that_overrides_a_rule_says_so(copy, finished):
    notice, table = "common_errors is any, not same_class", "results/tiny/tables/test_error_k3.md"
    assert notice in copy.run("tables", "--config", "common_errors=any")
    assert notice in (copy.folder / table).read_text()
    assert "departs" not in (finished.folder / table).read_text()


def test_a_misspelt_key_stops_the_run_before_any_job(copy):
    output = copy.run("tables", "--config", "metods=[greedy]", succeeds=False)
    assert "Did you mean 'methods'" in output
    assert "Job " not in output


def test_every_target_can_be_planned(root, tmp_path):
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-s",
        root / "Snakefile",
        "--quiet",
        "rules",
        "-n",
    ]
    command += ["all", "publish", "--configfile", root / "config/quick.yaml"]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert all(f"analyse_{name}" in output for name in ("report", "shift", "noise", "leaderboard"))


@pytest.mark.slow
def test_a_publishing_target_leaves_no_mark_that_would_skip_its_next_run(root, tmp_path):
    (mark := tmp_path / "results/thesis/.publish_report").parent.mkdir(parents=True)
    mark.touch()  # as the job that publishes does
    command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "--cores", "1"]
    command += ["publish_report", "--configfile", root / "config/publish.yaml"]
    subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    assert not mark.exists()


@pytest.mark.slow
def test_a_small_run_is_refused_before_it_is_run_for_publishing(root, tmp_path):
    command = [sys.executable, "-m", "snakemake", "-s", root / "Snakefile", "--cores", "1"]
    command += ["publish_shrink", "--configfile", root / "config/publish.yaml"]
    command += ["--config", "shrink={datasets: [friedman]}", "study=other"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "this run has others for shrink." in done.stderr
    assert not [*tmp_path.glob("results/published"), *tmp_path.glob("results/cache/shrink_runs")]

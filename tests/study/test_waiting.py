"""What a run says at its start, on its way and at its end."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from test_plan import plan  # noqa: F401

from boostprune.cli.study import run_study
from boostprune.study.engine import progress
from boostprune.study.engine.few_datasets import few_datasets_notices
from boostprune.study.engine.progress import Progress
from boostprune.study.engine.snakemake_insides import Pending

SNAKEFILE = """
import threading
from boostprune.study.engine import snakemake_insides as insides

rule all:
    input: expand("{n}.out", n=range(4))

rule one:
    output: "{n}.out"
    shell: "touch {output}"

timers, Timer = [], threading.Timer
threading.Timer = lambda *arguments: timers.append(1) or Timer(*arguments)

onstart:
    if config["lift"]:
        insides.lift_rate_limit(workflow)
    jobs = insides.pending_jobs(workflow)
    print("pending", sorted(map(tuple, jobs.values())), insides.local_cores(workflow))
    insides.replace_progress(lambda n: f"made {jobs[n].outputs}" if n in jobs else "")

onsuccess:
    print("has timers", bool(timers))
"""


def begun(study, paths, cores=2):
    rules = (path.split("/")[2] if "cache" in path else "scores" for path in paths)
    run = Progress(study)
    run.begin(dict(enumerate(map(Pending, rules, ([path] for path in paths)))), cores)
    return run


@pytest.mark.parametrize("lift", [1, pytest.param(0, marks=pytest.mark.slow)])
def test_snakemakes_insides_still_work_and_are_still_needed(tmp_path, lift):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    (tmp_path / "0.out").touch()
    command = [sys.executable, "-m", "snakemake", "-c2", "--scheduler=greedy", f"-Clift={lift}"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert f"pending {[('one', [f'{n}.out']) for n in (1, 2, 3)]} 2" in run.stdout
    assert sorted(re.findall(r"(?m)^made \['(\d)", run.stderr)) == ["1", "2", "3"]
    assert " steps (" not in run.stderr
    assert f"has timers {not lift}" in run.stdout


@pytest.mark.slow
@pytest.mark.parametrize("is_quoted", [True, False])
def test_a_job_starts_from_a_folder_with_a_space(tmp_path, is_quoted):
    (tmp_path / "my clone").symlink_to(sys.prefix)
    (tmp_path / "job.py").write_text("open(snakemake.output[0], 'w').close()")
    (tmp_path / "Snakefile").write_text(
        "from boostprune.study.engine.snakemake_insides import quote_interpreter\n"
        "rule one:\n    output: 'done'\n    script: 'job.py'\n"
        + "onstart:\n    quote_interpreter()\n"
        * is_quoted
    )
    command = [tmp_path / "my clone/bin/python", "-m", "snakemake", "-c1"]
    subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert (tmp_path / "done").exists() == is_quoted


def test_the_opening_says_what_runs_where_and_for_how_long(plan):  # noqa: F811
    study = plan(datasets=["wine", "satellite"], repeats=10)
    opening = begun(study, list(study.steps)).opening()
    assert "load 2 datasets, train 200 ensembles, run 5 pruners and score 2 datasets." in opening
    assert "It writes to results/thesis/, results/cache/ and logs/." in opening
    assert re.search(r"It takes about \d minutes on 2 cores", opening)
    assert "minutes of processor time" in begun(study, list(study.steps), None).opening()
    opening = begun(study, study.scores()).opening()
    assert "will score 2 datasets." in opening
    assert "under a minute" in opening


def test_progress_is_by_work_and_learns_the_pace(plan, monkeypatch):  # noqa: F811
    study, now = plan(datasets=["labor", "satellite"], repeats=40), [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    pools = sorted(path for path in study.steps if "pools" in path)
    run = begun(study, pools, cores=1)
    *_, after_the_small_half = map(run.after, range(40))
    assert int(after_the_small_half.partition("%")[0]) < 10
    now[0] = 4 * run.guess / 2  # four times as slow as guessed
    *_, near_the_middle = map(run.after, range(40, 59))
    assert 45 <= int(near_the_middle.partition("%")[0]) <= 55
    minutes = int(re.search(r"about (\d+) minutes left", near_the_middle)[1])
    assert minutes == pytest.approx(now[0] / 60, rel=0.2)
    assert list(map(run.after, range(59, 81)))[-2:] == ["100% of the work is done.", ""]


def test_the_closing_names_only_files_that_exist(plan):  # noqa: F811
    study = plan()
    run = begun(study, [*study.steps, "results/thesis/report.html", "figures/thesis/a.png"])
    assert run.closing() == ""
    Path("results/thesis/datasets").mkdir(parents=True)
    Path(study.scores()[0]).touch()
    assert run.closing() == "boostprune: Wrote results/thesis/datasets/wine.csv."
    Path("results/thesis/report.html").touch()
    assert "Open results/thesis/report.html" in run.closing()


@pytest.mark.parametrize(
    ("change", "rule", "count"),
    [
        ({}, "scores", 0),
        ({}, "analyse_results", 1),
        ({"metrics": ["error"]}, "analyse_main", 1),
        ({"experiments": {"mine": {"metrics": ["error"]}}}, "analyse_mine", 1),
        ({"metrics": ["error"], "methods": ["greedy"], "significance": 0.3}, "analyse_main", 0),
    ],
)
def test_too_few_datasets_are_named_if_their_test_will_run(plan, change, rule, count):  # noqa: F811
    study = plan(datasets=["wine", "sonar", "glass"], **change)
    notices = list(few_datasets_notices(study, [Pending(rule, ["a.csv", "t_tests.csv"])]))
    assert len(notices) == count
    assert all("With 3 datasets" in notice and "in t_tests.csv" in notice for notice in notices)


@pytest.mark.slow
def test_the_command_works_without_a_writable_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", os.devnull)
    for variable in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(variable, raising=False)
    assert run_study(False, ["--list-target-rules"]) == 0
    assert Path(".snakemake/cache/snakemake").is_dir()

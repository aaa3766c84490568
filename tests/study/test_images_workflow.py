"""The study on images through Snakemake: generated images, a kill, and the rest of the run."""

import json
import os
import signal
import time

import pandas as pd
import pytest
import yaml
from published_run import undescribed
from test_workflow import Study

pytest.importorskip("transformers")
from generated_images import DOMAINS, SETTINGS, write_images, write_resnet

from boostprune.study.shift.images.analysis import METHODS

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("images")]
TWO_DOMAINS = dict(list(DOMAINS.items())[:2])


@pytest.fixture(scope="module")
def study(root, tmp_path_factory):
    study = Study(root, tmp_path_factory.mktemp("image run"))
    write_images(study.folder / "my images", TWO_DOMAINS)
    write_resnet(study.folder / "my resnet")
    shift = {"datasets": [{"name": "mine", "path": "my images"}], "images": SETTINGS}
    (study.folder / "tiny.yaml").write_text(yaml.safe_dump({"study": "tiny", "shift": shift}))

    def times(pattern):
        return {path: path.stat().st_mtime_ns for path in study.folder.glob(pattern)}

    members = "results/cache/image_members/mine/[!.]*.npz"
    process = study.start("shift", "--quiet", cores=1)
    try:
        # When a second member has begun, Snakemake has recorded the first.
        while len(times("logs/image_members/mine/*.log")) < 2:
            assert process.poll() is None, process.stdout.read()
            time.sleep(0.02)
        study.finished_before = dict([min(times(members).items(), key=lambda item: item[1])])
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
    study.members_at_kill = len(times(members))
    study.run("shift")
    study.finished_after = times(members)
    return study


def test_a_killed_run_resumes_without_redoing_finished_members(study):
    assert 0 < study.members_at_kill < len(study.finished_after) == 6
    assert study.finished_before.items() <= study.finished_after.items()
    assert "Nothing to be done" in study.run("shift")


def test_the_device_is_in_the_record_and_in_the_log_of_each_job_that_uses_it(study):
    record = json.loads((study.folder / "results/tiny/run.json").read_bytes())
    assert record["config"]["shift"]["images"]["device"] == "cpu"
    for stage in ("features", "probes", "members", "scores"):
        logs = [log.read_text() for log in study.folder.glob(f"logs/image_{stage}/mine/*.log")]
        assert logs and all("Device: cpu" in log for log in logs)


def test_every_method_is_scored_both_ways_on_each_domain(study):
    assert undescribed(study.folder / "results/tiny") == []
    runs = pd.read_csv(study.folder / "results/tiny/shift_images_runs.csv")
    counts = runs[runs["method"].isin(METHODS)].groupby(["method", "combination"]).size()
    assert counts.tolist() == [2] * 2 * len(METHODS)
    means = pd.read_csv(study.folder / "results/tiny/shift_images.csv").set_index("method")
    uniform = runs.query("method == 'uniform'").groupby("combination")["error"].mean()
    assert means.loc["uniform", "error"].tolist() == pytest.approx(uniform.tolist(), abs=1e-5)
    assert (uniform < 60).all()  # guessing gets 67
    assert (study.folder / "figures/tiny/shift_images.png").stat().st_size > 10_000


def test_a_domains_name_stays_text(study):
    results, odd = study.folder / "results/tiny", next(iter(DOMAINS))
    assert set(pd.read_csv(results / "shift_images_runs.csv")["domain"]) == {f"'{odd}", "light"}
    assert "&lt;b&gt;&amp;" in (results / "tables/shift_images_by_domain.html").read_text()
    assert r"\$x\$" in (results / "tables/shift_images_by_domain.tex").read_text()


def test_a_trial_cannot_be_published(study):
    assert "Only a run on pacs" in study.run("publish_images", succeeds=False)
    assert not (study.folder / "results/published").exists()

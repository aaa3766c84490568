"""What the publishing commands refuse, and what they record."""

import gzip
import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from boostprune.study import publish, publish_report
from boostprune.study.engine import record
from boostprune.study.engine.job import Job

SETTINGS = {"results": "results/own", "lock": "requirements.lock", "departures": []}
SETTINGS["shift"] = {"datasets": ["pacs"], "images": {"seeds": 3, "members": 10}}


def job(study, files=None, splits=(), **settings):
    files = files or [f"results/own/{study}.csv", f"figures/own/{study}.png"]
    return Job(SETTINGS | {"study": study} | settings, "", {"files": files, "splits": splits}, {})


def write(name, text="1"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def commit_all():
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["add", "."], [*who, "commit", "-qm", "A change"]):
        subprocess.run(["git", *command], check=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()


def start_a_run():
    record.save_record("results/own/run.json", {"seed": 0, "mirror": str(Path.cwd())})


def publish_all():
    for study in publish.RECORDS:
        publish.publish(job(study))


def published():
    return {str(path): path.read_bytes() for path in Path().glob("*/published/**/*.*")}


@pytest.fixture(autouse=True)
def commit(root, tmp_path, monkeypatch):
    """A clean checkout with an earlier publication, in which a run has just finished."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(record, "__file__", str(tmp_path / "record.py"))
    monkeypatch.setattr(
        publish_report, "report", lambda job: write(f"{job.settings['results']}/report.html")
    )
    made = [file for study in publish.RECORDS for file in job(study).input["files"]]
    for name in [*made, "results/published/images/old.csv", "results/published/old.csv"]:
        write(name)
    write("record.py")
    write(".gitignore", (root / ".gitignore").read_text())
    lock = f"# a comment\nnumpy=={np.__version__}\nnumpy==1.0 ; python_version < '3'\nabsent==1\n"
    write("requirements.lock", lock)
    subprocess.run(["git", "init", "-q"], check=True)
    first = commit_all()
    start_a_run()
    return first


def test_all_studies_name_one_commit_though_each_is_committed_with_its_docs(commit):
    for study in publish.RECORDS:
        start_a_run()
        publish.publish(job(study))
        write(f"docs/{study}.md")
        assert commit_all() != commit
    shutil.rmtree("results/own")  # the report needs only what was published
    start_a_run()
    publish_report.publish_report(job("report"))

    paths = ["results/published/run.json", *map(str, publish.RECORDS.values())]
    whole, *_, images = records = [json.loads(Path(path).read_text()) for path in paths]
    assert {run["commit"] for run in records} == {commit}
    assert whole["libraries"]["numpy"] == np.__version__
    assert whole["config"] == {"seed": 0, "mirror": True}
    found = {name: hashlib.sha256(content).hexdigest() for name, content in published().items()}
    del found[paths[0]], found[paths[-1]]
    assert found == whole["files"] | images["files"]
    assert {"results/published/shrink.csv", "results/published/report.html"} <= set(found)
    assert not [name for name in found if "old" in name]


def test_a_study_replaces_only_its_own_files_and_packs_its_splits():
    publish_all()
    before = published()
    write("results/own/shift.csv", "2")
    write("results/own/shift/trees/a.csv", "3")
    publish.publish(job("shift", splits=["results/own/shift/trees/a.csv"]))
    changed = {
        name: content for name, content in published().items() if content != before.get(name)
    }
    assert gzip.decompress(changed.pop("results/published/shift/trees/a.csv.gz")) == b"3"
    assert set(changed) == {"results/published/shift.csv", "results/published/runs/shift.json"}
    assert set(before) < set(published())


def refusal_of_the_report():
    before = published()
    with pytest.raises(ValueError, match="Run the target") as error:
        publish_report.publish_report(job("report"))
    assert published() == before
    return str(error.value)


def test_the_report_needs_every_study_unchanged_and_of_the_present_code(commit):
    assert "thesis is not published" in refusal_of_the_report()
    publish_all()
    write("figures/published/images/images.png", "edited")
    assert re.search("images.png has changed.*publish_images.*pacs.yaml", refusal_of_the_report())
    write("record.py", "changed")
    commit_all()
    start_a_run()
    publish.publish(job("thesis"))
    assert f"questions was published from commit {commit[:7]}" in refusal_of_the_report()


@pytest.mark.parametrize(
    "name", ["results/published/my [notes].txt", "figures/published/images/mine.png"]
)
def test_a_file_that_no_commit_holds_is_never_deleted(name):
    publish_all()
    write(name)
    before = published()
    with pytest.raises(ValueError, match=f"not committed: {re.escape(name)}"):
        publish_report.publish_report(job("report"))
    if "images" in name:
        with pytest.raises(ValueError, match="not committed"):
            publish.publish(job("images"))
    assert published() == before
    commit_all()
    publish_report.publish_report(job("report"))
    assert name not in published()


def test_the_report_can_be_written_twice_without_a_commit():
    publish_all()
    publish_report.publish_report(job("report"))
    before = published()
    publish_all()
    publish_report.publish_report(job("report"))
    assert published() == before


def test_the_report_refuses_too_much(monkeypatch):
    publish_all()
    monkeypatch.setattr(publish_report, "MAX_BYTES", 100)
    with pytest.raises(ValueError, match="the limit is 100"):
        publish_report.publish_report(job("report"))


def test_the_run_on_images_has_a_guide_of_its_own(root):
    name = "shift_images.csv"
    shutil.copy(root / "results/published/images" / name, "results/own")
    write("figures/own/shift_images.png")
    publish.publish(job("images", [f"results/own/{name}", "figures/own/shift_images.png"]))
    folder = Path("results/published/images")
    links = re.findall(r"\]\(([^)#]+)\)", (folder / "README.md").read_text())
    assert {Path(link).suffix for link in links} == {".json", ".csv", ".png"}
    assert all((folder / link).exists() for link in links)
    assert str(folder / "README.md") in json.loads((folder / "run.json").read_bytes())["files"]


@pytest.mark.parametrize("file", ["record.py", "untracked.yaml"])
def test_a_dirty_checkout_is_refused(file):
    before = published()
    write(file, "changed")
    for step in (publish.check, publish.publish, publish_report.publish_report):
        with pytest.raises(ValueError, match=f"clean checkout.*{file}"):
            step(job("shrink"))
    commit_all()
    with pytest.raises(ValueError, match="changed during the run"):
        publish.publish(job("shrink"))
    assert published() == before


def test_other_settings_are_refused():
    with pytest.raises(ValueError, match="has others for seed, shrink"):
        publish.publish(job("thesis", departures=["seed", "shrink"]))


def test_another_version_of_a_library_is_refused():
    write("requirements.lock", "numpy==1.0\n")
    commit_all()
    with pytest.raises(ValueError, match=r"locked environment, which has numpy==1\.0"):
        publish.check(job("images"))


def test_installed_code_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(record, "__file__", str(tmp_path / ".venv/record.py"))
    with pytest.raises(ValueError, match="needs a git checkout"):
        publish.check(job("images"))

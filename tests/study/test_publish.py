"""What `publish` refuses, and what it records."""

import hashlib
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from boostprune.study import publish
from boostprune.study.engine import record
from boostprune.study.engine.job import Job

FILES = ["results/own/a.csv", "figures/own/a.png"]
SETTINGS = {"results": "results/own", "lock": "requirements.lock"}
SHIFT = {"datasets": ["pacs"], "images": {"seeds": 3, "members": 10}}
ON_IMAGES = Job(SETTINGS | {"shift": SHIFT}, "", {"files": FILES}, {})


def commit_all():
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["add", "."], [*who, "commit", "-qm", "A change"]):
        subprocess.run(["git", *command], check=True)


def published():
    return {str(path) for path in Path().glob("*/published/**/*.*")}


@pytest.fixture(autouse=True)
def checkout(root, tmp_path, monkeypatch):
    """A clean checkout with an earlier publication, in which a run has just finished."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(record, "__file__", str(tmp_path / "record.py"))
    for path in map(Path, [*FILES, "results/published/images/old.csv", "results/published/b.csv"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("1")
    Path("record.py").touch()
    Path(".gitignore").write_text((root / ".gitignore").read_text())
    lock = f"# a comment\nnumpy=={np.__version__}\nnumpy==1.0 ; python_version < '3'\nabsent==1\n"
    Path("requirements.lock").write_text(lock)
    subprocess.run(["git", "init", "-q"], check=True)
    commit_all()
    record.save_record("results/own/run.json", {"seed": 0, "mirror": str(tmp_path)})


def test_both_runs_are_published_from_one_commit(root, monkeypatch):
    publish.publish_images(ON_IMAGES)
    images = {"results/published/images/a.csv", "figures/published/images/a.png"}
    assert published() == {*images, "results/published/images/run.json", "results/published/b.csv"}

    whole = pd.concat(map(pd.read_csv, root.glob("results/published/datasets/*.csv.gz")))
    monkeypatch.setattr(publish, "read_csv", lambda _: whole)
    inputs = {"files": FILES, "scores": [], "other_scores": [], "page": FILES[0]}
    publish.publish(Job(SETTINGS, "", inputs, {}))
    paths = ["results/published/run.json", "results/published/images/run.json"]
    main, on_images = (json.loads(Path(path).read_text()) for path in paths)
    assert set(on_images["files"]) == images
    assert published() == {*main["files"], *images, *paths}
    assert set(main["files"].values()) == {hashlib.sha256(b"1").hexdigest()}
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    assert main["commit"] == on_images["commit"] == head
    assert main["libraries"]["numpy"] == np.__version__
    assert main["config"] == {"seed": 0, "mirror": True}


def test_a_published_run_has_a_guide_of_its_own(root):
    name = "shift_images.csv"
    shutil.copy(root / "results/published/images" / name, "results/own")
    Path("figures/own/shift_images.png").touch()
    files = [f"results/own/{name}", "figures/own/shift_images.png"]
    publish.publish_images(Job(ON_IMAGES.settings, "", {"files": files}, {}))
    folder = Path("results/published/images")
    links = re.findall(r"\]\(([^)#]+)\)", (folder / "README.md").read_text())
    assert {Path(link).suffix for link in links} == {".json", ".csv", ".png"}
    assert all((folder / link).exists() for link in links)
    assert str(folder / "README.md") in json.loads((folder / "run.json").read_bytes())["files"]


@pytest.mark.parametrize("file", ["record.py", "untracked.yaml"])
def test_a_dirty_checkout_is_refused(file):
    before = published()
    Path(file).write_text("changed")
    for step in (publish.check, publish.publish_images):
        with pytest.raises(ValueError, match=f"clean checkout.*{file}"):
            step(ON_IMAGES)
    commit_all()
    with pytest.raises(ValueError, match="changed during the run"):
        publish.publish_images(ON_IMAGES)
    assert published() == before


def test_another_version_of_a_library_is_refused():
    Path("requirements.lock").write_text("numpy==1.0\n")
    commit_all()
    with pytest.raises(ValueError, match=r"locked environment, which has numpy==1\.0"):
        publish.check(ON_IMAGES)


def test_installed_code_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(record, "__file__", str(tmp_path / ".venv/record.py"))
    with pytest.raises(ValueError, match="needs a git checkout"):
        publish.check(ON_IMAGES)

"""Run the examples of the README and the docs, page by page, in order.

A block whose first line is `# name.ext` is saved under that name. Snakemake commands run on
fewer splits and with no download. The quick study is only planned, since .ci/run runs it, and so is
the long run on PACS.
"""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import boostprune
from boostprune.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SMALLER = ["repeats=1", "folds=2", "shift={seeds: 2}"]


def run_command(line):
    words = shlex.split(line.removeprefix("./with-env "), comments=True)
    if words[0] == "boostprune":
        assert main(words[1:]) == 0
    elif words[0] == "snakemake":
        if "config/pacs.yaml" in words:
            pytest.importorskip("transformers")
        if {"config/quick.yaml", "config/pacs.yaml"} & set(words):
            words.append("--dry-run")
        else:
            words += ["--config"] * ("--config" not in words) + SMALLER
            words += ["datasets=[wine]"] * ("--configfile" not in words)
        command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", *words[1:]]
        subprocess.run(command, check=True)
    else:
        assert words[0] in ("pytest", "pip")  # .ci/run does both


def with_marks(page):
    is_slow = re.search("^snakemake |import torch", page.read_text(), re.MULTILINE)
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] if is_slow else [])


@pytest.mark.parametrize("page", list(map(with_marks, PAGES)))
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    text, names = page.read_text(), {}
    for link in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    monkeypatch.chdir(tmp_path)
    (tmp_path / "config").symlink_to(ROOT / "config")
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if saved := re.match(r"# (\w+\.\w+)\n", code):
            Path(saved[1]).write_text(code)
        elif language == "python":
            if "import torch" in code:
                pytest.importorskip("torch")
            exec(code, names)
        else:
            assert language == "sh"
            for line in code.splitlines():
                run_command(line)


def test_the_api_reference_is_complete_and_current():
    maker = runpy.run_path(str(ROOT / "docs/make_api.py"))
    assert set(boostprune.__all__) <= set(" ".join(maker["GROUPS"].values()).split())
    assert (ROOT / "docs/api.md").read_text() == maker["page"](), "Run python docs/make_api.py"

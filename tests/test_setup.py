"""`with-env`, with real environments and a pip that only notes what it is asked to install."""

import shlex
import shutil
import subprocess
import sys

import pytest

PIP = """import os, sys
print(sys.argv[-1], file=open(os.environ["NOTES"], "a"))
sys.exit("BROKEN" in os.environ)
"""


class Clone:
    def __init__(self, folder, root):
        self.folder, self.notes = folder, folder / "notes"
        for name in ("with-env", "pyproject.toml", "requirements.lock"):
            shutil.copy(root / name, folder)
        for name in ("bin", "site", "home"):
            (folder / name).mkdir()
        for tool in ("dirname", "cat", "cksum", "mkdir", "sh"):
            (folder / "bin" / tool).symlink_to(shutil.which(tool))
        for command in ("snakemake", "boostprune", "pytest", "pip"):
            self.script(command, "")
        (folder / "site/pip.py").write_text(PIP)
        (folder / "site/ensurepip.py").touch()
        (folder / "site/sitecustomize.py").write_text(
            "import os, platform, sys\n"
            "if 'MINOR' in os.environ:\n"
            "    sys.version_info = (3, int(os.environ['MINOR']), 0)\n"
            "    platform.python_version = lambda: '3.%d.0' % sys.version_info[1]\n"
        )

    def script(self, name, text):
        (self.folder / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
        (self.folder / "bin" / name).chmod(0o755)

    def add_python(self, name, minor=None):
        """The running interpreter, which reports another version if `minor` is given."""
        claim = f"export MINOR={minor}\n" * bool(minor)
        self.script(name, f'{claim}exec {shlex.quote(sys.executable)} "$@"')

    def run(self, line, **variables):
        places = {"PATH": "bin", "PYTHONPATH": "site", "HOME": "home", "NOTES": "notes"}
        env = {name: str(self.folder / place) for name, place in places.items()} | variables
        command = [self.folder / "with-env", *shlex.split(line)]
        return subprocess.run(command, env=env, capture_output=True, text=True)

    def installs(self):
        return self.notes.read_text().split() if self.notes.exists() else []


@pytest.fixture
def clone(tmp_path, root):
    if sys.version_info >= (3, 14):
        pytest.skip("these tests hide the compiler that Python 3.14 needs")
    clone = Clone(tmp_path, root)
    clone.add_python("python3")
    return clone


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("snakemake --cores 2 --configfile config/quick.yaml", "."),
        ("snakemake --cores 8", "."),
        ("snakemake -c2 tables --config study=shrunk 'datasets=[wine]' mirror=/published", "."),
        ("boostprune study --full", "."),
        ("snakemake --cores 2 shrink --configfile config/quick.yaml", ".[test]"),
        ("snakemake --cores 2 savings_shrunk", ".[test]"),
        ("snakemake --cores 2 publish --configfile config/publish.yaml", ".[test]"),
        ("snakemake --cores 2 --configfile config/quick.yaml mine.yaml", ".[test]"),
        ("snakemake --cores 2 --configfile=mine.yaml", ".[test]"),
        ("snakemake --config 'ensemble={class: xgboost.XGBClassifier}'", ".[test]"),
        ("boostprune shrink model.txt", ".[test]"),
    ],
)
def test_only_the_thesis_study_does_without_the_test_packages(clone, line, target):
    assert clone.run(line).returncode == 0
    assert clone.installs() == [target]


def test_an_environment_grows_when_needed_and_follows_the_lock(clone):
    for line in ("snakemake", "snakemake", "pytest", "snakemake", "pytest"):
        clone.run(line)
    assert clone.installs() == [".", ".[test]"]
    (clone.folder / "requirements.lock").write_text("numpy==2.0\n")
    clone.run("snakemake")
    assert clone.installs() == [".", ".[test]", ".[test]"]


@pytest.mark.parametrize(
    ("minor", "reason"), [(10, "3.11 to 3.14"), (15, "3.11 to 3.14"), (14, "a C compiler")]
)
def test_an_unsuitable_python_is_passed_over_or_refused(clone, minor, reason):
    clone.add_python("python3", minor)
    refusal = clone.run("snakemake").stderr
    assert f"it is Python 3.{minor}.0" in refusal and reason in refusal and "python.org" in refusal
    assert not (clone.folder / ".venv").exists()
    clone.add_python("python3.12")
    assert reason in clone.run("snakemake", PYTHON="python3").stderr
    assert clone.run("snakemake").returncode == 0


@pytest.mark.parametrize("first", [{}, {"BROKEN": "1"}])
def test_naming_another_python_replaces_the_environment_and_nothing_else_does(clone, first):
    assert bool(clone.run("snakemake", **first).returncode) == bool(first)
    (own := clone.folder / ".venv/own").touch()
    assert clone.run("snakemake", PYTHON="python3").returncode == 0
    assert own.exists() and len(clone.installs()) == 1 + bool(first)
    clone.add_python("other", 13 if sys.version_info[1] != 13 else 12)
    assert clone.run("snakemake", PYTHON="other").returncode == 0
    assert not own.exists() and len(clone.installs()) == 2 + bool(first)


def test_caches_move_into_the_clone_only_if_the_home_is_unwritable(clone):
    line = "sh -c 'echo $XDG_CACHE_HOME'"
    assert clone.run(line).stdout == "\n"
    below_a_file = str(clone.folder / "with-env/home")  # which not even root can make
    assert clone.run(line, HOME=below_a_file).stdout == f"{clone.folder}/.cache\n"


def test_a_library_that_cannot_load_is_skipped_with_the_remedy(tmp_path, monkeypatch):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(pytest.skip.Exception, match=r"brew install libomp.*libomp\.dylib"):
        import lightgbm  # noqa: F401

"""Copy one full run to the folders that the repository keeps, with a record of what made it."""

import gzip
import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from packaging.requirements import Requirement

from boostprune.output.tidy import read_csv
from boostprune.study.engine import record
from boostprune.study.engine.job import Job
from boostprune.study.package.descriptor import write_package
from boostprune.study.thesis.numbers import SPLITS, published

MAX_BYTES = 30_000_000
IMAGES = "published/images"  # from a run of its own
RECORD = "run.json"
LEAST_SEEDS, LEAST_MEMBERS = 3, 10


def check(job: Job) -> None:
    """Refuse a mere trial on images, code that no commit holds, and unlocked libraries."""
    if "shift" in job.settings:
        _check_images(job.settings["shift"])
    if record.commit() == record.NO_CHECKOUT:
        raise ValueError("Publishing needs a git checkout, so that the run can name its commit.")
    if changes := record.changes():
        raise ValueError(
            f"Publishing needs a clean checkout. These have changed: {', '.join(changes[:5])}. "
            "Commit or remove them."
        )
    lines = Path(job.settings["lock"]).read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if line and not line.startswith("#")]
    versions = record.installed()
    for pin in pins:
        applies = pin.name in versions and (pin.marker is None or pin.marker.evaluate())
        if applies and versions[pin.name] not in pin.specifier:
            raise ValueError(
                f"Publishing needs the locked environment, which has {pin.name}{pin.specifier}, "
                f"and this one has {versions[pin.name]}. Run it through ./with-env."
            )


def publish(job: Job) -> None:
    """Replace both published folders, unless the run is partial or too large."""
    splits = read_csv(job.input["scores"]).groupby("dataset")["split"].nunique()
    if (splits.reindex(published("test_error")["dataset"].unique()) != SPLITS).any():
        raise ValueError(f"Only a run of all 27 datasets with {SPLITS} splits can be published.")
    with tempfile.TemporaryDirectory(dir=job.settings["results"]) as folder:
        staged = _stage(Path(folder), job.input["files"])
        for path in map(Path, [*job.input["scores"], *job.input["other_scores"]]):
            packed = gzip.compress(path.read_bytes(), mtime=0)
            _store(staged["results"].joinpath(*path.parts[2:-1], f"{path.name}.gz"), packed)
        _store(staged["results"] / "report.html", Path(job.input["page"]).read_bytes())
        runs = (Path(IMAGES).name,) if Path("results", IMAGES).is_dir() else ()
        write_package(staged["results"], staged["figures"], "published", runs)
        _add_record(job, staged, "published")
        for root, source in staged.items():
            if Path(root, IMAGES).is_dir():
                shutil.copytree(Path(root, IMAGES), source / Path(IMAGES).name)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*"))
        if size > MAX_BYTES:
            raise ValueError(f"The run takes {size:,} bytes; the limit is {MAX_BYTES:,}.")
        _move_in(staged, "published")


def publish_images(job: Job) -> None:
    """Replace the published run on images."""
    with tempfile.TemporaryDirectory(dir=job.settings["results"]) as folder:
        staged = _stage(Path(folder), job.input["files"])
        write_package(staged["results"], staged["figures"], IMAGES)
        _add_record(job, staged, IMAGES)
        _move_in(staged, IMAGES)


def _check_images(shift: dict) -> None:
    images = shift["images"]
    is_large = images["seeds"] >= LEAST_SEEDS and images["members"] >= LEAST_MEMBERS
    if "pacs" not in shift["datasets"] or not is_large:
        raise ValueError(
            f"Only a run on pacs with {LEAST_SEEDS} seeds and {LEAST_MEMBERS} members or more can "
            "be published. Use `--configfile config/pacs.yaml`."
        )


def _add_record(job: Job, staged: dict[str, Path], name: str) -> None:
    """Store the record that the run wrote as it started, with the hash of every file."""
    check(job)
    run = json.loads(Path(job.settings["results"], RECORD).read_bytes())
    if (run["commit"], run["libraries"]) != (record.commit(), record.installed()):
        raise ValueError(
            "The checkout or its libraries changed during the run. Run the same command again, "
            "which redoes just what depends on the change."
        )
    # A mirror is a folder of one machine, and what came from it was checked by its content.
    run["config"] = {k: bool(v) if k.endswith("mirror") else v for k, v in run["config"].items()}
    run["files"] = {
        f"{root}/{name}/{path.relative_to(folder)}": hashlib.sha256(path.read_bytes()).hexdigest()
        for root, folder in staged.items()
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }
    _store(staged["results"] / RECORD, record.as_text(run).encode())


def _stage(folder: Path, files: list[str]) -> dict[str, Path]:
    """Copy a study's files into `folder`. Return where its results and its figures now are."""
    staged = {root: folder / root for root in ("results", "figures")}
    for path in map(Path, files):
        _store(staged[path.parts[0]].joinpath(*path.parts[2:]), path.read_bytes())
    return staged


def _move_in(staged: dict[str, Path], name: str) -> None:
    for root, source in staged.items():
        Path(root, name).parent.mkdir(exist_ok=True)
        if Path(root, name).exists():
            shutil.move(Path(root, name), source.with_name(f"old_{root}"))
        shutil.move(source, Path(root, name))


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)

"""Copy one study to the folders that the repository keeps, with a record of what made it."""

import gzip
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement

from boostprune.core.files import atomic, write_text
from boostprune.study.engine import record
from boostprune.study.engine.job import Job
from boostprune.study.package.descriptor import DESCRIPTOR, PAGE, write_package

PUBLISHED, IMAGES = "published", "published/images"  # the second has a config of its own
RECORD = "run.json"
RECORDS = {
    study: Path("results", PUBLISHED, "runs", f"{study}.json")
    for study in ("thesis", "questions", "shift", "shrink")
} | {"images": Path("results", IMAGES, RECORD)}
LEAST_SEEDS, LEAST_MEMBERS = 3, 10


def check(job: Job) -> None:
    """Refuse a mere trial, code that no commit holds, and unlocked libraries."""
    if job.settings["study"] == "images":
        _check_images(job.settings["shift"])
    elif departures := job.settings["departures"]:
        raise ValueError(
            "Only the settings of config/publish.yaml can be published, and this run has others "
            f"for {', '.join(departures)}. Use `--configfile config/publish.yaml`."
        )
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
    """Replace the files of one study, and leave those of the others as they are.

    The record is written last, so the files of a killed job do not match it.
    """
    run, study = checked_record(job), job.settings["study"]
    folder = IMAGES if study == "images" else PUBLISHED
    contents = {path: path.read_bytes() for path in map(Path, job.input["files"])}
    for path in map(Path, job.input["splits"]):
        contents[path.with_suffix(".csv.gz")] = gzip.compress(path.read_bytes(), mtime=0)
    written = [Path(path.parts[0], folder, *path.parts[2:]) for path in contents]
    outdated = leftovers([*written, RECORDS[study]], IMAGES) if study == "images" else []
    for path, content in zip(written, contents.values(), strict=True):
        with atomic(path) as temporary:
            temporary.write_bytes(content)
    if study == "images":
        remove(outdated)
        written += write_package(Path("results", IMAGES), Path("figures", IMAGES), IMAGES)
    save_record(RECORDS[study], run, written)
    print(f"Published {len(written)} files of the study {study}, at commit {run['commit']}")


def checked_record(job: Job) -> dict[str, Any]:
    """Return the record that the run wrote as it started, if that still holds."""
    check(job)
    run = json.loads(Path(job.settings["results"], RECORD).read_bytes())
    if (run["commit"], run["libraries"]) != (record.commit(), record.installed()):
        raise ValueError(
            "The checkout or its libraries changed during the run. Run the same command again, "
            "which redoes just what depends on the change."
        )
    # A mirror is a folder of one machine, and what came from it was checked by its content.
    run["config"] = {k: bool(v) if k.endswith("mirror") else v for k, v in run["config"].items()}
    return run


def save_record(path: Path, run: dict[str, Any], files: Iterable[Path]) -> None:
    """Store a run's record with the hash of each of its files."""
    hashes = {file.as_posix(): sha256(file) for file in sorted(files)}
    write_text(path, record.as_text(run | {"files": hashes}))


def sha256(file: Path) -> str | None:
    """Return a file's hash, or None if it is not there. `plan.file_hash` would cache it."""
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else None


def files_in(folder: str) -> set[Path]:
    """Return all results and figures of a published folder."""
    paths = (path for root in ("results", "figures") for path in Path(root, folder).rglob("*"))
    return set(filter(Path.is_file, paths))


def leftovers(kept: Iterable[Path], folder: str) -> list[Path]:
    """Return the other files of a folder. Refuse any that git could not bring back once deleted."""
    rewritten = {Path("results", folder, name) for name in (RECORD, PAGE, DESCRIPTOR)}
    others = files_in(folder) - set(kept)
    if unsaved := record.uncommitted(sorted(others - rewritten)):
        raise ValueError(
            "Publishing deletes the files that no study made, and these are not committed: "
            f"{', '.join(map(str, unsaved[:5]))}. Move or delete them."
        )
    return sorted(others)


def remove(files: Iterable[Path]) -> None:
    """Delete what an earlier publication left."""
    for path in files:
        print(f"Removed {path}")
        path.unlink()


def _check_images(shift: dict) -> None:
    images = shift["images"]
    is_large = images["seeds"] >= LEAST_SEEDS and images["members"] >= LEAST_MEMBERS
    if "pacs" not in shift["datasets"] or not is_large:
        raise ValueError(
            f"Only a run on pacs with {LEAST_SEEDS} seeds and {LEAST_MEMBERS} members or more can "
            "be published. Use `--configfile config/pacs.yaml`."
        )

"""Copy one full run to the folders that the repository keeps."""

import gzip
import shutil
import tempfile
from pathlib import Path

from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.thesis.numbers import SPLITS, published

MAX_BYTES = 30_000_000
IMAGES = "published/images"  # from a run of its own
LEAST_SEEDS, LEAST_MEMBERS = 3, 10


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
        for root, source in staged.items():
            if Path(root, IMAGES).is_dir():
                shutil.copytree(Path(root, IMAGES), source / Path(IMAGES).name)
        size = sum(file.stat().st_size for file in Path(folder).rglob("*"))
        if size > MAX_BYTES:
            raise ValueError(f"The run takes {size:,} bytes; the limit is {MAX_BYTES:,}.")
        _move_in(staged, "published")


def publish_images(job: Job) -> None:
    """Replace the published run on images, unless this one is a mere trial."""
    shift, images = job.settings["shift"], job.settings["shift"]["images"]
    is_large = images["seeds"] >= LEAST_SEEDS and images["members"] >= LEAST_MEMBERS
    if "pacs" not in shift["datasets"] or not is_large:
        raise ValueError(
            f"Only a run on pacs with {LEAST_SEEDS} seeds and {LEAST_MEMBERS} members or more can "
            "be published. Use `--configfile config/pacs.yaml`."
        )
    with tempfile.TemporaryDirectory(dir=job.settings["results"]) as folder:
        _move_in(_stage(Path(folder), job.input["files"]), IMAGES)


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

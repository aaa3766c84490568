"""Copy one full run to the folders that the repository keeps."""

import gzip
import shutil
import tempfile
from pathlib import Path

from boostprune.core.tidy import read_csv
from boostprune.study.job import Job
from boostprune.study.thesis_numbers import SPLITS, published

MAX_BYTES = 20_000_000


def publish(job: Job) -> None:
    """Replace both published folders, unless the run is partial or too large."""
    splits = read_csv(job.input["scores"]).groupby("dataset")["split"].nunique()
    if (splits.reindex(published("test_error")["dataset"].unique()) != SPLITS).any():
        raise ValueError(f"Only a run of all 27 datasets with {SPLITS} splits can be published.")
    with tempfile.TemporaryDirectory(dir=job.settings["results"]) as folder:
        staged = {root: Path(folder, root) for root in ("results", "figures")}
        for path in map(Path, job.input["files"]):
            _store(staged[path.parts[0]].joinpath(*path.parts[2:]), path.read_bytes())
        for path in map(Path, [*job.input["scores"], *job.input["other_scores"]]):
            packed = gzip.compress(path.read_bytes(), mtime=0)
            _store(staged["results"].joinpath(*path.parts[2:-1], f"{path.name}.gz"), packed)
        _store(staged["results"] / "report.html", Path(job.input["page"]).read_bytes())
        size = sum(file.stat().st_size for file in Path(folder).rglob("*"))
        if size > MAX_BYTES:
            raise ValueError(f"The run takes {size:,} bytes; the limit is {MAX_BYTES:,}.")
        for root, source in staged.items():
            if Path(root, "published").exists():
                shutil.move(Path(root, "published"), Path(folder, f"old_{root}"))
            shutil.move(source, Path(root, "published"))


def _store(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)

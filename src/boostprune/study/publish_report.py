"""Join the published studies in a report and a guide. It needs their files, and no cache."""

import json
from dataclasses import replace
from pathlib import Path

from boostprune.study import publish
from boostprune.study.engine.job import Job
from boostprune.study.package.descriptor import write_package
from boostprune.study.publish import IMAGES, PUBLISHED, RECORD, RECORDS
from boostprune.study.report import report

MAX_BYTES = 30_000_000


def publish_report(job: Job) -> None:
    """Write the report, the guide and the record of the whole, and remove what no study made."""
    run = publish.checked_record(job)
    files = [file for study in RECORDS for file in _files_of(study, run["commit"])]
    if (size := sum(file.stat().st_size for file in files)) > MAX_BYTES:
        raise ValueError(f"The studies take {size:,} bytes; the limit is {MAX_BYTES:,}.")
    results, figures = Path("results", PUBLISHED), Path("figures", PUBLISHED)
    outdated = publish.leftovers([*files, results / "report.html"], PUBLISHED)
    report(replace(job, settings=job.settings | {"results": str(results), "figures": str(figures)}))
    publish.remove(outdated)
    write_package(results, figures, PUBLISHED, (Path(IMAGES).name,))
    own = publish.files_in(PUBLISHED) - publish.files_in(IMAGES)
    publish.save_record(results / RECORD, run, own)


def _files_of(study: str, commit: str) -> list[Path]:
    """Return a study's files and its record, if this commit made them and they are unchanged."""
    config = "pacs" if study == "images" else "publish"
    remedy = f"Run the target publish_{study} with `--configfile config/{config}.yaml`."
    if not RECORDS[study].is_file():
        raise ValueError(f"The study {study} is not published. {remedy}")
    run = json.loads(RECORDS[study].read_bytes())
    if run["commit"] != commit:
        raise ValueError(
            f"The study {study} was published from commit {run['commit'][:7]}, and the code is "
            f"now that of {commit[:7]}. {remedy}"
        )
    for file, expected in run["files"].items():
        if publish.sha256(Path(file)) != expected:
            raise ValueError(f"{file} has changed since it was published. {remedy}")
    return [RECORDS[study], *map(Path, run["files"])]

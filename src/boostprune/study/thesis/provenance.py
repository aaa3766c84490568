"""Table 1, and where each dataset came from."""

import pandas as pd

from boostprune.core.files import read_archive
from boostprune.study.datasets.generators import TEST_ROWS
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis


@analysis
def datasets(job: Job, out: Outputs) -> None:
    """Write the provenance table and Table 1."""
    rows = [
        {"dataset": name, **read_archive(path, "data", key)[1]}
        for name, path, key in job.settings["data"]
    ]
    counts = ["rows", "features", "classes", "nominal", "missing_cells"]
    columns = ["dataset", "source", *counts, "numeric_sum", "content_sha256", "warning"]
    table = pd.DataFrame(rows).reindex(columns=columns).astype(dict.fromkeys(counts, "Int64"))
    out.csv("provenance", table)
    folds = f"{job.settings['folds']}-fold CV"
    tests = {"folds": folds, "grouped folds": f"{folds}, grouped", "given": "Given splits"}
    tests["fresh draws"] = f"{TEST_ROWS} cases"
    table["test"] = table["dataset"].map(job.settings["splitting"]).map(tests)
    caption = "Datasets and testing methods."
    if "grouped folds" in job.settings["splitting"].values():
        caption += " Grouped folds keep all rows of a group in one fold."
    layout = table[["dataset", "rows", "test", "features", "classes"]]
    out.table("table1", layout.rename(columns=str.capitalize), caption)

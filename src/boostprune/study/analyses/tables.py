"""Tables 1 and 4-9, and the rank tests with their diagrams (Figures 8-10)."""

import pandas as pd

from boostprune.core.files import read_archive
from boostprune.data.generators import TEST_ROWS
from boostprune.study import style
from boostprune.study.analyses.outputs import Outputs, analysis
from boostprune.study.cd_diagram import cd_diagram
from boostprune.study.job import Job
from boostprune.study.markup import ranked_cells
from boostprune.study.statistics import all_pairs, nemenyi_p, rank_methods
from boostprune.study.summary import by_method, summarise
from boostprune.study.tidy import read_csv

MARKS = "The best is bold and the second underlined."
VOTE_IN_WORDS = {
    "mixed": "The full pool and early stopping vote with weights, and the others by majority.",
    "majority": "All vote by majority.",
    "weighted": "All vote with weights.",
}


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
    tests = {True: f"{TEST_ROWS} cases", False: f"{job.settings['folds']}-fold CV"}
    table["test"] = table["source"].eq("generator").map(tests)
    layout = table[["dataset", "rows", "test", "features", "classes"]]
    out.table("table1", layout.rename(columns=str.capitalize), "Datasets and testing methods.")


@analysis
def results(job: Job, out: Outputs) -> None:
    """Write the means, their tables, and the tests at each k."""
    scores = read_csv(job.input["scores"])
    objective, error = summarise(scores, "objective"), summarise(scores, "test_error")
    out.csv("objective", objective)
    out.csv("test_error", error)
    alpha, notice = job.settings["significance"], job.settings["notice"]
    ranks, pairs = [], []
    for k, objective_name, error_name in job.settings["tables"]:
        at_k = error[error["k"] == k]
        means = by_method(at_k)
        where = f"at k = {k}, over {at_k['n'].min()} splits. {MARKS}"
        caption = f"Mean training g̃ {where} The full pool's is scaled by (k/T)^2. {notice}"
        cells = ranked_cells(by_method(objective[objective["k"] == k]))
        out.table(objective_name, headed(cells), caption)
        cells = ranked_cells(means, by_method(at_k, values="sd"))
        voting = VOTE_IN_WORDS[job.settings["vote"]]
        out.table(error_name, headed(cells), f"Test error (%, mean ± sd) {where} {voting} {notice}")
        ranking = rank_methods(means, alpha)
        out.figure(f"cd_k{k}", cd_diagram(ranking, f"Test error at k = {k}"))
        ranks.append(ranking.table().assign(k=k))
        paired = all_pairs(means, alpha)
        nemenyi = {} if ranking.note else nemenyi_p(means).stack().to_dict()
        named = zip(paired["method"], paired["reference"], strict=True)
        paired["nemenyi_p"] = [nemenyi.get(pair, float("nan")) for pair in named]
        pairs.append(paired.assign(k=k))
    for name, parts in (("ranks", ranks), ("paired", pairs)):
        out.csv(name, pd.concat(parts).set_index("k").reset_index())


def headed(cells: pd.DataFrame) -> pd.DataFrame:
    """Turn the index into columns, and give all columns their printed names."""
    return cells.reset_index().rename(columns=style.label)

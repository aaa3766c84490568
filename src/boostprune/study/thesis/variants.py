"""Table 2: four variants of boosting."""

from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.captions import MARKS, VOTE_IN_WORDS, headed
from boostprune.study.render.markup import ranked_cells
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.summary import by_method, summarise
from boostprune.study.thesis.numbers import published


@analysis
def variants(job: Job, out: Outputs) -> None:
    """Write the test errors beside the thesis's."""
    scores = read_csv(job.input["scores"])
    sizes = scores.groupby("arm")["k"].max()
    table = summarise(scores, "test_error").rename(columns={"arm": "variant"})
    table.insert(2, "T", table["variant"].map(sizes))
    thesis = published("boosting_variants").rename(columns={"mean": "thesis", "sd": "thesis_sd"})
    out.csv("boosting_variants", table.merge(thesis.drop(columns="table"), how="left"))
    rows = ["dataset", "variant", "k"]
    cells = ranked_cells(by_method(table, rows), by_method(table, rows, "sd"))
    caption = f"Test error (%, mean ± sd) of boosting variants over {table['n'].min()} splits."
    cells = cells.rename(lambda variant: variant.replace("_", " with "), level="variant")
    voting = VOTE_IN_WORDS[job.settings["vote"]]
    out.table("table2", headed(cells), f"{caption} {MARKS} {voting} {job.settings['notice']}")

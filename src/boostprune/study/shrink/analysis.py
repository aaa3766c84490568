"""Write the shrinking study's results, tables and figures."""

import pandas as pd

from boostprune.core.files import read_archive
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.shrink.figures import curves_figure, leads_figure
from boostprune.study.shrink.ratios import MEASURES, RUN, summary, with_best_rivals
from boostprune.study.shrink.tables import write_tables

_COLUMNS = [*RUN, "method", "rule", "setting", *MEASURES, "excess_interval"]


@analysis
def shrink(job: Job, out: Outputs) -> None:
    """Write one row for each chosen model, and all that follows from those."""
    rows = [row for path in job.input["runs"] for row in read_archive(path, "contest")[1]]
    rows_by_run = pd.DataFrame(rows, columns=_COLUMNS).sort_values(RUN, kind="stable")
    is_curve = rows_by_run["rule"] == "curve"
    models, curves = with_best_rivals(rows_by_run[~is_curve]), rows_by_run[is_curve]
    out.csv("shrink", models)
    out.csv("shrink_curves", curves[[*RUN, "method", "leaves", "test_loss", "excess"]])
    out.csv("shrink_summary", means := summary(models))
    write_tables(out, models, means)
    out.figure("shrink", leads_figure(models))
    out.figure("shrink_curves", curves_figure(models, curves))

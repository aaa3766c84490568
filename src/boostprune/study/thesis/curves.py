"""Figures 4 and 6: error against ensemble size."""

from boostprune.output import style
from boostprune.output.tidy import read_csv
from boostprune.study.engine.job import Job
from boostprune.study.render.outputs import Outputs, analysis
from boostprune.study.statistics.bands import repeat_means, with_interval
from boostprune.study.statistics.summary import summarise


@analysis
def curves(job: Job, out: Outputs) -> None:
    """Draw the training error of boosting, and the test error of each ordered ensemble."""
    scores, folds = read_csv(job.input["scores"]), job.settings["folds"]
    table = summarise(scores, "test_error").rename(columns={"mean": "test_error"})
    table["train_error"] = summarise(scores, "train_error")["mean"]
    out.csv("curves", table.drop(columns="sd"))
    datasets, arms = table["dataset"].unique(), scores["arm"].unique()
    training, column = style.panels(len(datasets), 1, (5.5, 3.3 * len(datasets)))
    testing, grid = style.panels(len(datasets), len(arms), (10, 3.4 * len(datasets)), sharey="row")
    for dataset, (single,), row in zip(datasets, column, grid, strict=True):
        for arm, axes in zip(arms, row, strict=True):
            shown = scores[(scores["dataset"] == dataset) & (scores["arm"] == arm)]
            for method, means in repeat_means(shown, "test_error", folds).items():
                style.band(axes, *with_interval(means), style.line(method) | {"markevery": 5})
            axes.set(title=f"{dataset}: {arm}", xlabel="Members")
            if arm == "boosting":
                means = repeat_means(shown, "train_error", folds)["early_stopping"]
                style.band(single, *with_interval(means), style.line("early_stopping"))
        row[0].set_ylabel("Test error (%)")
        single.set(title=f"{dataset}: boosting", xlabel="Members", ylabel="Training error (%)")
    style.legend_below(testing)
    out.figure("training_error", training)
    out.figure("ordered_ensembles", testing)

"""The verdicts in the report of `boostprune shrink`, other than those on flips."""

from collections.abc import Iterator
from dataclasses import replace

from boostprune.cli.parser import as_flag
from boostprune.shrinking.budget import LIMITS, SIZES, TOLERANCES
from boostprune.shrinking.comparison.gate import Gate
from boostprune.shrinking.comparison.result import ALL, Verdict
from boostprune.shrinking.outputs.each import never_varies
from boostprune.shrinking.report import ShrinkReport
from boostprune.shrinking.task import Task
from boostprune.shrinking.write import Choice
from boostprune.trees.tree_sum import TreeSum


def on_the_whole(choice: Choice) -> Verdict:
    """Return the verdict that the exit status follows."""
    asked = choice.task.budget.spelt((*SIZES, *LIMITS, *TOLERANCES, "max_flips"))
    text = " ".join(
        [f"The small model is within {asked or 'the default tolerance'}.", *choice.notes]
    )
    if choice.miss and choice.closest is None:
        text = f"{choice.miss} No model was made, so this report sets the original beside itself."
    elif choice.miss:
        text = f"{choice.miss} This report is of the model that came closest, which was not saved."
    return Verdict("budget", ALL, not choice.miss, " ".join([text, *choice.warnings]))


def on_sizes(choice: Choice, report: ShrinkReport) -> Iterator[Verdict]:
    """Yield one for each limit on a size, which is counted and so is its own bound."""
    found = report.table.loc["after"].to_dict()
    found |= {"depth": choice.tree_sum.depth, "features": len(report.features)}
    for name, allowed in choice.task.budget.given(SIZES + LIMITS).items():
        value = float(found[size := name.removeprefix("max_")])
        text = f"the small model has {value:,.10g}, for {as_flag(name)} {allowed:,.10g}."
        yield Verdict(size, ALL, value <= allowed, text, value, value, allowed)


def on_scores(task: Task, model: TreeSum) -> Iterator[Verdict]:
    """Yield one for each score under a tolerance. The default rule is no single number."""
    budget = task.budget
    if task.format.is_several:
        for (name, own), part in zip(task.outputs.items(), task.format.split(model), strict=True):
            for verdict in () if never_varies(own) else on_scores(own, part):
                yield replace(verdict, text=f"for the output {name}, {verdict.text}")
    elif budget.given(TOLERANCES):
        gate = Gate(**budget.given(TOLERANCES), confidence=task.criteria.confidence)
        for score, scoring in zip(task.scores, budget.scorings, strict=True):
            if scoring is not None or budget.tolerance is not None:
                yield gate.on_fall(str(score.name), ALL, score.original, score(model))

"""Say before a run that it has too few datasets for Wilcoxon's test to show anything."""

from collections.abc import Iterable, Iterator

from boostprune.study.engine.config import MAIN, Experiment
from boostprune.study.engine.plan import Plan
from boostprune.study.engine.snakemake_insides import Pending


def few_datasets_notices(plan: Plan, jobs: Iterable[Pending]) -> Iterator[str]:
    """Yield the notices for the experiments whose tests these jobs will run."""
    outputs = {job.rule: job.outputs for job in jobs}
    rules = {MAIN: "analyse_results"} | {
        name: f"analyse_{name}" for name, planned in plan.experiments.items() if planned.is_a_paper
    }
    for name, rule in rules.items():
        if rule in outputs:
            t_tests = next((path for path in outputs[rule] if path.endswith("t_tests.csv")), "")
            level = plan.config["significance"]
            if notice := few_datasets_notice(name, plan.experiments[name], level, t_tests):
                yield notice


def datasets_needed(significance: float, n_comparisons: int = 1) -> int:
    """Return the fewest datasets on which a two-sided, Holm-corrected test can reach a level.

    A method that wins on all n has the least p-value, 2 / 2ⁿ, which Holm's correction multiplies
    by the number of comparisons.
    """
    n_datasets = 1
    while n_comparisons * 2 / 2**n_datasets >= significance:
        n_datasets += 1
    return n_datasets


def few_datasets_notice(
    name: str, experiment: Experiment, significance: float, t_tests: str
) -> str:
    """Return the notice for one experiment, or "" if it has datasets enough.

    `t_tests` is the file with a test for each dataset, or "".
    """
    n_datasets, level = len(experiment.datasets), f"{100 * significance:g}%"
    n_methods = max(len(arm["methods"]) for arm in experiment.arms.values())
    # Its wins are against one baseline. The thesis's tables compare all pairs, with the full pool.
    n_comparisons = n_methods if experiment.is_a_paper else n_methods * (n_methods + 1) // 2
    alone, corrected = datasets_needed(significance), datasets_needed(significance, n_comparisons)
    if n_datasets >= corrected:
        return ""
    needs = f"It needs {alone} datasets for one comparison"
    if corrected > alone:
        needs += f", and {corrected} for the {n_comparisons} that are Holm-corrected together here"
    return (
        f"With {n_datasets} dataset{'s' * (n_datasets > 1)} in the experiment {name}, Wilcoxon's "
        f'test cannot reach {level}, so even a method that wins on all will read "not shown". '
        f"{needs}." + f" Each dataset gets a t-test of its own in {t_tests}." * bool(t_tests)
    )

"""Try the pruners' options on a toy pool, so that a bad value is refused before any training."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from boostprune.pruning.catalogue import BUILT_IN
from boostprune.study.engine.plan import Plan
from boostprune.study.engine.snakemake_insides import Pending

_MEMBERS, _ROWS, _K = 8, 20, 3


def try_options(plan: Plan, jobs: Iterable[Pending]) -> None:
    """Raise a ValueError if a built-in pruner refuses the options that these jobs will give it.

    Only the pruners know their limits. A plugin is not tried, as it may need real data. Nor is
    `exact`, which would have to be compiled in every run.
    """
    steps = (plan.steps[path] for job in jobs for path in job.outputs if path in plan.steps)
    wanted = {
        repr((part["method"], part["options"])): part
        for step in steps
        if step.function.endswith(":make_selections")
        for part in step.settings["parts"].values()
    }
    for part in wanted.values():
        if part["options"] and part["method"] in BUILT_IN and part["method"] != "exact":
            _try(part["method"], part["options"])


def _try(method: str, options: dict[str, Any]) -> None:
    from boostprune.pruning.problem import Problem  # these two are slow to import
    from boostprune.pruning.select import select

    chances = np.random.default_rng(0).dirichlet([1, 1], (_MEMBERS, _ROWS))
    problem = Problem(chances.argmax(axis=2), np.arange(_ROWS) % 2, probabilities=chances)
    try:
        select(problem, _K, method, 0, **options)
    except (TypeError, ValueError) as error:
        raise ValueError(f"Bad value in the options of {method}: {error}") from error

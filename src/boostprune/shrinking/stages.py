"""The five stages of shrinking, and the one way through them.

    read_task -> tune -> search -> accept -> write
          Task    Plan     Found    Choice    Result

Each takes a frozen value and returns one, so no answer depends on the order of calls. `shrink`, the
command, the curve, the study and the benchmarks all start from `read_task`. A limit on flips has
its own way from a Task to a Choice, in `flips`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import joblib
from threadpoolctl import threadpool_limits

from boostprune.core.checks import check_count
from boostprune.core.threads import threads
from boostprune.core.warn import warn
from boostprune.shrinking import sizes
from boostprune.shrinking.accept import accept, accept_at_once
from boostprune.shrinking.flips.cautions import lost_decision, repeated_rows
from boostprune.shrinking.flips.choose import choose_alike, miss_of_a_copy
from boostprune.shrinking.missed import missed_limit
from boostprune.shrinking.outputs.apart import choose_apart
from boostprune.shrinking.outputs.each import called
from boostprune.shrinking.outputs.flips import FlipTests, choose_each_alike
from boostprune.shrinking.progress import progress_bar
from boostprune.shrinking.search import search
from boostprune.shrinking.task import Task
from boostprune.shrinking.tune import tune
from boostprune.shrinking.write import Choice, Result, write


def solve(task: Task, progress: bool = False) -> Result:
    """Take a task through the other four stages. After a miss, the original stands if it may."""
    choice = choose(task, progress)
    if choice.miss:
        if task.is_sized or not sizes.fits(task, task.original) or miss_of_a_copy(task):
            raise missed_limit(choice)
        choice = replace(choice, warnings=(f"{choice.miss} The result is a copy.",), notes=())
    for warning in choice.warnings:
        warn(warning)
    return write(choice)


def choose(task: Task, progress: bool = False) -> Choice:
    """Tune, search and accept, with a progress bar if one is wanted."""
    with progress_bar(task, progress) as tick:
        if task.budget.max_flips is not None:
            return _reviewed((choose_each_alike if task.format.parts else choose_alike)(task, tick))
        if task.format.is_apart:
            return accept_at_once(task) or choose_apart(task, tick)
        return accept_at_once(task) or accept(search(tune(task), tick))


def _reviewed(choice: Choice) -> Choice:
    """Add what a limit on flips can hide."""
    task = choice.task
    if choice.miss:
        return choice
    if choice.trees is None:
        miss = miss_of_a_copy(task)
        return Choice(task, None, miss=miss, closest=task.original) if miss else choice
    each = list(FlipTests(task).each(choice.trees))
    lost = [
        f"For {called(task, [name])}: {text}" if task.format.is_several else text
        for name, test, own in each
        if (text := lost_decision(test, own))
    ]
    found = filter(None, [*lost[:1], repeated_rows(each[0][1])])
    return replace(choice, warnings=(*choice.warnings, *found))


@contextmanager
def using(n_jobs: int) -> Iterator[None]:
    """Give the kernels some threads, where -1 is all."""
    count = joblib.cpu_count() if n_jobs == -1 else check_count("n_jobs", n_jobs)
    # BLAS on one thread adds in one order, so the result does not depend on the machine's cores.
    with threads(count), threadpool_limits(1, "blas"):
        yield

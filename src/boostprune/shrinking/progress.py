"""A progress bar for a search, whose total is the number of steps that it is expected to take."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from boostprune.shrinking.search import Tick
from boostprune.shrinking.solver.path import sizes_between
from boostprune.shrinking.task import Task


@contextmanager
def progress_bar(task: Task, is_shown: bool) -> Iterator[Tick]:
    """Yield what to call at each step. The total is raised if the search outlasts it."""
    layout = "{l_bar}{bar}| {n_fmt}/{total_fmt} steps [{elapsed}{postfix}]"
    with tqdm(total=expected_steps(task), bar_format=layout, disable=not is_shown) as bar:

        def tick(n_leaves: int) -> None:
            bar.total = max(bar.total, bar.n + 2)
            bar.set_postfix(leaves=n_leaves, refresh=False)
            bar.update()

        yield tick
        bar.total = bar.n = max(bar.n, 1)  # a search can end early


def expected_steps(task: Task) -> int:
    """Return the length of the paths that a search walks, unless a model passes early."""
    budget, settings, whole = task.budget, task.settings, task.original.n_leaves
    smallest = min(task.writer.tree_sum.n_groups, whole)
    if not task.is_sized:
        return len(sizes_between(smallest, whole, settings.step))
    wanted = budget.likely_leaves or whole
    size = max(min(wanted, whole), smallest)
    steps = len(sizes_between(smallest, size, settings.coarse_step))
    is_cut = settings.near * size >= whole and not task.original.is_mean
    return steps + is_cut * len(sizes_between(size, whole, settings.step))

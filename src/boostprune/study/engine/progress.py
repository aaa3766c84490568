"""What a run says at its start, after each job and at its end."""

import time
from collections.abc import Iterator
from pathlib import Path

from boostprune.study.engine.plan import Plan
from boostprune.study.engine.snakemake_insides import Pending
from boostprune.study.engine.step import CACHE, Step
from boostprune.study.engine.work import n_splits, seconds_of

# The guess counts as this share of a run at the guessed pace, so a slow start does not rule.
TRUST_IN_GUESS = 0.1
MOST_FILES_NAMED = 3
_OTHER_STAGES = {
    "savings_": "measure what pruning saves",
    "time_": "time the pruners",
    "shift_": "study domain shift",
    "image_": "study images",
    "shrink_": "shrink models",
}


class Progress:
    """The jobs of one run, each weighted by its guessed time."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.begin({}, None)

    def begin(self, jobs: dict[int, Pending], cores: int | None) -> None:
        """Start the clock on these jobs. `cores` is None on a cluster."""
        self.jobs, self.cores, self.left = jobs, cores, set(jobs)
        self.work = {
            number: seconds_of(self.plan.steps.get(job.outputs[0]), self.plan)
            for number, job in jobs.items()
        }
        self.start, self.guess = time.monotonic(), self._seconds_left()

    def opening(self) -> str:
        """Say what will run, where it goes and roughly how long it takes."""
        if not self.jobs:
            return ""
        outputs = [path for job in self.jobs.values() for path in job.outputs]
        folders = _holding(outputs, [self.plan.results, self.plan.figures, CACHE])
        if any(Path(path).name.startswith(".publish") for path in outputs):
            folders += ["results/published/", "figures/published/"]
        where = f"on {_counted(self.cores, 'core')}" if self.cores else "of processor time"
        return (
            f"boostprune: This run of the study {self.plan.config['study']} will "
            f"{_listed(list(self._doings()))}.\n"
            f"It writes to {_listed([*folders, 'logs/'])}.\n"
            f"It takes {duration(self.guess)} {where}, by a rough guess. If you stop it, the same "
            "command resumes it."
        )

    def after(self, number: int) -> str:
        """Note that a job has finished, and say how much of the work is done."""
        if number not in self.left:
            return ""
        self.left.remove(number)
        if not self.left:
            return "100% of the work is done."
        share = 1 - sum(self.work[job] for job in self.left) / sum(self.work.values())
        done = f"{int(100 * share)}% of the work is done"
        if not self.cores:
            return f"{done}."
        elapsed, left = time.monotonic() - self.start, self._seconds_left()
        trusted = TRUST_IN_GUESS * self.guess
        pace = (elapsed + trusted) / (self.guess - left + trusted)
        return f"{done}, with {duration(left * pace)} left."

    def closing(self) -> str:
        """Say what this run has made, and name only what exists."""
        outputs = [path for job in self.jobs.values() for path in job.outputs]
        existing = [path for path in outputs if Path(path).is_file()]
        made = [path for path in existing if not path.startswith(f"{CACHE}/")] or existing
        if not made:
            return ""
        if len(made) <= MOST_FILES_NAMED:
            lines = [f"boostprune: Wrote {_listed(made)}."]
        else:
            folders = _holding(made, [self.plan.results, self.plan.figures, CACHE])
            lines = [f"boostprune: Wrote {len(made):,} files in {_listed(folders)}."]
        if reports := [path for path in made if path.endswith("report.html")]:
            lines.append(f"Open {_listed(reports)} in a browser.")
        if (guide := Path(self.plan.results, "README.md")).is_file():
            lines.append(f"{guide} describes the files.")
        return "\n".join(lines)

    def _seconds_left(self) -> float:
        """A timed job has the machine to itself, and no job is shared out."""
        alone = {job for job in self.left if self.jobs[job].rule.startswith("time_")}
        shared = [self.work[job] for job in self.left - alone]
        side_by_side = max([sum(shared) / (self.cores or 1), *shared])
        return side_by_side + sum(self.work[job] for job in alone)

    def _steps(self, rule: str) -> list[Step]:
        return [self.plan.steps[job.outputs[0]] for job in self.jobs.values() if job.rule == rule]

    def _doings(self) -> Iterator[str]:
        rules = {job.rule for job in self.jobs.values()}
        if loads := self._steps("data"):
            yield f"load {_counted(len(loads), 'dataset')}"
        trained = [step for step in self._steps("pools") if "predictions" not in step.settings]
        if n_pools := sum(n_splits([step.path], self.plan) for step in trained):
            yield f"train {_counted(n_pools, 'ensemble')}"
        parts = [part for s in self._steps("selections") for part in s.settings["parts"].values()]
        if methods := {part["method"] for part in parts}:
            yield f"run {_counted(len(methods), 'pruner')}"
        if scored := {step.settings["dataset"] for step in self._steps("scores")}:
            yield f"score {_counted(len(scored), 'dataset')}"
        for prefix, doing in _OTHER_STAGES.items():
            if any(rule.startswith(prefix) for rule in rules):
                yield doing
        if any(rule.startswith("analyse_") for rule in rules):
            yield "write tables and figures"
        elif not (loads or trained or parts or scored):
            yield f"do {_counted(len(self.jobs), 'job')}"


def duration(seconds: float) -> str:
    """Round as a guess should be.

    >>> duration(20), duration(200), duration(3300), duration(9000)
    ('under a minute', 'about 3 minutes', 'about 55 minutes', 'about 2.5 hours')
    """
    minutes = seconds / 60
    if minutes < 1:
        return "under a minute"
    if minutes < 90:
        rounded = round(minutes) if minutes < 15 else 5 * round(minutes / 5)
        return f"about {_counted(rounded, 'minute')}"
    return f"about {round(minutes / 30) / 2:g} hours"


def _holding(paths: list[str], folders: list[str]) -> list[str]:
    return [f"{name}/" for name in folders if any(path.startswith(f"{name}/") for path in paths)]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))

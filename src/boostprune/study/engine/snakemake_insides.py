"""All that the workflow uses of Snakemake beyond what it documents for a Snakefile.

pyproject.toml admits one minor version of Snakemake, and tests/study/test_waiting.py fails if any
of this stops working.
"""

import logging
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

LOGGER = logging.getLogger("snakemake.logging")


class Pending(NamedTuple):
    """A job that this run has to do."""

    rule: str
    outputs: list[str]


def lift_rate_limit(workflow: Any) -> None:
    """Turn off the limit on submissions in a local run, which no option does.

    Under it each job leaves one more timer that wakes the scheduler every second. 200 idle jobs
    left 129 threads and cost the scheduler 2.4 times the processor time, and that keeps growing.
    """
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None


def quote_interpreter() -> None:
    """Let jobs start from a folder whose name has a space.

    Snakemake puts `sys.executable` into each job's shell command without quotes, so it gets a
    launcher whose path needs none.
    """
    if (quoted := shlex.quote(sys.executable)) != sys.executable:
        launcher = Path(".snakemake/python")
        launcher.write_text(f'#!/bin/sh\nexec {quoted} "$@"\n')
        launcher.chmod(0o755)
        sys.executable = str(launcher)


def local_cores(workflow: Any) -> int | None:
    """Return the cores of a local run, or None on a cluster."""
    return workflow.cores if workflow.local_exec else None


def pending_jobs(workflow: Any) -> dict[int, Pending]:
    """Return, by their numbers, the jobs that will compute something."""
    return {
        job.jobid: Pending(job.rule.name, list(map(str, job.output)))
        for job in workflow.dag.needrun_jobs()
        if job.output and not workflow.touch
    }


def replace_progress(describe: Callable[[int], str]) -> None:
    """Show `describe(number)` after each job, in place of the count of jobs.

    Logger plugins still get that count, as their handler is no stream.
    """
    for handler in LOGGER.handlers:
        if isinstance(handler, logging.StreamHandler):
            handler.addFilter(lambda record: getattr(record, "event", None) != "progress")
    LOGGER.addHandler(_AfterEachJob(describe))


class _AfterEachJob(logging.Handler):
    def __init__(self, describe: Callable[[int], str]) -> None:
        super().__init__()
        self.describe = describe

    def emit(self, record: logging.LogRecord) -> None:
        fields = vars(record)
        if fields.get("event") == "job_finished" and (line := self.describe(fields["job_id"])):
            LOGGER.info(line)

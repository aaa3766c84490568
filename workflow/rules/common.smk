"""The config, the plan, and the helpers that every rule uses."""

import fcntl
import sys
from pathlib import Path
from types import SimpleNamespace

import yaml
from snakemake.utils import min_version

from boostprune.study.config import MAIN, check_config
from boostprune.study.plan import CACHE, Plan
from boostprune.study.recipe import RECIPE, override_notice
from boostprune.study.shift.plan import plan_shift

min_version("9.27")
ROOT = Path(workflow.basedir)
JOB = str(ROOT / "workflow/scripts/job.py")

for name in ["datasets.yaml", "thesis.yaml", "shift.yaml", *sorted(ROOT.glob("config/experiments/*.yaml"))]:

    configfile: str(ROOT / "config" / name)


try:
    schema = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text())
    PLAN = Plan(check_config(config, schema))
    SHIFT_POOLS, SHIFT_SCORES = plan_shift(PLAN)
except ValueError as error:
    raise WorkflowError(f"boostprune: {error}") from None

RESULTS, FIGURES = PLAN.results, PLAN.figures
LOGS = f"logs/{PLAN.config['study']}"


wildcard_constraints:
    dataset=r"[^/]+",
    key=r"[0-9a-f]+",


def task(step):
    """What the job is told. Snakemake cannot see into a namespace, and need not: the key is in
    the file's name or stamp. So moving a mirror, say, retrains nothing."""
    return SimpleNamespace(**step.task)


def planned(pattern):
    """Return an input function and a params function for the files that match `pattern`."""

    def step(wildcards):
        path = pattern.format(**wildcards)
        if path not in PLAN.steps:
            raise WorkflowError(f"boostprune: {path} is not part of this study. Check `datasets`.")
        return PLAN.steps[path]

    return SimpleNamespace(
        path=pattern,
        inputs=unpack(lambda wildcards: step(wildcards).inputs),
        task=lambda wildcards: task(step(wildcards)),
    )


def warn_of_overrides():
    if notice := override_notice(PLAN.config):
        print(f"boostprune: {notice}", file=sys.stderr)


onstart:
    # The limiter leaves one polling timer behind per job, until they take a third of a core.
    if workflow.scheduler is not None:
        workflow.scheduler.job_rate_limiter = None
    # The profile turns off Snakemake's lock, which would outlive a killed run.
    global LOCK
    LOCK = open(".snakemake/boostprune.lock", "w")
    try:
        fcntl.flock(LOCK, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise WorkflowError("boostprune: another run is using this folder.") from None
    warn_of_overrides()

"""What happens as a run starts and ends."""

import fcntl
import sys
import threading

from boostprune.study.engine.batches import files_of
from boostprune.study.engine.progress import start_agenda

STAGES = ["data", "splits", "pools", "selections"]
RUN = SimpleNamespace(lock=None, outputs=[])


def take_lock():
    """The profile turns off Snakemake's lock, which would outlive a killed run. This does not."""
    RUN.lock = open(".snakemake/boostprune.lock", "w")
    try:
        fcntl.flock(RUN.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise WorkflowError("boostprune: another run is using this folder.") from None


def is_forced(path):
    """Whether --forceall or --forcerun asks for a cached file's stage, or for one before it."""
    stage = Path(path).relative_to(CACHE).parts[0]
    asked = workflow.dag_settings
    return asked.forceall or not asked.forcerun.isdisjoint(STAGES[: STAGES.index(stage) + 1])


def prepare_batches():
    """A batch keeps the files that exist, so those of a forced one go first."""
    batches = [PLAN.batches.jobs[path] for path in RUN.outputs if path in PLAN.batches.jobs]
    files = {file: seconds for batch in batches for file, seconds in files_of(batch).items()}
    for file in filter(is_forced, files):
        Path(file).unlink(missing_ok=True)
    start_agenda(files)


def warn_of_overrides():
    if notice := override_notice(PLAN.config):
        print(f"boostprune: {notice}", file=sys.stderr)


def say_what_was_made():
    shown = [p for p in RUN.outputs if not any(part[0] == "." for part in Path(p).parts)]
    made = [path for path in shown if path.startswith((f"{RESULTS}/", f"{FIGURES}/"))]
    if len(made) > 3:
        folders = [f"{f}/" for f in (RESULTS, FIGURES) if any(p.startswith(f) for p in made)]
        pages = [f" Start with {p}." for p in made if p.endswith("report.html")]
        print(f"Made {len(made)} files in {' and '.join(folders)}.{''.join(pages[:1])}")
    elif made:
        print(f"Made {', '.join(sorted(made))}.")


def cancel_timers():
    """The scheduler's last timers would keep a finished run alive for one more timespan."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


onstart:
    take_lock()
    jobs = list(workflow.dag.needrun_jobs())
    RUN.outputs = [str(path) for job in jobs for path in job.output]
    PLAN.stamps.void(str(path) for job in jobs for path in job.input)
    prepare_batches()
    warn_of_overrides()


onsuccess:
    warn_of_overrides()
    say_what_was_made()
    cancel_timers()


onerror:
    cancel_timers()

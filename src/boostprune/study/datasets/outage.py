"""The note by which one job tells the others of its run that OpenML is down."""

from pathlib import Path

NOTE = Path(".snakemake/openml-is-down")


def note_outage() -> None:
    """Spare the jobs that have not asked OpenML yet."""
    NOTE.parent.mkdir(exist_ok=True)
    NOTE.touch()


def is_outage_noted() -> bool:
    """Return whether a job of this run has found OpenML down."""
    return NOTE.exists()


def forget_outage() -> None:
    """Let a new run ask OpenML again."""
    NOTE.unlink(missing_ok=True)

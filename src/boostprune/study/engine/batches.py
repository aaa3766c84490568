"""Group cached files into jobs that are long enough for their start-up not to matter.

A batch's output is a manifest that lists its files. The job makes only those that are missing, so
regrouping recomputes nothing, and a killed job resumes where it was.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from boostprune.study.engine.step import CACHE, Step, digest

BATCH_SECONDS = 60  # by the steps' own rough estimates


class Batches:
    """The batches of some stages. `jobs` holds them by manifest."""

    def __init__(self) -> None:
        self.jobs: dict[str, Step] = {}
        self._manifest_of: dict[str, str] = {}

    def add(self, stage: str, steps: Iterable[Step]) -> None:
        """Batch a stage, after the stages that it reads.

        Steps share a batch only if the same experiments need them, so no target does spare work.
        """
        groups = defaultdict(list)
        for step in steps:
            groups[step.task["settings"]["dataset"], frozenset(step.experiments)].append(step)
        for (dataset, _), group in groups.items():
            batch: list[Step] = []
            for step in group:
                if batch and sum(s.seconds for s in [*batch, step]) > BATCH_SECONDS:
                    self._add_job(stage, dataset, batch)
                    batch = []
                batch.append(step)
            self._add_job(stage, dataset, batch)

    def manifests(self, paths: Iterable[str]) -> list[str]:
        """Return what to ask Snakemake for, to get these cached files."""
        return sorted({self._manifest_of.get(path, path) for path in paths})

    def waiting_for_manifests(self, step: Step) -> Step:
        """Return the step with its batched inputs replaced by their manifests."""
        inputs = {
            name: paths if isinstance(paths, str) else self.manifests(paths)
            for name, paths in step.inputs.items()
        }
        return replace(step, inputs=inputs)

    def broken(self) -> list[Step]:
        """Return the finished batches that have since lost a file."""
        return [
            job
            for job in self.jobs.values()
            if Path(job.path).exists() and not all(Path(file).exists() for file in files_of(job))
        ]

    def _add_job(self, stage: str, dataset: str, steps: list[Step]) -> None:
        key = digest([step.key for step in steps])
        path = f"{CACHE}/{stage}/{dataset}/{key}.txt"
        inputs = {
            name: self.manifests(path for step in steps for path in _listed(step.inputs[name]))
            for name in steps[0].inputs
        }
        parts = [
            {**s.task, "inputs": s.inputs, "path": s.path, "label": s.label, "seconds": s.seconds}
            for s in steps
        ]
        label = ", ".join(dict.fromkeys(step.label for step in steps))
        self.jobs[path] = Step({"key": key, "settings": {"steps": parts}}, inputs, path, label)
        self._manifest_of |= {step.path: path for step in steps}


def files_of(batch: Step) -> dict[str, float]:
    """Return the cached files that a batch makes, with the estimated seconds of each."""
    return {step["path"]: step["seconds"] for step in batch.task["settings"]["steps"]}


def _listed(paths: str | list[str]) -> list[str]:
    return [paths] if isinstance(paths, str) else paths

"""The labelled domains of one pool, divided into images to train on and images to select on."""

from dataclasses import dataclass

import numpy as np

from boostprune.core.files import read_archive
from boostprune.core.seeds import stream
from boostprune.core.splits import hold_out
from boostprune.study.engine.job import Job

SELECTION_SHARE = 0.2


@dataclass(frozen=True)
class Sources:
    """`training` holds each domain's inputs and labels. The held-out images are end to end."""

    training: list[tuple[np.ndarray, np.ndarray]]
    held_inputs: np.ndarray
    held_y: np.ndarray
    n_classes: int

    def batch(self, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Draw `size` images from each domain, with replacement."""
        drawn = [(x, y, rng.integers(len(y), size=size)) for x, y in self.training]
        inputs = np.concatenate([x[rows] for x, _, rows in drawn])
        return inputs, np.concatenate([y[rows] for _, y, rows in drawn])


def pool_stream(settings: dict, purpose: str, name: str = "", k: int = 0) -> np.random.Generator:
    """Return a stream that belongs to one target domain and one seed."""
    where = f"{settings['dataset']}/{settings['target']}"
    return stream(settings["seed"], where, settings["run"], purpose, name, k)


def read_sources(job: Job, part: str = "inputs") -> Sources:
    """Read the job's `sources`. Every job of a pool holds out the same images."""
    training, held_inputs, held_y = [], [], []
    for path in in_order(job.input["sources"], "image features", "domain"):
        arrays, about = read_archive(path, "image features")
        inputs, y = arrays[part], arrays["y"]
        held = hold_out(y, SELECTION_SHARE, pool_stream(job.settings, "hold out", about["domain"]))
        training.append((inputs[~held], y[~held]))
        held_inputs.append(inputs[held])
        held_y.append(y[held])
    n_classes = len(about["classes"])
    return Sources(training, np.concatenate(held_inputs), np.concatenate(held_y), n_classes)


def in_order(paths: list[str], kind: str, field: str) -> list[str]:
    """Sort archives by a field of their `about`, since a job gets them in the order of hashes."""
    return sorted(paths, key=lambda path: read_archive(path, kind, with_arrays=False)[1][field])

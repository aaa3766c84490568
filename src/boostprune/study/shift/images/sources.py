"""The domains of one pool: sources to train and select on, and targets to be scored on."""

from collections.abc import Iterator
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
    """Return a stream that belongs to one pool."""
    where = f"{settings['dataset']}/{settings['domain']}" + "/alone" * settings["single_source"]
    return stream(settings["seed"], where, settings["run"], purpose, name, k)


def read_sources(job: Job, part: str = "inputs") -> Sources:
    """Read the job's `sources`. Every job of a pool holds out the same images."""
    training, held_inputs, held_y = [], [], []
    for path in _by_domain(job.input["sources"]):
        arrays, about = read_archive(path, "image features")
        inputs, y = arrays[part], arrays["y"]
        held = hold_out(y, SELECTION_SHARE, pool_stream(job.settings, "hold out", about["domain"]))
        training.append((inputs[~held], y[~held]))
        held_inputs.append(inputs[held])
        held_y.append(y[held])
    n_classes = len(about["classes"])
    return Sources(training, np.concatenate(held_inputs), np.concatenate(held_y), n_classes)


def read_targets(job: Job) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Yield the name, the inputs and the labels of each of the job's `targets`."""
    for path in _by_domain(job.input["targets"]):
        arrays, about = read_archive(path, "image features")
        yield about["domain"], arrays["inputs"], arrays["y"]


def _by_domain(paths: list[str]) -> list[str]:
    """Sort by the domain's name, since a job gets its inputs in the order of their hashes."""
    return sorted(
        paths, key=lambda path: read_archive(path, "image features", with_arrays=False)[1]["domain"]
    )

"""Train a pool's shared start and its members, as DiWA does. No target label is used."""

import copy
from dataclasses import asdict, dataclass

import numpy as np
import torch

from boostprune.core.files import read_archive, write_archive
from boostprune.study.engine.job import Job
from boostprune.study.shift.images.augmentation import augment
from boostprune.study.shift.images.device import use_device
from boostprune.study.shift.images.fisher import authors_fisher, paper_fisher
from boostprune.study.shift.images.network import (
    Layers,
    Network,
    cut_backbone,
    get_weights,
    on_device,
    set_weights,
)
from boostprune.study.shift.images.sources import Sources, pool_stream, read_sources, read_targets

# DiWA's "mild" search space. The learning rates are a setting.
WEIGHT_DECAYS = (1e-6, 1e-4)
DROPOUTS = (0.0, 0.1, 0.5)
STEPS_PER_CHECKPOINT = 100
PROBE_BATCH = 32
RISING_SHARE = 0.2  # of a ramp's steps


@dataclass(frozen=True)
class Run:
    """The hyperparameters of one run of Adam."""

    steps: int
    batch: int  # images from each domain in a step
    learning_rate: float
    weight_decay: float = 0.0
    dropout: float = 0.0
    augmented: bool = False
    schedule: str = "constant"

    def rate(self, step: int) -> float:
        """Count steps from 1. A ramp spares a short run Adam's first jolts and last noise."""
        if self.schedule == "constant":
            return self.learning_rate
        rising, falling = step / RISING_SHARE, (self.steps + 1 - step) / (1 - RISING_SHARE)
        return self.learning_rate * min(rising, falling, self.steps) / self.steps


def probe(job: Job) -> None:
    """Train a head on the pretrained features. Every member of the pool starts from it."""
    sources, rng = read_sources(job, "pooled"), pool_stream(job.settings, "probe")
    shape = sources.n_classes, sources.held_inputs.shape[-1]
    zeros = {"weight": np.zeros(shape), "bias": np.zeros(sources.n_classes)}
    network = Network(Layers([], use_device(job.settings["device"])), zeros)
    run = Run(job.settings["steps"], PROBE_BATCH, job.settings["learning_rate"])
    fit(network, sources, run, rng)
    write_archive(job.output["archive"], "linear probe", job.key, get_weights(network.head))


def members(job: Job) -> None:
    """Fine-tune some members, and store their weights, probabilities and Fisher vectors."""
    settings, sources, start = job.settings, read_sources(job), starting_network(job)
    targets = [inputs for _, inputs, _ in read_targets(job)]
    arrays: dict[str, np.ndarray] = {}
    runs = []
    for number in settings["numbers"]:
        rng = pool_stream(settings, "member", k=number)
        run, network = _draw_run(settings, rng), copy.deepcopy(start)
        own = {"source": fit(network, sources, run, rng)}
        own |= {f"weights/{name}": value for name, value in get_weights(network).items()}
        for place, target in enumerate(targets):
            # All members draw the same images, and for Eq. 5 the same noise, so that chance adds
            # little distance. The authors' code draws each member's noise anew.
            shared = pool_stream(settings, "fisher")
            sample = target[shared.permutation(len(target))[: settings["fisher_images"]]]
            own[f"{place}/target"] = network.probabilities(target)
            own[f"{place}/paper_fisher"] = paper_fisher(network, sample, shared)
            own[f"{place}/authors_fisher"] = authors_fisher(network, sample, rng)
        arrays |= {f"{number}/{name}": value for name, value in own.items()}
        runs.append({"member": number, **asdict(run)})
    write_archive(job.output["archive"], "image members", job.key, arrays, runs, compress=False)


def _draw_run(settings: dict, rng: np.random.Generator) -> Run:
    return Run(
        settings["steps"],
        settings["batch"],
        float(rng.choice(settings["learning_rates"])),
        float(rng.choice(WEIGHT_DECAYS)),
        float(rng.choice(DROPOUTS)),
        augmented=settings["tuned"] == "all",  # frozen layers have seen each image in one form
        schedule=settings["schedule"],
    )


def starting_network(job: Job) -> Network:
    """Return the pretrained layers under the probe's head."""
    device = use_device(job.settings["device"])
    _, tuned = cut_backbone(job.input["backbone"], job.settings["tuned"], device)
    return Network(tuned, read_archive(job.input["probe"], "linear probe")[0])


def fit(network: Network, sources: Sources, run: Run, rng: np.random.Generator) -> np.ndarray:
    """Leave the network at its best checkpoint on the held-out images; return its probabilities."""
    torch.manual_seed(int(rng.integers(2**63)))
    adam = torch.optim.Adam(
        network.parameters(), run.learning_rate, weight_decay=run.weight_decay, fused=True
    )
    best = -1.0
    for step in range(1, run.steps + 1):
        inputs, y = (on_device(array, network) for array in sources.batch(run.batch, rng))
        logits = network(augment(inputs) if run.augmented else inputs, run.dropout)
        adam.param_groups[0]["lr"] = run.rate(step)
        adam.zero_grad()
        torch.nn.functional.cross_entropy(logits, y).backward()
        adam.step()
        if step % STEPS_PER_CHECKPOINT == 0 or step == run.steps:
            probabilities = network.probabilities(sources.held_inputs)
            accuracy = np.mean(probabilities.argmax(axis=1) == sources.held_y)
            print(f"Step {step}: {accuracy:.2%} of the held-out images are right", flush=True)
            if accuracy > best:
                best, weights, best_probabilities = accuracy, get_weights(network), probabilities
    set_weights(network, weights)
    return best_probabilities

"""Train pools on all domains but one. The target's labels are only passed on."""

import copy
import warnings
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from boostprune.core.files import read_archive, write_archive
from boostprune.core.seeds import stream
from boostprune.core.splits import hold_out
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.pruning.adapters import adapt
from boostprune.pruning.topology.distances import every_similarity, stack_fisher
from boostprune.pruning.topology.fisher import fisher_information
from boostprune.study.engine.job import Job

SELECTION_SHARE = 0.2
HIDDEN_UNITS = 32
EPOCHS = 8


def train(job: Job) -> None:
    """Store, per target domain and seed, the members' probabilities and each W."""
    settings = job.settings
    data, names = read_archive(job.input["data"], "domains", settings["data_key"])
    arrays: dict[str, np.ndarray] = {}
    runs: list[list] = []
    for domain, name in enumerate(names):
        target = data["domain"] == domain
        for run in range(settings["seeds"]):
            rng = stream(settings["seed"], f"{settings['dataset']}/{name}", run, "pool")
            pool = train_pool(
                data["X"][~target], data["y"][~target], data["X"][target], settings, rng
            )
            pool["y_target"] = data["y"][target]
            arrays |= {f"{len(runs)}/{key}": value for key, value in pool.items()}
            runs.append([name, run])
    write_archive(job.output["archive"], "shift pools", job.key, arrays, runs)


def train_pool(
    X: np.ndarray,
    y: np.ndarray,
    X_target: np.ndarray,
    settings: dict[str, Any],
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """Train on most source rows; the rest are for G̃."""
    held = hold_out(y, SELECTION_SHARE, rng)
    scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(X[~held])
    X, X_target = scaler.transform(X), scaler.transform(X_target)
    ensemble: Any
    fisher = None
    if settings["pool"] == "networks":
        ensemble = _networks(X[~held], y[~held], settings["members"], rng)
        fisher = stack_fisher(fisher_information(network, X_target) for network in ensemble)
    else:
        rules = {**settings["rules"], "tree_pruning": "none"}
        ensemble = BoostedTrees(settings["members"], **rules, random_state=rng)
        ensemble.fit(X[~held], y[~held])
    adapter = adapt(ensemble)
    target = adapter.probabilities(X_target)
    return {
        "source": adapter.probabilities(X[held]).astype(np.float32),
        "y_source": y[held],
        "target": target.astype(np.float32),
        **{f"W_{name}": graph for name, graph in every_similarity(target, fisher).items()},
    }


def _networks(X: np.ndarray, y: np.ndarray, count: int, rng: np.random.Generator) -> list:
    """Copy one briefly trained network, and train each copy with its own settings and order."""
    start = MLPClassifier((HIDDEN_UNITS,), random_state=int(rng.integers(2**31)))
    start.partial_fit(X, y, classes=np.unique(y))
    networks = []
    for _ in range(count):
        network = MLPClassifier(
            (HIDDEN_UNITS,),
            alpha=10 ** rng.uniform(-4, 0),
            learning_rate_init=10 ** rng.uniform(-3, -1.5),
            batch_size=int(rng.choice([32, 64, 128])),
            max_iter=EPOCHS,
            random_state=np.random.RandomState(rng.integers(2**31)),
        )
        network.partial_fit(X[:128], y[:128], classes=start.classes_)  # allocates the layers
        network.set_params(warm_start=True)
        network.coefs_, network.intercepts_ = copy.deepcopy((start.coefs_, start.intercepts_))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            networks.append(network.fit(X, y))
    return networks

"""The regularized greedy forest (Johnson and Zhang, 2014), by its authors' program.

The package rgf-python carries that program. Its Python classes keep only the last model of a run,
and every size on the way is wanted here.
"""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import numpy as np
from scipy.special import expit

from boostprune.study.shrink.partition import Partition
from boostprune.study.shrink.retraining import Offers
from boostprune.study.shrink.standings import Offer, Scored

PENALTIES = (0.001, 0.01, 0.1)
MOST_LEAVES = 2000  # it takes far longer for each leaf than the other methods do
STOPS = 20  # at which it refits all leaves and offers its model


def greedy_forests(partition: Partition, most_leaves: Callable[[], int]) -> Offers:
    """Yield models of each penalty. With more classes than two, each class has a forest."""
    training, *others = _as_numbers(partition)
    y, n_validation = partition.training["y"], len(partition.validation["y"])
    classes = range(partition.n_groups) if partition.objective == "multiclass" else [1]
    targets = [y] if partition.objective == "regression" else [2.0 * (y == c) - 1 for c in classes]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "x", training, "%.17g")
        np.savetxt(folder / "others", np.vstack(others), "%.17g")
        for penalty in PENALTIES:
            each = min(most_leaves(), MOST_LEAVES) // partition.n_groups
            runs = [_run(folder, target, partition, penalty, each) for target in targets]
            for stops in zip(*runs, strict=False):
                outputs = _outputs(np.column_stack([raw for _, raw in stops]), partition)
                score = partial(Scored, outputs[n_validation:])
                yield Offer(sum(leaves for leaves, _ in stops), score), outputs[:n_validation]


def _as_numbers(partition: Partition) -> list[np.ndarray]:
    """It knows neither categories nor gaps, so a category gets a column, and a gap the low end."""
    lowest = np.nan_to_num(np.fmin.reduce(partition.training["X"])) - 1  # a column may be empty

    def converted(X: np.ndarray) -> np.ndarray:
        X = np.where(np.isnan(X), lowest, X)
        return np.hstack(
            [
                X[:, [p]] == np.arange(n) if n else X[:, [p]]
                for p, n in enumerate(partition.n_categories)
            ]
        )

    return [
        converted(part["X"]) for part in (partition.training, partition.validation, partition.test)
    ]


def _run(
    folder: Path, target: np.ndarray, partition: Partition, penalty: float, n_leaves: int
) -> list[tuple[int, np.ndarray]]:
    """Return the leaves at each stop, and the raw outputs for the rows in the file `others`."""
    np.savetxt(folder / "y", target, "%.17g")
    step = max(n_leaves // STOPS, 1)
    options = [
        "train_x_fn=x,train_y_fn=y,test_x_fn=others,model_fn_prefix=model,SaveLastModelOnly",
        "loss=LS,NormalizeTarget" if partition.objective == "regression" else "loss=Log",
        f"reg_L2={penalty},reg_sL2={penalty / 100}",  # the paper's advice for the second
        f"max_leaf_forest={max(n_leaves, 2)},opt_interval={step},test_interval={step}",
    ]
    command = [_program(), "train_predict", ",".join(options)]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    stops = []
    for info in sorted(folder.glob("model-*.info"), key=lambda path: int(path.stem[6:])):
        fields = info.read_text().split(",")
        stops.append(
            (int(fields[fields.index("#leaf") + 1]), np.loadtxt(info.with_suffix(".pred")))
        )
        info.unlink()
    return stops


def _program() -> str:
    try:
        return str(distribution("rgf-python").locate_file("rgf/rgf"))
    except PackageNotFoundError as error:
        raise ValueError("The rival rgf needs its package: pip install rgf-python") from error


def _outputs(raw: np.ndarray, partition: Partition) -> np.ndarray:
    if partition.objective == "regression":
        return raw
    shares = expit(np.hstack([-raw, raw]) if partition.objective == "binary" else raw)
    return shares / shares.sum(axis=1, keepdims=True)

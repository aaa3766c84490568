"""Look inside one split of a finished study."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from boostprune.core.files import read_archive
from boostprune.core.names import check_choice
from boostprune.core.pool import Pool, load_pools
from boostprune.output.tidy import read_csv
from boostprune.study.stages.pools import labels_and_holdout
from boostprune.study.stages.stored import read_selections


@dataclass(frozen=True)
class Fold:
    """One split's rows, predictions and selections.

    Attributes
    ----------
    class_names : ndarray of str
        `class_names[pool.test]` names every prediction.
    train_rows, validation_rows, test_rows : ndarray or None
        For each column of the pool's arrays, the position of its row among the data rows of the
        source, from 0. None for a synthetic dataset, or for predictions made elsewhere.
    pool : Pool
        Each member's class codes, shaped (members, rows), the true codes, and the vote weights.
    members : dict
        By (method, k), the positions in the pool of the members that were kept.
    """

    class_names: np.ndarray
    train_rows: np.ndarray | None
    validation_rows: np.ndarray | None
    test_rows: np.ndarray | None
    pool: Pool
    members: dict[tuple[str, int], np.ndarray]


def load_fold(
    study: str | Path, dataset: str, split: int, *, experiment: str = "", arm: str = ""
) -> Fold:
    """Return one split of a dataset from a study's folder, such as "results/thesis".

    `experiment` and `arm` are needed only outside the main experiment.
    """
    folder = Path(study, experiment, "index")
    if not folder.is_dir():
        raise ValueError(f"There is no {folder}. Run the study, or that experiment, first.")
    check_choice("dataset", dataset, sorted(file.stem for file in folder.glob("*.csv")))
    index = read_csv(folder / f"{dataset}.csv").fillna({"arm": ""})
    check_choice("arm", arm, index["arm"].unique())
    index = index[index["arm"] == arm]
    check_choice("split", split, index["split"].unique().tolist())
    entries = index[index["split"] == split].to_dict("records")
    cache, first = Path(study).parent, entries[0]
    pool = load_pools(cache / first["pool"])[split].first(first["T"])
    members = {}
    for entry in entries:
        stored = read_selections(cache / entry["selections"], None)[entry.get("part", "#")[1:]]
        for kept in stored["kept"][stored["split"] == split]:
            members[entry["method"], int(kept.sum())] = np.flatnonzero(kept)
    data, about = read_archive(cache / first["data"], "data")
    if not data:
        names = np.array(about.get("class_names", range(about["classes"]))).astype(str)
        return Fold(names, None, None, None, pool, members)
    splits, about = read_archive(cache / first["splits"], "splits")
    repeat, fold = divmod(split, about["folds"])
    test = splits["folds"][repeat] == fold
    groups = data["groups"][~test] if "groups" in data else None
    _, held = labels_and_holdout(data["y"][~test], split, about | first, groups)
    seen, rows = data["source_rows"][~test], data["source_rows"]
    return Fold(data["class_names"], seen[~held], seen[held], rows[test], pool, members)

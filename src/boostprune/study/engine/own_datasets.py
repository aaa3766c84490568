"""A user's own entries in `datasets`: a file, predictions, or a dataset or a suite of OpenML."""

import json
import re
from pathlib import Path
from typing import Any

from boostprune.core.files import read_archive

RECORDS = Path("fingerprints")  # outside the cache, so that they outlive it and can be committed
_KINDS = {  # the keys that each needs, and those that it may have (None for any of load_table's)
    "path": ({"name", "path", "target"}, None, "{name: iris, path: iris.csv, target: species}"),
    "openml": ({"name", "openml"}, {"target", "drop"}, "{name: kr, openml: 3}"),
    "suite": ({"suite"}, {"skip"}, "{suite: OpenML-CC18}"),
    "predictions": ({"name", "predictions"}, set(), "{name: mine, predictions: mine.npz}"),
}


def own_entries(entry: dict[str, Any], config: dict[str, Any]) -> list[dict[str, Any]]:
    """Check one entry, and return the sources that it stands for."""
    kinds = [kind for kind in _KINDS if kind in entry]
    if len(kinds) != 1:
        examples = ", ".join(example for *_, example in _KINDS.values())
        raise ValueError(f"Bad entry in datasets: {entry}. Right ones are {examples}")
    needed, optional, example = _KINDS[kind := kinds[0]]
    lacking, extra = (
        needed - set(entry),
        set() if optional is None else set(entry) - needed - optional,
    )
    if lacking or extra:
        fault = f"lacks {sorted(lacking)}" if lacking else f"cannot take {sorted(extra)}"
        raise ValueError(f"Bad entry in datasets: {entry} {fault}. A right one is {example}")
    if kind in ("path", "predictions") and not Path(entry[kind]).is_file():
        raise ValueError(f"Dataset {entry['name']!r}: there is no file {entry[kind]!r}.")
    if kind == "predictions":
        about = read_archive(entry[kind], "pool", with_arrays=False)[1]
        if "class_names" not in about:
            raise ValueError(f"{entry[kind]} was not written by save_predictions.")
        return [entry | about | {"splits": len(about["splits"])}]
    if kind != "suite":
        return [entry]
    suite = {"alias": entry["suite"], "datasets": _members(entry["suite"], config)}
    wanted = [
        member for member in suite["datasets"] if member["openml"] not in entry.get("skip", [])
    ]
    if others := [member["openml"] for member in wanted if not member.get("has_classes", True)]:
        raise ValueError(
            f"The suite {entry['suite']!r} has tasks without classes, such as regression. Leave "
            f"them out with skip: {others}"
        )
    return [member | {"suite": suite} for member in wanted]


def suite_record(alias: str) -> Path:
    """Return the file in which a suite's first load lists its datasets."""
    return RECORDS / f"suite-{alias}.json"


def _members(alias: str, config: dict[str, Any]) -> list[dict[str, Any]]:
    if suite_record(alias).is_file():
        return json.loads(suite_record(alias).read_bytes())
    from boostprune.study.datasets.openml import list_suite  # which imports pandas

    try:
        tasks = list_suite(alias, config["openml_server"], config["download_seconds"])
    except OSError as error:
        raise ValueError(f"Cannot list the suite {alias!r}: {error}") from error
    if not tasks:
        raise ValueError(f"OpenML lists no tasks for the suite {alias!r}.")
    members: dict[tuple, dict[str, Any]] = {}
    for task in sorted(tasks, key=lambda task: task["openml"]):
        name = re.sub(r"[^A-Za-z0-9]+", "-", task["name"]).strip("-")[:40] or "openml"
        n_earlier = sum(number == task["openml"] for number, _ in members)  # with other targets
        name += f"-{task['openml']}" + f"-{n_earlier + 1}" * bool(n_earlier)
        members.setdefault((task["openml"], task["target"]), task | {"name": name})
    return list(members.values())

"""Check the config before any job starts, and expand its experiments into arms."""

import functools
import itertools
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from boostprune.core.names import check_choice, unknown_name
from boostprune.core.plugins import load_plugins
from boostprune.pruning.registry import find_pruner, pruner_names

MAIN = "main"  # the experiment behind Tables 4-9
RESERVED_STUDIES = ("published", "cache")


@dataclass(frozen=True)
class Experiment:
    """Datasets, and by arm name the full settings to run on each."""

    datasets: list[str]
    arms: dict[str, dict[str, Any]]


def load_config(root: Path, overrides: dict[str, Any]) -> dict[str, Any]:
    """Return the checked config: the defaults under `root`, with `overrides` merged over them."""
    names = ["datasets.yaml", "thesis.yaml", "shift.yaml", "shrink.yaml", "experiments/*.yaml"]
    files = [file for name in names for file in sorted(root.glob(f"config/{name}"))]
    layers = [*(yaml.safe_load(file.read_bytes()) for file in files), overrides]
    schema = yaml.safe_load((root / "workflow/schemas/config.schema.yaml").read_bytes())
    return check_config(functools.reduce(_merged, layers), schema)


def _merged(below: Any, above: Any) -> Any:
    """Merge as Snakemake does: mappings by key, and anything else by replacing it."""
    if not (isinstance(below, dict) and isinstance(above, dict)):
        return above
    return below | {key: _merged(below.get(key), value) for key, value in above.items()}


def check_config(config: dict[str, Any], schema: dict[str, Any]) -> dict[str, Any]:
    """Return the config with its types restored, or raise a ValueError naming the mistake."""
    config = _coerce(config, _inline(schema, schema), "config")
    problems = jsonschema.Draft202012Validator(schema).iter_errors(config)
    # Unknown keys are refused above. Here such an error only echoes a bad value of a known key.
    problem = jsonschema.exceptions.best_match(
        error for error in problems if error.validator != "unevaluatedProperties"
    )
    if problem:
        where = ".".join(map(str, problem.absolute_path)) or "config"
        if problem.validator == "enum":
            raise ValueError(unknown_name(where, problem.instance, problem.validator_value))
        raise ValueError(f"Bad value for {where}: {problem.message}.")
    if config["study"].lower() in RESERVED_STUDIES:
        raise ValueError(f"{config['study']!r} is reserved. Choose another study name.")
    config["mirror"] = config["mirror"] or os.environ.get("BOOSTPRUNE_MIRROR") or None
    if config["mirror"]:
        config["mirror"] = str(Path(config["mirror"]).expanduser())
        if not Path(config["mirror"]).is_dir():
            raise ValueError(f"The mirror {config['mirror']!r} is not a folder.")
    _register_own_datasets(config)
    load_plugins(config["plugins"])
    return config


def _inline(node: Any, schema: dict[str, Any]) -> Any:
    """Resolve each $ref, so that a key's type can be looked up in one place."""
    if not isinstance(node, dict):
        return node
    own = {key: _inline(value, schema) for key, value in node.items() if key != "$ref"}
    if "$ref" not in node:
        return own
    target = _inline(schema["$defs"][node["$ref"].rpartition("/")[2]], schema)
    properties = {**target.get("properties", {}), **own.get("properties", {})}
    return {**target, **own, **({"properties": properties} if properties else {})}


def _coerce(value: Any, schema: dict[str, Any], where: str) -> Any:
    """Undo what `--config` does to types, and refuse unknown keys with the nearest name."""
    types = schema.get("type", [])
    if isinstance(value, dict):
        known = schema.get("properties", {})
        other = schema.get("additionalProperties", schema.get("unevaluatedProperties", {}))
        for key in value if other is False else []:
            check_choice(f"key in {where}", key, known)
        return {k: _coerce(v, known.get(k, other), f"{where}.{k}") for k, v in value.items()}
    if "array" in types and value is not None and not _is_keyword(value, schema):
        items = value if isinstance(value, list) else [value]
        return [_coerce(item, schema.get("items", {}), where) for item in items]
    if isinstance(value, str) and ("string" not in types or "null" in types):
        words = {"null": None, "none": None, "true": True, "false": False}
        if value.lower() in words and "enum" not in schema:
            return words[value.lower()]
    if isinstance(value, str) and "string" not in types and "enum" not in schema:
        for number in (int, float):
            try:
                value = number(value)
                break
            except ValueError:
                continue
    if type(value) in (int, float) and "string" in types:
        return str(value)
    if type(value) is float and "integer" in types and value.is_integer():
        return int(value)
    return float(value) if type(value) is int and "number" in types else value


def _is_keyword(value: Any, schema: dict[str, Any]) -> bool:
    """Whether `value` is a word such as "odd" that stands for a whole list."""
    return "pattern" in schema and bool(re.search(schema["pattern"], str(value)))


def _register_own_datasets(config: dict[str, Any]) -> None:
    """Move each `{name, path, target}` entry of `datasets` into `sources`."""
    names = []
    for entry in config["datasets"]:
        if isinstance(entry, dict):
            if entry["name"] in config["sources"]:
                raise ValueError(f"The dataset name {entry['name']!r} is taken. Choose another.")
            if not Path(entry["path"]).is_file():
                raise ValueError(f"Dataset {entry['name']!r}: there is no file {entry['path']!r}.")
            config["sources"][entry["name"]] = entry
        names.append(entry["name"] if isinstance(entry, dict) else entry)
        check_choice("dataset", names[-1], config["sources"])
    config["datasets"] = sorted(names)


def expand_experiments(config: dict[str, Any]) -> dict[str, Experiment]:
    """Return every experiment. Arms override their experiment, which overrides the top level."""
    if MAIN in config["experiments"]:
        raise ValueError(f"{MAIN!r} is reserved. Choose another experiment name.")
    experiments = {}
    for name, own in {MAIN: {}, **config["experiments"]}.items():
        for dataset in own.get("datasets", []):
            check_choice(f"dataset in experiment {name}", dataset, config["sources"])
        wanted = [d for d in config["datasets"] if d in own.get("datasets", config["datasets"])]
        arms = {}
        for label, overrides in _arms(own):
            if label in arms:
                raise ValueError(f"Experiment {name} has two arms named {label!r}.")
            arms[label] = _arm_settings(name, config, own, overrides)
        experiments[name] = Experiment(wanted or config["datasets"][:1], arms)
    return experiments


def _arms(experiment: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Cross the listed arms with the grid. A grid arm is named `key=value key=value`."""
    grid = experiment.get("grid", {})
    arms = []
    for arm, *values in itertools.product(experiment.get("arms", [{"name": ""}]), *grid.values()):
        point = dict(zip(grid, values, strict=True))
        label = " ".join([arm["name"], *(f"{key}={value}" for key, value in point.items())])
        arms.append((label.strip(), {**arm, **point}))
    return arms


def _arm_settings(name: str, *layers: dict[str, Any]) -> dict[str, Any]:
    arm = {key: value for layer in layers for key, value in layer.items()}
    arm["repeats"] = min(arm["repeats"], layers[0]["repeats"])
    if arm["one_vote"] and arm["vote"] == "mixed":
        arm["vote"] = "majority"
    arm["options"] = {}
    for layer in layers:
        for method, options in layer.get("options", {}).items():
            find_pruner(method).check_options(method, options)
            if "time_limit" in options:
                raise ValueError("A time_limit would make results irreproducible. Use node_limit.")
            arm["options"][method] = {**arm["options"].get(method, {}), **options}
    if arm["methods"] == "all":
        arm["methods"] = pruner_names()
    for method in arm["methods"]:
        find_pruner(method)
    if "exact" in arm["methods"] and not arm["options"].get("exact", {}).get("node_limit"):
        raise ValueError("In a study, exact needs options.exact.node_limit.")
    arm["size"] = arm["first"] or arm["n_estimators"]
    arm["n_estimators"] = max(arm["n_estimators"], arm["size"])
    if arm["ks"] == "odd":
        arm["ks"] = list(range(1, arm["size"] + 1, 2))
    elif arm["ks"] != "auto":
        arm["ks"] = sorted(arm["ks"])
        if arm["ks"][-1] > arm["size"]:
            raise ValueError(f"Experiment {name}: k = {arm['ks'][-1]} exceeds T = {arm['size']}.")
    elif not arm["holdout"]:
        raise ValueError(f"Experiment {name}: ks = auto needs a holdout above 0 to choose k on.")
    return arm

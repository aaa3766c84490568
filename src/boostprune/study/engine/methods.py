"""The entries of `methods`: a pruner by its own name, or under another with options of its own."""

from typing import Any

from boostprune.core.checks import check_count
from boostprune.pruning.registry import find_pruner, pruner_names
from boostprune.study.statistics.votes import BASELINES

# Tables have a column for each method beside these.
_RESERVED = ("full", "dataset", "arm", "split", "method", "metric", "k", "n")


def resolve_methods(methods: list | str, layers: list[dict[str, dict]]) -> dict[str, Any]:
    """Return the `methods` by name and in order, with the `pruners` and `options` of each name.

    `layers` are the settings `options`, by pruner. A later one overrides an earlier one, and an
    entry's own options override them all.
    """
    entries: list[dict[str, Any]] = [
        {"name": entry, "method": entry} if isinstance(entry, str) else entry
        for entry in (pruner_names() if methods == "all" else methods)
    ]
    pruners: dict[str, str] = {}
    for entry in entries:
        find_pruner(entry["method"])
        _check_name(entry["name"], entry["method"], pruners)
        pruners[entry["name"]] = entry["method"]
    shared: dict[str, dict] = {}
    for layer in layers:
        for pruner, given in layer.items():
            if pruners.get(pruner, pruner) != pruner:
                raise ValueError(f"Give the options of {pruner!r} in its entry of methods.")
            _check_options(pruner, given)
            shared[pruner] = shared.get(pruner, {}) | given
    options = {}
    for entry in entries:
        name, pruner, own = entry["name"], entry["method"], entry.get("options", {})
        _check_options(pruner, own)
        options[name] = shared.get(pruner, {}) | own
        if pruner == "exact" and not options[name].get("node_limit"):
            raise ValueError("In a study, exact needs options.exact.node_limit.")
    return {"methods": list(pruners), "pruners": pruners, "options": options}


def check_mixed_vote(pruners: dict[str, str]) -> None:
    """Refuse a renamed baseline, since the mixed vote knows the baselines by their names."""
    for name, pruner in pruners.items():
        if pruner in BASELINES and name != pruner:
            raise ValueError(
                f"Under vote: mixed, {pruner} keeps its name, and cannot be {name!r}. To print "
                f"another name, use labels: {{{pruner}: {name}}}"
            )


def _check_name(name: str, pruner: str, earlier: dict[str, str]) -> None:
    if name in earlier:
        raise ValueError(f"Two entries of methods are named {name!r}. Give each its own name.")
    if name != pruner and name in (*_RESERVED, *pruner_names()):
        raise ValueError(f"The name {name!r} in methods is taken. Choose another for {pruner}.")


def _check_options(pruner: str, options: dict[str, Any]) -> None:
    find_pruner(pruner).check_options(pruner, options)
    if "time_limit" in options:
        raise ValueError("A time_limit would make results irreproducible. Use node_limit.")
    if pruner == "exact" and options.get("node_limit"):
        check_count("node_limit", options["node_limit"])

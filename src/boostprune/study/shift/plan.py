"""The steps of the shift study."""

from pathlib import Path
from typing import Any

from boostprune.core.names import check_choice
from boostprune.study.engine.plan import Plan, file_hash
from boostprune.study.engine.step import Step
from boostprune.study.shift.images.plan import plan_images

POOLS = ("networks", "trees")
# The recipe's other rules concern the pruning of a tree or missing values, and neither occurs here.
BOOSTING_RULES = ("after_reset", "zero_error", "weight_floor")


def plan_shift(plan: Plan) -> tuple[list[Step], list[Step], list[Step]]:
    """Add the steps to `plan`. Return the tables' pools and scores, and the images' scores."""
    mirror = _mirror(plan.config)
    pools, scores, image_scores = [], [], []
    for name, source in _sources(plan.config).items():
        if "path" in source or "domains" in source:
            # A mirror that was only guessed need not be whole.
            if mirror and (plan.config["shift_mirror"] or Path(mirror, name).is_dir()):
                source = {"path": str(Path(mirror, name))} | source
            image_scores += plan_images(plan, name, source)
        else:
            own_pools, own_scores = _plan_table(plan, name, {"files": {}, **source}, mirror)
            pools += own_pools
            scores += own_scores
    return pools, scores, image_scores


def _mirror(config: dict[str, Any]) -> str | None:
    if config["shift_mirror"] or not config["mirror"]:
        return config["shift_mirror"]
    # The main mirror may hold these files too, or lie beside them.
    near = [Path(config["mirror"]), Path(config["mirror"]).parent / "shift"]
    return next(
        (str(f) for f in near if any((f / name).is_dir() for name in config["shift_sources"])), None
    )


def _sources(config: dict[str, Any]) -> dict[str, dict[str, Any]]:
    sources = {}
    for entry in config["shift"]["datasets"]:
        if isinstance(entry, str):
            check_choice("shift dataset", entry, config["shift_sources"])
            sources[entry] = config["shift_sources"][entry]
        elif entry["name"] in sources or entry["name"] in config["shift_sources"]:
            raise ValueError(f"The shift dataset name {entry['name']!r} is taken. Choose another.")
        else:
            sources[entry["name"]] = {"path": str(Path(entry["path"]).expanduser())}
    return sources


def _plan_table(
    plan: Plan, name: str, source: dict[str, Any], mirror: str | None
) -> tuple[list[Step], list[Step]]:
    config, shift, seed = plan.config, plan.config["shift"], plan.config["seed"]
    if max(shift["k"], *shift["ks"]) > shift["members"]:
        raise ValueError(f"shift: no k may exceed the {shift['members']} members.")
    local = [file_hash(Path(mirror, name, f)) for f, _ in source["files"].values() if mirror]
    data = plan.cached(
        "shift_data",
        "shift.data:fetch",
        {"dataset": name, "seed": seed, **source},
        {},
        depends_on=local,
        location={"mirror": mirror, "seconds": config["download_seconds"]},
    )
    pools, scores = [], []
    for pool in POOLS:
        common = {"dataset": name, "pool": pool, "seed": seed}
        sizes = {"data_key": data.key, "seeds": shift["seeds"], "members": shift["members"]}
        if pool == "trees":
            sizes["rules"] = {rule: config[rule] for rule in BOOSTING_RULES}
        pools.append(
            plan.cached("shift_pools", "shift.pools:train", common | sizes, {"data": data.path})
        )
        sweep = {key: shift[key] for key in ("k", "ks", "weight", "weights")}
        settings = {**common, **sweep, "pools_key": pools[-1].key}
        path = f"{plan.results}/shift/{pool}/{name}.csv"
        scores.append(plan.result(path, "shift.scores:score", settings, pools=[pools[-1].path]))
    return pools, scores

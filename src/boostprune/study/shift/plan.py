"""The steps of the shift study."""

from pathlib import Path

from boostprune.core.names import check_choice
from boostprune.study.planning.plan import Plan, file_hash
from boostprune.study.planning.step import Step

POOLS = ("networks", "trees")
# The recipe's other rules concern the pruning of a tree or missing values, and neither occurs here.
BOOSTING_RULES = ("after_reset", "zero_error", "weight_floor")


def plan_shift(plan: Plan) -> tuple[list[Step], list[Step]]:
    """Add the steps to `plan`, and return those that make the pools and the scores."""
    config = plan.config
    shift, mirror, seed = config["shift"], config["shift_mirror"], config["seed"]
    if not mirror and config["mirror"]:  # it may hold these files too, or lie beside them
        near = [Path(config["mirror"]), Path(config["mirror"]).parent / "shift"]
        mirror = next(
            (str(f) for f in near if any((f / name).is_dir() for name in config["shift_sources"])),
            None,
        )
    if max(shift["k"], *shift["ks"]) > shift["members"]:
        raise ValueError(f"shift: no k may exceed the {shift['members']} members.")
    pools, scores = [], []
    for name in shift["datasets"]:
        check_choice("shift dataset", name, config["shift_sources"])
        source = {"files": {}, **config["shift_sources"][name]}
        local = [file_hash(Path(mirror, name, f)) for f, _ in source["files"].values() if mirror]
        data = plan.cached(
            "shift_data",
            "shift.data:fetch",
            {"dataset": name, "seed": seed, **source},
            {},
            depends_on=local,
            incidental={"mirror": mirror, "seconds": config["download_seconds"]},
        )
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
            stamp, path = f"shift.{name}.{pool}", f"{plan.results}/shift/{pool}/{name}.csv"
            scores.append(
                plan.result(stamp, path, "shift.scores:score", settings, pools=[pools[-1].path])
            )
    return pools, scores

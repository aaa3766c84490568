"""The steps of the shrinking study."""

from pathlib import Path

from boostprune.core.names import check_choice
from boostprune.study.engine.plan import Plan, file_hash
from boostprune.study.engine.step import Step


def plan_shrink(plan: Plan) -> list[Step]:
    """Add the steps to `plan`, and return those of each dataset, model and split."""
    config, sources = plan.config, plan.config["shrink_sources"]
    shrink, mirror, runs = config["shrink"], config["shrink_mirror"], []
    if (
        not mirror
        and config["mirror"]
        and (near := Path(config["mirror"]).parent / "tabular").is_dir()
    ):
        mirror = str(near)
    for name in (*shrink["datasets"], *shrink["catboost_datasets"]):
        check_choice("shrink dataset", name, sources)
    for name in shrink["datasets"]:
        source = sources[name]
        data = plan.cached(
            "shrink_data",
            "shrink.data:fetch",
            {"dataset": name, "seed": config["seed"], "rows": shrink["rows"], **source},
            {},
            depends_on=file_hash(Path(mirror, source["file"]))
            if mirror and "file" in source
            else None,
            location={"mirror": mirror, "seconds": config["download_seconds"]},
        )
        models = shrink["models"] + ["catboost"] * (name in shrink["catboost_datasets"])
        n_splits = shrink["develop_splits" if source["group"] == "develop" else "splits"]
        common = {
            "dataset": name,
            "group": source["group"],
            "seed": config["seed"],
            "data_key": data.key,
        }
        runs += [
            plan.cached(
                "shrink_runs",
                "shrink.contest:contest",
                common | {"model": model, "split": split},
                {"data": data.path},
            )
            for model in dict.fromkeys(models)
            for split in range(n_splits)
        ]
    return runs

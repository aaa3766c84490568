"""The steps of the shrinking study."""

from pathlib import Path
from typing import Any

from boostprune.core.names import check_choice
from boostprune.study.engine.code_hash import versions
from boostprune.study.engine.plan import Plan
from boostprune.study.engine.step import Step

# The other rivals and libraries know no offsets, queries or constraints, or are too slow there.
PRODUCTION = {"models": ["lightgbm"], "rivals": ["retrained", "first_rounds"]}


def plan_shrink(plan: Plan) -> list[Step]:
    """Add the steps to `plan`, and return those of each table and split."""
    config, sources = plan.config, plan.config["shrink_sources"]
    shrink, runs = config["shrink"], []
    for name in (*shrink["datasets"], *shrink["catboost_datasets"]):
        check_choice("shrink dataset", name, sources)
    for name in shrink["datasets"]:
        source, group = sources[name], sources[name]["group"]
        rows = None if group == "production" else shrink["rows"]
        data = plan.cached(
            "shrink_data",
            "shrink.data:fetch",
            {"dataset": name, "seed": config["seed"], "rows": rows, **source},
            {},
            location={"mirror": _mirror(config, name), "seconds": config["download_seconds"]},
        )
        models = shrink["models"] + ["catboost"] * (name in shrink["catboost_datasets"])
        settings = {"dataset": name, "group": group, "seed": config["seed"], "data_key": data.key}
        settings |= {"models": list(dict.fromkeys(models)), "rivals": sorted(shrink["rivals"])}
        if group == "production":
            settings |= PRODUCTION
        used = ["lightgbm", *settings["models"], *["rgf-python"] * ("rgf" in settings["rivals"])]
        for split in range(shrink["splits" if group == "report" else f"{group}_splits"]):
            runs.append(
                plan.cached(
                    "shrink_runs",
                    "shrink.contest:contest",
                    settings | {"split": split, "with_curves": group == "report" and split == 0},
                    {"data": data.path},
                    also_uses=versions({*used} - {"forest", "histogram"}),
                )
            )
    return runs


def _mirror(config: dict[str, Any], name: str) -> str | None:
    """Return the folder with a table's files. The mirrors of all studies may lie side by side."""
    given = config["shrink_mirror"] or config["mirror"]
    if not given:
        return None
    production, tabular = (Path(given).parent / kind for kind in ("production", "tabular"))
    if (production / f"{name}.parquet").is_file():
        return str(production)
    return config["shrink_mirror"] or (str(tabular) if tabular.is_dir() else None)

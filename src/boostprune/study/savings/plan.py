"""The steps that the experiment `savings` needs beside its selections."""

from boostprune.study.engine.plan import Plan
from boostprune.study.engine.step import Step

CONFIDENCES = [0.9, 0.99, 0.999, 1]
SHRUNK_SHARES = [0.05, 0.2]  # of the pool's leaves


def plan_savings(plan: Plan) -> tuple[list[Step], list[Step]]:
    """Add the steps to `plan`. Return those that vote early, and those that shrink."""
    experiment, pools, shrunk = plan.experiments["savings"], [], []
    arm = next(iter(experiment.arms.values()))
    common = {"size": arm["size"], "vote": arm["vote"]}
    for dataset in experiment.datasets:
        if "predictions" in plan.config["sources"][dataset]:
            continue
        for pool in plan.pools(dataset, arm):
            pools.append([dataset, pool.path, pool.key])
            settings = common | {"dataset": dataset, "pool": pool.settings, "shares": SHRUNK_SHARES}
            files = {"files": [pool.inputs["data"], pool.inputs["splits"]]}
            shrunk.append(plan.cached("savings", "savings.shrunk:shrink_pools", settings, files))
    # Voting early on a dataset takes less time than starting a job, so one job has them all.
    settings = common | {"dataset": "all", "pools": pools, "confidences": CONFIDENCES}
    files = {"files": [path for _, path, _ in pools]}
    return [plan.cached("savings", "savings.early:vote_early", settings, files)], shrunk

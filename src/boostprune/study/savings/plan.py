"""The steps that the experiment `savings` needs beside its selections."""

from boostprune.study.engine.plan import Plan
from boostprune.study.engine.step import Step

CONFIDENCES = [0.9, 0.99, 0.999, 1]
SHRUNK_SHARES = [0.05, 0.2]  # of the pool's leaves


def plan_savings(plan: Plan) -> tuple[list[Step], list[Step]]:
    """Add the steps to `plan`. Return those that vote early, and those that shrink."""
    experiment, early, shrunk = plan.experiments["savings"], [], []
    arm = next(iter(experiment.arms.values()))
    for dataset in experiment.datasets:
        if "predictions" in plan.config["sources"][dataset]:
            continue
        common = {"dataset": dataset, "size": arm["size"], "vote": arm["vote"]}
        for pool in plan.pools(dataset, arm):
            settings = common | {"pool_key": pool.key, "confidences": CONFIDENCES}
            files = {"files": [pool.path]}
            early.append(plan.cached("savings", "savings.early:vote_early", settings, files))
            settings = common | {"pool": pool.settings, "shares": SHRUNK_SHARES}
            files = {"files": [pool.inputs["data"], pool.inputs["splits"]]}
            shrunk.append(plan.cached("savings", "savings.shrunk:shrink_pools", settings, files))
    return early, shrunk

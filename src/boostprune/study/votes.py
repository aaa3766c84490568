"""Which ensembles vote with their boosting weights, and which by plain majority."""

VOTES = ("mixed", "majority", "weighted")
BASELINES = ("full", "early_stopping")


def is_weighted(vote: str, method: str) -> bool:
    """Under the mixed vote only the baselines keep their weights, which reproduces the thesis."""
    return vote == "weighted" or (vote == "mixed" and method in BASELINES)

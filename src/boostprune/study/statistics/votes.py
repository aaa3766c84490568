"""Which ensembles vote with their boosting weights, and which by plain majority."""

VOTES = ("mixed", "majority", "weighted")
BASELINES = ("full", "early_stopping")
# Whose numbers a verdict rests on: the thesis's, or ours under a vote.
BASES = {
    "printed": "Thesis's numbers",
    "mixed": "Mixed vote",
    "majority": "All by majority",
    "weighted": "All weighted",
}


def is_weighted(vote: str, method: str) -> bool:
    """Under the mixed vote only the baselines keep their weights, which reproduces the thesis."""
    return vote == "weighted" or (vote == "mixed" and method in BASELINES)

"""When a small model is good enough."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Criteria:
    """Every threshold that decides whether a model is accepted, or is worth a warning."""

    relative_tolerance: float = 0.02  # unless the user gives one
    confidence: float = 0.95  # of each one-sided bound

    # What the default test allows, in multiples of the relative tolerance.
    of_gain: float = 2.5  # of the original's gain over a constant
    of_gain_bound: float = 0.5  # of that gain, which a classifier's confidence bound may reach
    of_auc: float = 0.3
    of_precision: float = 3.0  # of the original's average precision on the rarer of two classes
    of_spread: float = 0.5  # of how much the original's answers vary, if there are no labels
    of_rankers_spread: float = 2.5  # the same, within which a ranker's NDCG needs no bound

    # The evidence that a decision needs.
    least_skill: float = 0.5  # standard errors, of the original's gain on the validation rows
    clear_lead: float = 1.645  # standard errors, for the original's first rounds to be preferred
    cases_to_trim: int = 200  # on fewer, one of many similar models would pass by luck
    between_rows: int = 5000  # synthetic ones, which stand in for validation rows

    # The shares that are worth a warning.
    costly: float = 0.2  # of the gain over a constant
    unfaithful: float = 0.3  # of how much the original's answers vary

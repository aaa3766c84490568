"""Measures of diversity (Section 4.1.2; Kuncheva, "Combining Pattern Classifiers", 2004)."""

from typing import Any

import numpy as np

from boostprune.core.kernel import allow_interrupt, kernel
from boostprune.pruning.problem import Problem
from boostprune.pruning.votes import Votes


def diversity(predictions: Any, y: Any) -> dict[str, float]:
    """Measure how differently the members behave.

    Parameters
    ----------
    predictions : array-like of shape (members, rows)
    y : array-like of shape (rows,)

    Returns
    -------
    dict
        "correlation", "kappa" and "yule_q" are means over the pairs for which they are defined
        (NaN if there is none), and are lower for more diverse members. "entropy", "generalised"
        and "coincident_failure" lie between 0 and 1, and are higher for more diverse members.

    Examples
    --------
    >>> measures = diversity([[1, 0, 1, 1], [0, 1, 1, 1], [0, 0, 0, 1]], [0, 0, 1, 1])
    >>> measures["yule_q"], measures["entropy"], measures["generalised"]
    (-1.0, 0.75, 1.0)
    """
    votes = Votes(Problem(predictions, y))
    n_members, n_rows = votes.codes.shape
    if n_members < 2:
        raise ValueError("Diversity needs at least two members.")
    right, wrong = votes.right.astype(float), 1.0 - votes.right
    only_first = right @ wrong.T
    concordant, discordant = (right @ right.T) * (wrong @ wrong.T), only_first * only_first.T
    spread = np.sqrt(right.sum(axis=1) * wrong.sum(axis=1))
    failures = wrong.sum(axis=0)
    failing = failures[failures > 0]

    def mean_over_pairs(numerator: np.ndarray, denominator: np.ndarray) -> float:
        defined = np.triu(denominator > 0, 1)
        return np.mean(numerator[defined] / denominator[defined]) if defined.any() else np.nan

    measures = {
        "correlation": mean_over_pairs(concordant - discordant, np.outer(spread, spread)),
        "kappa": mean_over_pairs(kappa_matrix(votes), np.ones_like(concordant)),
        "yule_q": mean_over_pairs(concordant - discordant, concordant + discordant),
        "entropy": np.minimum(failures, n_members - failures).sum() / n_rows / (n_members // 2),
        "generalised": np.nan,
        "coincident_failure": 0.0,
    }
    if len(failing):
        measures["generalised"] = 1 - failing @ (failing - 1) / (n_members - 1) / failing.sum()
        measures["coincident_failure"] = np.mean(n_members - failing) / (n_members - 1)
    return {name: float(value) for name, value in measures.items()}


def kappa_matrix(votes: Votes) -> np.ndarray:
    """Return κ (Eq. 18) between every two members."""
    references = (
        np.where(votes_on, codes.astype(np.int64), -1)
        for codes, votes_on in zip(votes.codes, votes.votes_on, strict=True)
    )
    return np.array([kappas_with(votes, reference) for reference in references])


def kappas_with(votes: Votes, reference: np.ndarray) -> np.ndarray:
    """Return each member's κ with `reference` (-1 abstains), or 1 where chance explains all."""
    n_classes = votes.support.shape[1]
    return _kappas(votes.codes, votes.votes_on, votes.row_weights, reference, n_classes)


@kernel
def _kappas(
    codes: np.ndarray, votes_on: np.ndarray, w: np.ndarray, reference: np.ndarray, n_classes: int
) -> np.ndarray:
    kappas = np.ones(len(codes))
    for member in range(len(codes)):
        if member % 64 == 63:
            allow_interrupt()
        one, other, agreed = np.zeros(n_classes), np.zeros(n_classes), 0.0
        for row in range(len(w)):
            if votes_on[member, row] and reference[row] >= 0:
                one[codes[member, row]] += w[row]
                other[reference[row]] += w[row]
                agreed += w[row] * (codes[member, row] == reference[row])
        chance = (one * other).sum() / one.sum() ** 2  # Eq. 19
        if chance < 1 - 1e-12:
            kappas[member] = (agreed / one.sum() - chance) / (1 - chance)
    return kappas

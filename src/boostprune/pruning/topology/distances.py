"""Distances between members, and the similarity graph W that they give."""

from collections.abc import Iterable

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform

MMD_ROWS = 500  # evenly spaced; its cost grows with the square
MMD_BANDWIDTH = 0.5  # probability vectors lie at most √2 apart


def l2(probabilities: np.ndarray) -> np.ndarray:
    """Root mean square distance between two members' probabilities for the same row."""
    return squareform(pdist(probabilities.reshape(len(probabilities), -1))) / np.sqrt(
        probabilities.shape[1]
    )


def emd(probabilities: np.ndarray) -> np.ndarray:
    """Earth mover's distance between the distributions of a class's probability, summed."""
    quantiles = np.sort(probabilities, axis=1).reshape(len(probabilities), -1)
    return squareform(pdist(quantiles, "cityblock")) / probabilities.shape[1]


def mmd(probabilities: np.ndarray) -> np.ndarray:
    """Maximum mean discrepancy between distributions of probability vectors (Gaussian kernel)."""
    n_members, n_rows, n_classes = probabilities.shape
    rows = np.linspace(0, n_rows - 1, min(n_rows, MMD_ROWS)).astype(int)
    points, which = np.unique(
        probabilities[:, rows].reshape(-1, n_classes), axis=0, return_inverse=True
    )
    mass = np.array(
        [
            np.bincount(of_member, minlength=len(points))
            for of_member in which.reshape(n_members, -1)
        ]
    )
    mass = mass / len(rows)
    products = np.zeros((n_members, n_members))
    for block in np.array_split(np.arange(len(points)), len(points) ** 2 // 2**21 + 1):
        kernel = np.exp(cdist(points[block], points, "sqeuclidean") / (-2 * MMD_BANDWIDTH**2))
        products += mass[:, block] @ (kernel @ mass.T)
    squares = products.diagonal()[:, None] + products.diagonal() - products - products.T
    return np.sqrt(np.where(squares > 1e-12, squares, 0))


BETWEEN_PREDICTIONS = {"l2": l2, "mmd": mmd, "emd": emd}


def stack_fisher(by_member: Iterable[list[np.ndarray]]) -> np.ndarray:
    """Return one flat Fisher vector per member, if their parameters correspond."""
    vectors, shapes = [], None
    for place, parts in enumerate(by_member):
        found = [part.shape for part in parts]
        if found != (shapes := shapes or found):
            raise ValueError(
                f"Fisher distance needs one architecture, but member {place} has parameters "
                f"{found} "
                f"and member 0 has {shapes}. Use the distance 'l2', 'mmd' or 'emd'."
            )
        vectors.append(np.concatenate([part.ravel() for part in parts]))
    return np.array(vectors)


def similarity(distances: np.ndarray) -> np.ndarray:
    """Return W = exp(-D²/2), with D in units of its median over the pairs that differ."""
    positive = distances[distances > 0]
    return np.exp(-((distances / (np.median(positive) if positive.size else 1.0)) ** 2) / 2)


def fisher_similarity(vectors: np.ndarray, cosine: bool) -> np.ndarray:
    """Return W as in the paper, or as the cosine that its authors' code uses."""
    if not cosine:
        return similarity(squareform(pdist(vectors)))
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    units = np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 0)
    return np.maximum(units @ units.T, np.eye(len(units)))


def every_similarity(probabilities: np.ndarray, fisher: np.ndarray | None) -> dict[str, np.ndarray]:
    """Return W under each distance, from the members' probabilities and any Fisher vectors."""
    graphs = {}
    if fisher is not None:
        graphs["fisher"] = fisher_similarity(fisher, cosine=False)
        graphs["cosine"] = fisher_similarity(fisher, cosine=True)
    return graphs | {name: similarity(f(probabilities)) for name, f in BETWEEN_PREDICTIONS.items()}

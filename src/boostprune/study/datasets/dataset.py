"""A dataset in canonical form, the same whatever order its source kept."""

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from boostprune.data.text import TableError


@dataclass(frozen=True)
class Dataset:
    """Float rows (NaN is missing), class codes, and each feature's categories (0 if numeric)."""

    X: np.ndarray
    y: np.ndarray
    n_levels: np.ndarray  # archives store the category counts under this name
    source_rows: np.ndarray  # where each row stood in the source, from 0
    class_names: np.ndarray

    @classmethod
    def from_frame(cls, features: pd.DataFrame, labels: pd.Series) -> "Dataset":
        """Code categories and classes in sorted order, then sort the rows."""
        if labels.isna().any():
            raise TableError(f"{labels.isna().sum()} rows have no label.")
        X = np.empty(features.shape)
        n_categories = np.zeros(features.shape[1], np.int64)
        for index, (_, column) in enumerate(features.items()):
            if pd.api.types.is_numeric_dtype(column) and column.dtype != bool:
                X[:, index] = column.to_numpy(dtype=float, na_value=np.nan) + 0.0  # no -0.0
            else:
                codes, _ = _sorted_codes(column)
                X[:, index] = np.where(codes < 0, np.nan, codes)
                n_categories[index] = max(codes.max() + 1, 1)
        y, class_names = _sorted_codes(labels)
        order = np.lexsort([*X.T[::-1], y])
        return cls(X[order], y[order], n_categories, order, class_names)

    def fingerprint(self) -> dict[str, Any]:
        """Return the counts that identify a correct load, and a hash of the content."""
        content = hashlib.sha256()
        for array in (np.where(np.isnan(self.X), np.inf, self.X), self.y, self.n_levels):
            content.update(array.astype("<f8").tobytes())
        return {
            "rows": len(self.y),
            "features": self.X.shape[1],
            "nominal": int(np.count_nonzero(self.n_levels)),
            "missing_cells": int(np.isnan(self.X).sum()),
            "class_counts": sorted(np.bincount(self.y).tolist(), reverse=True),
            "numeric_sum": round(float(np.nansum(self.X[:, self.n_levels == 0])), 3),
            "content_sha256": content.hexdigest(),
        }


def _sorted_codes(column: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    names = column.astype(object).map(_category_name, na_action="ignore")
    codes, categories = pd.factorize(names, sort=True)
    return codes.astype(np.int64), np.array(list(categories), dtype=str)


def _category_name(value: Any) -> str:
    """Spell a category alike for all sources: one stores class "1" where another stores 1.0."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)

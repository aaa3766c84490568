"""A model's features as a C program passes them, and the way to ask the model about such rows.

Here `x` is always an array of doubles shaped (rows, features), with codes for the categories.
"""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

from boostprune.core.wrappers import Shell
from boostprune.trees.c.categories import UNKNOWN_CODE, Coding, by_position
from boostprune.trees.c.steps import Source, trace
from boostprune.trees.formats.base import CategoryPlaces, Format, as_columns
from boostprune.trees.links import LOGISTIC

BLOCK_CELLS = 1_000_000


class Features:
    """The features by `names`, and the `codings` of the categorical ones.

    The features in `untold` are categorical too, but the library knows only their codes. `X`, if
    given, supplies what the model does not record: categories, and whether rows are sparse.
    """

    def __init__(
        self, shell: Shell, model_format: Format, categories: Mapping | None = None, X: Any = None
    ) -> None:
        if shell.target_transformer is not None:
            raise TypeError("Cannot export a TransformedTargetRegressor. Export its regressor_.")
        self.shell, self.format = shell, model_format
        steps = [step for step in shell.steps if not hasattr(step, "fit_resample")]
        self.has_steps = bool(steps)
        self._read_names(steps)
        if X is not None and not steps and not scipy.sparse.issparse(X):
            model_format.check_columns(X)
        self.sources = [Source(feature) for feature in range(len(self.names))]
        encoded: dict[int, list] = {}
        for step in steps:
            self.sources = trace(step, self.sources, encoded)
        self.takes_sparse_rows = scipy.sparse.issparse(X) and model_format.absent_is_missing
        self.codings = {feature: Coding.of(listed, True) for feature, listed in encoded.items()}
        self.untold: set[int] = set()
        self._accepted: dict[tuple[int, str], bool] = {}
        self._add_own_categories(by_position(categories or {}, self.names), X)
        self._check_sources()
        self.other_blanks = {feature: self._other_blank(feature) for feature in encoded}

    @property
    def is_asked(self) -> bool:
        """Whether something stands between a feature's code and what the trees compare."""
        return self.has_steps or not self.format.takes_codes

    def label(self, feature: int) -> str:
        """Return a feature's name for a message."""
        return repr(self.names[feature]) if self.has_names else f"column {feature}"

    def source_of(self, column: int) -> Source:
        """Return how one of the trees' columns is made."""
        sources = [self.sources[place] for place in self.format.features_of(column)]
        if len(sources) > 1 and len({source.feature for source in sources}) > 1:
            raise TypeError(
                "Cannot export this model: CatBoost looks up combinations of features in tables "
                "that C cannot hold compactly. Train it with max_ctr_complexity=1."
            )
        return sources[0]

    def describe(self, feature: int, value: float) -> str:
        """Return words for one of a feature's inputs."""
        if value != value:
            return "a missing value"
        if feature not in self.codings:
            return f"the value {float(value)!r}"
        if value == UNKNOWN_CODE:
            return "an unknown category"
        return f"the category {self.codings[feature].decoded(np.array([value]))[0]!r}"

    def blank_rows(self, n_rows: int) -> np.ndarray:
        """Return rows of zeros and first categories."""
        x = np.zeros((n_rows, len(self.names)))
        for feature, coding in self.codings.items():
            x[:, feature] = next(iter(coding.codes.values()), np.nan)
        return x

    @property
    def width(self) -> int:
        """The most columns that a row has, before or after the pipeline's steps."""
        return max(len(self.names), len(self.sources))

    @cached_property
    def becomes_sparse(self) -> bool:
        """Whether the last step gets a sparse matrix."""
        return scipy.sparse.issparse(self.transformed(self.table(self.blank_rows(1))))

    @property
    def block_size(self) -> int:
        """How many rows to give the model at once."""
        return _rows_within_a_block(len(self.names) if self.becomes_sparse else self.width)

    def blocks(self, n_rows: int) -> Iterator[slice]:
        """Divide rows so that no wide table of them is ever whole in memory."""
        for start in range(0, n_rows, self.block_size):
            yield slice(start, min(start + self.block_size, n_rows))

    def table(self, x: np.ndarray, dtype: Any = np.float64) -> Any:
        """Return rows as the whole model takes them, with numbers of the given type."""
        with np.errstate(over="ignore"):
            numbers = x.astype(dtype)
        if self.takes_sparse_rows:
            return scipy.sparse.csr_matrix(numbers)
        if self._is_given_codes:
            return numbers
        table = pd.DataFrame(numbers, columns=self.names)
        for feature, coding in self.codings.items():
            column = coding.decoded(x[:, feature])
            is_number = coding.has_own_codes and not coding.is_pandas and not self.format.takes_text
            table.isetitem(feature, column.astype(dtype) if is_number else column)
        is_frame = self.has_names or (self.codings and not self.has_steps)
        return table if is_frame else table.to_numpy()

    def coded(self, X: Any) -> np.ndarray:
        """Return a user's rows as a C program would pass them, but as doubles."""
        if scipy.sparse.issparse(X):
            X = X.toarray()
        table = self._in_order(X)
        x = np.zeros(table.shape)
        used = {source.feature for source in self.sources}
        for feature in sorted(used):
            column, coding = table.iloc[:, feature], self.codings.get(feature)
            is_coded = not self.is_asked and not hasattr(X, "columns")
            if coding is not None and not is_coded:
                x[:, feature] = coding.coded(column, self.other_blanks.get(feature, np.nan))
            elif column.dtype == "category" and not self.is_asked:
                x[:, feature] = column.cat.codes.where(column.notna())
            else:
                x[:, feature] = pd.to_numeric(column).to_numpy(float, na_value=np.nan)
        return x

    def transformed(self, X: Any) -> Any:
        """Return rows as the last step gets them."""
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            return self.shell.transform(X)

    def columns(self, X: Any) -> np.ndarray:
        """Return what the trees compare, shaped (columns, rows)."""
        return np.hstack([columns for _, columns in self.column_parts(X)])

    def column_parts(self, X: Any) -> Iterator[tuple[int, np.ndarray]]:
        """Yield the `columns` of a block in parts that are small when dense, with their starts."""
        rows, size = self.transformed(X), _rows_within_a_block(self.width)
        is_sparse = scipy.sparse.issparse(rows)
        rows = rows.tocsr() if is_sparse else rows
        for start in range(0, rows.shape[0], size) if is_sparse else [0]:
            with warnings.catch_warnings(action="ignore"):
                columns = self.format.encode(rows[start : start + size] if is_sparse else rows)
            yield start, columns

    def answers(self, X: Any) -> np.ndarray:
        """Return the library's own values or probabilities, shaped (rows, outputs)."""
        core, rows, model = self.shell.core, self.transformed(X), self.format.tree_sum
        with warnings.catch_warnings(action="ignore"):
            # For these two, a format's outputs are not the library's own probabilities.
            if self.format.counts_votes or (model.link == LOGISTIC and len(model.base) > 1):
                return _probabilities(core, rows)
            return self.format.outputs(core, rows)

    def cells(self, columns: np.ndarray, values: np.ndarray, dtype: Any) -> np.ndarray:
        """Return what each of some columns holds if its feature has the value beside it.

        `dtype` is the type in which the model gets the values.
        """
        distinct, which = np.unique(columns, return_inverse=True)
        owners = np.array([self.source_of(column).feature for column in distinct.tolist()], int)
        found = np.zeros(len(columns))
        for x, here, rows in self._rows_with(owners[which], values):
            for start, part in self.column_parts(self.table(x, dtype)):
                span = slice(*rows.searchsorted([start, start + part.shape[1]]))
                found[here[span]] = part[columns[here[span]], rows[span] - start]
        return found

    def scaled(self, columns: np.ndarray, values: np.ndarray, dtype: Any) -> np.ndarray:
        """Return the `cells` of numeric columns, as they would be if no number were missing."""
        found = np.asarray(values, float).copy()
        if self.has_steps:
            distinct, which = np.unique(columns, return_inverse=True)
            places = np.array([self.format.features_of(c)[0] for c in distinct.tolist()], int)
            owners = np.array([self.sources[place].feature for place in places], int)[which]
            markers = np.array([self.sources[place].marker for place in places])[which]
            given = found.astype(dtype)
            given = np.where(given == markers, np.nextafter(given, dtype(np.inf)), given)
            for x, here, rows in self._rows_with(owners, given):
                cells = _numbers_at(self.transformed(self.table(x, dtype)), places)
                found[here] = cells[which[here], rows]
        with np.errstate(over="ignore"):
            return found.astype(np.float32).astype(float) if self.format.compares_floats else found

    def _rows_with(self, owners: np.ndarray, values: np.ndarray) -> Iterator[tuple]:
        """Yield blocks of rows, the positions of the values that each holds, and their rows.

        Features do not affect each other, so one row serves a value of each.
        """
        order = np.lexsort((values, owners))
        bits, is_first = (
            values[order].astype(float).view(np.int64),
            np.diff(owners[order], prepend=-1) > 0,
        )
        count = np.cumsum(is_first | (np.diff(bits, prepend=0) != 0))
        rows = count - np.maximum.accumulate(np.where(is_first, count, 0))
        order, rows = order[np.argsort(rows, kind="stable")], np.sort(rows)
        for block in self.blocks(rows.max(initial=-1) + 1):
            span = slice(*rows.searchsorted([block.start, block.stop]))
            x, here = self.blank_rows(block.stop - block.start), order[span]
            x[rows[span] - block.start, owners[here]] = values[here]
            yield x, here, rows[span] - block.start

    def markers_of(self, feature: int) -> list[float]:
        """Return the numbers that an imputer or the library takes for a missing value."""
        if self.markers is None:
            return self._imputed.get(feature, [])
        return [sum(self.markers) / 2, *self._imputed.get(feature, [])]

    @cached_property
    def _imputed(self) -> dict[int, list[float]]:
        marked = (source for source in self.sources if source.marker == source.marker)
        return {source.feature: [source.marker] for source in marked}

    def takes_unknown(self, feature: int) -> bool:
        """Whether the model can be asked about a category that it does not know."""
        if self._is_given_codes:  # LightGBM would read the code of an ordered one as a number
            return self.format.marks_codes or feature not in self.codings
        coding = self.codings.get(feature)
        if self.format.marks_codes and coding and coding.is_pandas:  # it misreads an unknown name
            return False
        return bool(self.accepting([feature], UNKNOWN_CODE))

    @cached_property
    def markers(self) -> tuple[float, float] | None:
        """The ends of the numbers in a column that the library takes as missing."""
        if self.format.missing_markers is None and self.format.absent_is_missing:
            return (0.0, 0.0) if self.becomes_sparse else None
        return self.format.missing_markers

    def accepting(self, features: list[int], value: float) -> list[int]:
        """Return those of some features in which the model takes NaN, or an unknown category."""
        new = [feature for feature in features if (feature, str(value)) not in self._accepted]
        x = self.blank_rows(1)
        x[:, new] = value
        is_taken = not new or self._try(self.table(x)) is not None
        if is_taken or len(new) == 1:
            self._accepted |= {(feature, str(value)): is_taken for feature in new}
        else:
            self.accepting(new[::2], value)
            self.accepting(new[1::2], value)
        return [feature for feature in features if self._accepted[feature, str(value)]]

    def _try(self, X: Any) -> np.ndarray | None:
        try:
            self.answers(X)
            return self.columns(X)
        except Exception:  # each library refuses a value with errors of its own
            return None

    def _read_names(self, steps: list) -> None:
        if steps:
            names, count = getattr(steps[0], "feature_names_in_", None), steps[0].n_features_in_
        else:
            names, count = self.format.feature_names, self.format.n_features
        self.has_names, self.names = (
            names is not None,
            list(range(count) if names is None else names),
        )

    def _in_order(self, X: Any) -> pd.DataFrame:
        if hasattr(X, "columns") and not isinstance(X, pd.DataFrame):
            X = pd.DataFrame({name: X[name].to_list() for name in X.columns})
        table = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, dtype=_kept_dtype(X))
        if self.has_names and set(self.names) <= set(table.columns):
            table = table[self.names]
        if table.shape[1] != len(self.names):
            raise ValueError(
                f"X has {table.shape[1]} columns, but the model has {len(self.names)} features."
            )
        return table

    def _add_own_categories(self, given: dict[int, list], X: Any) -> None:
        """Add the features that the library itself reads as categories."""
        table = None if X is None or scipy.sparse.issparse(X) else self._in_order(X)
        seen = {}
        for place, source in enumerate(self.sources):
            column = None if table is None else table.iloc[:, source.feature]
            if source.kind == "itself" and source.feature in given:
                seen[place] = given[source.feature]
            elif source.kind == "itself" and column is not None and column.dtype == "category":
                seen[place] = column.cat.categories.tolist()
        self.places: CategoryPlaces = self.format.category_places(seen)
        for place, listed in self.places.lists.items():
            source = self.sources[place]
            if source.kind != "itself":
                continue
            if self.format.takes_text:
                if source.feature not in given and table is None:
                    raise ValueError(
                        f"CatBoost stores only hashes of the categories of "
                        f"{self.label(source.feature)}. Pass the training rows as X, or "
                        "categories={name: [...]}; the command takes --categories with a table."
                    )
                listed = given.get(source.feature)
                if listed is None and table is not None:
                    listed = table.iloc[:, source.feature].unique().tolist()
            self._add_coding(source, listed)
        for feature in given.keys() - {self.sources[place].feature for place in self.places.lists}:
            raise ValueError(
                f"The model needs no categories for {self.label(feature)}. Leave them out."
            )

    def _add_coding(self, source: Source, listed: list | None) -> None:
        if listed is None:
            self.untold.add(source.feature)
            return
        coding = Coding.of(listed, self.is_asked, self.format.takes_codes)
        if (
            self.format.takes_text
            and source.imputer is None
            and (coding.holds_objects or not listed)
        ):
            coding = replace(coding, blank="nan")  # as `astype(str)` spells it
        self.codings[source.feature] = coding

    def _check_sources(self) -> None:
        for place, source in enumerate(self.sources):
            is_category = source.kind in ("encoded", "indicator") or place in self.places.lists
            if source.feature in self.codings and not is_category:
                raise TypeError(
                    f"Cannot export this pipeline: {self.label(source.feature)} is used both as a "
                    "category and as a number. Export its last step."
                )
            if source.kind == "scaled" and place in self.places.lists:
                raise TypeError(
                    f"Cannot export this pipeline: it scales {self.label(source.feature)}, which "
                    "the model reads as a category. Export its last step."
                )
        if self.has_steps and self.places.n_unplaced:
            raise ValueError(
                "LightGBM does not record which of its columns are ordered categories. Pass the "
                "training rows as X."
            )

    @cached_property
    def _is_given_codes(self) -> bool:
        """Whether to ask with codes, as a table with the very types of training cannot be made."""
        are_numbers = not all(coding.holds_objects for coding in self.codings.values())
        is_unsure = self.untold or self.places.n_unplaced
        return not self.is_asked and bool(is_unsure or (are_numbers and self.format.marks_codes))

    def _other_blank(self, feature: int) -> float:
        """Return the code for None, or for NaN if the blank is None. It may be a new one."""
        coding = self.codings[feature]
        other = np.nan if coding.blank is None else None
        if other in coding.codes or not coding.holds_objects:
            return coding.codes.get(other, np.nan)
        self.codings[feature] = extended = coding.with_code_for(other)
        found = []
        for code in (extended.codes[other], np.nan, UNKNOWN_CODE):
            x = self.blank_rows(1)
            x[:, feature] = code
            found.append(self._try(self.table(x)))
        for code, alike in zip((np.nan, UNKNOWN_CODE), found[1:], strict=True):
            if found[0] is None or (alike is not None and _are_equal(found[0], alike)):
                self.codings[feature] = coding
                return code
        return extended.codes[other]


def _rows_within_a_block(width: int) -> int:
    """Return a multiple of 8, for packing bits."""
    return 8 * max(BLOCK_CELLS // width // 8, 1)


def _probabilities(model: Any, rows: Any) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(rows), float)
    # A LightGBM booster, or a model of CatBoost's general class.
    is_general = hasattr(model, "tree_count_")
    return model.predict(rows, **{"prediction_type": "Probability"} if is_general else {})


def _are_equal(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first, second, equal_nan=True)


def _kept_dtype(X: Any) -> Any:
    """pandas would turn the None in a column of text into NaN."""
    return object if np.asarray(X).dtype.kind in "OUS" else None


def _numbers_at(rows: Any, places: np.ndarray) -> np.ndarray:
    if hasattr(rows, "iloc"):
        return as_columns(rows.iloc[:, places])
    return as_columns(
        (rows.tocsr() if scipy.sparse.issparse(rows) else np.asarray(rows))[:, places]
    )

"""Follow each column through a pipeline's steps, back to the one feature that it is made from."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import preprocessing as sk
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

_SCALERS = (sk.StandardScaler, sk.MinMaxScaler, sk.MaxAbsScaler, sk.RobustScaler)
_ENCODERS = (sk.OrdinalEncoder, sk.OneHotEncoder, sk.TargetEncoder)
SCALES_HALF_FLOATS = (
    "Cannot export this pipeline: it scales float16 numbers, whose coarse rounding a header cannot "
    "follow. Convert the rows to float32, and train it again."
)


class Source(NamedTuple):
    """How a column is made from its feature."""

    feature: int
    kind: str = "itself"  # or "scaled", "encoded", or "indicator" of a missing value
    imputer: Any = None
    saw_floats: bool = False  # that a step was fitted to 32-bit numbers
    is_standardised: bool = False  # so that its values are no round numbers

    @property
    def marker(self) -> float:
        """The number that an imputer replaces, or NaN."""
        if self.imputer is None:
            return np.nan
        replaced = self.imputer.missing_values
        return np.nan if isinstance(replaced, str) or pd.isna(replaced) else float(replaced)


def trace(step: Any, sources: list[Source], categories: dict[int, list]) -> list[Source]:
    """Return the sources of a fitted step's columns, and note any encoder's `categories`."""
    kind = type(step)
    if step in (None, "passthrough") or hasattr(step, "fit_resample"):
        return sources
    if kind is sk.FunctionTransformer and step.func is None:
        return sources
    if isinstance(step, Pipeline):
        for _, part in step.steps:
            sources = trace(part, sources, categories)
        return sources
    if kind is ColumnTransformer:
        return [
            found
            for name, part, _ in step.transformers_
            if part != "drop" and len(places := step._transformer_to_input_indices[name])
            for found in trace(part, [sources[place] for place in places], categories)
        ]
    if isinstance(step, SelectorMixin):
        return [sources[place] for place in step.get_support(indices=True)]
    if kind in _SCALERS:
        if any(getattr(value, "dtype", None) == np.float16 for value in vars(step).values()):
            raise TypeError(SCALES_HALF_FLOATS)
        is_standardised = kind is sk.StandardScaler and step.with_std
        sources = [
            s._replace(is_standardised=is_standardised) for s in _noting_floats(step, sources)
        ]
        return [s._replace(kind="scaled") if s.kind == "itself" else s for s in sources]
    if kind is SimpleImputer:
        return _imputed(step, _noting_floats(step, sources))
    if kind in _ENCODERS and all(source.kind in ("itself", "indicator") for source in sources):
        return _encoded(step, sources, categories)
    known = ", ".join(each.__name__ for each in (*_SCALERS, SimpleImputer, *_ENCODERS))
    what = (
        "reads columns that were scaled or encoded"
        if kind in _ENCODERS
        else f"is not a selector, nor one of {known}"
    )
    raise TypeError(
        f"Cannot export this pipeline: its {kind.__name__} {what}. Export its last step, and do "
        "the others in your own code."
    )


def _noting_floats(step: Any, sources: list[Source]) -> list[Source]:
    fitted = [value for value in vars(step).values() if isinstance(value, np.ndarray)]
    if not any(value.dtype == np.float32 for value in fitted):
        return sources
    return [source._replace(saw_floats=True) for source in sources]


def _imputed(imputer: Any, sources: list[Source]) -> list[Source]:
    sources = [s._replace(imputer=imputer) if s.kind == "itself" else s for s in sources]
    is_kept = (imputer.statistics_ == imputer.statistics_) | imputer.keep_empty_features
    flagged = imputer.indicator_.features_ if imputer.add_indicator else []
    return [sources[place] for place in np.flatnonzero(is_kept)] + [
        sources[place]._replace(kind="indicator") for place in flagged
    ]


def _encoded(encoder: Any, sources: list[Source], categories: dict[int, list]) -> list[Source]:
    for source, known in zip(sources, encoder.categories_, strict=True):
        if source.kind == "indicator":
            continue
        own = pd.Index(known) if known.dtype.kind in "mM" else known  # which keeps them times
        listed = [*categories.get(source.feature, ()), *own.tolist()]
        if source.imputer is not None and source.imputer.strategy == "constant":
            # The encoder has its filling only if the training rows had what it replaces.
            is_filled = not set(source.imputer.statistics_).isdisjoint(listed)
            listed += [source.imputer.missing_values] * is_filled
        elif source.imputer is not None and not pd.isna(source.imputer.missing_values):
            listed.append(source.imputer.missing_values)
        categories[source.feature] = listed
    widths = getattr(encoder, "_n_features_outs", None)  # of one-hot codes
    if widths is None:
        widths = [len(encoder.get_feature_names_out()) // len(sources)] * len(sources)
    return [
        source._replace(kind="encoded") if source.kind == "itself" else source
        for source, width in zip(sources, widths, strict=True)
        for _ in range(width)
    ]

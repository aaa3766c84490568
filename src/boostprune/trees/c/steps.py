"""Follow each column through a pipeline's steps, back to the one feature that it is made from."""

from typing import Any, NamedTuple

import numpy as np
from sklearn import preprocessing as sk
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

_SCALERS = (sk.StandardScaler, sk.MinMaxScaler, sk.MaxAbsScaler, sk.RobustScaler)


class Source(NamedTuple):
    """A column's feature, and whether it is that feature itself, a scaled one or an encoded one."""

    feature: int
    kind: str = "itself"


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
        return [s._replace(kind="scaled") if s.kind == "itself" else s for s in sources]
    if (
        kind is SimpleImputer
        and not step.add_indicator
        and step.missing_values != step.missing_values
    ):
        is_kept = (step.statistics_ == step.statistics_) | step.keep_empty_features
        return [sources[place] for place in np.flatnonzero(is_kept)]
    is_encoder = kind in (sk.OrdinalEncoder, sk.OneHotEncoder, sk.TargetEncoder)
    if is_encoder and all(source.kind == "itself" for source in sources):
        return _encoded(step, sources, categories)
    raise TypeError(
        f"Cannot export this pipeline: its {kind.__name__} does more than select, scale, impute or "
        "encode single columns. Export its last step, and do the others in your own code."
    )


def _encoded(encoder: Any, sources: list[Source], categories: dict[int, list]) -> list[Source]:
    for source, known in zip(sources, encoder.categories_, strict=True):
        categories[source.feature] = [c for c in known.tolist() if c is not None and c == c]
    widths = getattr(encoder, "_n_features_outs", None)  # of one-hot codes
    if widths is None:
        widths = [len(encoder.get_feature_names_out()) // len(sources)] * len(sources)
    return [
        Source(source.feature, "encoded")
        for source, width in zip(sources, widths, strict=True)
        for _ in range(width)
    ]

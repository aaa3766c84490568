"""Thresholds that show a feature to have fractions.

Most libraries split at a value or halfway between two, so integers give whole numbers and halves.
"""

from collections import defaultdict
from typing import Any

import numpy as np

from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.integers import BEYOND_ALL, USE_FLOATS
from boostprune.trees.c.sums import Sums

SLACK, FLOAT_SLACK = 0.01, 2.0**-19  # the second is a share of a feature's largest threshold
LEAST_IF_SCALED = 3  # since XGBoost puts one beyond each end of the scaled values


def refuse_fractions(sums: Sums, inputs: Inputs) -> None:
    """Refuse a feature of which half the thresholds or more lie where no integers put one."""
    features, forms = inputs.features, [inputs.format, *inputs.format.parts]
    is_resampled = any(hasattr(step, "fit_resample") for step in features.shell.steps)
    # `shrink` has seen the rows of a model that it put in whole steps.
    if not sums.leaves.errors or is_resampled or any(_splits_anywhere(f.model) for f in forms):
        return
    by_source = defaultdict(set)
    for split, rule in sums.rules.items():
        source = features.source_of(split.column)
        # An imputer's mean is a fraction, and so is the one at which LightGBM splits a scaled zero.
        if rule.edge is not None and source.imputer is None and abs(split.threshold) > 1e-30:
            by_source[source].add(rule.edge)
    for source, found in by_source.items():
        edges = np.array(sorted(edge for edge in found if abs(edge) < BEYOND_ALL))
        slack = SLACK + FLOAT_SLACK * abs(edges).max(initial=0)
        odd = edges[abs(edges - np.rint(2 * edges) / 2) > slack]
        if len(odd) >= max(len(edges) / 2, 1 if source.kind == "itself" else LEAST_IF_SCALED):
            raise ValueError(
                f"The model splits {features.label(source.feature)} at {odd[0]:.8g}, which is not "
                f"halfway between two integers, so it was trained on fractions. {USE_FLOATS} If "
                "your rows do hold only whole numbers, pass them as X."
            )


def _splits_anywhere(model: Any) -> bool:
    """Whether thresholds are drawn at random, or spaced evenly as CatBoost's can be."""
    if hasattr(model, "get_all_params"):
        return "Uniform" in model.get_all_params().get("feature_border_type", "Uniform")
    return any(
        getattr(each, "splitter", None) == "random"
        for each in (model, getattr(model, "estimator_", None))
    )

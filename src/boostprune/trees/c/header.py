"""Write a model as one C99 header, after checking it against the model."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from boostprune.core.wrappers import unwrap
from boostprune.ensemble.boosted_trees import BoostedTrees
from boostprune.trees.c.base import BaseLayout
from boostprune.trees.c.check import Check, MismatchError
from boostprune.trees.c.inputs import Inputs
from boostprune.trees.c.layouts import lay_out
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.c.text import header_text
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.boosted_votes import OwnTrees
from boostprune.trees.formats.dispatch import open_model

USE_DOUBLES = (
    'Use doubles: inputs="double" in to_c, header={"inputs": "double"} in shrink, or '
    "--inputs double in a command."
)
_OWN_CODE = "Export the pipeline's last step, and do the others in your own code."
_AS_IN_TRAINING = "Give X the types and the categories that the training rows had."
_WRAPPERS = {
    "CalibratedClassifierCV": "its calibration is not a tree. Export the model inside it",
    "TransformedTargetRegressor": "its transformation is not a tree. Export its regressor_",
}


def to_c(
    model: Any,
    name: str = "model",
    *,
    X: Any = None,
    inputs: str = "float",
    optimize: str = "size",
    offset: bool = False,
    categories: Mapping | None = None,
    missing: float | None = None,
) -> str:
    """Return the text of a C99 header that predicts as the model does.

    It defines `void model_raw(const float *x, float *out)`, the sum of the trees, and
    `model_predict`, the value or the probabilities. A classifier also gets `int model_class(x)`,
    the position in `classes_`. The first comment lists the order of the features, the codes of the
    categories, and bounds on flash, RAM and comparisons. It needs no heap, no recursion and no
    library.

    The header is checked against the model's own predictions, and a mismatch is an error that
    names the feature.

    Parameters
    ----------
    model : fitted model
        Any that `shrink` takes, but for a calibration or a transformed target. A pipeline's other
        steps may select, scale, impute or encode single columns.
    name : str
        The start of every name in the header.
    X : table of shape (rows, features), optional
        Rows as the model takes them, best those of training. Each is checked too. They also show
        what a model does not record, such as CatBoost's categories and whether rows are sparse.
    inputs : {"float", "double", "int16", "int32"}
        The type of `x`. A float has seven digits, which is too few for Unix seconds. With
        integers, every feature must be a whole number, and `model_class` and `model_sums` use no
        floating point. The leaves are then rounded, unless the model was shrunk for this header.
    optimize : {"size", "speed"}
        Whether the trees become tables, which are small, or `if` statements, which are fast.
    offset : bool
        Whether the model was trained with a `base_margin`, an `init_score` or a `baseline`. Then
        `model_raw` plus a row's offset is the model's margin.
    categories : dict, optional
        For CatBoost, which stores only hashes: each categorical feature's categories.
    missing : float, optional
        As in `shrink`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.ensemble import GradientBoostingRegressor
    >>> model = GradientBoostingRegressor(n_estimators=5).fit(*load_diabetes(return_X_y=True))
    >>> "void sugar_predict(const float *x, float *out)" in to_c(model, "sugar")
    True
    """
    options = HeaderOptions(name, inputs, offset, categories, X, missing, optimize)
    return header_text(checked_layout(model, options))


def checked_layout(model: Any, options: HeaderOptions, at_best_round: bool = False) -> BaseLayout:
    """Return the layout of a model's header, or raise an error that says what to do about it."""
    return passing_layout(lambda tried: layout_of(model, tried, at_best_round), options)


def passing_layout(
    make: Callable[[HeaderOptions], BaseLayout], options: HeaderOptions
) -> BaseLayout:
    """Return a layout that passes the check. Only a remedy that passes it too is suggested."""
    layout = make(options)
    try:
        Check(layout).run()
    except MismatchError as error:
        remedy = USE_DOUBLES
        try:
            Check(make(replace(options, inputs="double"))).run()
        except MismatchError:
            remedy = _OWN_CODE if layout.inputs.features.has_steps else _AS_IN_TRAINING
        raise ValueError(f"{error} {remedy}") from None
    return layout


def layout_of(
    model: Any, options: HeaderOptions | None = None, at_best_round: bool = False
) -> BaseLayout:
    """Read a model, or raise a TypeError that says why it cannot be exported. Check nothing."""
    missing = options.missing if options else None
    shell, own = unwrap(model), None
    if (kind := type(shell.core).__name__) in _WRAPPERS:
        raise TypeError(f"Cannot export a {kind}: {_WRAPPERS[kind]}.")
    try:
        if type(shell.core) is BoostedTrees and missing is None:
            own = OwnTrees(shell.core)
        read: Format = own or open_model(shell.core, False, missing, at_best_round)
    except TypeError as error:
        raise TypeError(str(error).replace("Cannot shrink", "Cannot export")) from None
    return lay_out(read.tree_sum, Inputs(shell, read, options))

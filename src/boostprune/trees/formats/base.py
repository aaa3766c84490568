"""What every format offers."""

import pickle
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
import scipy.sparse
from packaging.version import Version
from sklearn.utils.validation import check_is_fitted

from boostprune.core.checks import check_targets
from boostprune.scoring.footprint import DEFAULT_PROTOCOLS
from boostprune.trees.losses import Loss, Ndcg
from boostprune.trees.several import parts_of, side_by_side
from boostprune.trees.tree_sum import TreeSum

RETRAIN = "Retrain it without that"
CUSTOM = (
    "its objective is a custom one, so the meaning of its probabilities is unknown. Pass its "
    "booster, whose raw output is then imitated"
)
OWN_STEPS = (
    "the steps before its members differ from one output to the next. Pass each of its "
    "estimators_ in turn, or put the steps before the wrapper"
)


class Reading(NamedTuple):
    """How to read a model, in what its file leaves open. Each format heeds those that apply."""

    is_free: bool = False  # that the small model may take a form that gets smaller
    missing: float | None = None  # the number that was taken as missing in training
    at_best_round: bool = False  # that rounds after the best are left out, if `predict` keeps them


class Marker(NamedTuple):
    """A number that may have stood for a missing value in training.

    `columns` are some rows' with NaN in its place. With `is_clear`, they fill the leaves far more
    like the training rows than before.
    """

    value: float
    columns: np.ndarray
    is_clear: bool


class Training(NamedTuple):
    """What a small rival is trained on and with. `weights` include any class weights."""

    X: Any
    y: np.ndarray
    weights: np.ndarray | None = None
    offset: np.ndarray | None = None  # as the user gave it
    monotone: np.ndarray | None = None  # a sign for each feature
    queries: np.ndarray | None = None  # a ranker's, in ascending order


class CategoryPlaces(NamedTuple):
    """By feature, the categories that a library reads as such, or None if it does not list them.

    `unsure` has each list that could belong to several features, with those features. So many of
    them as `n_unplaced` says have no likeliest feature, and are not in `lists`.
    """

    lists: dict[int, list | None]
    unsure: Sequence[tuple[list, list[int]]] = ()
    n_unplaced: int = 0


class Format:
    """One fitted model. Making this object refuses what cannot be shrunk, before any work.

    Private attributes of a library are touched only in its own format. What is read and written
    through them is checked against the library's predictions.
    """

    models: tuple[type, ...] = ()  # by exact class, since a subclass may predict differently
    precision = 1e-9  # of a prediction, relative to the largest terms of the sum
    is_forest = False  # so that it has no learning rate
    is_one_tree = False  # and so must the small model be
    counts_votes = False  # so that its outputs are shares of a vote, and not probabilities
    classes: np.ndarray | None = None  # None for regression, and for several outputs
    # A format for each of several outputs, or for each class that is set against the rest.
    parts: Sequence["Format"] = ()
    is_several = False  # so that the parts are outputs, and y has a column for each
    shares_trees = False  # between its parts, so that a leaf holds a value for each
    has_own_steps = False  # before each part, so that a column may be made from any feature
    is_part = False  # of a library's model, so that it cannot be trained by itself
    compares_floats = True  # so that it rounds a value to 32 bits before it compares it
    adds_floats = False  # so that it sums its trees in 32 bits, starting from the constant
    # The side of a threshold on which a training value can lie exactly; "" if it lies between two.
    touching_side = ""
    absent_is_missing = False  # so that what a sparse matrix leaves out is missing, and not zero
    takes_offset = False  # in training, which no model records
    takes_marker = False  # a number that stands for a missing value, which no model records
    takes_fractions = False  # as labels of two classes
    takes_any_threshold = True  # and not only those that the model has
    takes_codes = True  # of categories as plain numbers, and NaN as the trees' own missing value
    marks_codes = False  # so that one of the `missing_markers` is missing as a code, too
    lists_unknown = False  # as the code after a feature's last
    missing_markers: tuple[float, float] | None = None  # the ends of the numbers that are missing
    takes_text = False  # in place of pandas categories
    loss: Loss | None = None  # if it is known
    best_rounds = 0  # the first rounds that alone are read, if the model has later ones
    class_weights: np.ndarray | str | None = None  # in the order of `classes`, or "balanced"
    class_shares: np.ndarray | None = None  # of the weight that it was trained on, if it says
    # By the trees' columns. They are empty without constraints, and None if the model does not say.
    monotone: dict[int, int] | None
    interactions: list[set[int]] | None
    n_features: int
    tree_sum: TreeSum

    def __init__(self, model: Any) -> None:
        self.model, self.monotone, self.interactions = model, {}, []

    @classmethod
    def takes(cls, model: Any) -> bool:
        """Whether this is the format of a model."""
        return type(model) in cls.models

    @classmethod
    def open(cls, model: Any, reading: Reading) -> "Format":
        """Read a model that this format takes."""
        check_is_fitted(model)
        return cls(model)

    @property
    def as_read(self) -> Any:
        """The model, such that its own `predict` gives the answers of the tree sum."""
        return self.model

    @property
    def is_ranker(self) -> bool:
        """Whether only the order of its answers within a query counts."""
        return isinstance(self.loss, Ndcg)

    def check_columns(self, X: Any) -> None:
        """Refuse columns that the library would misread, or fail on obscurely."""

    def encode(self, X: Any) -> np.ndarray:
        """Return the floats that the trees compare, shaped (features, rows)."""
        raise NotImplementedError

    def write(self, tree_sum: TreeSum) -> Any:
        """Return a new model like this one, with these tidy and padded trees."""
        raise NotImplementedError

    @property
    def is_apart(self) -> bool:
        """Whether it has parts with trees of their own, between which a budget is shared."""
        return bool(self.parts) and not self.shares_trees

    @property
    def each_output(self) -> Sequence["Format"]:
        """A format for each column of y."""
        return self.parts if self.is_several else [self]

    def steps_before(self, place: int) -> list:
        """Return the steps that stand before one of the `parts` alone."""
        return []

    def split(self, tree_sum: TreeSum) -> list[TreeSum]:
        """Divide a sum of this format into one for each of the `parts`."""
        return parts_of(tree_sum)

    def join(self, parts: list[TreeSum]) -> TreeSum:
        """Return the sum of this format that has such parts, which share no trees."""
        return replace(side_by_side(parts), whole_rounds=self.tree_sum.whole_rounds).padded()

    def divided(self, y: np.ndarray) -> list[np.ndarray]:
        """Return the labels that each of the `parts` was trained on."""
        if self.classes is not None:
            return [1 * (y == label) for label in self.classes[-len(self.parts) :]]
        return columns_of(y)

    @property
    def feature_names(self) -> list[str] | None:
        """The names that the model was trained with, if any."""
        return list(names) if len(names := getattr(self.model, "feature_names_in_", ())) else None

    @property
    def reads_target_statistics(self) -> bool:
        """Whether some column is made from the training labels."""
        return False

    def features_of(self, column: int) -> list[int]:
        """Return the positions of the features that one of the trees' columns is made from."""
        return [column]

    def category_profiles(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each feature that is read through statistics, its columns and their joint values.

        The values are shaped (categories, columns), and cover all categories of the training rows.
        """
        return []

    def is_numeric(self, column: int) -> bool:
        """Whether a column that is split by thresholds holds a feature's own numbers."""
        return True

    def categories(self, found: Callable[[int], list[str]]) -> dict[int, list | None]:
        """Return by feature the categories that the model expects, or None if it lists none.

        `found` gives the distinct texts of a table's column, for models that say too little.
        """
        return {}

    def category_places(self, seen: dict[int, list]) -> CategoryPlaces:
        """Return the categories that the model lists. `seen` has those of some training columns."""
        return CategoryPlaces(self.categories(lambda feature: []))

    def n_categories(self, feature: int) -> int:
        """Return how many categories of a feature the model knows at least, if it lists none."""
        return 0

    def known_categories(self) -> dict[int, list | None]:
        """Return by feature the categories that are known without a table."""
        return self.category_places({}).lists

    def guess_categories(self, X: Any, y: Any, places: list[int], source: str) -> dict[int, list]:
        """Return the lists for which `categories` gave None, as a table shows them."""
        raise NotImplementedError

    def likely_markers(
        self, columns: np.ndarray, weights: np.ndarray, raw_offset: np.ndarray | None
    ) -> list[Marker]:
        """Return the numbers that, if missing, make rows more like those of training.

        `columns` has only those that the trees use.
        """
        return []

    def raw_offset(self, offset: np.ndarray) -> np.ndarray:
        """Return what an offset, as the library takes it, adds to the tree sum."""
        return offset

    def outputs(self, model: Any, X: Any) -> np.ndarray:
        """Ask the library for what `TreeSum.outputs` gives."""
        if self.classes is None:
            return np.asarray(model.predict(X), float).reshape(-1, len(self.tree_sum.base))
        return np.asarray(model.predict_proba(X), float)

    def contributions(self, X: Any) -> np.ndarray | None:
        """Return SHAP values shaped (rows, outputs, features), if the library gives them."""
        return None

    def reloaded(self, model: Any) -> Any:
        """Return a copy that has been through the library's own storage."""
        return pickle.loads(pickle.dumps(model))

    def n_bytes(self, model: Any) -> int:
        """Return the size of the library's own file, or of a pickle under any Python's default."""
        return max(len(pickle.dumps(model, protocol)) for protocol in DEFAULT_PROTOCOLS)

    def retrained(self, rows: Training, **size: Any) -> "Format":
        """Train and read a model like this one, but with other `leaves`, `rate` and `rounds`."""
        raise NotImplementedError

    def check(self, model: Any, tree_sum: TreeSum, X: Any, columns: np.ndarray, when: str) -> None:
        """Raise an error unless the library's predictions on X are those of the tree sum."""
        if not set(tree_sum.used_columns) <= set(range(len(columns))):
            raise ValueError("The model is damaged: it splits on a feature that it does not have.")
        raw, theirs = tree_sum.raw(columns), self.outputs(model, X)
        ours = tree_sum.link.outputs(raw)
        largest = np.zeros(raw.shape[1])
        for tree in tree_sum.trees:
            own = largest[tree.output :][: tree.value.shape[1]]
            np.maximum(own, np.abs(tree.value).max(axis=0), out=own)
        terms = np.abs(raw).max(axis=0) + largest
        allowed = self.precision * tree_sum.link.rounding_error(terms, ours)
        if ours.shape != theirs.shape or not (np.abs(ours - theirs) <= allowed).all():
            raise RuntimeError(
                f"{when}, the trees of this {type(model).__name__} do not give the library's own "
                "predictions. Its version or one of its settings is not supported."
            )

    def refusal(self, reason: str) -> TypeError:
        """Return the error for a model that cannot be shrunk."""
        return TypeError(f"Cannot shrink this {type(self.model).__name__}: {reason}.")

    def unsupported(self, objective: str, supported: Iterable[str]) -> TypeError:
        """Return the error for an objective whose predictions are no sum of trees under a link."""
        return self.refusal(
            f"its objective, {objective}, is not supported. Retrain it with one of "
            f"{', '.join(supported)}"
        )

    def targets(self, y: Any, name: str = "y") -> np.ndarray:
        """Return checked labels as positions in `classes`, and other targets as floats."""
        y = np.asarray(y)
        if self.is_several:
            pairs = enumerate(zip(self.parts, self.divided(y), strict=True))
            each = [part.targets(own, f"Column {k} of {name}") for k, (part, own) in pairs]
            return np.column_stack(each)
        if self.takes_fractions and y.dtype.kind == "f" and ((y > 0) & (y < 1)).any():
            if not ((y >= 0) & (y <= 1)).all():
                raise ValueError(f"{name} must lie between 0 and 1, as the model's outputs do.")
            return y.astype(float)
        return check_targets(y, len(y), self.classes, name)

    def _read_class_weights(self, declared: Any) -> None:
        """Take scikit-learn's `class_weight`."""
        if isinstance(declared, str):
            self.class_weights = "balanced"
        elif isinstance(declared, dict) and self.classes is not None:
            self.class_weights = np.array([declared.get(c, 1.0) for c in self.classes.tolist()])


FORMATS: list[type[Format]] = []
AnyFormat = TypeVar("AnyFormat", bound=type[Format])


def register(model_format: AnyFormat) -> AnyFormat:
    """Add a class to the formats that `open_model` tries."""
    FORMATS.append(model_format)
    return model_format


def check_version(library: Any, oldest: str) -> None:
    """Refuse an installed library that is too old for its format here."""
    if Version(library.__version__) < Version(oldest):
        raise ValueError(
            f"boostprune needs {library.__name__} {oldest} or later, and {library.__version__} is "
            "installed. Upgrade it here; the small model's file still opens in the older version."
        )


def signs_by_column(signs: Any) -> dict[int, int]:
    """Turn one sign for each column into the constrained columns' signs."""
    return {column: int(sign) for column, sign in enumerate(signs) if int(sign)}


def category_key(value: Any) -> str:
    """Spell a category alike, whether it is a number or text, and in any case or padding."""
    text = unicodedata.normalize("NFC", str(value)).strip().casefold()
    return re.sub(r"^(-?\d+)[.,]0*$", r"\1", text)


def check_width(X: Any, n_features: int, *, allows_more: bool = False) -> None:
    """Refuse a table with another number of columns than the model's."""
    found = max(np.shape(X)[1:] or (1,))
    if found < n_features or (found > n_features and not allows_more):
        raise ValueError(f"X has {found} columns, but the model has {n_features} features.")


def as_columns(rows: Any, dtype: Any = np.float64, absent: float = 0.0) -> np.ndarray:
    """Round to `dtype` as the library does, and transpose. `absent` fills a sparse matrix."""
    if scipy.sparse.issparse(rows):
        stored = rows.tocoo(copy=True)
        stored.sum_duplicates()
        rows = np.full(rows.shape, absent)
        rows[stored.row, stored.col] = stored.data
    elif hasattr(rows, "iloc"):
        rows = rows.to_numpy(dtype, na_value=np.nan)
    with np.errstate(over="ignore"):
        return np.array(np.asarray(rows, dtype).T, np.float64, order="C")


def columns_of(y: np.ndarray) -> list[np.ndarray]:
    """Return each output's labels, with a type of their own if the table mixes types."""
    return [np.array(column.tolist()) if y.dtype == object else column for column in y.T]


def with_both_classes(response: Any) -> np.ndarray:
    """Give a column of probabilities of the second class its complement."""
    response = np.asarray(response, float)
    return np.column_stack([1 - response, response]) if response.ndim == 1 else response


def set_bits(words: np.ndarray) -> np.ndarray:
    """Return the members of a bit set of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little"))


def bit_set(members: np.ndarray, n_words: int) -> np.ndarray:
    """Return the bit set, in 32-bit words, that has these members."""
    return np.packbits(np.isin(np.arange(32 * n_words), members), bitorder="little").view("<u4")

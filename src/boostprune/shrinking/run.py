"""One tree model and its rows: read and checked, prepared for the solver, and written back."""

import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.calibration import CalibratedClassifierCV

from boostprune.core.names import check_choice
from boostprune.core.wrappers import unwrap
from boostprune.shrinking import diagnosis, tuning
from boostprune.shrinking.calibration import Calibrated
from boostprune.shrinking.constraints import find_limits
from boostprune.shrinking.rows import Reader, Rows
from boostprune.shrinking.sampling import sample
from boostprune.shrinking.scores import ModelScorer
from boostprune.shrinking.shells import open_shell
from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.distillation import Examples, make_examples
from boostprune.shrinking.solver.path import Paths
from boostprune.shrinking.solver.settings import Settings
from boostprune.shrinking.solver.synthetic import near_rows
from boostprune.shrinking.validation import read_validation
from boostprune.trees.c.options import HeaderOptions
from boostprune.trees.c.planned import PlannedHeader
from boostprune.trees.formats.base import Format
from boostprune.trees.formats.boosted_votes import Votes
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.formats.sklearn_histogram import boosting_in_place_of
from boostprune.trees.tree_sum import TreeSum

MAX_LEAVES, MAX_TREES, MAX_FEATURES, MAX_OUTPUTS = 20_000_000, 50_000, 20_000, 200
# Trees are grown on a sample of so many rows for each leaf, within these limits.
ROWS_PER_LEAF, FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 200, 40_000, 250_000, 20_000_000
CHECKED_ROWS, CHECKED_CELLS, SINGLE_ROWS = 10_000, 4_000_000, 3
BETWEEN_ROWS = 5000


class Shrinking:
    """Making this fails at once if the model cannot be shrunk, or if it misreads the rows.

    The arguments are those of `shrink`. `training` is the sample of X that the solver sees.
    """

    def __init__(
        self,
        model: Any,
        X: Any,
        y: Any = None,
        *,
        validation: Any = None,
        sample_weight: Any = None,
        offset: Any = None,
        groups: Any = None,
        monotone: Any = None,
        missing: float | None = None,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        max_trees: int | None = None,
        max_features: int | None = None,
        form: str = "same",
        random_state: Any = None,
        settings: Settings | None = None,
        at_best_round: bool = False,
        header: HeaderOptions | None = None,
    ) -> None:
        check_choice("form", form, ("same", "free"))
        is_calibrated = type(unwrap(model).core) is CalibratedClassifierCV
        self.calibrated = Calibrated(model, X) if is_calibrated else None
        self.shell = self.calibrated.shell if self.calibrated else open_shell(model)
        self.rng = np.random.default_rng(random_state)
        self.settings, self.max_features = settings or Settings(), max_features
        self.format = open_model(self.shell.core, form == "free", missing, at_best_round)
        self.original, self.writer = self.format.tree_sum, self.format
        if isinstance(self.format, Votes):
            if form != "free":
                raise self.format.refusal(
                    "its leaves hold labels, which cannot be refitted. Pass form='free' to get a "
                    "HistGradientBoostingClassifier, or use `prune`"
                )
            self.writer = self.format.boosting
        elif form == "free" and self.original.link == "average":
            self.writer = boosting_in_place_of(self.shell.core, {})
        self._check_size()
        self.reader = Reader(self.shell, self.format)
        self.everything = self.reader.rows(X, y, sample_weight, offset, groups=groups)
        self.header = PlannedHeader(self.shell, header or HeaderOptions(), self.everything.X)
        self.missing = missing
        if header and header.missing not in (None, missing):
            raise ValueError("Give `missing` to shrink itself, as well as in header.")
        if self.calibrated:
            self.everything = self.calibrated.set_aside(self.everything, self.rng)
        most = min(MOST_ROWS, MOST_CELLS // max(len(self.reader.used), 8 * len(self.original.base)))
        most = min(
            most, max(ROWS_PER_LEAF * (max_leaves or self.original.n_leaves // 20), FEWEST_ROWS)
        )
        self.training = sample(self.everything, most, self.rng)
        self._check(self.format, self.shell.core, self.original, "As read")
        self.objective = diagnosis.find_objective(self.training)
        if missing is None:
            diagnosis.check_missing_marker(self.training, self.objective)
        self.objective = diagnosis.checked_for_offset(self.training, self.objective)
        self.validation = None if validation is None else read_validation(validation, self.training)
        if y is None and self.validation is not None and self.validation.truth is not None:
            self.objective = diagnosis.find_objective(self.validation)
        self.limits = find_limits(self.training, monotone, max_depth, max_trees)
        # A stream of their own makes the synthetic rows of `between` independent of tuning.
        self.rng, self._between_seed = copy.deepcopy(self.rng), self.rng.integers(2**63)

    def paths(self, most_leaves: int | None = None) -> Paths:
        """Return the ways to smaller models, tuned for a size.

        This can add to the objective's doubt.
        """
        bins, most_leaves = self.bins, most_leaves or self.original.n_leaves // 4
        examples = self._examples(bins)
        form, loss_name = self.writer.tree_sum, self.format.loss
        paths = Paths(self.original, form, bins, examples, loss_name, self.limits, self.settings)
        settings = tuning.choose_settings(
            paths, self.objective, self.training, self.validation, most_leaves, self.rng
        )
        if settings is None:
            self.objective = replace(self.objective, doubt=diagnosis.MISFIT)
        paths = replace(paths, settings=settings or self.settings)
        if self.max_features is not None:
            features = {column: self.format.features_of(column) for column in bins.columns.tolist()}
            columns = tuning.best_columns(paths, features, self.max_features, most_leaves)
            paths = replace(paths, limits=replace(self.limits, columns=columns))
        return paths

    def scorer(self, scoring: Any = None, positive: Any = 1) -> ModelScorer:
        """Return the score on the validation rows, or else against the original's answers on X.

        The labels of X would flatter a model that has learnt them.
        """
        rows = self.training if self.validation is None else self.validation
        if self.validation is None or (self.objective.doubt and scoring is None):
            rows = rows.changed(y=None, truth=None)
        return ModelScorer(rows, self.objective, scoring, positive)

    @cached_property
    def between(self) -> Rows:
        """Synthetic rows near those of X, on which no model has been trained."""
        rows, bins = self.training, self.bins
        count = min(BETWEEN_ROWS, CHECKED_CELLS // len(bins.columns))
        (block, *_) = near_rows(
            rows.columns, bins, count, 1, np.random.default_rng(self._between_seed)
        )
        between = rows.take(block.sources).changed(y=None, truth=None, queries=None)
        vars(between).pop("raw", None)
        vars(between)["columns"] = block.columns
        return between

    @cached_property
    def bins(self) -> Bins:
        """The conditions that the original tests."""
        return Bins(self.original)

    def features_used(self, model: TreeSum) -> list[int]:
        """Return the positions of the features that a model needs."""
        return sorted({f for c in model.used_columns.tolist() for f in self.format.features_of(c)})

    def flash(self, model: TreeSum, form: Format | None = None) -> int:
        """Return a bound on the compiled size of a model's header, or raise why it has none."""
        form = form or self.writer
        if self.calibrated:
            raise TypeError(
                "A CalibratedClassifierCV cannot be exported, so it takes no max_flash."
            )
        return self.header.flash(model, form)

    def check_header(self, core: Any) -> None:
        """Refuse a small model whose header would not answer as it does."""
        self.header.check(open_model(core, missing=self.missing))

    def write(self, tree_sum: TreeSum) -> Any:
        """Return the native model without its wrappers, after reloading and checking it."""
        model = self.writer.write(tree_sum.recounted(self.training.columns, self.reader.used))
        if 0 < (getattr(model, "max_depth", None) or 0) < tree_sum.depth:
            model.max_depth = tree_sum.depth
        self._check(self.writer, self.writer.reloaded(model), tree_sum, "As written")
        return model

    def _examples(self, bins: Bins) -> Examples:
        rows, objective = self.training, self.objective
        examples = make_examples(
            self.format,
            bins,
            rows.columns,
            rows.raw,
            rows.weights,
            rows.raw_offset,
            self.settings,
            self.rng,
        )
        if objective.class_weights is not None:
            examples = examples.with_class_weights(objective.class_weights)
        is_learnable = objective.loss.can_learn_labels and not objective.doubt
        if rows.truth is None or not is_learnable or diagnosis.has_seen_its_labels(rows):
            return examples
        labels, weights = rows.truth, objective.weights(rows)
        if self.format.counts_votes:
            examples = examples.sharpened()
        if objective.loss.fits_the_mean and self.format.classes is None:
            # The labels may teach the shape, but not move the total.
            raw = objective.loss.to_raw(rows.answers)
            shift = objective.loss.best_shift(labels, raw, weights)
            labels = (
                labels - shift
                if self.original.link == "identity"
                else labels / np.exp(shift.clip(-9))
            )
        return replace(examples, labels=labels, label_weights=weights)

    def _check(self, form: Format, model: Any, tree_sum: TreeSum, when: str) -> None:
        """A library can route a single row by other code than a batch."""
        n_rows = len(self.training)
        batch = np.arange(
            0, n_rows, n_rows // min(CHECKED_ROWS, CHECKED_CELLS // form.n_features) + 1
        )
        for places in (batch, *batch[:SINGLE_ROWS, None]):
            X = self.training.take(places).inner
            form.check(model, tree_sum, X, form.encode(X), when)

    def _check_size(self) -> None:
        for count, limit, what in (
            (self.original.n_leaves, MAX_LEAVES, "leaves"),
            (len(self.original.trees), MAX_TREES, "trees"),
            (len(self.original.base), MAX_OUTPUTS, "classes"),
            (self.format.n_features, MAX_FEATURES, "features"),
        ):
            if count > limit:
                raise ValueError(f"The model has {count:,} {what}; the limit is {limit:,}.")

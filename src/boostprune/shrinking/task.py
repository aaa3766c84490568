"""A model, its rows and a budget, once they are read and checked. Every later stage takes this."""

import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from boostprune.core.wrappers import Shell
from boostprune.shrinking.budget import SIZES, TOLERANCES, Budget
from boostprune.shrinking.calibration import Calibration
from boostprune.shrinking.comparisons import ComparisonCounter
from boostprune.shrinking.criteria import Criteria
from boostprune.shrinking.objective import Objective, Score
from boostprune.shrinking.rows import BLOCK_CELLS, Reader, Rows
from boostprune.shrinking.solver.bins import Bins
from boostprune.shrinking.solver.settings import Limits, Settings
from boostprune.shrinking.solver.synthetic import Block, near_rows
from boostprune.shrinking.twins import first_twins
from boostprune.trees.c.planned import PlannedHeader
from boostprune.trees.formats.base import Format
from boostprune.trees.tree_sum import TreeSum


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """What `read_task` returns. No stage changes it, and what it works out later is always alike.

    Attributes
    ----------
    reader : Reader
        The original's format, and the wrappers around it.
    writer : Format
        The format of the result, which is the original's unless the form is free.
    everything : Rows
        All of X, but for any rows that are set aside for a calibration.
    sampled : ndarray
        The positions among those of the rows that the solver sees.
    training, validation : Objective
        On the sample of X that the solver sees, and on any validation rows.
    doubt, withheld : str
        As in `Diagnosis`: why the labels are not used at all, or not learnt. Usually both are "".
    limits : Limits
        The constraints of the model and of the budget, by the trees' columns.
    comparisons : ComparisonCounter
        On every row of X.
    """

    reader: Reader
    writer: Format
    budget: Budget
    everything: Rows
    sampled: np.ndarray
    training: Objective
    validation: Objective | None
    doubt: str
    withheld: str
    limits: Limits
    comparisons: ComparisonCounter
    header: PlannedHeader
    missing: float | None
    calibration: Calibration | None
    settings: Settings
    criteria: Criteria
    random_state: np.random.Generator  # which is never drawn from: see `rng`
    between_seed: int
    teacher_note: str = ""  # what the report says, if the teacher is not the original
    taught: Objective | None = None  # like `between`, but with that teacher's answers
    outputs: dict[Any, "Task"] = field(default_factory=dict)  # of the format's `parts`, by name

    @property
    def format(self) -> Format:
        """The original's format."""
        return self.reader.format

    @property
    def shell(self) -> Shell:
        """The original's native model, and the steps before it."""
        return self.reader.shell

    @property
    def original(self) -> TreeSum:
        """The original's trees."""
        return self.format.tree_sum

    @property
    def is_sized(self) -> bool:
        """Whether the best model of a size is wanted, and not the smallest within a tolerance."""
        return bool(self.budget.given(SIZES)) or self.validation is None

    @property
    def has_tolerance(self) -> bool:
        """Whether the result must be shown to score as well as the original."""
        is_default = not self.is_sized and self.budget.max_flips is None
        return is_default or bool(self.budget.given(TOLERANCES))

    def rng(self) -> np.random.Generator:
        """Return a new generator, which gives the same numbers after every call."""
        return copy.deepcopy(self.random_state)

    @cached_property
    def bins(self) -> Bins:
        """The conditions that the original tests."""
        return Bins(self.original)

    @cached_property
    def between(self) -> Objective:
        """Imitation on synthetic rows near those of X, which no model can have memorised."""
        if not len(self.original.used_columns):
            return self.training.imitation
        columns, sources, _ = self.between_block
        return self.training.on(self.training.rows.take(sources).moved_to(columns))

    @cached_property
    def between_block(self) -> Block:
        """Those rows, and the real ones that they were made from."""
        count = min(self.criteria.between_rows, BLOCK_CELLS // len(self.original.used_columns))
        rng, columns = np.random.default_rng(self.between_seed), self.training.rows.table.columns
        return next(near_rows(columns, self.bins, count, 1, self.settings, rng))

    @cached_property
    def twins(self) -> np.ndarray:
        """For each of the solver's rows, the first that is the same or nearly so."""
        return first_twins(self.training.rows.table.columns, self.bins)

    @property
    def held_out(self) -> Objective:
        """What the model's own loss is measured on: rows that trained nothing."""
        if self.validation is None:
            return self.between
        return self.validation.imitation if self.doubt else self.validation

    @cached_property
    def scores(self) -> list[Score]:
        """The budget's scorings. A user's own gets the labels, even if they are in doubt."""
        labelled = self.validation or self.held_out
        return [
            (self.held_out if scoring is None else labelled).score(scoring, self.budget.positive)
            for scoring in self.budget.scorings
        ]

    def will_round(self, model: TreeSum) -> bool:
        """Whether a model's leaves are rounded when it is written, for integer inputs."""
        return self.header.options.is_whole and model.link == self.writer.tree_sum.link

    def rebuild(self, core: Any) -> Any:
        """Return the whole model, with other trees within the original's wrappers."""
        return (self.calibration or self.shell).rebuild(core)

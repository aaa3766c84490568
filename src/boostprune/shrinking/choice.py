"""Choose the model that meets a budget, and say what the user should know about it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from boostprune.scoring.estimate import FEWEST_ROWS
from boostprune.shrinking import tolerance
from boostprune.shrinking.budget import LIMITS, SIZES, TOLERANCES, Budget
from boostprune.shrinking.diagnosis import MISFIT
from boostprune.shrinking.rows import Rows
from boostprune.shrinking.run import Shrinking
from boostprune.shrinking.scores import ModelScorer
from boostprune.shrinking.solver import flash
from boostprune.shrinking.solver.path import Paths
from boostprune.shrinking.solver.search import Search
from boostprune.trees.tree_sum import TreeSum

# The shares that are worth a warning: of the gain over a constant, and of how the answers vary.
COSTLY, UNFAITHFUL = 0.2, 0.3
CLEAR_LEAD = 1.645  # standard errors
FINE_ROWS = 200  # on fewer, one of many similar models would pass by luck


class Choice(NamedTuple):
    """`model` is None if the original stays.

    `warnings` are for the user, and `notes` the report.
    """

    model: TreeSum | None
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    is_missed: bool = False  # that no smaller model is shown to be within the tolerance


class Chooser:
    """Every one of `scorings` must be within a tolerance, and the first decides between models."""

    def __init__(
        self,
        run: Shrinking,
        budget: Budget,
        scorings: list,
        positive: Any = 1,
        tick: Callable[[int], Any] = lambda n_leaves: None,
    ) -> None:
        self.run, self.budget, self.tick = run, budget, tick
        self.scorings, self.positive = scorings, positive
        self.scorers()  # which refuses an unknown one before the work
        if budget.max_flash is not None:  # and this a model that has no header
            run.flash(run.original.first_rounds(1), run.format)
            run.header.preview(run.format)

    def scorers(self) -> list[ModelScorer]:
        """Return the scores, under the objective as it now stands."""
        return [self.run.scorer(scoring, self.positive) for scoring in self.scorings]

    def n_bytes(self, core: Any, is_original: bool = False) -> int:
        """Return the size of a native model, as the budget counts it."""
        if self.budget.size is not None:
            return int(self.budget.size(self.run.shell.rebuild(core)))
        return (self.run.format if is_original else self.run.writer).n_bytes(core)

    def choose(self) -> Choice:
        """Return the best model of a size, or else the smallest within a tolerance."""
        run, budget = self.run, self.budget
        is_sized = bool(budget.given(SIZES)) or run.validation is None
        if is_sized and self._fits(run.original):
            if run.calibrated and not run.calibrated.is_whole:
                return Choice(run.original)
            limits = " and ".join(budget.given(SIZES + LIMITS))
            return Choice(
                None, notes=(f"The model is already within {limits}, so this is a copy.",)
            )
        smallest = run.writer.tree_sum.n_groups
        if (budget.max_leaves or smallest) < smallest:
            raise ValueError(f"max_leaves must be at least {smallest}, for a tree of each class.")
        if run.original.n_leaves == len(run.original.trees):
            return Choice(run.original.as_constant())
        if not is_sized or budget.given(TOLERANCES):
            self._check_validation()
        paths = run.paths(budget.max_leaves or (budget.max_flash and budget.max_flash // 3))
        choice = self._of_size(paths) if is_sized else self._within_tolerance(paths)
        if (small := choice.model) is None:
            return choice
        if _is_start_of(small, run.original):
            kept = f"first {len(small.trees):,} of the original's {len(run.original.trees):,}"
            note = f"These are merely the {kept} trees, since no rebuilt model did better."
            choice = choice._replace(notes=(*choice.notes, note))
        warnings = [*choice.warnings, *self._cost(small)]
        if run.objective.doubt == MISFIT:
            warnings.append(f"{MISFIT}. So its own outputs were imitated, and y was not used.")
        return choice._replace(warnings=tuple(warnings))

    def _of_size(self, paths: Paths) -> Choice:
        run, budget, scorer = self.run, self.budget, self.scorers()[0]
        rate = None if run.validation is None else lambda model: scorer(model).value
        search = Search(paths, rate, self.tick)
        most = min(budget.max_leaves or run.original.n_leaves, run.original.n_leaves)
        if paths.limits.trees is not None:
            most = min(most, paths.limits.trees << min(paths.limits.depth, 30))
        if budget.max_flash is not None:
            search = Search(flash.sharing(paths), rate, self.tick)
            small = flash.within_flash(search, budget.max_flash, run.flash, most)
        elif budget.max_bytes is None:
            small = search.at_most(most).model()
        else:
            whole = self.n_bytes(run.shell.core, is_original=True)
            small = search.within_bytes(
                budget.max_bytes, lambda m: self.n_bytes(run.write(m)), whole, most
            )
        first = self._first_rounds(paths)
        if first is not None and self._is_better(first, small, scorer):
            small = first
        if budget.given(TOLERANCES) and not (
            self._test()(scorer.rows.outputs(small)) and self._holds_once_calibrated(small)
        ):
            change = scorer(small) - scorer.original
            raise ValueError(
                f"The best model within {_spelt(budget.given(SIZES + LIMITS))} is not shown to be "
                f"within {_spelt(budget.given(TOLERANCES))}. Its {scorer.name} changes by "
                f"{change.value:+.3g} ± {change.margin():.2g}. Allow more, or give more rows."
            )
        return Choice(small)

    def _within_tolerance(self, paths: Paths) -> Choice:
        test, rows = self._test(), self.scorers()[0].rows
        search = Search(paths, tick=self.tick)

        def passes(model: TreeSum) -> bool:
            return test(rows.outputs(model)) and self._holds_once_calibrated(model)

        small = search.smallest_that(passes)
        if small and _rarest(rows) >= FINE_ROWS:
            small = search.trimmed(small, passes)
        first = self._first_rounds(paths, small.n_leaves) if small else None
        if small and first and self._is_better(first, small, self.scorers()[0]) and passes(first):
            small = first
        if small is not None:
            return Choice(small)
        asked = _spelt(
            self.budget.given(TOLERANCES) or {"relative_tolerance": tolerance.RELATIVE_TOLERANCE}
        )
        if not self._fits(self.run.original):
            raise ValueError(
                f"{len(rows)} validation rows show no model that keeps to the limits to be within "
                f"{asked}. Give more rows, a larger tolerance or max_leaves."
            )
        warning = (
            f"{len(rows)} validation rows show no smaller model to be within {asked}, so this is a "
            "copy. Give more rows, a larger tolerance or max_leaves."
        )
        return Choice(None, (warning,), is_missed=True)

    def _test(self) -> tolerance.Test:
        budget, objective, scorers = self.budget, self.run.objective, self.scorers()
        if budget.tolerance is not None:
            tests = [tolerance.within_score(scorer, budget.tolerance, False) for scorer in scorers]
            return lambda outputs: all(test(outputs) for test in tests)
        share = budget.relative_tolerance
        share = tolerance.RELATIVE_TOLERANCE if share is None else share
        tests = [tolerance.within_score(s, share, True) for s in scorers if s.scoring is not None]
        # A score such as accuracy can be within 2% for a constant, so it adds to the default test.
        if budget.relative_tolerance is None or any(s.scoring is None for s in scorers):
            rows = self.run.scorer().rows
            kind = tolerance.close_to_the_original if rows.truth is None else tolerance.OwnLoss
            tests.insert(0, kind(rows, objective, share))
        return lambda outputs: all(test(outputs) for test in tests)

    def _holds_once_calibrated(self, model: TreeSum) -> bool:
        """The trees have been shown to be as good. This checks the two whole models' estimates."""
        run, budget, rows = self.run, self.budget, self.run.validation
        if run.calibrated is None or rows is None or rows.truth is None:
            return True
        small = run.shell.rebuild(run.write(model))
        share = budget.given(TOLERANCES).get("relative_tolerance", tolerance.RELATIVE_TOLERANCE)
        for scoring in self.scorings:
            before, after = run.calibrated.scores(small, rows, scoring, self.positive)
            allowed = share * abs(before.value) if budget.tolerance is None else budget.tolerance
            if before.value - after.value > allowed:
                return False
        return True

    def _check_validation(self) -> None:
        rows, objective = self.run.scorer().rows, self.run.objective
        if rows.truth is None or len(rows) < FEWEST_ROWS:
            return
        constant = objective.constant(rows)
        best = objective.mean_loss(rows, objective.recalibrated(rows, rows.answers, constant))
        gain = objective.mean_loss(rows, constant) - best
        if not gain.value > gain.standard_error / 2:
            raise ValueError(
                "On the validation rows, the model does not beat a constant, so they can decide "
                "nothing. Check that they are like X in their columns, labels and offset. Give "
                "more rows or max_leaves, or validation=(X, None) to stay close to the original."
            )

    def _fits(self, model: TreeSum) -> bool:
        """Whether the original, or a part of it, is within all sizes and limits."""
        run, budget = self.run, self.budget
        if not run.limits.admit_whole(model) or model.n_leaves > (budget.max_leaves or np.inf):
            return False
        if len(run.features_used(model)) > (budget.max_features or np.inf):
            return False
        if budget.max_flash is not None:
            # A leaf takes more than a bit, which spares laying out a large model.
            is_possible = model.n_leaves - len(model.trees) < 8 * budget.max_flash
            return is_possible and run.flash(model, run.format) <= budget.max_flash
        if budget.max_bytes is None:
            return True
        is_original = model is run.original
        core = run.shell.core if is_original else run.write(model)
        return self.n_bytes(core, is_original) <= budget.max_bytes

    def _first_rounds(self, paths: Paths, most_leaves: int | None = None) -> TreeSum | None:
        """Return the longest start of the original that fits, which a result must not trail."""
        original = self.run.original
        if paths.form.link != original.link:
            return None
        counts = original.rounds_within(
            [most_leaves or self.budget.max_leaves or original.n_leaves]
        )
        low, high = 0, max(counts, default=0)
        while low < high:
            middle = high if not low and high == counts[0] else (low + high + 1) // 2
            low, high = (
                (middle, high) if self._fits(original.first_rounds(middle)) else (low, middle - 1)
            )
        return original.first_rounds(low) if low else None

    def _is_better(self, first: TreeSum, small: TreeSum, scorer: ModelScorer) -> bool:
        if self.run.validation is not None:
            # By chance alone, it would often replace a model that is far closer to the original.
            lead = scorer(first) - scorer(small)
            return lead.value > CLEAR_LEAD * np.nan_to_num(lead.standard_error)
        # On X itself, the first trees of a forest only recall the labels. Between its rows, a model
        # that learnt from the labels may differ from the original for the better. So both must
        # agree.
        objective, training = self.run.objective, self.run.training
        measures = [(objective.divergence, self.run.between)]
        if training.truth is not None and not objective.doubt:
            measures.append((objective.mean_loss, training))
        return all(
            measure(rows, rows.outputs(first)).value < measure(rows, rows.outputs(small)).value
            for measure, rows in measures
        )

    def _cost(self, model: TreeSum) -> list[str]:
        objective, rows = self.run.objective, self.run.scorer().rows
        advice = "A larger budget would keep more; `shrink_curve` shows how much."
        if rows.truth is None:
            between = self.run.between
            outputs = between.outputs(model)
            lost, spread = objective.divergence(between, outputs).value, objective.spread(between)
            if self.run.format.counts_votes:
                winners = between.answers.argmax(axis=1)
                lost = np.mean(outputs.argmax(axis=1) != winners)
                spread = 1 - np.square(np.bincount(winners) / len(winners)).sum()
            lost /= max(spread, 1e-300)
            if lost > UNFAITHFUL:
                return [
                    f"The small model misses {min(lost, 1):.0%} of how the original's answers "
                    f"vary. {advice}"
                ]
            return []
        before = objective.mean_loss(rows, rows.answers)
        gain = objective.mean_loss(rows, objective.constant(rows)).value - before.value
        excess = objective.mean_loss(rows, rows.outputs(model)).value - before.value
        if excess > COSTLY * gain > 0:
            return [
                f"On the validation rows, the small model loses {excess / gain:.0%} of what the "
                f"original gains over a constant. {advice}"
            ]
        return []


def _is_start_of(model: TreeSum, original: TreeSum) -> bool:
    start = original.first_rounds(len(model.trees) // original.n_groups or 1)
    return len(model.trees) == len(start.trees) and all(
        np.array_equal(tree.feature, own.feature) and np.array_equal(tree.value, own.value)
        for tree, own in zip(model.trees, start.trees, strict=True)
    )


def _rarest(rows: Rows) -> float:
    """Return the number of rows or queries, or for two classes that of the rarer one."""
    if rows.queries is not None:
        return len(np.unique(rows.queries))
    is_binary = rows.truth is not None and rows.truth.shape[1] == 2
    return rows.truth.sum(axis=0).min() if is_binary else len(rows)  # type: ignore[union-attr]


def _spelt(arguments: dict[str, Any]) -> str:
    return " and ".join(f"{name}={value:g}" for name, value in arguments.items())

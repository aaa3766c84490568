"""Whether `shrink` ever loses to retraining at the same size, on the study's first split.

Budgets are 1%, 3% and 10% of each original's leaves. Validation rows choose the retrained model,
and test rows score both. A forest classifier that stays a forest is set against retrained forests.
Name tables to run others than those of the group `develop`. Finished parts are kept in
results/cache/budgets: delete that folder after changing the code.
"""

import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from common import first_original, first_partition, show, tables_of
from joblib import Memory

from boostprune import count_leaves, shrink
from boostprune.shrinking import rivals
from boostprune.shrinking.objective import Labels
from boostprune.shrinking.read import read_task
from boostprune.shrinking.solver.path import sizes_between
from boostprune.study.shrink.ratios import geometric_mean
from boostprune.study.shrink.retraining import retrained
from boostprune.study.shrink.standings import RULES, Offer, Scored, Standings

SHARES, N_SEEDS = (0.01, 0.03, 0.1), 8
CLEAR_SHARE, CLEAR_ERRORS = 0.02, 3
FOREST_LEAVES, FOREST_TREES = (8, 32, 128, 512, 2048), 48
SEEDED = ("pendigits", "satimage", "letter", "eeg-eye-state", "bank-marketing", "elevators")
Offers = list[tuple[Offer, np.ndarray]]  # each with its outputs on the validation rows

cached = Memory("results/cache/budgets", verbose=0).cache
original = lru_cache(2)(cached(first_original))


@cached
def boosted_rivals(name: str) -> Offers:
    most = max(count_leaves(original(name, kind)) for kind in ("lightgbm", "forest")) * SHARES[-1]
    return list(retrained(first_partition(name), lambda: most))


@cached
def shrunk(name: str, kind: str, form: str, leaves: int | None, has_y: bool, seed: int) -> tuple:
    """Return the small model's leaves, and its outputs on the validation and the test rows."""
    training, validation, test = first_partition(name).parts(kind)
    small = shrink(
        original(name, kind),
        training["X"],
        training["y"] if has_y else None,
        validation=validation if has_y else None,
        max_leaves=leaves,
        form=form,
        n_jobs=1,
        random_state=seed,
    )
    predict = getattr(small, "predict_proba", small.predict)
    outputs = [predict(part["X"]).reshape(len(part["y"]), -1) for part in (validation, test)]
    return count_leaves(small), *outputs


class Case:
    """One original, with its validation and test rows."""

    def __init__(self, name: str, kind: str) -> None:
        self.name, self.kind = name, kind
        training, validation, test = first_partition(name).parts(kind)
        self.task = task = read_task(original(name, kind), training, validation)
        self.validation: Labels = task.validation
        self.test: Labels = task.training.on(task.reader.rows(test["X"], test["y"], None, None))
        self.loss = self.test.mean_loss(self.test.rows.answers).value
        self.has_classes = task.format.classes is not None

    def forests(self) -> Iterator[tuple[Offer, np.ndarray]]:
        """Yield the first trees of forests like the original, but with small trees."""
        task, sizes = self.task, sizes_between(1, self.task.original.n_leaves, 1.15)
        rows = rivals.as_training(task, task.everything)
        for leaves in FOREST_LEAVES:
            forest = task.format.retrained(rows, leaves=leaves, rounds=FOREST_TREES)
            for start in rivals.first_rounds(forest, task.scores[0], sizes):
                offer = Offer(start.tree_sum.n_leaves, partial(self._scored, start))
                yield offer, start.outputs(self.validation.rows)

    def _scored(self, candidate: rivals.Candidate) -> Scored:
        return Scored(candidate.outputs(self.test.rows))

    def excess(self, outputs: np.ndarray, other: np.ndarray) -> tuple[float, bool]:
        """Return by what share a test loss is above another, and whether that is clear."""
        base = self.test.mean_loss(other)
        gap = self.test.mean_loss(outputs) - base
        is_clear = gap.value > max(CLEAR_SHARE * base.value, CLEAR_ERRORS * gap.standard_error)
        return gap.value / base.value, is_clear

    def distance(self, outputs: np.ndarray, rows: Labels) -> float:
        """Return the share of changed decisions, or else the mean distance from the original."""
        if self.has_classes:
            return float(np.mean(outputs.argmax(axis=1) != rows.rows.answers.argmax(axis=1)))
        return float(np.abs(outputs - rows.rows.answers).mean())

    def budgets(self, form: str, offers: Offers) -> Iterator[dict]:
        """Yield a row for each budget that holds a retrained model."""
        # Regression forests have one form, and without y the form is not what is being tested.
        own = form if self.has_classes else "same"
        run, found = partial(shrunk, self.name, self.kind, own), []
        for share in SHARES:
            leaves = int(share * self.task.original.n_leaves)
            if not (within := [each for each in offers if each[0].leaves <= leaves]):
                continue
            best = min(within, key=lambda each: self.validation.mean_loss(each[1]).value)
            rival, (used, _, ours) = best[0].score().outputs, run(leaves, True, 0)
            found.append(ours)
            row = {"Table": self.name, "Model": self.kind, "Form": form, "Budget": leaves}
            row["Leaves"] = used
            row["Loss over the rival's"], row["Clearly worse"] = self.excess(ours, rival)
            row["Worse than a smaller"] = any(self.excess(ours, less)[1] for less in found[:-1])
            row["Distance"] = self.distance(ours, self.test) / self.distance(rival, self.test)
            if own == "same":
                near = min(within, key=lambda each: self.validation.divergence(each[1]).value)
                blind, theirs = run(leaves, False, 0)[2], near[0].score().outputs
                divergences = [self.test.divergence(each).value for each in (blind, theirs)]
                row["Divergence without y"] = divergences[0] / divergences[1]
            yield row

    def default_beside_forests(self, offers: Offers) -> dict:
        """Return the leaves of the smallest retrained forest that is as good, over ours."""
        leaves, outputs, _ = shrunk(self.name, self.kind, "same", None, True, 0)
        standings = Standings(self.validation, self.task.original.n_leaves, outputs)
        for offer, outputs in offers:
            standings.consider("forest", offer, outputs)
        ratios = {rule: standings.smallest("forest", rule) / leaves for rule in RULES}
        return {"Table": self.name, "Leaves": leaves} | ratios

    def seeds(self) -> dict:
        """Return the worst test loss of several seeds, over their median."""
        leaves = int(SHARES[1] * self.task.original.n_leaves)
        runs = (shrunk(self.name, self.kind, "same", leaves, True, s) for s in range(N_SEEDS))
        losses = [self.test.mean_loss(outputs).value for *_, outputs in runs]
        return {"Table": self.name, "Budget": leaves, "Worst": max(losses) / np.median(losses)}


def main(names: list[str]) -> None:
    warnings.simplefilter("ignore")
    budgets, defaults, seeds = [], [], []
    for name in names:
        boosting, forest = Case(name, "lightgbm"), Case(name, "forest")
        forests, boosted = list(forest.forests()), boosted_rivals(name)
        budgets += boosting.budgets("same", boosted)
        budgets += [*forest.budgets("same", forests), *forest.budgets("free", boosted)]
        defaults.append(forest.default_beside_forests(forests))
        seeds += [boosting.seeds()] if name in SEEDED else []
    runs, lead = pd.DataFrame(budgets), pd.DataFrame(defaults)
    show("Each budget. Distances and divergences are ours over the rival's.", runs)
    show("The default on a forest: a retrained forest's leaves over ours, by rule.", lead)
    show("The worst test loss of eight seeds, over their median.", seeds)
    for (kind, form), own in runs.groupby(["Model", "Form"]):
        print(
            f"{kind}, {form}: of {len(own)} runs, {own['Clearly worse'].sum()} are clearly worse "
            f"than retraining and {own['Worse than a smaller'].sum()} than a smaller budget. "
            f"{(own['Divergence without y'] >= 1).sum()} are further away without y. "
            f"The distance is {geometric_mean(own['Distance']):.2f} of the rival's."
        )
    print({rule: round(geometric_mean(lead[rule]), 2) for rule in RULES})


if __name__ == "__main__":
    main(sys.argv[1:] or tables_of("develop"))

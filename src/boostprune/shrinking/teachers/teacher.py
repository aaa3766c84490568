"""The teacher of a small model: the original, unless a forest is clearly beaten on the labels."""

from dataclasses import dataclass, replace

import numpy as np

from boostprune.shrinking.objective import Labels, Objective
from boostprune.shrinking.rivals import as_training
from boostprune.shrinking.rows import Table
from boostprune.shrinking.task import Task
from boostprune.shrinking.teachers.blend import Blend
from boostprune.shrinking.teachers.boosted import Booster
from boostprune.shrinking.teachers.out_of_bag import OutOfBag
from boostprune.trees.formats.sklearn_trees import retrained_like

FOLDS, HELD_FOLDS = 6, 2  # a booster is trained for each held fold, on all the other folds
STAND_IN_TREES = 30  # about as many as a forest of 100 has out of a row's bag
STAND_IN_SHARE = 0.75  # of the forest's training rows, the fewest from which one is made
FEWEST_ROWS = 300
CLEAR = 1.5  # standard errors, by which another teacher must lower the loss on held rows
_STAY_CLOSE = "Leave y out to stay closer to the original."
SHARPENED = (
    "The small model learnt from the forest's answers after they were rescaled to fit y, since "
    f"that was clearly better on held-out rows of X. {_STAY_CLOSE}"
)
BOOSTED = (
    "The small model learnt from a blend of the original and a boosted model of y, since that was "
    f"clearly better on held-out rows of X. {_STAY_CLOSE}"
)


@dataclass(frozen=True)
class Teacher:
    """The original, or the trees of a forest that are out of a row's bag, in any `blend`."""

    task: Task
    out_of_bag: OutOfBag | None = None
    blend: Blend | None = None
    boosters: tuple[Booster, ...] = ()

    @classmethod
    def faithful(cls, task: Task) -> "Teacher":
        """Return the teacher that knows only the original."""
        return cls(task, OutOfBag.of(task) if _is_plain_forest(task) else None)

    @property
    def is_original(self) -> bool:
        """Whether its answers are the original's, to the digit."""
        return self.out_of_bag is None and self.blend is None

    @property
    def note(self) -> str:
        """What a report says of it."""
        return BOOSTED if self.boosters else SHARPENED if self.blend else ""

    def raw(self, columns: np.ndarray, sources: np.ndarray) -> np.ndarray:
        """Answer rows that were made from some of the task's, as a sum of the original's kind."""
        if self.out_of_bag:
            raw = self.out_of_bag.raw(columns, sources)
        else:
            raw = self.task.original.with_only(self.task.bins.columns).raw(columns)
        if self.blend is None:
            return raw
        boosted = [booster.outputs(columns) for booster in self.boosters]
        return self.blend([raw, np.mean(boosted, axis=0)] if boosted else [raw])

    def between(self) -> Objective:
        """Return the imitation of its answers, on synthetic rows that no student has learnt."""
        task = self.task
        columns, sources, _ = task.between_block
        rows = task.training.rows.take(sources).moved_to(columns)
        table = Table(task.reader, rows.table.X, len(rows), columns, self.raw(columns, sources))
        return task.training.on(replace(rows, table=table))

    def improved(self, rng: np.random.Generator) -> "Teacher":
        """Return the teacher that is best for the labels. A further one has to win clearly."""
        task, labels = self.task, self.task.training
        if not _can_improve(task) or not isinstance(labels, Labels):
            return self
        bags = self.out_of_bag if self.out_of_bag and self.out_of_bag.is_complete else None
        if not bags and not _has_seen_no_more_rows(task):
            return self
        folds = _folds(labels, task.twins, rng)
        if not all(labels.truth[folds == fold].any(axis=0).all() for fold in range(FOLDS)):
            return self  # some class is too rare to be in every fold
        boosters, boosted, unseen = [], [], []
        held = [np.flatnonzero(folds == fold) for fold in range(HELD_FOLDS)]
        for fold, rows in enumerate(held):
            others, own = labels.take(np.flatnonzero(folds != fold)), labels.take(rows)
            boosters.append(Booster.fitted(task.bins, others, own, _seed(rng)))
            boosted.append(boosters[-1].outputs(own.rows.table.columns))
            if bags:
                unseen.append(bags.raw(own.rows.table.columns, rows))
            else:
                unseen.append(_of_a_stand_in(task, others, own, _seed(rng)))
        judged, forest = labels.take(np.concatenate(held)), np.vstack(unseen)
        best, least = self, judged.mean_loss(forest)
        for answers, used in (([forest], ()), ([forest, np.vstack(boosted)], tuple(boosters))):
            blend = Blend.fitted(judged, answers)
            gain = least - (loss := judged.mean_loss(blend(answers)))
            if gain.value > CLEAR * gain.standard_error:
                best, least = replace(self, blend=blend, boosters=used), loss
        return best


def _of_a_stand_in(task: Task, training: Labels, held: Labels, seed: int) -> np.ndarray:
    """Return the answers of a smaller forest like the original, which has not seen the rows."""
    settings: dict = {"random_state": seed}
    if not task.format.is_one_tree:
        n_trees = min(STAND_IN_TREES, len(task.original.trees))
        settings |= {"n_estimators": n_trees, "oob_score": False, "n_jobs": 1, "verbose": 0}
    stand_in = retrained_like(task.shell.core, as_training(task, training.rows), settings)
    return np.vstack([task.format.outputs(stand_in, b.inner) for b in held.rows.table.blocks()])


def _has_seen_no_more_rows(task: Task) -> bool:
    """Whether a stand-in can be as good as the forest, and so speak for it."""
    model = task.shell.core
    n_seen = model.tree_.n_node_samples[0] if task.format.is_one_tree else None
    n_seen = getattr(model, "_n_samples", n_seen)
    return n_seen is not None and len(task.training.rows) >= STAND_IN_SHARE * n_seen


def _is_plain_forest(task: Task) -> bool:
    model = task.format
    return model.is_forest and not model.parts and not model.is_part and not model.counts_votes


def _can_improve(task: Task) -> bool:
    """Whether a forest is judged by labels, and the labels tell of the mean that it predicts."""
    labels = task.training
    is_judged_by_labels = task.validation is None or isinstance(task.validation, Labels)
    if not _is_plain_forest(task) or not is_judged_by_labels or not labels.loss.fits_the_mean:
        return False
    return len(labels.rows) >= FEWEST_ROWS


def _folds(labels: Labels, twins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Deal the rows in turn, in the order of their labels. Twins stay together."""
    firsts, group = np.unique(twins, return_inverse=True)
    y = labels.truth[firsts] @ np.arange(1, labels.truth.shape[1] + 1)
    return np.argsort(np.lexsort((rng.random(len(y)), y)))[group] % FOLDS


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**31))

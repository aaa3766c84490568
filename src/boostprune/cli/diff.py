"""`boostprune diff`: compare two saved models on a table, and hold the change to limits."""

import copy
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from boostprune.cli.labels import by_label, positive_label
from boostprune.cli.model_file import Opened, open_any_file, plain_errors
from boostprune.cli.model_rows import RowReader
from boostprune.cli.outputs import check_outputs
from boostprune.cli.parser import as_flag, pick
from boostprune.cli.release import MISSED, check_report, in_flags, write_report
from boostprune.core.checks import check_between
from boostprune.core.warn import warn
from boostprune.shrinking.budget import TOLERANCES
from boostprune.shrinking.comparison.api import Side, compare_sides
from boostprune.shrinking.comparison.gate import Gate
from boostprune.shrinking.comparison.repeats import repeats_among


class _Saved(NamedTuple):
    """A model's file, and the flags as they apply to it."""

    path: Path
    opened: Opened
    given: Namespace

    @property
    def names_its_classes(self) -> bool:
        classes = self.opened.format.classes
        return classes is not None and classes.tolist() != list(range(len(classes)))

    def read(self, with_labels: bool) -> tuple[dict[str, Any], np.ndarray | None]:
        """Return the rows, and any labels that were taken for the model's 0, 1 and so on."""
        file, shell, trees, _ = self.opened
        with plain_errors(self.path):
            reader = RowReader(file.model, shell, trees, self.given)
            return reader.read(self.given.file, with_labels), reader.labels


def run(given: Namespace) -> int:
    """Print what changes, write any report, and return the exit status."""
    check_outputs([given.report], [given.old, given.new, given.file])
    check_report(given.report)
    gate = _read_gate(given)
    old, new = (_open(path, given) for path in (given.old, given.new))
    # Each model reads the table in its own way. The labels are spelt for the one that has names.
    labelled = new if new.names_its_classes and not old.names_its_classes else old
    (old_rows, labels), (new_rows, _) = (saved.read(saved is labelled) for saved in (old, new))
    rows = old_rows if labelled is old else new_rows
    before, after = old_rows.pop("X"), new_rows.pop("X")
    after = before if _are_equal(before, after) else after
    classes = labelled.opened.format.each_output[0].classes
    positive = None
    if given.positive is not None:
        if classes is None:
            raise ValueError("--positive is for a classifier of two classes.")
        positive = positive_label(given, classes, labels)
    with plain_errors(f"{given.old} or {given.new}"), in_flags():
        comparison = compare_sides(
            Side(old.opened.as_read, before, old.opened.marker),
            Side(new.opened.as_read, after, new.opened.marker),
            threshold=given.threshold,
            gate=gate,
            **by_label(rows, positive, labels),
        )
    if comparison.verdicts and (repeats := repeats_among(pd.DataFrame(before), "rows")):
        warn(repeats)
    print(comparison)
    if given.report:
        write_report(comparison, given.report)
        print(f"What changed is in {given.report}")
    if n_missed := sum(not verdict.holds for verdict in comparison.verdicts):
        print(
            f"boostprune: limits missed: {n_missed} of {len(comparison.verdicts)}.", file=sys.stderr
        )
        return MISSED
    return 0


def _read_gate(given: Namespace) -> Gate:
    """Refuse any flag that would be ignored, since a gate that checks nothing lets all through."""
    tolerances = {name: value for name in TOLERANCES if (value := getattr(given, name)) is not None}
    for name, value in tolerances.items():
        check_between(as_flag(name), value, 0, sys.float_info.max, ends=True)
    if given.max_flips is not None:
        check_between("--max-flips", given.max_flips, 0, 1)
    if len(tolerances) > 1:
        raise ValueError("Give one of --tolerance and --relative-tolerance.")
    if tolerances and given.target is None:
        raise ValueError("A tolerance is on a score, which needs the labels. Give --target.")
    if given.scoring and not tolerances:
        raise ValueError("--scoring is for --tolerance or --relative-tolerance. Give one.")
    if given.each_group and not (given.by and (tolerances or given.max_flips)):
        raise ValueError("--each-group needs --by, and --max-flips or a tolerance.")
    return Gate(
        **pick(given, "max_flips tolerance relative_tolerance"),
        scorings=tuple(given.scoring or [None]),
        is_for_each_group=given.each_group,
    )


def _open(path: Path, given: Namespace) -> _Saved:
    own = copy.copy(given)  # since a model can claim a number of --missing as its marker
    return _Saved(path, open_any_file(path, own), own)


def _are_equal(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return np.array_equal(first, second, equal_nan=first.dtype.kind == second.dtype.kind == "f")
    return type(first) is type(second) and first.equals(second) and _kinds(first) == _kinds(second)


def _kinds(table: Any) -> list:
    """Pandas takes categories in another order for equal, but a model may read their codes."""
    return [list(getattr(dtype, "categories", ())) for dtype in table.dtypes]

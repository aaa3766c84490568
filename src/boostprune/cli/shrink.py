"""`boostprune shrink`: make a saved tree model smaller."""

import shlex
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from boostprune.cli import verdicts
from boostprune.cli.labels import by_label, positive_label, with_labels
from boostprune.cli.model_file import Opened, open_file, plain_errors
from boostprune.cli.model_rows import RowReader
from boostprune.cli.outputs import check_outputs
from boostprune.cli.parser import as_flag, pick
from boostprune.cli.release import MISSED, check_report, in_flags, with_flags, write_report
from boostprune.core.checks import check_count
from boostprune.core.files import atomic
from boostprune.core.warn import warn
from boostprune.data.columns import find_column
from boostprune.scoring.scorer import NEED_A_POSITIVE
from boostprune.shrinking.budget import LIMITS, SIZES, TOLERANCES, Budget
from boostprune.shrinking.comparison.api import Side, check_threshold, compare_sides, parts_of
from boostprune.shrinking.comparison.gate import Gate
from boostprune.shrinking.comparison.result import Comparison
from boostprune.shrinking.curve import curve_of, plot_shrink_curve
from boostprune.shrinking.flips.checks import too_few
from boostprune.shrinking.read import read_task
from boostprune.shrinking.report import ShrinkReport, make_report
from boostprune.shrinking.solver.settings import BelowConstantError
from boostprune.shrinking.stages import choose, using
from boostprune.shrinking.task import Task
from boostprune.shrinking.write import Choice, Result, write
from boostprune.trees.c.options import HeaderOptions

_PICTURES = (".png", ".svg", ".pdf")


def run(given: Namespace) -> int:
    """Write the small model if it meets every limit, and any report and curve in either case."""
    outputs = [given.output, given.report, given.curve]
    check_outputs(outputs, [given.model, given.file, given.validation])
    _check_flags(given)
    budget = _read_budget(given)
    opened = open_file(given)
    file, shell, original, marker = opened
    reader = RowReader(file.model, shell, original, given)
    with plain_errors(given.model), using(given.jobs), in_flags():
        training = reader.read(given.file)
        validation = given.validation and reader.read(given.validation)
        by = [rows.pop("by", None) for rows in (training, validation) if rows][-1]
        # The labels of the training rows would flatter the original.
        shown = (validation or training | {"y": None}) | {"by": by}
        check_threshold(given.threshold, original.classes)
        parts_of(by, len(shown["X"]))  # which refuses too many before the work

        def task_for(budget: Budget) -> Task:
            reading = {"missing": marker, "at_best_round": True, "random_state": given.seed}
            return read_task(file.model, training, validation, budget, **reading)

        budget = _for_model(budget, opened, reader, given)
        choice = _choose(task_for(budget), given)
        choice = _respelt(choice, reader.labels)
        for warning in choice.warnings:
            warn(warning)
        result = _result(choice)
        summary = make_report(result) if result else None
        if summary is not None:
            print(with_flags(str(summary)))
        if scored := [name for name in budget.scorings if name in NEED_A_POSITIVE]:
            about = f"The positive class of {' and '.join(scored)} is class {budget.positive}."
            print(with_labels(about, reader.labels))
        if given.report:
            shown = by_label(shown, budget.threshold_class, reader.labels)
            _report(result, summary, choice, opened, shown, given)
        if given.curve:
            kept = {name: getattr(budget, name) for name in ("positive", "monotone", "form")}
            _draw(task_for(Budget(scorings=budget.scorings[:1], **kept)), given.curve)
    if choice.miss or not result:
        kept_file = f" {given.output} is as it was." * given.output.is_file()
        message = f"{choice.miss} No model was written.{kept_file}"
        print(f"boostprune: {message}", file=sys.stderr)
        return MISSED
    with atomic(given.output) as temporary:
        file.save(result.model, temporary)
    print(f"The small model is in {given.output}")
    if budget.needs_header:
        print(f"To write its header: {_export_command(given, marker)}")
    return 0


def _export_command(given: Namespace, marker: float | None) -> str:
    """Return the command for the very header that the model was shrunk for."""
    model = given.output.absolute() if str(given.output).startswith("-") else given.output
    words = ["boostprune", "export", str(model), "--output", str(model.with_suffix(".h"))]
    words += ["--inputs", given.inputs, "--optimize", given.optimize]
    words += ["--with-offset"] * bool(given.offset)
    return shlex.join(words if marker is None else [*words, f"--missing={marker!r}"])


def _check_flags(given: Namespace) -> None:
    check_report(given.report)
    check_count("--jobs", given.jobs)
    check_count("--seed", given.seed, 0)
    if given.report is None and given.by:
        raise ValueError("--by is for --report.")
    if given.threshold is not None and given.report is None and given.max_flips is None:
        raise ValueError("--threshold is for --max-flips or --report.")
    if given.curve and given.curve.suffix.lower() not in _PICTURES:
        raise ValueError(
            f"--curve takes a name that ends in .png, .svg or .pdf, not {given.curve}."
        )
    if given.curve and given.validation is None:
        raise ValueError("--curve needs --validation: rows that trained nothing.")


def _read_budget(given: Namespace) -> Budget:
    budget = Budget(
        **pick(given, " ".join([*SIZES, *LIMITS, *TOLERANCES, "max_flips", "form"])),
        threshold=None if given.max_flips is None else given.threshold,
        header=HeaderOptions(**pick(given, "inputs optimize"), offset=bool(given.offset)),
        scorings=tuple(given.scoring or [None]),
    )
    budget.check(given.validation is not None, as_flag)
    return budget


def _for_model(budget: Budget, opened: Opened, reader: RowReader, given: Namespace) -> Budget:
    """Add what can be read only once the model is known."""
    file, classes = opened.file, opened.format.each_output[0].classes
    if budget.max_bytes is not None:  # bytes are those of this kind of file
        budget = replace(budget, size=lambda model: file.n_bytes(model, given.output.suffix))
    names = [*(reader.names or ()), *(opened.format.feature_names or ())]
    positive = None if classes is None else positive_label(given, classes, reader.labels)
    return replace(
        budget,
        monotone=_signs(given.monotone, names),
        positive=positive,
        threshold_class=None if given.positive is None else positive,
    )


def _choose(task: Task, given: Namespace) -> Choice:
    limit, risk = task.budget.max_flips, 1 - task.criteria.confidence
    if limit and (miss := too_few(len(task.held_out.rows), limit, risk)):
        return Choice(task, None, miss=miss)  # as in `diff`, the rows do not show that it holds
    try:
        return choose(task, sys.stderr.isatty() if given.progress is None else given.progress)
    except BelowConstantError as error:
        constant = task.original.as_constant() if task.writer is task.format else None
        return Choice(task, None, miss=str(error), closest=constant)


def _respelt(choice: Choice, labels: np.ndarray | None) -> Choice:
    """Put the command's flags and the table's labels into what the library has to say."""

    def spelt(text: str) -> str:
        return with_labels(with_flags(text), labels)

    warnings, notes = (tuple(map(spelt, texts)) for texts in (choice.warnings, choice.notes))
    return replace(choice, warnings=warnings, notes=notes, miss=spelt(choice.miss))


def _result(choice: Choice) -> Result | None:
    """Return the accepted model, or after a miss any that came closest."""
    if not choice.miss:
        return write(choice)
    if choice.closest is None:
        return None
    note = "This model came closest, and misses a limit."
    return write(Choice(choice.task, choice.closest, notes=(note,)))


def _report(
    result: Result | None,
    summary: ShrinkReport | None,
    choice: Choice,
    opened: Opened,
    shown: dict,
    given: Namespace,
) -> None:
    """Write one even without a model, so that an older report cannot pass for this run's."""
    rows, task, whole = dict(shown), choice.task, verdicts.on_the_whole(choice)
    X = rows.pop("X")
    comparison = compare_sides(
        Side(opened.as_read, X, opened.marker),
        Side(result.model if result else opened.as_read, X, opened.marker),
        threshold=given.threshold,
        gate=Gate(max_flips=task.budget.max_flips if result else None),
        **rows,
    )
    found = [replace(whole, text=with_flags(whole.text))]
    if result and summary is not None:
        found += verdicts.on_sizes(result.choice, summary)
        found += verdicts.on_scores(task, result.choice.tree_sum)
    if isinstance(comparison, Comparison):
        comparison = replace(comparison, verdicts=(*found, *comparison.verdicts))
    else:
        comparison = replace(comparison, of_whole=tuple(found))
    write_report(comparison, given.report)
    seen = "" if given.validation else ", on the rows that shrinking used. New rows may change more"
    print(f"What changed is in {given.report}{seen}")


def _draw(task: Task, path: Path) -> None:
    figure = plot_shrink_curve(curve_of(task))
    with atomic(path) as temporary:
        figure.savefig(temporary, dpi=150)
    print(f"What each size costs is in {path}")


def _signs(arguments: list[str], names: list[str]) -> dict[Any, int] | None:
    """Read --monotone, given the names of the table's columns and of the last step's."""
    signs: dict[Any, int] = {}
    for argument in arguments:
        name, _, sign = argument.rpartition("=")
        if sign not in ("1", "+1", "-1", "0") or not (names or name.isdecimal()):
            what = "NAME" if names else "POSITION"
            raise ValueError(f"--monotone takes {what}=1, {what}=-1 or {what}=0, not {argument!r}.")
        is_position = name.isdecimal() and name not in names
        signs[int(name) if is_position else find_column(dict.fromkeys(names), name)] = int(sign)
    return signs or None

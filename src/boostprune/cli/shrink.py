"""`boostprune shrink`: make a saved tree model smaller."""

import sys
from argparse import Namespace
from dataclasses import replace
from typing import Any

from boostprune.cli.labels import positive_label
from boostprune.cli.model_file import open_file, plain_errors
from boostprune.cli.model_rows import RowReader
from boostprune.cli.outputs import check_outputs
from boostprune.cli.parser import pick
from boostprune.core.checks import check_count
from boostprune.core.files import atomic
from boostprune.data.columns import find_column
from boostprune.shrinking.budget import LIMITS, SIZES, TOLERANCES, Budget
from boostprune.shrinking.comparison.api import check_threshold, compare_models, parts_of
from boostprune.shrinking.read import read_task
from boostprune.shrinking.report import make_report
from boostprune.shrinking.stages import solve, using
from boostprune.trees.c.options import HeaderOptions


def run(given: Namespace) -> None:
    """Write the small model, and print it beside the original."""
    check_outputs([given.output, given.report], [given.model, given.file, given.validation])
    _check_report(given)
    budget = Budget(
        **pick(given, " ".join([*SIZES, *LIMITS, *TOLERANCES, "form"])),
        header=HeaderOptions(inputs=given.inputs, offset=bool(given.offset)),
        scorings=tuple(given.scoring or [None]),
    )
    budget.check(given.validation is not None, _as_flag)
    check_count("--jobs", given.jobs)
    check_count("--seed", given.seed, 0)
    file, shell, original, marker = open_file(given)
    reader, classes = RowReader(file.model, shell, original, given), original.classes
    if budget.max_bytes is not None:  # bytes are those of this kind of file
        budget = replace(budget, size=lambda model: file.n_bytes(model, given.output.suffix))
    with plain_errors(given.model), using(given.jobs):
        training = reader.read(given.file)
        validation = given.validation and reader.read(given.validation)
        by = [rows.pop("by", None) for rows in (training, validation) if rows][-1]
        # The labels of the training rows would flatter the original.
        shown = validation or training | {"y": None}
        check_threshold(given.threshold, classes)
        parts_of(by, len(shown["X"]))  # which refuses too many before the work
        budget = replace(
            budget,
            monotone=_signs(
                given.monotone, [*(reader.names or ()), *(original.feature_names or ())]
            ),
            positive=None if classes is None else positive_label(given, classes),
        )
        task = read_task(
            file.model,
            training,
            validation,
            budget,
            missing=marker,
            at_best_round=True,
            random_state=given.seed,
        )
        result = solve(task, progress=sys.stderr.isatty())
        printed = make_report(result)
    with atomic(given.output) as temporary:
        file.save(result.model, temporary)
    print(f"{printed}\nThe small model is in {given.output}")
    if given.report:
        with plain_errors(given.model):
            comparison = compare_models(
                original.as_read if shell.core is file.model else file.model,
                result.model,
                by=by,
                threshold=given.threshold,
                positive=None if given.positive is None else budget.positive,
                missing=marker,
                **shown,
            )
        is_json = given.report.suffix.lower() == ".json"
        (comparison.to_json if is_json else comparison.to_html)(given.report)
        seen = "" if validation else ", on the rows that shrinking used. New rows may change more"
        print(f"What changed is in {given.report}{seen}")
    if result.choice.miss:
        raise ValueError("no smaller model meets the tolerance, so the output is only a copy.")


def _check_report(given: Namespace) -> None:
    if given.report is None and (given.by or given.threshold is not None):
        raise ValueError("--by and --threshold are for --report.")
    if given.report and given.report.suffix.lower() not in (".html", ".htm", ".json"):
        raise ValueError(f"--report takes a name that ends in .html or .json, not {given.report}.")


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


def _as_flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"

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
from boostprune.shrinking.api import carry_out, using
from boostprune.shrinking.budget import LIMITS, SIZES, TOLERANCES, Budget
from boostprune.shrinking.comparison.api import check_threshold, compare_models, parts_of
from boostprune.shrinking.run import Shrinking
from boostprune.trees.c.options import HeaderOptions


def run(given: Namespace) -> None:
    """Write the small model, and print it beside the original."""
    check_outputs([given.output, given.report], [given.model, given.file, given.validation])
    _check_report(given)
    budget = Budget(**pick(given, " ".join(SIZES + LIMITS + TOLERANCES)))
    budget.check(given.validation is not None, _as_flag)
    check_count("--jobs", given.jobs)
    check_count("--seed", given.seed, 0)
    file, shell, form, marker = open_file(given)
    reader = RowReader(file.model, shell, form, given)
    if budget.max_bytes is not None:  # bytes are those of this kind of file
        budget = replace(budget, size=lambda model: file.n_bytes(model, given.output.suffix))
    with plain_errors(given.model), using(given.jobs):
        training = reader.read(given.file)
        validation = given.validation and reader.read(given.validation)
        by = [rows.pop("by", None) for rows in (training, validation) if rows][-1]
        # The labels of the training rows would flatter the original.
        shown = validation or training | {"y": None}
        check_threshold(given.threshold, form.classes)
        parts_of(by, len(shown["X"]))  # which refuses too many before the work
        shrinking = Shrinking(
            file.model,
            **training,
            validation=validation,
            monotone=_signs(given.monotone, form.feature_names),
            missing=marker,
            form=given.form,
            random_state=given.seed,
            max_leaves=given.max_leaves,
            at_best_round=True,
            header=HeaderOptions(inputs=given.inputs, offset=bool(given.offset)),
            **budget.given(LIMITS),
        )
        positive = None if form.classes is None else positive_label(given, form.classes)
        is_shown = sys.stderr.isatty()
        small, choice, report = carry_out(
            shrinking, budget, given.scoring or [None], positive, is_shown
        )
        printed = str(report())
        comparison = given.report and compare_models(
            _as_used(shrinking, file.model),
            small,
            by=by,
            threshold=given.threshold,
            missing=marker,
            **shown,
        )
    with atomic(given.output) as temporary:
        file.save(small, temporary)
    print(f"{printed}\nThe small model is in {given.output}")
    if comparison:
        is_json = given.report.suffix.lower() == ".json"
        (comparison.to_json if is_json else comparison.to_html)(given.report)
        print(f"What changed is in {given.report}")
    if choice.is_missed:
        raise ValueError("no smaller model meets the tolerance, so the output is only a copy.")


def _check_report(given: Namespace) -> None:
    if given.report is None and (given.by or given.threshold is not None):
        raise ValueError("--by and --threshold are for --report.")
    if given.report and given.report.suffix.lower() not in (".html", ".htm", ".json"):
        raise ValueError(f"--report takes a name that ends in .html or .json, not {given.report}.")


def _as_used(shrinking: Shrinking, model: Any) -> Any:
    """Return the original, without the rounds of a booster that came after its best."""
    n_rounds = getattr(shrinking.format, "rounds", (0, 0))[1]
    return model[:n_rounds] if n_rounds and type(model).__name__ == "Booster" else model


def _signs(arguments: list[str], names: list[str] | None) -> dict[Any, int] | None:
    signs: dict[Any, int] = {}
    for argument in arguments:
        name, _, sign = argument.rpartition("=")
        if sign not in ("1", "+1", "-1", "0") or not (names or name.isdecimal()):
            what = "NAME" if names else "POSITION"
            raise ValueError(f"--monotone takes {what}=1, {what}=-1 or {what}=0, not {argument!r}.")
        signs[find_column(names, name) if names else int(name)] = int(sign)
    return signs or None


def _as_flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"

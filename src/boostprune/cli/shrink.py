"""`boostprune shrink`: make a saved tree model smaller."""

from argparse import Namespace
from typing import Any

from boostprune.cli.labels import positive_label
from boostprune.cli.model_rows import read_rows
from boostprune.cli.parser import pick
from boostprune.core.checks import check_count
from boostprune.core.files import atomic
from boostprune.core.wrappers import unwrap
from boostprune.shrinking.api import carry_out, one_budget
from boostprune.shrinking.run import Shrinking
from boostprune.trees.formats.dispatch import open_model
from boostprune.trees.formats.files import load_model

_BUDGETS = "max_leaves max_bytes tolerance relative_tolerance"


def run(given: Namespace) -> None:
    """Write the small model, and print it beside the original."""
    _check_flags(given)
    budget = one_budget(given.validation is not None, _as_flag, **pick(given, _BUDGETS))
    file = load_model(given.model, given.allow_pickle, given.trust)
    try:
        own = open_model(unwrap(file.model).core)
        X, y, weights = read_rows(given.file, file.model, own, given)
        shrinking = Shrinking(file.model, X, y, weights, given.form, given.seed)

        def n_bytes(model: Any) -> int:
            return file.n_bytes(shrinking.shell.rebuild(model), given.output.suffix)

        for writer in (shrinking.format, shrinking.writer):  # bytes are those of this kind of file
            writer.n_bytes = n_bytes  # type: ignore[method-assign]
        rows = shrinking.training
        if given.validation:
            rows = shrinking.validation(read_rows(given.validation, file.model, own, given))
        positive = None if own.classes is None else positive_label(given, own.classes)
        judge = shrinking.judge(rows, given.scoring, positive)
        small, report = carry_out(shrinking, judge, budget, given.jobs, progress=True)
    except (TypeError, RuntimeError) as error:  # a model that is refused, or fails a check
        raise ValueError(error) from error
    with atomic(given.output) as temporary:
        file.save(small, temporary)
    print(f"{report()}\nThe small model is in {given.output}")


def _check_flags(given: Namespace) -> None:
    for source in (given.model, given.file, given.validation):
        if source and given.output.exists() and given.output.samefile(source):
            raise ValueError(f"--output would overwrite {source}. Name a new file.")
    if given.output.is_dir():
        raise ValueError(f"--output names the folder {given.output}. Name a new file.")
    if given.validation and given.target is None:
        raise ValueError("--validation needs --target.")
    check_count("--jobs", given.jobs)
    check_count("--seed", given.seed, 0)


def _as_flag(argument: str) -> str:
    return f"--{argument.replace('_', '-')}"

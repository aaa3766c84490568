"""The error for limits that no model was shown to meet."""

from typing import Any

from boostprune.shrinking.report import ShrinkReport, make_report
from boostprune.shrinking.write import Choice, write


class MissedLimitError(ValueError):
    """`shrink` found no model that is shown to meet all limits together.

    Attributes
    ----------
    model : fitted model or None
        The one that came closest. It misses a tolerance, so it is for `compare_models` to look at,
        and not for release. It is None if there was nothing to try.
    report : ShrinkReport or None
        Of that model.
    """

    def __init__(self, message: str, model: Any = None, report: ShrinkReport | None = None) -> None:
        super().__init__(message)
        self.model, self.report = model, report


def missed_limit(choice: Choice) -> MissedLimitError:
    """Return the error for a choice that has missed, with the model that came closest."""
    if choice.closest is None:
        return MissedLimitError(choice.miss)
    result = write(Choice(choice.task, choice.closest, notes=choice.notes))
    return MissedLimitError(choice.miss, result.model, make_report(result))

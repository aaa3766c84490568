"""Errors for names that are not known."""

import difflib
from collections.abc import Iterable


def unknown_name(kind: str, name: object, known: Iterable[object]) -> str:
    """Say that `name` is not a known `kind`, and which known name is nearest."""
    by_lower = {str(candidate).lower(): str(candidate) for candidate in known}
    nearest = difflib.get_close_matches(str(name).lower(), by_lower, n=1, cutoff=0.5)
    hint = f" Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    names = list(by_lower.values())
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return f"Unknown {kind} {name!r}.{hint} Valid: {listed or 'none'}."


def check_choice(kind: str, name: object, known: Iterable[object]) -> None:
    """Raise a ValueError unless `name` is among `known`."""
    known = list(known)
    if name not in known:
        raise ValueError(unknown_name(kind, name, known))

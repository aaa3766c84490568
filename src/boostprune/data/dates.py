"""Dates and times as days since 1970, so that they stand in time order."""

import re
import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from boostprune.data.spellings import Spellings

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?(?i:[ap]m))?"
DATE_OR_TIME = (
    rf"(?:\d{{1,4}}[-/.](?:\d\d?|[A-Za-z]{{3}})[-/.]\d{{1,4}}|\d\d? {_MONTH} \d{{4}}"
    rf"|{_MONTH} \d\d?, \d{{4}})(?:[ T].*)?|{_TIME}"
)


def readings(spellings: Spellings, date_format: str | None) -> list[np.ndarray]:
    """Return the days of each text, under each likely format that reads the most of them."""
    texts = pd.Series(spellings.texts.to_pylist(), dtype=object)
    if date_format is None and spellings.matching(_TIME).all():
        return [_days("1970-01-01 " + texts, "mixed")]
    if date_format is not None:
        formats = [date_format]
    elif spellings.matching(r"\d{4}-\d\d-\d\d.*").any():
        formats = ["ISO8601"]
    else:
        with warnings.catch_warnings(action="ignore"):  # of a day that cannot come first
            guesses = (guess_datetime_format(texts[0], dayfirst=first) for first in (False, True))
            formats = [guess for guess in guesses if guess and not re.match("%Y.%d", guess)]
    each = [_days(texts, layout) for layout in formats] or [np.full(len(texts), np.nan)]
    fewest = min(np.isnan(days).sum() for days in each)
    return [days for days in each if np.isnan(days).sum() == fewest]


def _days(texts: pd.Series, date_format: str) -> np.ndarray:
    times = pd.to_datetime(texts, format=date_format, utc=True, errors="coerce")
    return (times.dt.tz_localize(None).to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "D")

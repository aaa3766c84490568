"""Fetch one file over HTTP, patiently but not for ever."""

import hashlib
import time
import urllib.request
from http import HTTPStatus
from http.client import HTTPException
from urllib.error import HTTPError

MAX_BYTES = 200_000_000
PAUSES = (1.0, 4.0)  # seconds before each further try
_PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class DownloadError(OSError):
    """A file could not be had from an address."""


def download(url: str, seconds: float, **checksums: str) -> bytes:
    """Return a file's bytes, checked against any `checksums`, such as `sha256="..."`.

    A try ends after `seconds` of silence, however long the whole transfer takes.
    """
    if not url.startswith(("http://", "https://")):
        raise DownloadError(f"{url!r} is not an HTTP address")
    for pause in [*PAUSES, None]:
        try:
            content = _read(url, seconds)
            break
        except (OSError, HTTPException) as error:
            is_silent = isinstance(getattr(error, "reason", error), TimeoutError)
            cause = f"silent for {seconds:g} s (download_seconds)" if is_silent else error
            if pause is None or _is_final(error):
                raise DownloadError(f"{url}: {cause}") from error
            print(f"{url}: {cause}. Trying again in {pause:g} s.", flush=True)
            time.sleep(pause)
    for algorithm, expected in checksums.items():
        if hashlib.new(algorithm, content).hexdigest() != expected:
            raise DownloadError(f"{url}: not the expected file; its {algorithm} is not {expected}")
    return content


def _read(url: str, seconds: float) -> bytes:
    with urllib.request.urlopen(url, timeout=seconds) as response:
        content = response.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise DownloadError(f"larger than the limit of {MAX_BYTES:,} bytes")
        if response.length:
            raise ConnectionError(f"cut off with {response.length} bytes to go")
    return content


def _is_final(error: Exception) -> bool:
    """Whether trying again could not help."""
    if isinstance(error, HTTPError):
        return error.code < HTTPStatus.INTERNAL_SERVER_ERROR and error.code not in _PASSING_REFUSALS
    return isinstance(error, DownloadError)

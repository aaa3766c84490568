"""Fetch one file over HTTP, patiently but not for ever."""

import tempfile
import time
from http import HTTPStatus
from pathlib import Path
from typing import Any

import pooch
import requests
from urllib3.util import Retry

MAX_BYTES = 200_000_000
PAUSES = (1.0, 4.0)  # seconds before each further try, unless the server asks for longer
LONGEST_PAUSE = 300.0
_PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class DownloadError(OSError):
    """A file could not be had from an address."""


def download(url: str, seconds: float, sha256: str | None = None) -> bytes:
    """Return a file's bytes, checked against any hash.

    A try ends after `seconds` of silence, however long the whole transfer takes.
    """
    if not url.startswith(("http://", "https://")):
        raise DownloadError(f"{url!r} is not an HTTP address")
    pooch.get_logger().setLevel("WARNING")
    fetch = pooch.HTTPDownloader(timeout=seconds, hooks={"response": read_within_limit})
    pauses = list(PAUSES)
    while True:
        try:
            with tempfile.TemporaryDirectory() as folder:
                return Path(
                    pooch.retrieve(url, sha256, "file", folder, downloader=fetch)
                ).read_bytes()
        except requests.RequestException as error:
            asked = _asked_pause(error)
            if not pauses or asked is None or asked > LONGEST_PAUSE:
                wait = f". It asks to wait {asked:g} s" if asked else ""
                raise DownloadError(f"{url}: {explain(error, seconds)}{wait}") from error
            pause = max(pauses.pop(0), asked)
            print(f"{url}: {explain(error, seconds)}. Trying again in {pause:g} s.", flush=True)
            time.sleep(pause)
        except ValueError as error:
            raise DownloadError(
                f"{url}: not the expected file; its sha256 is not {sha256}"
            ) from error


def read_within_limit(response: requests.Response, **_: Any) -> None:
    """Read a response's body as soon as it starts, and stop if it grows past the limit."""
    parts, n_bytes = [], 0
    for part in response.iter_content(2**20):
        parts.append(part)
        if (n_bytes := n_bytes + len(part)) > MAX_BYTES:
            response.close()
            raise DownloadError(f"{response.url}: larger than the limit of {MAX_BYTES:,} bytes")
    response._content = b"".join(parts)  # requests has no public way to hand a body back


def explain(error: Exception, seconds: float) -> str:
    """Return the cause of a failed request in one line."""
    if "timed out" in str(error):
        return f"silent for {seconds:g} s (download_seconds)"
    return " ".join(str(error).split())[:400]


def _asked_pause(error: requests.RequestException) -> float | None:
    """Return the seconds that the server asks to wait, or None if trying again could not help."""
    if (response := error.response) is None:
        return 0.0
    if (
        response.status_code < HTTPStatus.INTERNAL_SERVER_ERROR
        and response.status_code not in _PASSING_REFUSALS
    ):
        return None
    return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))

"""Fetch one file over HTTP, patiently but not for ever."""

import hashlib
import sys
from collections.abc import Callable
from http import HTTPStatus

import requests
import tenacity
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

MAX_BYTES = 200_000_000
PAUSES = (1.0, 4.0)  # seconds before each further try, unless the server asks for longer
LONGEST_PAUSE = 300.0
_PASSING_REFUSALS = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


class DownloadError(OSError):
    """A file could not be had from an address."""


class UnavailableError(DownloadError):
    """The server is silent, busy or out of reach, so a later try might succeed."""

    asked_pause = 0.0


class WrongFileError(DownloadError):
    """A file fails its checksum. A busy server can send its excuse in place of the file."""


def download(
    url: str,
    seconds: float,
    sha256: str | None = None,
    *,
    md5: str | None = None,
    check_reply: Callable[[int, bytes], None] | None = None,
) -> bytes:
    """Return a file's bytes, checked against any hash.

    A try ends after `seconds` of silence, however long the whole transfer takes. `check_reply`
    sees each reply's status and body first, and raises if they are an error of the server's own.
    """
    if not url.startswith(("http://", "https://")):
        raise DownloadError(f"{url!r} is not an HTTP address")

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type((UnavailableError, WrongFileError)),
        stop=lambda state: state.attempt_number > len(PAUSES) or _pause(state) > LONGEST_PAUSE,
        wait=_pause,
        before_sleep=lambda state: tell(f"{_error(state)}. Trying again in {_pause(state):g} s."),
        reraise=True,
    )
    def fetch() -> bytes:
        response, content = _get(url, seconds)
        if check_reply:
            check_reply(response.status_code, content)
        _check_status(url, response)
        for name, expected in (("sha256", sha256), ("md5", md5)):
            if expected and hashlib.new(name, content).hexdigest() != expected.lower():
                raise WrongFileError(f"{url}: not the expected file; its {name} is not {expected}")
        return content

    return fetch()


def tell(message: str) -> None:
    """Write to the terminal, and to the job's log if that stands in for stdout."""
    print(message, file=sys.stderr, flush=True)
    if sys.stdout is not sys.__stdout__:
        print(message, flush=True)


def _get(url: str, seconds: float) -> tuple[requests.Response, bytes]:
    content = bytearray()
    try:
        with requests.get(url, timeout=seconds, stream=True) as response:
            for part in response.iter_content(2**20):
                content += part
                if len(content) > MAX_BYTES:
                    raise DownloadError(f"{url}: larger than the limit of {MAX_BYTES:,} bytes")
    except requests.RequestException as error:
        if "timed out" in str(error):  # requests has no Timeout for silence within a body
            raise UnavailableError(f"{url}: silent for {seconds:g} s (download_seconds)") from error
        raise UnavailableError(f"{url}: {' '.join(str(error).split())[:400]}") from error
    return response, bytes(content)


def _check_status(url: str, response: requests.Response) -> None:
    status = response.status_code
    if status < HTTPStatus.BAD_REQUEST:
        return
    if status < HTTPStatus.INTERNAL_SERVER_ERROR and status not in _PASSING_REFUSALS:
        raise DownloadError(f"{url}: {status} {response.reason}")
    try:
        asked = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        asked = 0
    error = UnavailableError(
        f"{url}: {status} {response.reason}" + f". It asks to wait {asked:g} s" * bool(asked)
    )
    error.asked_pause = asked
    raise error


def _error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _pause(state: tenacity.RetryCallState) -> float:
    own = PAUSES[min(state.attempt_number, len(PAUSES)) - 1]
    return max(own, getattr(_error(state), "asked_pause", 0.0))

"""From a file to its text, within limits."""

import lzma
import re
import tarfile
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path

from charset_normalizer import CharsetMatch, from_bytes
from pandas.io.common import get_handle

from boostprune.core.warn import warn

MAX_FILE_BYTES = 2 * 1024**3  # unpacked
MAX_CELLS = 200_000_000  # in formats where a small file can stand for a huge table
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_UNPACKING_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet or zip archive. End its name with .xlsx or .zip",
    b"\xd0\xcf\x11\xe0": "an old or locked spreadsheet. Save it as .xlsx or CSV",
    b"\x1f\x8b": "a gzip archive. End its name with .gz",
    b"PAR1": "a Parquet file. End its name with .parquet",
    **{bytes([0x80, protocol]): "a pickle, which is never loaded" for protocol in range(2, 6)},
}


class TableError(ValueError):
    """A data file cannot be read without guessing."""


def check_size(path: Path, n_bytes: int = 0, n_cells: int = 0) -> None:
    """Refuse a table that is past a limit."""
    if n_bytes > MAX_FILE_BYTES:
        raise TableError(f"{path} holds more than the limit of {MAX_FILE_BYTES / 1024**3:g} GiB.")
    if n_cells > MAX_CELLS:
        raise TableError(f"{path} exceeds the limit of {MAX_CELLS:,} cells.")


def read_text(path: Path, encoding: str | None = None) -> bytes:
    """Return a file as UTF-8 with plain line ends. Its name says whether to unpack it."""
    check_size(path, path.stat().st_size)
    try:
        with get_handle(path, "rb", compression="infer", is_text=False) as opened:
            file = opened.handle
            while file.tell() <= MAX_FILE_BYTES and file.read(2**20):
                pass  # measure it before holding any of it
            n_bytes = file.tell()
            file.seek(0)
            raw = file.read() if n_bytes <= MAX_FILE_BYTES else b""
    except (*_UNPACKING_ERRORS, OSError, ValueError, RuntimeError, ImportError) as error:
        raise TableError(f"{path} cannot be read: {error}") from error
    check_size(path, n_bytes)
    return as_utf8(raw, path, encoding)


def as_utf8(raw: bytes, path: Path, encoding: str | None = None) -> bytes:
    """Do as `read_text` for bytes that have been read. `path` names them in an error."""
    for signature, kind in _NOT_TEXT.items():
        if raw.startswith(signature):
            raise TableError(f"{path} is {kind}.")
    try:
        text = raw.decode(encoding) if encoding else _decoded(raw)
    except (LookupError, UnicodeError) as error:
        raise TableError(f"{path} cannot be read with encoding={encoding!r}: {error}.") from error
    if text is None or "\0" in str(text):
        raise TableError(
            f"{path} is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. Name its encoding, as "
            "in encoding='cp1251', or save the table as CSV in UTF-8, as Parquet or as .xlsx."
        )
    if getattr(text, "encoding", "") == "cp1252":  # which any other code page can pass for
        warn(f"{path} is read as Windows-1252. If its letters come out wrong, name its `encoding`.")
    content = str(text).removeprefix("\ufeff").encode()
    if b"\r" in content:
        content = re.sub(b"\r*\n", b"\n", content).replace(b"\r", b"\n")
    return content.removesuffix(b"\x1a")


def _decoded(raw: bytes) -> str | CharsetMatch | None:
    """The detector can take UTF-8 with many symbols, such as minus signs, for Windows-1252."""
    with suppress(UnicodeDecodeError):
        if b"\0" not in raw:
            return raw.decode()
    return from_bytes(raw, cp_isolation=ENCODINGS).best()


def split_lines(text: bytes) -> list[str]:
    """Return the lines of what `read_text` gave."""
    return text.decode().split("\n")

"""From a file to its text, within limits."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from boostprune.core.warn import warn

MAX_FILE_BYTES = 2 * 1024**3  # unpacked
MAX_CELLS = 200_000_000  # in formats where a small file can stand for a huge table
# In order of preference. By its own ranking, the detector takes UTF-8 with symbols for cp1252.
ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32", "utf_16_le", "utf_16_be"]
_MAX_MESS = 0.8  # the detector's default of 0.2 suits prose, and rules out tables of symbols
_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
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
    try:
        with ExitStack() as opened:
            file = _open_unpacked(path, opened)
            file.seek(MAX_FILE_BYTES)  # measure it before holding any of it
            check_size(path, MAX_FILE_BYTES + len(file.read(1)))
            file.seek(0)
            raw = file.read()
    except (*_UNPACKING_ERRORS, OSError, RuntimeError) as error:
        raise TableError(f"{path} cannot be read: {error}") from error
    return as_utf8(raw, path, encoding)


def _open_unpacked(path: Path, opened: ExitStack) -> Any:
    if path.suffix.lower() == ".zip":
        zipped = opened.enter_context(zipfile.ZipFile(path))
        files: list = [zipped.open(part) for part in zipped.infolist() if not part.is_dir()]
    elif path.name.lower().endswith((".tar", ".tar.gz", ".tar.bz2", ".tar.xz")):
        tarred = opened.enter_context(tarfile.open(path))  # noqa: SIM115
        files = [tarred.extractfile(part) for part in tarred if part.isfile()]
    else:
        files = [_OPENERS.get(path.suffix.lower(), open)(path, "rb")]
    if len(files) != 1:
        raise TableError(f"{path} holds {len(files)} files. An archive must hold one.")
    return opened.enter_context(files[0])


def as_utf8(raw: bytes, path: Path, encoding: str | None = None) -> bytes:
    """Return a file's bytes as UTF-8 with plain line ends. `path` names them in an error."""
    for signature, kind in _NOT_TEXT.items():
        if raw.startswith(signature):
            raise TableError(f"{path} is {kind}.")
    if not encoding:
        found = [m.encoding for m in from_bytes(raw, cp_isolation=ENCODINGS, threshold=_MAX_MESS)]
        encoding = min(found, key=ENCODINGS.index, default=None)
        if encoding == "cp1252":  # which any other code page can pass for
            warn(f"{path} is read as Windows-1252. If letters come out wrong, name its `encoding`.")
    try:
        if not encoding or "\0" in (text := raw.decode(encoding)):
            raise TableError(
                f"{path} is not text in UTF-8, UTF-16, UTF-32 or Windows-1252. Name its encoding, "
                "as in encoding='cp1251', or save the table as CSV in UTF-8, Parquet or .xlsx."
            )
    except (LookupError, UnicodeError) as error:
        raise TableError(f"{path} cannot be read with encoding={encoding!r}: {error}.") from error
    content = text.lstrip("\ufeff").encode()
    if b"\r" in content:
        content = re.sub(b"\r*\n", b"\n", content).replace(b"\r", b"\n")
    return content.removesuffix(b"\x1a")


def split_lines(text: bytes) -> list[str]:
    """Return the lines of UTF-8 text that has plain line ends."""
    return text.decode().split("\n")

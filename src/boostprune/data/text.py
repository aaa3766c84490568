"""Decode a text file as people save it."""

import codecs
import re
from pathlib import Path

MAX_FILE_BYTES = 2 * 1024**3
_MARKS = [
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
]
_NOT_TEXT = {
    b"PK\x03\x04": "a spreadsheet or zip archive",
    b"\xd0\xcf\x11\xe0": "a spreadsheet",
    b"\x1f\x8b": "a gzip archive",
    b"PAR1": "a Parquet file",
    **{bytes([0x80, protocol]): "a pickle, which is never loaded" for protocol in range(2, 6)},
}


class TableError(ValueError):
    """A data file cannot be read without guessing."""


def read_lines(path: Path) -> list[str]:
    """Return the lines of a UTF-8, UTF-16, UTF-32 or Latin-1 file."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TableError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 1024**3} GiB.")
    return decode_lines(path.read_bytes(), path)


def decode_lines(raw: bytes, path: Path) -> list[str]:
    """Do as `read_lines` for bytes that have been read. `path` names them in an error."""
    for signature, kind in _NOT_TEXT.items():
        if raw.startswith(signature):
            raise TableError(f"{path} is {kind}. Save the table as CSV or ARFF.")
    try:
        text = _decode(raw)
    except UnicodeDecodeError as error:
        raise TableError(f"{path} is damaged: {error}.") from error
    if "\0" in text:
        raise TableError(f"{path} is not a text file. Save the table as CSV or ARFF.")
    return re.split(r"\r*\n|\r", text.removesuffix("\x1a"))


def _decode(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return raw.decode(encoding)
    head = raw[:400]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if zeros.count(0) > len(zeros) / 2:
            return raw.decode(encoding)
    for encoding in ("utf-8", "cp1252"):  # cp1252 is the Latin-1 that Windows writes
        try:
            return raw.decode(encoding)
        except UnicodeDecodeError:
            continue
    return raw.decode("latin-1")

"""Atomic writes, and the versioned archive that holds every cached array."""

import json
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

FORMAT_VERSION = 1


class StoredFileError(ValueError):
    """A stored file is damaged, or is not the one that was asked for."""


def destination(path: str | Path) -> Path:
    """Return the file that a write to `path` reaches, past any links and `..`."""
    return Path(path).resolve()


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds.

    A link stays a link, and a file keeps its permissions. The temporary path has the same suffix.
    """
    suffix, target = Path(path).suffix, destination(path)
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # a terminal or a pipe cannot be replaced
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{uuid.uuid4().hex}.tmp{suffix}")
    try:
        yield temporary
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: str | Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as temporary:
        temporary.write_bytes(text.encode())


def write_archive(
    path: str | Path,
    kind: str,
    key: str,
    arrays: Mapping[str, Any],
    about: Any = None,
    *,
    compress: bool = True,
) -> None:
    """Write an `.npz` whose bytes depend on its content alone.

    `key` is the hash of everything the content depends on, and `about` is any JSON value.
    """
    header = json.dumps({"format": FORMAT_VERSION, "kind": kind, "key": key, "about": about})
    with atomic(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, array in {"header": np.frombuffer(header.encode(), np.uint8), **arrays}.items():
            entry = zipfile.ZipInfo(f"{name}.npy")  # carries a fixed date
            entry.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
            with archive.open(entry, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(array), allow_pickle=False)


def read_archive(
    path: str | Path, kind: str, key: str | None = None, *, with_arrays: bool = True
) -> tuple[dict[str, np.ndarray], Any]:
    """Return an archive's arrays and its `about`, after checking its kind, version and key."""
    remedy = "Delete it and run again to recompute it."
    with Path(path).open("rb") as file:
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                arrays = {
                    name: archive[name] for name in (archive.files if with_arrays else ["header"])
                }
            header = json.loads(arrays.pop("header").tobytes())
            version, found_kind, found_key = header["format"], header["kind"], header["key"]
        except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
            message = f"{path} is damaged or is not a boostprune {kind} file ({error}). {remedy}"
            raise StoredFileError(message) from error
    if version != FORMAT_VERSION:
        raise StoredFileError(
            f"{path} has format {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade boostprune."
        )
    if found_kind != kind:
        raise StoredFileError(f"{path} is a {found_kind} file, not a {kind} file. {remedy}")
    if key is not None and found_key != key:
        raise StoredFileError(f"{path} was made for other data or settings. {remedy}")
    return arrays, header["about"]

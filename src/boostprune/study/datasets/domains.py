"""Real data with domain shift: files checked by hash, and rotated digits."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path

import numpy as np

from boostprune.core.splits import stratified_folds
from boostprune.data.text import TableError
from boostprune.study.datasets.download import DownloadError, download, tell

Domains = dict[str, tuple[np.ndarray, np.ndarray]]

ANGLES = (0, 15, 30, 45)


def read_checked(
    url: str,
    sha256: str,
    local: Path | None,
    seconds: float,
    setting: str = "shift_mirror",
    copy: str | None = None,
) -> bytes:
    """Return a file's bytes from `local` if that is given, and otherwise from `url` or `copy`."""
    if local is not None:
        content = local.read_bytes()
        if hashlib.sha256(content).hexdigest() != sha256:
            raise TableError(f"{local} is not the expected file: its SHA-256 is not {sha256}.")
        return content
    failures = []
    for address in filter(None, [url, copy]):
        tell(f"Downloading {address}")
        try:
            return download(address, seconds, sha256=sha256)
        except DownloadError as error:
            failures.append(str(error))
    raise DownloadError(
        f"Cannot download {' or '.join(failures)}\nThere are two ways out: connect to the internet "
        f"and run again, or name a folder that holds the files with `--config {setting}=DIR`."
    )


def office_caltech(content: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return SURF histograms as square roots of frequencies, and class codes."""
    from scipy.io import loadmat

    stored = loadmat(io.BytesIO(content))
    counts = stored["fts"].astype(float)
    return np.sqrt(counts / counts.sum(axis=1, keepdims=True)), stored["labels"].ravel() - 1


def heart_hospital(content: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return the ten features that most hospitals recorded, and whether there is disease."""
    table = np.genfromtxt(io.BytesIO(content), delimiter=",")
    table[table[:, 4] == 0, 4] = np.nan  # a cholesterol of 0 means missing
    return table[:, :10], (table[:, 13] > 0).astype(int)


READERS: dict[str, Callable[[bytes], tuple[np.ndarray, np.ndarray]]] = {
    "office-caltech10": office_caltech,
    "heart-hospitals": heart_hospital,
}


def rotated_digits(rng: np.random.Generator) -> Domains:
    """Deal scikit-learn's digits into domains and then rotate, so that no image is in two."""
    from scipy.ndimage import rotate
    from sklearn.datasets import load_digits

    digits = load_digits()
    domain_of = stratified_folds(digits.target, len(ANGLES), rng)
    domains = {}
    for domain, angle in enumerate(ANGLES):
        images = rotate(digits.images[domain_of == domain], angle, (1, 2), reshape=False, order=1)
        domains[f"{angle}deg"] = images.reshape(len(images), -1), digits.target[domain_of == domain]
    return domains

"""List the images of a folder that is laid out as `domain/class/image`."""

import hashlib
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

Entry = Path | zipfile.Path

MAX_IMAGES = 50_000
MIN_IMAGES = 5  # in a domain, so that a fifth can be held out
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".ppm")
_CLUTTER = ("__macosx", "thumbs.db", "desktop.ini")
_NOTES = (".txt", ".md", ".csv", ".json", ".xml")
_LAYOUT = "The layout must be domain/class/image, as in sketch/dog/1.png."


@dataclass(frozen=True)
class ImageFolder:
    """By domain, each image with its class's place in `classes`. Everything is sorted by name."""

    domains: dict[str, list[tuple[Entry, int]]]
    classes: list[str]

    def fingerprint(self) -> str:
        """Hash every image's place and content."""
        total = hashlib.sha256()
        for domain, images in self.domains.items():
            for file, code in images:
                total.update(f"{domain}/{self.classes[code]}/{file.name}\n".encode())
                total.update(hashlib.sha256(file.read_bytes()).digest())
        return total.hexdigest()


def list_images(root: Entry) -> ImageFolder:
    """Return a folder's images without opening them, or raise a ValueError naming the mistake."""
    if not root.is_dir():
        raise ValueError(f"{root} is not a folder.")
    found: dict[str, list[tuple[Entry, str]]] = {}
    room = MAX_IMAGES
    for domain in _folders(root):
        found[domain.name] = []
        for label in _folders(domain):
            files = _files(label)
            if (room := room - len(files)) < 0:
                raise ValueError(f"{root} holds more than the limit of {MAX_IMAGES:,} images.")
            found[domain.name] += [(file, label.name) for file in files]
    classes = sorted({label for images in found.values() for _, label in images})
    _check(root, found, classes)
    codes = {label: code for code, label in enumerate(classes)}
    return ImageFolder(
        {name: [(file, codes[label]) for file, label in images] for name, images in found.items()},
        classes,
    )


def _entries(folder: Entry) -> list[Entry]:
    entries: list[Entry] = [*folder.iterdir()]
    shown = [e for e in entries if not e.name.startswith(".") and e.name.lower() not in _CLUTTER]
    return sorted(shown, key=lambda entry: entry.name)


def _folders(folder: Entry) -> list[Entry]:
    entries = _entries(folder)
    for entry in entries:
        if entry.name.lower().endswith(SUFFIXES) and not entry.is_dir():
            raise ValueError(f"{entry} is not in a class's folder. {_LAYOUT}")
    return [entry for entry in entries if entry.is_dir()]


def _files(folder: Entry) -> list[Entry]:
    """All but notes count as images, so that one of an unknown kind is named and not skipped."""
    entries = _entries(folder)
    for entry in entries:
        if entry.is_dir():
            raise ValueError(f"{entry} is a folder where images should be. {_LAYOUT}")
    return [entry for entry in entries if not entry.name.lower().endswith(_NOTES)]


def _check(root: Entry, found: dict[str, list[tuple[Entry, str]]], classes: list[str]) -> None:
    if len(found) < 2 or len(classes) < 2:
        raise ValueError(
            f"{root} has {len(found)} domains and {len(classes)} classes, and needs at least two "
            f"of each. {_LAYOUT}"
        )
    for name, images in found.items():
        if len(images) < MIN_IMAGES:
            raise ValueError(
                f"The domain {root / name} has {len(images)} images, and needs {MIN_IMAGES}."
            )
    domains_of = Counter(label for images in found.values() for label in {n for _, n in images})
    for label in classes:
        twins = [other for other in classes if _plain(other) == _plain(label)]
        if len(twins) > 1:
            raise ValueError(f"In {root}, are {twins} one class? If so, give them one name.")
    if alone := [label for label in classes if domains_of[label] == 1]:
        raise ValueError(
            f"In {root}, the classes {alone} are in one domain only, so nothing could learn them "
            "when it is left out. Name each class alike in all domains, or remove these."
        )


def _plain(label: str) -> str:
    return "".join(label.casefold().replace("_", " ").split())

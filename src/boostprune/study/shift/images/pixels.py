"""Decode the images of one benchmark, from a folder or a download."""

import io
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from boostprune.core.files import write_archive
from boostprune.study.datasets.download import DownloadError, download, tell
from boostprune.study.engine.job import Job
from boostprune.study.shift.images.folder import Entry, list_images


def fetch(job: Job) -> None:
    """Write each domain's pixels and class codes, after checking the images' fingerprint."""
    settings = job.settings
    root = Path(settings["path"]) if settings["path"] else _download(settings)
    folder = list_images(root)
    if (found := folder.fingerprint()) != settings["fingerprint"]:
        raise ValueError(
            f"{settings['path'] or settings['url']} does not hold the images of "
            f"{settings['dataset']}: its fingerprint is {found}, not {settings['fingerprint']}."
        )
    arrays = {}
    for number, images in enumerate(folder.domains.values()):
        arrays[f"{number}/pixels"] = np.stack([read_image(f, settings["size"]) for f, _ in images])
        arrays[f"{number}/y"] = np.array([code for _, code in images])
    about = {"domains": list(folder.domains), "classes": folder.classes}
    write_archive(job.output["archive"], "images", job.key, arrays, about, compress=False)


def read_image(file: Entry, size: int) -> np.ndarray:
    """Return an image as a viewer shows it, upright and on white, as size × size × RGB."""
    try:
        with Image.open(io.BytesIO(file.read_bytes())) as stored:
            image = ImageOps.exif_transpose(stored)
        if image.mode.startswith(("I", "F")):  # converting would clip it to white
            raise ValueError("it has more than 8 bits a channel")
        page = Image.new("RGBA", image.size, "white")
        page.alpha_composite(image.convert("RGBA"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = (
            "it is of no known kind" if isinstance(error, Image.UnidentifiedImageError) else error
        )
        raise ValueError(f"Cannot read the image {file}: {cause}. Mend or remove it.") from error
    return np.asarray(page.convert("RGB").resize((size, size), Image.Resampling.BILINEAR))


def _download(settings: dict) -> Entry:
    """The content is checked and not the archive, which GitHub packs anew on request."""
    tell(f"Downloading {settings['url']}")
    try:
        content = download(settings["url"], settings["seconds"])
        return zipfile.Path(zipfile.ZipFile(io.BytesIO(content))) / settings["folder"]
    except (DownloadError, zipfile.BadZipFile) as error:
        name = settings["dataset"]
        raise DownloadError(
            f"Cannot download {name}: {error}\nConnect to the internet and run again, or put its "
            f"domains in DIR/{name} and pass `--config shift_mirror=DIR`."
        ) from error

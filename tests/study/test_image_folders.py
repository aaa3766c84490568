"""Folders of images, as people keep them."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from test_downloads import server  # noqa: F401

pytest.importorskip("transformers")
from generated_images import CLASSES, DOMAINS, write_images

from boostprune.core.files import read_archive
from boostprune.study.datasets.download import DownloadError
from boostprune.study.engine.job import Job
from boostprune.study.shift.images import folder, pixels
from boostprune.study.shift.images.folder import list_images

pytestmark = pytest.mark.slow
# Red above and blue below, so that a turn shows.
FLAG = np.repeat([[[255, 0, 0]] * 16, [[0, 0, 255]] * 16], 8, axis=0).astype(np.uint8)


@pytest.fixture
def images(tmp_path):
    return write_images(tmp_path / "images", each=2)


def fetch(images, **changes):
    archive = images.with_name("pixels.npz")
    settings = {"dataset": "mine", "path": str(images), "size": 16, "seconds": 10}
    settings["fingerprint"] = list_images(images).fingerprint()
    pixels.fetch(Job(settings | changes, "", {}, {"archive": archive}))
    return read_archive(archive, "images")


def test_classes_are_coded_by_name_when_a_domain_lacks_one(images):
    shutil.rmtree(images / "light/blue")
    shutil.copy(images / "light/red/0.png", images / "light/red/copy.png")
    arrays, about = fetch(images)
    assert about == {"domains": list(DOMAINS), "classes": CLASSES}
    assert arrays["1/y"].tolist() == [1, 1, 2, 2, 2]
    assert (arrays["1/pixels"].mean((1, 2)).argmax(1) == 2 - arrays["1/y"]).all()


def test_clutter_and_notes_change_nothing_but_an_image_does(images):
    clean = list_images(images).fingerprint()
    for name in ("README.md", "light/.DS_Store", "light/red/Thumbs.db", "light/red/list.TXT"):
        (images / name).write_text("not an image")
    (images / "__MACOSX/light").mkdir(parents=True)
    assert list_images(images).fingerprint() == clean
    (images / "light/red/0.png").rename(images / "light/blue/moved.png")
    assert list_images(images).fingerprint() != clean


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("light/red", "light/Red", r"are \['Red', 'red'\] one class"),
        ("light/red", "light/crimson", r"\['crimson'\] are in one domain only"),
        ("light/red/0.png", "light/0.PNG", "0.PNG is not in a class's folder"),
        ("light/red", "light/blue/red", "red is a folder where images should be"),
        ("light/red", "light/.red", "has 4 images, and needs 5"),
    ],
)
def test_a_mistake_in_the_layout_is_named(images, old, new, message):
    (images / old).rename(images / new)
    with pytest.raises(ValueError, match=message):
        list_images(images)


def test_too_many_images_are_refused(images, monkeypatch):
    monkeypatch.setattr(folder, "MAX_IMAGES", 17)
    with pytest.raises(ValueError, match="limit of 17 images"):
        list_images(images)


@pytest.mark.parametrize("length", [0, 20, 200])
def test_an_unreadable_image_is_named(images, length):
    broken = images / "noisy/green/1.png"
    broken.write_bytes(broken.read_bytes()[:length])
    with pytest.raises(ValueError, match=r"Cannot read the image .*noisy/green/1\.png"):
        fetch(images)
    assert not images.with_name("pixels.npz").exists()


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.PNG", "RGBA"), ("a.gif", "P"), ("a.bmp", "RGB"), ("a.tif", "CMYK"), ("a.jpeg", "CMYK")],
)
def test_every_kind_of_file_gives_the_same_pixels(tmp_path, name, mode):
    Image.fromarray(FLAG).convert(mode).save(tmp_path / name)
    np.testing.assert_allclose(pixels.read_image(tmp_path / name, 16), FLAG.astype(int), atol=3)


def test_an_image_is_read_as_a_viewer_shows_it(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # the orientation: turn clockwise to view
    Image.fromarray(np.rot90(FLAG)).save(tmp_path / "turned.png", exif=exif)
    np.testing.assert_array_equal(pixels.read_image(tmp_path / "turned.png", 16), FLAG)
    Image.new("RGBA", (5, 9), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert (pixels.read_image(tmp_path / "clear.png", 16) == 255).all()
    Image.fromarray(np.full((4, 4), 1000, np.uint16)).save(tmp_path / "deep.png")
    with pytest.raises(ValueError, match="more than 8 bits"):
        pixels.read_image(tmp_path / "deep.png", 16)


def test_a_download_gives_the_folders_pixels_or_an_error(images, server):  # noqa: F811
    packed = shutil.make_archive(images.with_name("packed"), "zip", images.parent, images.name)
    server.answers |= {"/zip": [Path(packed).read_bytes()], "/page": [b"<html>"]}
    online = {"path": None, "url": f"{server.url}/zip", "folder": "images"}
    np.testing.assert_equal(fetch(images, **online), fetch(images))
    with pytest.raises(ValueError, match="does not hold the images of mine"):
        fetch(images, **online, fingerprint="another")
    with pytest.raises(DownloadError, match="shift_mirror=DIR"):
        fetch(images, **online | {"url": f"{server.url}/page"})

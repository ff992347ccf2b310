"""Pictures as phones and scanners save them: very large, HEIC, or TIFF with extras."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, encoded, save
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from sheets import drawn

from digitlab import LogisticClassifier, label_images, load_images
from digitlab.data.decode.grey import read_grey
from digitlab.errors import DigitlabError
from digitlab.predict import saved


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_large_pictures_of_things_are_shrunk_whole():
    things = np.random.default_rng(0).integers(0, 256, (8, 8, 8), np.uint8)
    large = (thing.repeat(30, 0).repeat(40, 1) for thing in things)
    save(Path("things"), [f"{i // 4}/{i}.png" for i in range(8)], large)
    with pytest.raises(DigitlabError, match="set image_size"):
        load_images("things", prepare=False)
    images = load_images("things", prepare=False, image_size=8, pixel_range="0..255")
    assert_array_equal(images.X.stored, things.reshape(8, -1))
    model = saved.savable(LogisticClassifier().fit(images.X, images.y), images)
    Path("model.npz").write_bytes(saved.to_bytes(model, images))
    table = label_images("things", "model.npz")
    assert_array_equal(table.Label, images.y)
    places = table[["Line", "Left", "Top", "Width", "Height"]]
    assert places.drop_duplicates().to_numpy().tolist() == [[1, 0, 0, 320, 240]]


def test_a_vast_jpeg_is_decoded_at_a_fraction_of_its_size():
    def claiming(width, height, **options):
        """Pillow fills out a JPEG whose data end early."""
        small = encoded(Image.new("L", (24, 16)), "jpeg", **options)
        return small.replace(struct.pack(">2H", 16, 24), struct.pack(">2H", height, width), 1)

    for size in (9248, 6936), (12000, 9000), (16320, 12240):
        grey = read_grey(claiming(*size), "", 2048, only_small=False)
        assert grey.size == size
        assert_allclose(grey.pixels.shape, (1536, 2048), rtol=0.01)
    for vast in claiming(20000, 15000), claiming(16320, 12240, progressive=True):
        with pytest.raises(DigitlabError, match="past the limit"):
            read_grey(vast, "", 2048, only_small=False)
    with pytest.raises(Image.DecompressionBombError):  # other code keeps Pillow's own limit
        Image.open(io.BytesIO(claiming(16320, 12240)))


def test_heic_and_tiff_files_are_read(strokes_file):
    assert list(label_images(ROOT / "tests/fixtures/seventy.heic", strokes_file).Label) == [7, 0]

    page = drawn([(40, 35), (80, 30), (58, 90)]).convert("RGB")
    profiles = ImageCms.createProfile("sRGB"), ImageCms.createProfile("LAB")
    ImageCms.profileToProfile(page, *profiles, outputMode="LAB").save("lab.tif")
    thumbnail = page.resize((30, 12))
    page.encoderinfo = {"tiffinfo": {254: 0}}
    thumbnail.save("thumbnail.tif", tiffinfo={254: 1}, append_images=[page])
    page = page.copy()
    for name in "lab.tif", "thumbnail.tif":
        assert label_images(name, strokes_file)[["Label", "Left"]].to_numpy().tolist() == [[7, 40]]
    page.save("pages.tif", save_all=True, append_images=[page])
    with pytest.raises(DigitlabError, match="several pictures"):
        label_images("pages.tif", strokes_file)

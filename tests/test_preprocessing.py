import gzip
import hashlib
import re

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from digitlab.data.locate import MNIST
from digitlab.models.pixels import Pixels
from digitlab.models.transforms import deskew, pool


def test_the_bundled_files_have_the_published_checksums(mnist):
    published = re.findall(r"`(\S+ubyte)` \| `(\w+)`", (MNIST / "README.md").read_text("utf-8"))
    assert len(published) == 4
    for name, md5 in published:
        assert hashlib.md5(gzip.decompress((MNIST / f"{name}.gz").read_bytes())).hexdigest() == md5
    assert mnist.is_mnist


def test_deskewing_stands_a_slanted_stroke_upright_in_the_middle():
    images = np.zeros((3, 16, 16), dtype=np.uint8)
    images[0, range(2, 9), range(9, 2, -1)] = 255
    images[1, 3, 4:7] = 255  # a level stroke has no slant, and the last image has no ink
    expected = np.zeros_like(images)
    expected[0, 5:12, 8] = expected[1, 8, 7:10] = 255
    assert_array_equal(deskew(Pixels(images.reshape(3, -1), 255)).stored, expected.reshape(3, -1))


def test_deskewing_leaves_real_digits_no_slant(mnist):
    rows, columns = np.mgrid[:28, :28] - 14
    images = deskew(mnist.X[:200]).scaled().reshape(-1, 28, 28)
    assert_allclose([ndimage.center_of_mass(image) for image in images], 14, atol=0.1)
    assert_allclose(
        (images * rows * columns).sum((1, 2)) / (images * rows**2).sum((1, 2)), 0, atol=0.05
    )


def test_pooling_is_strictly_above_the_threshold_with_smaller_blocks_at_the_edge():
    image = np.zeros((5, 5), dtype=np.uint8)
    image[0, 0], image[1, 3], image[4, 4] = 127, 128, 255
    assert list(pool(Pixels(image.reshape(1, -1), 255), 2, 127).stored[0]) == [0, 1] + [0] * 6 + [1]
    assert list(pool(Pixels(np.array([[7, 8, 0, 16]]), 16), 1, 127).stored[0]) == [0, 1, 0, 1]

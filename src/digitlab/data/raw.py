"""What every reader gives, and the limits that all are held to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

from digitlab.arrays import Array
from digitlab.errors import DigitlabError

MAX_SIDE = 64
MAX_CLASSES = 64
MAX_IMAGES = 2_000_000
MAX_PIXELS = 10**9  # over all images
MAX_BYTES = 8 * 10**9  # of one file, unpacked

PARTS = (
    "train|trn|^[xy]_?tr$|^tr_?[xy]$",
    "val(id|idation)?(?![a-z])|(?<![a-z])dev(?![a-z])",
    "test|t10k|tst|^[xy]_?te$|^te_?[xy]$",
)


@dataclass(frozen=True)
class Frame:
    """What pictures are to become. A build takes small ones of any side; a model has its own."""

    prepare: bool | None = None
    side: int | None = None  # of the image: 28, if it must be prepared and there is no other
    box: int = 20  # that the ink is fitted into


@dataclass(frozen=True)
class Raw:
    """The numbers as the file has them."""

    form: str
    values: Array  # (images, pixels)
    labels: Array | None = None  # numbers or text
    label_source: str = ""
    n_official_train: int | None = None
    parts: Sequence[str] = ()  # the names of the training and test images, where there are both
    lines: Array | None = None  # where each image stands in a text file
    left_out: Sequence[str] = ()  # columns and arrays that are neither pixels nor labels
    files: Sequence[str] | None = None  # where each image is a picture file
    keys: Array | None = None  # a table's column that names or numbers its rows
    originals: Sequence[tuple[int, str]] = ()  # of a few prepared pictures: the row, and an address
    prepared: bool = False
    turned: bool | None = False  # whether it holds images column by column; None if it may

    def place(self, row: int) -> str:
        if self.files is not None:
            return self.files[row]
        return f"image {row} (counting from 0)" if self.lines is None else f"line {self.lines[row]}"


def is_image_width(n_pixels: int) -> bool:
    return 4 <= n_pixels <= MAX_SIDE**2 and isqrt(n_pixels) ** 2 == n_pixels


def check_size(where: object, n_images: int, n_pixels: int) -> None:
    if n_images > MAX_IMAGES or n_images * n_pixels > MAX_PIXELS:
        raise DigitlabError(
            f"{where}: {n_images:,} images of {n_pixels:,} pixels are past the limit of "
            f"{MAX_IMAGES:,} images and {MAX_PIXELS:,} pixels in all."
        )


def part_of(name: str) -> int | None:
    """0, 1 or 2 for a name such as x_train, valid or t10k-images: the order of their rows."""
    return next((i for i, word in enumerate(PARTS) if re.search(word, name, re.IGNORECASE)), None)

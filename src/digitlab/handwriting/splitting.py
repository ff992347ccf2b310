"""The ways in which an image of one mark could be two characters that touch."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from digitlab.handwriting.preparation import centred
from digitlab.models.pixels import Array

SLANTS = 0, 0.2, 0.4  # of a cut, as most writing is upright or leans to the right
OFFSETS = np.linspace(-0.2, 0.2, 9)  # of a cut from the centre of mass, as shares of the box
FULL_HEIGHT = 0.8  # of the mark's, which each part must have
INK = 0.25  # the shade from which a pixel counts towards a part's size


def splits(image: Array, box: int) -> Iterator[list[Array]]:
    """For each straight cut that leaves two tall parts: each of them as an image of its own."""
    side = len(image)
    down, across = np.indices(image.shape) - side / 2
    lowest = max(FULL_HEIGHT * len(_cropped(image)), 1)
    for slant, offset in product(SLANTS, OFFSETS):
        past_cut = across + slant * down - offset * box
        right = image * (past_cut + 0.5).clip(0, 1)  # a pixel on the cut is shared
        parts = _cropped(image - right), _cropped(right)
        if min(map(len, parts)) >= lowest:
            yield [centred(part.astype(np.float32), side, box) for part in parts]


def _cropped(image: Array) -> Array:
    rows, columns = np.nonzero(image > INK)
    if not len(rows):
        return image[:0]
    return image[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]

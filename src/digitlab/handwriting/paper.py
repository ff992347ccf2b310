"""Whether an image shows paper at all, and how much of it the ink takes."""

from functools import cache
from math import isqrt

import numpy as np

from digitlab.models.pixels import Array

PAPER = 1 / 8  # of the way from black to white, past which a background is no longer dark


@cache
def border_of(side: int) -> Array:
    """True for each pixel on the edge of a square image."""
    border = np.ones((side, side), dtype=bool)
    border[1:-1, 1:-1] = False
    return border


def has_paper(squares: Array, black: float = 0, white: float = 255) -> Array:
    """For each image: is two thirds of its border as light as paper?

    Strokes on a dark ground reach far less of it.
    """
    borders = squares[:, border_of(squares.shape[1])]
    return np.asarray(np.mean(borders > black + PAPER * (white - black), axis=1) > 2 / 3)


def typical_extent(values: Array) -> int:
    """The longer side of the ink, in the median image. A corner is background."""
    side, sample = isqrt(values.shape[1]), values[:: max(1, len(values) // 1000)]
    lit = (sample != sample[:, :1]).reshape(-1, side, side)
    return max(2, int(np.median(np.maximum(lit.any(axis=1).sum(1), lit.any(axis=2).sum(1)))))

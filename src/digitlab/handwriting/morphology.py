"""Grey morphology by doubling: a window of n pixels takes log n whole-array steps.

On a sheet that is several times as fast as `scipy.ndimage`, and it allows sloping windows.
"""

from itertools import pairwise

import numpy as np

from digitlab.models.pixels import Array


def dilated(image: Array, height: int, width: int) -> Array:
    """The maximum in a window of odd sides."""
    return _reduced(np.maximum, _padded(image, height // 2, width // 2), height, width)


def closed(image: Array, height: int, width: int) -> Array:
    """Without the dark things that are narrower than a window of odd sides.

    Past its border the image goes on as it ends, so what is dark there stays.
    """
    lightest = _reduced(np.maximum, _padded(image, height - 1, width - 1), height, width)
    return _reduced(np.minimum, lightest, height, width)


def opened_along(image: Array, slope: float, length: int, floor: float) -> Array | None:
    """Only the light things that hold a straight segment. None if none is lighter than `floor`."""
    steps = [(round(slope * b) - round(slope * a), b - a) for a, b in _doublings(length)]
    for down, right in steps:
        starts, ends = _overlap(down, right)
        image = np.minimum(image[starts], image[ends])
        if not image.size or (right > 8 and image.max() <= floor):
            return None
    for down, right in steps:
        starts, ends = _overlap(down, right)
        grown = np.zeros((len(image) + abs(down), image.shape[1] + right), image.dtype)
        grown[starts] = image
        np.maximum(grown[ends], image, out=grown[ends])
        image = grown
    return image


def _doublings(length: int) -> list[tuple[int, int]]:
    """How far a window reaches past its first pixel, before and after each step."""
    reaches = [0]
    while reaches[-1] < length - 1:
        reaches.append(min(2 * reaches[-1] + 1, length - 1))
    return list(pairwise(reaches))


def _overlap(down: int, right: int) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The pixels from which such a step stays in the image, and those on which it lands."""
    upper, lower = slice(-abs(down) or None), slice(abs(down), None)
    first, last = (upper, lower) if down >= 0 else (lower, upper)
    return (first, slice(-right)), (last, slice(right, None))


def _reduced(extreme: np.ufunc, image: Array, height: int, width: int) -> Array:
    for before, after in _doublings(height):
        image = extreme(image[: before - after], image[after - before :])
    for before, after in _doublings(width):
        image = extreme(image[:, : before - after], image[:, after - before :])
    return image


def _padded(image: Array, down: int, across: int) -> Array:
    return np.pad(image, [(down, down), (across, across)], "edge")

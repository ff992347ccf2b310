"""Tells ink from paper, however that is tinted or lit."""

import numpy as np
from scipy import ndimage

from digitlab.models.pixels import Array

TILE = 64  # a picture up to this size is one character, and has no room for grain or specks
PAGE = 200  # from this size, it may show shadows between the strokes, and a table round the sheet


def ink_of(grey: Array) -> Array:
    """The share of the paper's light that each pixel lacks. Light ink is first made dark."""
    grey = grey.astype(np.float32)
    smooth = ndimage.uniform_filter(grey, 3) if min(grey.shape) > TILE else grey
    if _has_light_ink(smooth):
        grey, smooth = 255 - grey, 255 - smooth
    window = max(grey.shape) // 5 * 2 + 1
    if is_page := max(grey.shape) > PAGE:
        window = min(window, 4 * _stroke_width(smooth) + 1)
        grey = (grey + smooth) / 2  # which has less noise, but keeps a fine pen's line
    paper = _closed(smooth, window, window)
    if is_page:
        paper = ndimage.minimum_filter(paper, 3)  # smoothing has spread the sheet past its edge
    # Where there is little light, as on a dark table, the camera's noise would pass for ink.
    ink = (paper - grey) / np.maximum(paper, max(0.4 * paper.max(), 1))
    if is_page:
        ink[_is_table(ink, paper, window)] = 0
    sample = np.sort(ink[:: 1 + len(ink) // 50], axis=None)
    return np.asarray(ink - max(sample[len(sample) // 4], 0))


def _closed(grey: Array, height: int, width: int) -> Array:
    """Without the dark things that are narrower than a window. Paper and its shadows are left."""
    top, left = height // 2, width // 2
    closed = ndimage.grey_closing(np.pad(grey, [(top,), (left,)], "edge"), (height, width))
    return np.asarray(closed[top : top + len(grey), left : left + grey.shape[1]])


def _has_light_ink(grey: Array) -> bool:
    """By what differs most from the border. That may be a table, so on a page the
    strokes in the middle may outvote it.
    """
    border = np.sort(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    low, high = border[len(border) * 3 // 10], border[len(border) * 7 // 10]
    votes = 1.5 if grey.max() - high > low - grey.min() else -1.5
    if max(grey.shape) > PAGE:
        height, width = grey.shape
        middle = grey[height // 4 : height - height // 4 : 1 + height // 200]
        for window in max(grey.shape) // np.array([40, 15, 6]):
            # A running median follows the edge of a sheet or a shadow, and leaves out a stroke.
            ground = [ndimage.median_filter(row, window | 1, mode="nearest") for row in middle]
            detail = (middle - ground)[:, width // 5 : width - width // 5]
            votes += np.sum(detail**2 * detail) / (np.sum(detail**2 * np.abs(detail)) + 1)
    return bool(votes > 0)


def _stroke_width(grey: Array) -> int:
    """The least width of a window that finds most of the sharp edges. A shadow's are soft."""
    rows, widest = grey[:: 1 + len(grey) // 150], max(grey.shape) // 4
    # The middle counts most, as a table has edges too.
    weight = np.outer(np.hanning(len(rows) + 2)[1:-1], np.hanning(rows.shape[1])[1:-1]) ** 2

    def sharpness(width: int) -> float:
        narrow = _closed(rows, 1, width) - rows
        return float(np.sum(weight * np.square(np.square(narrow[:, 2:] - narrow[:, :-2]))))

    width, whole = max(grey.shape) // 100 + 1, sharpness(widest)
    while sharpness(width) < 0.8 * whole and width < widest:
        width = width * 3 // 2
    return width


def _is_table(ink: Array, paper: Array, window: int) -> Array:
    """Wood and cloth are darker than the sheet and, unlike a shadow, mottled all over."""
    step = max(window, max(ink.shape) // 8) // 25
    shaded = ndimage.uniform_filter(1.0 * (ink[::step, ::step] > 0.06), 25)
    patches, _ = ndimage.label(shaded > 0.55)
    outer = np.concatenate([patches[0], patches[-1], patches[:, 0], patches[:, -1]])
    is_mottled = ndimage.maximum_filter(np.isin(patches, outer[outer > 0]), 25)
    is_mottled = is_mottled.repeat(step, 0).repeat(step, 1)
    middle = paper[tuple(slice(length // 3, length - length // 3, step) for length in ink.shape)]
    return np.asarray(is_mottled[: len(ink), : ink.shape[1]] & (paper < 0.8 * np.median(middle)))

"""Tells ink from paper, however that is tinted or lit."""

import numpy as np
from scipy import ndimage

from digitlab.handwriting.morphology import closed, dilated
from digitlab.models.pixels import Array

TILE = 64  # a picture up to this size is one character, and has no room for grain or specks
PAGE = 200  # from this size, it may show shadows between the strokes, and a table round the sheet


def ink_of(grey: Array) -> Array:
    """The share of the paper's light that each pixel lacks. Light ink is first made dark."""
    grey = grey.astype(np.float32)
    smooth = ndimage.uniform_filter(grey, 3) if min(grey.shape) > TILE else grey
    if is_light := _has_light_ink(smooth):
        grey, smooth = 255 - grey, 255 - smooth
    window = max(grey.shape) // 5 * 2 + 1
    if is_page := max(grey.shape) > PAGE:
        window = min(window, 3 * _stroke_width(smooth) | 1)
        grey = (grey + smooth) / 2  # which has less noise, but keeps a fine pen's line
    paper = closed(smooth, window, window)  # which wipes out the strokes, and leaves the shadows
    if is_page:
        paper = -dilated(-paper, 3, 3)  # smoothing has spread the sheet past its edge
    # Where there is little light, as on a dark table, the camera's noise would pass for ink.
    dimmest = 255 if is_light else max(0.4 * paper.max(), 1)  # chalk adds light, and takes no share
    ink = (paper - grey) / np.maximum(paper, dimmest)
    if is_page:
        ink[_is_table(ink, paper, window)] = 0
    sample = np.sort(ink[:: 1 + len(ink) // 50], axis=None)
    return np.asarray(ink - max(sample[len(sample) // 4], 0))


def _has_light_ink(grey: Array) -> bool:
    """Ink is what differs most from the border, unless that is a table or is unevenly lit."""
    border = np.sort(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    low, high = border[len(border) * 3 // 10], border[len(border) * 7 // 10]
    above, below = grey.max() - high, low - grey.min()
    if max(grey.shape) > PAGE:
        height, width = grey.shape
        rows = grey[height // 4 : height - height // 4 : 1 + height // 200]
        middle = np.s_[:, width // 5 : width - width // 5]
        like_border = np.mean(np.abs(rows[middle] - (low + high) / 2) < 0.1 * max(above, below))
        if like_border < 0.2 or max(above, below) < 4 * min(above, below):
            windows = (max(grey.shape) // n for n in (40, 15, 6))  # from a pen to a marker
            skew = np.mean([_skew(_detail(rows, window)[middle]) for window in windows])
            return bool(skew > (0.2 if above > below else 0.5))  # in doubt, ink is dark
    return bool(above > below)


def _detail(rows: Array, window: int) -> Array:
    """The strokes alone: a running median follows the edge of a sheet or of a shadow."""
    ground = [ndimage.median_filter(row, window | 1, mode="nearest") for row in rows]
    return np.asarray(rows - ground)


def _skew(values: Array) -> float:
    """From −1, if all that stand out are negative, to 1."""
    cubes = values * values * values
    return float(cubes.sum() / (np.abs(cubes).sum() + 1))


def _stroke_width(grey: Array) -> int:
    """The least width of a window that finds most of the sharp edges. A shadow's are soft."""
    rows, widest = grey[:: 1 + len(grey) // 150], max(grey.shape) // 4
    # The middle counts most, as a table has edges too.
    weight = np.outer(np.hanning(len(rows) + 2)[1:-1], np.hanning(rows.shape[1])[1:-1]) ** 2

    def sharpness(width: int) -> float:
        narrow = closed(rows, 1, width | 1) - rows
        return float(np.sum(weight * np.square(np.square(narrow[:, 2:] - narrow[:, :-2]))))

    width, whole = max(grey.shape) // 100 + 1, sharpness(widest)
    while sharpness(width) < 0.8 * whole and width < widest:
        width = width * 3 // 2
    return int(width)


def _is_table(ink: Array, paper: Array, window: int) -> Array:
    """Wood and cloth are darker than the sheet and, unlike a shadow, mottled all over."""
    step = max(window, max(ink.shape) // 8) // 25
    shaded = ndimage.uniform_filter(1.0 * (ink[::step, ::step] > 0.06), 25)
    patches, _ = ndimage.label(shaded > 0.5)
    outer = np.concatenate([patches[0], patches[-1], patches[:, 0], patches[:, -1]])
    is_mottled = ndimage.maximum_filter(np.isin(patches, outer[outer > 0]), 25)
    is_mottled = is_mottled.repeat(step, 0).repeat(step, 1)
    middle = paper[tuple(slice(length // 3, length - length // 3, step) for length in ink.shape)]
    is_darker = paper < 0.8 * np.quantile(middle, 0.8)
    return np.asarray(is_mottled[: len(ink), : ink.shape[1]] & is_darker)

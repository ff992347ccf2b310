"""Changes made to each image by itself, so nothing passes from test rows to training rows."""

import numpy as np

from digitlab.arrays import Array, Pixels, row_blocks


def transpose(x: Pixels) -> Pixels:
    return Pixels(x.values.reshape(-1, x.side, x.side).swapaxes(1, 2).reshape(len(x), -1), x.scale)


def deskew(x: Pixels) -> Pixels:
    """Shear each image upright about its centre of mass, keeping 256 grey levels.

    The ink's slant is cov(row, column) / var(row). Each row slides sideways by the slant times
    its distance from the centre, with linear interpolation.
    """
    side, upright = x.side, np.empty(x.values.shape, dtype=np.uint8)
    axis = np.arange(side, dtype=float)
    for rows in row_blocks(len(x)):
        images = x[rows].scaled().reshape(-1, side, side)
        row_ink = images.sum(axis=2)
        mass = np.maximum(row_ink.sum(axis=1, keepdims=True), 1e-12)
        height = axis - (row_ink @ axis)[:, None] / mass
        spread = (row_ink * height**2).sum(axis=1, keepdims=True)
        lean = ((images @ axis) * height).sum(axis=1, keepdims=True)
        shift = np.clip(lean / np.where(spread > 1e-9, spread, np.inf) * height, -side, side - 1e-9)

        # Each row, padded with background, is read through a window that starts at its shift.
        padded = np.pad(images, ((0, 0), (0, 0), (side, side))).reshape(-1, 3 * side)
        start = np.floor(shift).ravel()
        windows = np.lib.stride_tricks.sliding_window_view(padded, side + 1, axis=1)
        seen = windows[np.arange(len(padded)), start.astype(int) + side]
        sheared = seen[:, :-1] + (shift.ravel() - start)[:, None] * np.diff(seen)
        upright[rows] = (255 * sheared).round().reshape(len(images), -1)
    return Pixels(upright, 255)


def pool(x: Pixels, block_size: int, threshold: int) -> Pixels:
    """1 for each block with a pixel above `threshold` of 255. Edge blocks may be smaller."""
    starts = np.arange(0, x.side, block_size)
    cells: Array = x.values.reshape(-1, x.side, x.side)
    for axis in 1, 2:
        cells = np.maximum.reduceat(cells, starts, axis=axis)
    return Pixels((cells > threshold * x.scale / 255).astype(np.uint8).reshape(len(x), -1))

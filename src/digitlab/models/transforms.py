"""Changes made to each image by itself, so nothing passes from test rows to training rows."""

import numpy as np

from digitlab.models.pixels import CACHED_ROWS, Array, Pixels, map_blocks


def transpose(x: Pixels) -> Pixels:
    return Pixels(x.stored.reshape(-1, x.side, x.side).swapaxes(1, 2).reshape(len(x), -1), x.scale)


def deskew(x: Pixels, n_jobs: int | None = None) -> Pixels:
    """Shear each image upright by its moments, keeping 255 shades to a unit of ink.

    The ink's slant is cov(row, column) / var(row). Each row slides sideways by the slant times its
    distance from the centre of mass, and that centre moves to the middle of the image.
    """
    side, axis = x.side, np.arange(x.side) - x.side / 2
    upright = np.empty(x.shape, np.uint8 if x.stored.max() <= x.scale else float)

    def straighten(rows: slice) -> None:
        images = x[rows].scaled().reshape(-1, side, side)
        row_ink, row_moment = images.sum(axis=2), images @ axis
        mass = np.maximum(row_ink.sum(axis=1, keepdims=True), 1e-12)
        down, across = (row_ink @ axis)[:, None] / mass, row_moment.sum(axis=1)[:, None] / mass
        height = axis - down
        spread = (row_ink * height**2).sum(axis=1, keepdims=True)
        slant = (row_moment * height).sum(axis=1)[:, None] / np.where(spread > 1e-9, spread, np.inf)
        sheared = _slide(images, across + slant * height)
        centred = _slide(sheared.swapaxes(1, 2), down.repeat(side, axis=1)).swapaxes(1, 2)
        upright[rows] = (255 * centred).round().reshape(len(images), -1)

    list(map_blocks(straighten, x, n_jobs, CACHED_ROWS))
    return Pixels(upright, 255)


def _slide(images: Array, shift: Array) -> Array:
    """Move each row of each image left by its shift, interpolating linearly."""
    side = images.shape[2]
    padded = np.zeros((shift.size, 3 * side))
    padded[:, side:-side] = images.reshape(-1, side)
    start, fraction = np.divmod(np.clip(shift.ravel() + side, 0, 2 * side - 1e-9), 1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, side + 1, axis=1)
    seen = windows[np.arange(shift.size), start.astype(int)]
    return np.reshape(seen[:, :-1] + fraction[:, None] * np.diff(seen), images.shape)


def pool(x: Pixels, block_size: int, threshold: int) -> Pixels:
    """1 for each block with a pixel above `threshold` of 255. Edge blocks may be smaller."""
    cells: Array = x.stored.reshape(-1, x.side, x.side)
    for _ in "down", "across":
        blocks = (cells[:, i : i + block_size].max(axis=1) for i in range(0, x.side, block_size))
        cells = np.stack(list(blocks), axis=2)
    return Pixels((cells > threshold * x.scale / 255).astype(np.uint8).reshape(len(x), -1))

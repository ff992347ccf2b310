"""Features that say in which direction the ink's edges run, and where."""

from typing import Any, Self

import numpy as np

from digitlab.models.linear import check_number
from digitlab.models.pixels import CACHED_ROWS, Array, Pixels, map_blocks
from digitlab.models.transformers import ImageTransformer, checked_images

GRID, N_DIRECTIONS = 7, 8
N_STRENGTHS = N_DIRECTIONS * GRID**2
PRODUCT_LEVELS = 600  # to a product of 1. Fewer than one in a thousand then overflow a byte.


class StrokeFeatures(ImageTransformer):
    """392 strengths of edge direction, then the products of their leading principal components.

    It suits square images of any size, light on dark. Features are rounded to 256 levels from 0
    to 1, so that those of `load_images` stay in bytes. A product of 0 is the middle level.

    Parameters
    ----------
    n_components
        So many components have n (n + 1) / 2 products.
    n_jobs
        The most cores to use. By default, all. It never changes a result.

    Attributes
    ----------
    components_
        A row of 392 weights for each component.

    Examples
    --------
    >>> StrokeFeatures(n_components=10).fit_transform(train.X).shape
    (2000, 447)
    """

    def __init__(self, n_components: int = 50, n_jobs: int | None = None):
        self.n_components, self.n_jobs = n_components, n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        check_number(self.n_components, "n_components", 0, N_STRENGTHS, "both")
        x = checked_images(self, X, reset=True)
        x = x[:: 1 + len(x) // 10_000]  # more rows would not change the components
        sample = np.vstack(
            list(map_blocks(lambda rows: strengths(x[rows]), x, self.n_jobs, CACHED_ROWS))
        ).astype(float)
        self.unit_, self.mean_ = float(sample.max()) or 1.0, sample.mean(axis=0)
        sample -= self.mean_
        spread, axes = np.linalg.eigh(sample.T @ sample)
        leading = np.flatnonzero(spread > 1e-9 * spread[-1])[::-1][: self.n_components]
        # Half whitened: the first components then neither swamp the others nor equal them.
        self.components_ = (axes[:, leading] / spread[leading] ** 0.25).T
        return self

    def _apply(self, x: Pixels) -> Pixels:
        n, axes = len(self.components_), self.components_.T.astype(np.float32)
        features = np.empty((len(x), N_STRENGTHS + n * (n + 1) // 2), np.uint8)

        def fill(rows: slice) -> None:
            found = strengths(x[rows])
            z = (found - self.mean_.astype(np.float32)).dot(axes)
            z = np.ascontiguousarray(z.T / (np.linalg.norm(z, axis=1) + np.float32(1e-20)))
            products = (z[i] * PRODUCT_LEVELS * z[i:] + 128 for i in range(n))
            levels = np.vstack([found.T * (255 / self.unit_), *products])
            features[rows] = (levels + 0.5).clip(0, 255).astype(np.uint8).T

        list(map_blocks(fill, x, self.n_jobs, CACHED_ROWS))
        return Pixels(features, 255)


def strengths(x: Pixels) -> Array:
    """For each image, 8 directions × 7 × 7 places: the root of that one's share of the gradient."""
    side = x.side
    padded = np.zeros((side + 2, side + 2, len(x)), np.float32)  # images last, for long inner loops
    padded[1:-1, 1:-1] = x.stored.T.reshape(side, side, -1)
    # Sobel's gradient points from paper towards ink.
    level, upright = (padded[:-2] + padded[2:] + 2 * padded[1:-1]), padded[:-2] - padded[2:]
    right = level[:, 2:] - level[:, :-2]
    up = upright[:, :-2] + upright[:, 2:] + 2 * upright[:, 1:-1]
    left, down, sideways, vertical = -right, -up, np.abs(right), np.abs(up)

    # It is the sum of a part along the nearest axis, and one along the nearest diagonal.
    planes = (
        right - vertical,
        np.minimum(right, up),
        up - sideways,
        np.minimum(left, up),
        left - vertical,
        np.minimum(left, down),
        down - sideways,
        np.minimum(right, down),
    )
    step = side / GRID
    distance = (np.arange(GRID)[:, None] + 0.5) * step - 0.5 - np.arange(side)
    blur = np.exp(-0.5 * (distance / max(step / 2, 0.5)) ** 2).astype(np.float32)
    found = np.empty((N_DIRECTIONS, GRID, GRID, len(x)), np.float32)
    for direction, plane in enumerate(planes):
        by_row = blur.dot(np.maximum(plane, 0, out=plane).reshape(side, -1))
        found[direction] = blur @ by_row.reshape(GRID, side, -1) * 2 ** (direction % 2 / 2)
    shares = found.reshape(N_STRENGTHS, -1) / (found.sum(axis=(0, 1, 2)) + np.float32(1e-20))
    return np.asarray(np.sqrt(shares.T))

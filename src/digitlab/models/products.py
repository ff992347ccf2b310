"""The cross-product matrix: one pass over the training rows that serves every class."""

from dataclasses import dataclass

import numpy as np

from digitlab.arrays import Array, Pixels, map_blocks


@dataclass(frozen=True)
class CrossProducts:
    """Centred sums of products of pixels X and targets Y, one ±1 column for each class."""

    x: Pixels  # the rows themselves, for the rare fit that needs a second pass
    y: Array
    times_lit: Array  # (pixels,)
    x_mean: Array  # (pixels,)
    y_mean: Array  # (classes,)
    xx: Array  # (pixels, pixels)
    xy: Array  # (pixels, classes)
    yy: Array  # (classes,), the total sums of squares

    @property
    def n(self) -> int:
        return len(self.y)

    @property
    def often_lit(self) -> Array:
        """The pixels with enough ink to pin their coefficients down."""
        return self.times_lit >= 0.05 * self.n


def signs(is_target: Array) -> Array:
    """+1 for the target class and −1 for the rest."""
    return np.where(is_target, 1.0, -1.0)


def cross_products(x: Pixels, y: Array, n_classes: int) -> CrossProducts:
    """Accumulate [X Y 1]ᵀ[X Y 1] in one pass over the rows, then centre it.

    For bytes the sums are exact, though made in fast float32: less 128, each product is at most
    2¹⁴, so a block of 2¹⁰ rows stays within the 2²⁴ whole numbers that float32 holds.
    """
    n, times_lit = len(x), x.times_lit()
    lit = np.flatnonzero(times_lit)
    p, exact = len(lit), x.values.dtype == np.uint8
    shift = np.float32(128) if exact else x.values.mean(axis=0, dtype=np.float64)[lit]

    def block_products(rows: slice) -> Array:
        values = x.values[rows].take(lit, axis=1)
        block = np.ones((len(values), len(total)), dtype=shift.dtype)
        np.subtract(values, shift, out=block[:, :p])
        block[:, p:-1] = signs(y[rows, None] == np.arange(n_classes))
        return block.T @ block

    total = np.zeros((p + n_classes + 1,) * 2)
    for part in map_blocks(block_products, n):
        total += part

    # Centring cancels most digits of a rarely lit pixel, so it too is done in whole numbers.
    sums = total.astype(np.int64) if exact else total
    centred = (n * sums - np.outer(sums[-1], sums[-1])) / n
    x_mean, xx, xy = np.zeros(x.width), np.zeros((x.width, x.width)), np.zeros((x.width, n_classes))
    x_mean[lit] = (total[-1, :p] + n * np.float64(shift)) / (n * x.scale)
    xx[np.ix_(lit, lit)] = centred[:p, :p] / x.scale**2
    xy[lit] = centred[:p, p:-1] / x.scale
    return CrossProducts(
        x, y, times_lit, x_mean, total[-1, p:-1] / n, xx, xy, centred.diagonal()[p:-1]
    )

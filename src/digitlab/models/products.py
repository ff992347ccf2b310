"""The cross-product matrix: one pass over the rows that serves every target."""

from dataclasses import dataclass

import numpy as np

from digitlab.errors import TOO_LARGE, FitError
from digitlab.models.pixels import Array, Pixels, map_blocks


@dataclass(frozen=True)
class CrossProducts:
    """Centred sums of products of the columns X and the targets Y."""

    x: Pixels  # the rows themselves, for the rare fit that needs a second pass
    y: Array  # (rows, targets)
    weight: Array | None  # (rows,)
    n_jobs: int | None
    times_lit: Array  # (columns,)
    x_mean: Array  # (columns,)
    y_mean: Array  # (targets,)
    xx: Array  # (columns, columns)
    xy: Array  # (columns, targets)
    yy: Array  # (targets,), the total sums of squares

    @property
    def total_weight(self) -> float:
        return len(self.x) if self.weight is None else float(self.weight.sum())


def signs(is_target: Array) -> Array:
    """+1 for the target class and −1 for the rest."""
    return np.where(is_target, np.int8(1), np.int8(-1))


def weighted(block: Array, weight: Array | None, rows: slice | Array) -> Array:
    """Rows whose plain cross-products are the weighted ones of `block`."""
    return block if weight is None else block * np.sqrt(weight[rows])[:, None]


@np.errstate(over="ignore", invalid="ignore")  # which is reported at the end
def cross_products(
    x: Pixels, y: Array, weight: Array | None = None, n_jobs: int | None = None
) -> CrossProducts:
    """Accumulate [X Y 1]ᵀ[X Y 1] in one pass over the rows, then centre it.

    For bytes and small whole targets the sums are exact, though made in fast float32: less 128,
    each product is at most 2¹⁴, so a block of 2¹⁰ rows stays within float32's 2²⁴ whole numbers.
    """
    (n, width), times_lit = x.shape, x.times_lit()
    lit = np.argsort(times_lit, kind="stable")[np.sum(times_lit == 0) :]
    # The rarest columns are 0 in most rows, which can be skipped. They come first, unshifted.
    p, n_rare = len(lit), int(np.sum(times_lit[lit].cumsum() < n / 4)) if weight is None else 0
    rare, common = np.sort(lit[:n_rare]), np.sort(lit[n_rare:])
    lit, q = np.append(rare, common), p - n_rare
    exact = x.stored.dtype == np.uint8 and np.array_equal(y, y.clip(-128, 127).astype(np.int8))
    if weight is not None:
        exact, n = False, weight.sum()
        shift = np.append(np.einsum("i,ij->j", weight, x.stored)[common], weight @ y) / n
    elif exact:
        shift = np.float32(128) * (np.arange(q + y.shape[1]) < q)
    else:
        shift = np.append(x.stored.mean(axis=0, dtype=float)[common], y.mean(axis=0, dtype=float))

    def block_products(rows: slice) -> tuple[Array, Array]:
        stored = x.stored[rows]
        block = np.empty((len(stored), len(shift) + 1), shift.dtype)
        np.subtract(stored.take(common, axis=1) if q < width else stored, shift[:q], block[:, :q])
        block[:, q:-1], block[:, -1] = y[rows] - shift[q:], 1
        block, few = weighted(block, weight, rows), stored.take(rare, axis=1)
        few = few[has_rare := few.any(axis=1)].astype(float)
        return block.T @ block, few.T @ np.hstack([few, block[has_rare]])

    total = np.zeros((p + y.shape[1] + 1,) * 2)
    for of_common, of_rare in map_blocks(block_products, x, n_jobs):
        total[n_rare:, n_rare:] += of_common
        total[:n_rare] += of_rare
    total[n_rare:, :n_rare] = total[:n_rare, n_rare:].T

    # Centring cancels most digits of a rarely lit pixel, so it too is done in whole numbers.
    sums = total.astype(np.int64) if exact else total
    centred = (n * sums - np.outer(sums[-1], sums[-1])) / n
    if not np.isfinite(centred).all():
        raise FitError(TOO_LARGE)
    means = (total[-1, :-1] + n * np.append(np.zeros(n_rare), shift)) / n
    x_mean, xx, xy = np.zeros(width), np.zeros((width, width)), np.zeros((width, y.shape[1]))
    x_mean[lit] = means[:p] / x.scale
    xx[np.ix_(lit, lit)] = centred[:p, :p] / x.scale**2
    xy[lit] = centred[:p, p:-1] / x.scale
    yy = centred.diagonal()[p:-1].copy()
    return CrossProducts(x, y, weight, n_jobs, times_lit, x_mean, means[p:], xx, xy, yy)

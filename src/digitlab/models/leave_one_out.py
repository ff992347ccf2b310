"""Each row's scores from the ridge fit of all the other rows, without refitting."""

import numpy as np

from digitlab.arrays import Array, map_blocks
from digitlab.models.products import CrossProducts


def leave_one_out(products: CrossProducts, columns: Array, ridges: Array) -> Array:
    """t − e / (1 − h), for target t, residual e and leverage h. Shape (ridges, rows, targets).

    Along the eigenvectors of XᵀX a ridge only rescales each axis, so one pass serves every ridge.
    """
    x, n_targets = products.x, len(products.y_mean)
    # With rows to spare few leverages are near 1, and float32 is ample for ranking scores.
    ample = x.stored.dtype == np.uint8 and len(x) > 5 * len(columns)
    dtype = np.float32 if ample else np.float64
    spread, axes = np.linalg.eigh(products.xx[np.ix_(columns, columns)])
    shrink = 1 / (np.maximum(spread, 0)[:, None] + ridges)
    weights = shrink[:, :, None] * (axes.T @ products.xy[columns])[:, None]
    weights, shrink = weights.reshape(len(columns), -1).astype(dtype), shrink.astype(dtype)
    axes, mean = (axes / x.scale).astype(dtype), (products.x_mean[columns] * x.scale).astype(dtype)
    scores = np.empty((len(ridges), len(x), n_targets), dtype)

    def fill(rows: slice) -> None:
        block = x.stored[rows] if len(columns) == x.shape[1] else x.stored[rows].take(columns, 1)
        z = (block - mean) @ axes
        target = products.y[rows, None]
        residual = target - products.y_mean - z.dot(weights).reshape(len(z), -1, n_targets)
        room = 1 - 1 / len(x) - np.square(z, out=z).dot(shrink)
        scores[:, rows] = (target - residual / room[:, :, None]).swapaxes(0, 1)

    list(map_blocks(fill, x, products.n_jobs))
    return scores

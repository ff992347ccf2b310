"""Each row's scores from the ridge fit of all the other rows, mostly without refitting."""

import numpy as np

from digitlab.models.normal_equations import least_squares
from digitlab.models.pixels import Array, map_blocks, row_blocks
from digitlab.models.products import CrossProducts, cross_products


def leave_one_out(products: CrossProducts, columns: Array, ridges: Array) -> Array:
    """t − e / (1 − h), for target t, residual e and leverage h. Shape (ridges, rows, targets).

    With RᵀR = (XᵀX + λ₀I)⁻¹ for the weakest ridge, (XᵀX + λI)⁻¹ = Rᵀ(I + (λ − λ₀)RRᵀ)⁻¹R. So along
    the eigenvectors of RRᵀ a ridge only rescales each axis, and one pass serves every ridge. Those
    of XᵀX would do the same, but are lost in rounding beside one huge column.
    """
    x, n_targets = products.x, len(products.y_mean)
    weakest = least_squares(products, columns, ridges.min())
    eigenvalues, eigenvectors = np.linalg.eigh(weakest.root @ weakest.root.T)
    shrink = 1 / (1 + np.outer(np.maximum(eigenvalues, 0), ridges - ridges.min()))
    slopes = shrink[:, :, None] * (eigenvectors.T @ weakest.explained)[:, None]
    axes = weakest.root.T @ eigenvectors
    exact = weakest.mean * x.scale, axes / x.scale, slopes.reshape(len(columns), -1), shrink
    # With rows to spare few leverages are near 1, and float32 is ample for ranking scores.
    ample = x.stored.dtype == np.uint8 and len(x) > 5 * len(columns)
    rough = tuple(part.astype(np.float32 if ample else float) for part in exact)
    scores = np.empty((len(ridges), len(x), n_targets), rough[0].dtype)
    weight = np.ones(len(x)) if products.weight is None else products.weight

    def fill(rows: slice | Array, parts: tuple[Array, ...] = rough) -> Array:
        """Returns each row's least 1 − h. Near 0, that has cancelled the scores' digits."""
        mean, axes, slopes, shrink = parts
        block = x.stored[rows] if len(columns) == x.shape[1] else x.stored[rows].take(columns, 1)
        z = (block - mean) @ axes
        target = products.y[rows, None]
        residual = target - products.y_mean - z.dot(slopes).reshape(len(z), -1, n_targets)
        room = 1 - weight[rows, None] * (1 / weight.sum() + np.square(z, out=z).dot(shrink))
        scores[:, rows] = (target - residual / np.maximum(room, 1e-12)[:, :, None]).swapaxes(0, 1)
        return np.asarray(room.min(axis=1))

    room = np.concatenate(list(map_blocks(fill, x, products.n_jobs)))
    doubtful = np.flatnonzero(room < 0.01)
    for part in row_blocks(len(doubtful)):
        room[doubtful[part]] = fill(doubtful[part], exact)
    for row in np.flatnonzero(room < 1e-10):
        others = np.arange(len(x)) != row
        rest = cross_products(x[others], products.y[others], weight[others], products.n_jobs)
        for i, ridge in enumerate(ridges):
            fit = least_squares(rest, columns, ridge)
            scores[i, row] = fit.weights @ x[row] + fit.intercepts
    return scores

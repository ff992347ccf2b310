"""Least squares from the cross-product matrix, with R's treatment of redundant columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import get_lapack_funcs, lapack
from scipy.special import stdtr

from digitlab.errors import TOO_LARGE, FitError
from digitlab.models.pixels import Array, Pixels, map_blocks, row_blocks
from digitlab.models.products import CrossProducts, weighted
from digitlab.phrases import count

EPSILON = np.finfo(float).eps
# XᵀX loses as many digits as a column's variance inflation factor has. Past this, win them back.
MAX_INFLATION = 1e7


@dataclass(frozen=True)
class Hat:
    """What a fit knows of where its rows lie: enough for the leverage of any row."""

    total_weight: float  # of the rows, which is their number unless they are weighted
    kept: Array  # the columns in the model
    mean: Array  # of the kept columns
    root: Array  # lower triangular R, with RᵀR = (XᵀX + ridge I)⁻¹ over the kept, centred columns

    def centred(self, x: Pixels) -> Array:
        """The model's own columns, times `x.scale`."""
        columns: Array = x.stored.take(self.kept, axis=1).astype(float, copy=False)
        columns -= self.mean * x.scale
        return columns

    def leverage(self, x: Pixels, n_jobs: int | None = None) -> Array:
        """h = 1/n + ‖R(x − x̄)‖², which for the training rows is the hat matrix's diagonal."""

        def squared_lengths(rows: slice) -> Array:
            whitened = times_lower(self.root, self.centred(x[rows]))
            return np.asarray(np.einsum("ij,ij->i", whitened, whitened))

        lengths: Array = np.concatenate(list(map_blocks(squared_lengths, x, n_jobs)))
        return 1 / self.total_weight + lengths / x.scale**2


@dataclass(frozen=True)
class LeastSquares(Hat):
    """Minimises ‖y − β₀ − Xβ‖² + ridge ‖β‖² for each target."""

    n: int
    aliased: Array  # the columns that earlier ones already explain
    explained: Array  # (kept, targets), R Xᵀy
    weights: Array  # (targets, columns), 0 for a dropped column
    intercepts: Array  # (targets,)
    rss: Array  # (targets,)
    times_lit: Array  # (columns,)

    @property
    def rank(self) -> int:
        return len(self.kept) + 1

    @cached_property
    def inverse(self) -> Array:
        return np.asarray(self.root.T @ self.root)

    @property
    def df_residual(self) -> int:
        if self.n <= self.rank:
            # That many leaves two rows or more to each pixel.
            enough = np.sort(self.times_lit)[::-1][: self.n // 2 + 1][-1] + 1
            advice = f", or raise min_lit_images to {enough}" * bool(enough <= self.times_lit.max())
            raise FitError(
                f"too few rows. Least squares needs more training rows than pixels, and has "
                f"{count(self.n, 'sample')} for "
                f"{len(self.kept) + len(self.aliased):,} pixels. Add rows{advice}."
            )
        return self.n - self.rank

    @property
    def residual_sd(self) -> Array:
        return np.asarray(np.sqrt(self.rss / self.df_residual))

    @property
    def unit_errors(self) -> Array:
        """The standard errors, the intercept's first, if the residual variance were 1."""
        at_origin = self.root @ self.mean
        of_intercept = 1 / self.total_weight + at_origin @ at_origin
        variances: Array = np.append(of_intercept, (self.root**2).sum(axis=0))
        return np.sqrt(variances)

    def on_columns(self, positions: Array, target: int) -> tuple[Array, Array]:
        """`inverse` and the weights, were only these of the kept columns in the model.

        The rows of R⁻ᵀ have the same cross-products as those of X, and so can stand in for them.
        """
        rows = np.c_[self._factor[positions].T, self.explained[:, target]]
        upper: Any = np.linalg.qr(rows, mode="r")
        root, _ = lapack.dtrtri(upper[:-1, :-1])
        return root @ root.T, root @ upper[:-1, -1]

    @cached_property
    def _factor(self) -> Array:
        return np.asarray(lapack.dtrtri(self.root, lower=True)[0])


def least_squares(products: CrossProducts, candidates: Array, ridge: float = 0) -> LeastSquares:
    """Fit on the candidate columns. Without a ridge, those that are redundant are dropped."""
    n, xx = len(products.x), products.xx[np.ix_(candidates, candidates)]
    # How far the rounding of its stored values may have moved each column.
    precision = 2**-24 if products.x.stored.dtype == np.float32 else 8 * EPSILON
    grain = precision * np.sqrt(
        xx.diagonal() + products.total_weight * products.x_mean[candidates] ** 2
    )
    # A ridge too weak to hold a column's rounding errors down would let them be fitted.
    ridges = np.maximum(ridge, 1e-24 * xx.diagonal()) * bool(ridge)
    xx[np.diag_indices_from(xx)] += ridges
    if ridge:
        independent, root = np.ones(len(xx), dtype=bool), _inverse_factor(xx)
    else:
        independent, root = _independent_root(xx, grain)
    kept = candidates[independent]

    explained = root @ products.xy[kept]
    if (xx.diagonal()[independent] * (root**2).sum(axis=0) > MAX_INFLATION).any():
        root, explained = _refined(products, kept, root, ridges[independent])
    weights = np.zeros(products.xy.T.shape)
    weights[:, kept] = explained.T @ root
    rss = products.yy - (explained**2).sum(axis=0) - ridge * (weights**2).sum(axis=1)
    if (rss < 1e-6 * products.yy).any():  # the subtraction has cancelled too many digits
        y, x, rss = products.y, products.x, np.zeros(len(rss))
        for rows in row_blocks(n):
            residuals = y[rows] - products.y_mean - (x[rows] - products.x_mean) @ weights.T
            rss += (weighted(residuals, products.weight, rows) ** 2).sum(axis=0)
    # The floor makes an exact fit's rounding errors insignificant, as they should be.
    rss = np.maximum(rss, 1e-20 * products.yy + np.finfo(float).tiny)
    intercepts = products.y_mean - weights @ products.x_mean
    aliased, mean = candidates[~independent], products.x_mean[kept]
    return LeastSquares(
        products.total_weight,
        kept,
        mean,
        root,
        n,
        aliased,
        explained,
        weights,
        intercepts,
        rss,
        products.times_lit,
    )


def cholesky(gram: Array) -> Array:
    """The lower factor, with as much added to the diagonal as rounding makes necessary."""
    diagonal, eps = gram.diagonal().copy(), np.finfo(gram.dtype).eps
    for jitter in eps * 10.0 ** np.arange(1, 17):
        np.fill_diagonal(gram, diagonal * (1 + jitter) + np.finfo(gram.dtype).tiny)
        lower, failed = get_lapack_funcs("potrf", [gram])(gram.T, lower=True)
        if not failed:
            return np.asarray(lower)
    raise FitError(TOO_LARGE)


def _inverse_factor(gram: Array) -> Array:
    return np.asarray(lapack.dtrtri(cholesky(gram), lower=True)[0]) if gram.size else gram


def _independent_root(xx: Array, grain: Array) -> tuple[Array, Array]:
    """The inverse of the Cholesky factor of `xx`, skipping the redundant columns.

    Columns keep their order, as in R's `lm`: of two equal pixels the first stays. Library
    routines pivot to the largest column instead, and so would drop other pixels.
    """
    independent, norms = np.zeros(len(xx), dtype=bool), np.sqrt(xx.diagonal())
    factor, root, rank = np.zeros(xx.shape), np.zeros(xx.shape), 0
    for panel in row_blocks(len(xx), 64):
        # What the earlier panels explain is taken out of a whole panel at once.
        done, known = rank, factor[panel, :rank]
        columns = xx[panel, panel.start :] - known @ factor[panel.start :, :rank].T
        regressions = known @ root[:rank, :rank]
        for i, column in enumerate(columns):
            j = panel.start + i
            projection = factor[j, done:rank]
            regression = projection @ root[done:rank, :rank]  # of column j on those kept so far
            regression[:done] += regressions[i]
            left_over = column[i] - projection @ projection
            # R's rule, under 1e-7 of the column's length, but once it is centred: R would drop
            # a column of dates. Nor is what rounding could leave, in the sums or in the data, real.
            in_sums = 8 * EPSILON * (norms[j] + np.abs(regression) @ norms[independent]) ** 2
            in_data = (grain[j] + np.abs(regression) @ grain[independent]) ** 2
            if left_over > max(1e-14 * xx[j, j], in_sums, in_data):
                length = np.sqrt(left_over)
                factor[j:, rank] = (column[i:] - factor[j:, done:rank] @ projection) / length
                root[rank, :rank], root[rank, rank] = -regression / length, 1 / length
                independent[j] = True
                rank += 1
    return independent, root[:rank, :rank].copy()


def _refined(
    products: CrossProducts, kept: Array, root: Array, ridges: Array
) -> tuple[Array, Array]:
    """A second pass, which gives the accuracy of QR (the method known as CholeskyQR2).

    The columns that `root` makes are nearly orthonormal, so their own products lose nothing.
    """

    def block_products(rows: slice) -> Array:
        z = times_lower(root, products.x[rows].scaled(kept) - products.x_mean[kept])
        z = weighted(np.hstack([z, products.y[rows] - products.y_mean]), products.weight, rows)
        return np.asarray(z.T @ z)

    total: Any = sum(map_blocks(block_products, products.x, products.n_jobs))
    zz, zy = np.hsplit(total[: len(kept)], [len(kept)])
    correction = _inverse_factor(zz + (root * ridges) @ root.T if ridges.any() else zz.copy())
    return correction @ root, correction @ zy


def times_lower(lower: Array, block: Array) -> Array:
    """`block @ lower.T` for a lower triangular matrix, in strips that skip most of its zeros."""
    product = np.empty((len(lower), len(block)), lower.dtype)
    for start in range(0, len(lower), 96):
        end = start + 96
        np.matmul(lower[start:end, :end], block.T[:end], out=product[start:end])
    return product.T


def two_sided_p(t: Array, df: int | Array) -> Array:
    return np.asarray(2 * stdtr(df, -np.abs(t)))

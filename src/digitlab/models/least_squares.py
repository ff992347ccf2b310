"""Least squares for every class at once, with R's treatment of redundant columns."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from digitlab.arrays import Array, Pixels, map_blocks
from digitlab.errors import DigitlabError
from digitlab.models.linear import Linear
from digitlab.models.products import CrossProducts, signs

EPSILON = np.finfo(float).eps
# XᵀX loses as many digits as a pixel's variance inflation factor has. Past this, win them back.
MAX_INFLATION = 1e7


@dataclass(frozen=True)
class LeastSquares:
    """Minimises ‖y − β₀ − Xβ‖² for each class's ±1 target. A dropped pixel's values are NaN."""

    products: CrossProducts
    kept: Array  # pixel numbers in the model
    aliased: Array  # pixel numbers that earlier columns already explain
    root: Array  # lower triangular R, with RᵀR = (XᵀX)⁻¹ over the kept, centred pixels
    model: Linear
    rss: Array  # (classes,)

    @property
    def rank(self) -> int:
        return len(self.kept) + 1

    @property
    def df_residual(self) -> int:
        return self.products.n - self.rank

    @property
    def residual_sd(self) -> Array:
        return np.sqrt(self.rss / self.df_residual)

    @property
    def coefficients(self) -> Array:
        """Shape (classes, pixels), as are the standard errors, t-values and p-values."""
        return self.on_grid(self.model.weights[:, self.kept])

    @property
    def standard_errors(self) -> Array:
        return self.on_grid(np.outer(self.residual_sd, np.linalg.norm(self.root, axis=0)))

    @property
    def t_values(self) -> Array:
        return np.asarray(self.coefficients / self.standard_errors)

    @property
    def p_values(self) -> Array:
        return two_sided_p(self.t_values, self.df_residual)

    @property
    def intercept_errors(self) -> Array:
        at_origin = self.root @ self.products.x_mean[self.kept]
        return np.asarray(self.residual_sd * np.sqrt(1 / self.products.n + at_origin @ at_origin))

    def on_grid(self, values: Array) -> Array:
        """Spread values of the kept pixels (last axis) over all pixels."""
        grid = np.full((*values.shape[:-1], len(self.products.x_mean)), np.nan)
        grid[..., self.kept] = values
        return grid

    def centred(self, x: Pixels) -> Array:
        """The model's own columns."""
        columns = x.scaled(self.kept)
        columns -= self.products.x_mean[self.kept]
        return columns

    def leverage(self, x: Pixels) -> Array:
        """The hat matrix's diagonal, h = 1/n + ‖R(x − x̄)‖²."""

        def squared_lengths(rows: slice) -> Array:
            whitened = times_lower(self.root, self.centred(x[rows]))
            return np.asarray(np.einsum("ij,ij->i", whitened, whitened))

        lengths: Array = np.concatenate(list(map_blocks(squared_lengths, len(x))))
        return 1 / self.products.n + lengths

    def require_noise(self, target: int) -> None:
        """Tests and standardised residuals divide by the residual variance."""
        if self.rss[target] < 1e-10 * self.products.yy[target]:
            raise DigitlabError(
                "the pixels predict the chosen class exactly, so no residuals are left to test. "
                "Choose another k, or name the other sections to build."
            )


def least_squares(
    products: CrossProducts, min_lit_images: int = 1, pixels: Array | None = None
) -> LeastSquares:
    """Fit on `pixels` (default: all), less those lit too rarely and those that are redundant."""
    candidates = np.flatnonzero(products.times_lit >= min_lit_images)
    if pixels is not None:
        candidates = np.intersect1d(candidates, pixels)
    independent, root = _inverse_root(
        products.xx[np.ix_(candidates, candidates)], products.n * products.x_mean[candidates] ** 2
    )
    kept = candidates[independent]
    if products.n <= len(kept) + 1:
        raise DigitlabError(f"too few rows to fit: {products.n} for {len(kept) + 1} coefficients.")

    explained = root @ products.xy[kept]
    if (products.xx.diagonal()[kept] * (root**2).sum(axis=0) > MAX_INFLATION).any():
        root, explained = _refined(products, kept, root)
    weights = np.zeros(products.xy.T.shape)
    weights[:, kept] = explained.T @ root
    model = Linear(weights, products.y_mean - weights @ products.x_mean)
    rss = np.maximum(products.yy - (explained**2).sum(axis=0), EPSILON * products.yy)
    return LeastSquares(products, kept, candidates[~independent], root, model, rss)


def _inverse_root(xx: Array, mean_squares: Array) -> tuple[Array, Array]:
    """Build and invert the Cholesky factor of `xx` a column at a time, skipping the redundant.

    Columns keep their order, as in R's `lm`: of two equal pixels the first stays. Library
    routines pivot to the largest column instead, and so would drop other pixels.
    """
    independent, norms = np.zeros(len(xx), dtype=bool), np.sqrt(xx.diagonal())
    factor, root, rank = np.zeros(xx.shape), np.zeros(xx.shape), 0
    for j, column in enumerate(xx):
        projection = factor[j, :rank]
        regression = projection @ root[:rank, :rank]  # of column j on those kept so far
        left_over = column[j] - projection @ projection
        # R's rule (under 1e-7 of the column's length), or no more than rounding could have left.
        rounding = 8 * EPSILON * (norms[j] + np.abs(regression) @ norms[independent]) ** 2
        if left_over > max(1e-14 * (column[j] + mean_squares[j]), rounding):
            factor[j:, rank] = (column[j:] - factor[j:, :rank] @ projection) / np.sqrt(left_over)
            root[rank, : rank + 1] = np.append(-regression, 1) / np.sqrt(left_over)
            independent[j] = True
            rank += 1
    return independent, root[:rank, :rank].copy()


def _refined(products: CrossProducts, kept: Array, root: Array) -> tuple[Array, Array]:
    """A second pass, which gives the accuracy of QR (the method known as CholeskyQR2).

    The columns that `root` makes are nearly orthonormal, so their own products lose nothing.
    """
    zz, zy = np.zeros(root.shape), np.zeros(products.xy[kept].shape)
    for rows, block in products.x.blocks(kept):
        z = times_lower(root, block - products.x_mean[kept])
        zz += z.T @ z
        zy += z.T @ (signs(products.y[rows, None] == np.arange(len(zy.T))) - products.y_mean)
    correction = np.tril(np.linalg.inv(np.linalg.cholesky(zz)))
    return correction @ root, correction @ zy


def times_lower(lower: Array, block: Array) -> Array:
    """`block @ lower.T` for a lower triangular matrix, in strips that skip most of its zeros."""
    product = np.empty((len(lower), len(block)))
    for start in range(0, len(lower), 96):
        end = start + 96
        np.matmul(lower[start:end, :end], block.T[:end], out=product[start:end])
    return product.T


def two_sided_p(t: Array, df: int | Array) -> Array:
    return np.asarray(2 * stdtr(df, -np.abs(t)))

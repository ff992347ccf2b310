"""The Hessian of a logistic objective, and a cheap near-inverse of it, each from a sample."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import get_blas_funcs, get_lapack_funcs

from digitlab.arrays import Array
from digitlab.models.design import Design

Rng = np.random.Generator

# The sizes here were chosen by timing. They change the speed of a fit, and not its result.
MAX_WIDTH, MAX_DIRECTIONS = 1100, 300


def _sample(weights: Array, size: float, rng: Rng) -> tuple[Array, Array]:
    """Up to about `size` rows, drawn in proportion to their weight, and what each stands for."""
    if size >= len(weights):
        return np.arange(len(weights)), np.ones(len(weights))
    chance = np.minimum(1, size / weights.sum() * weights)
    rows = np.flatnonzero(rng.random(len(weights)) < chance)
    return rows, 1 / chance[rows]


class Hessian:
    """Multiplies by Σᵢ (diag(pᵢ) − pᵢpᵢᵀ) ⊗ xᵢxᵢᵀ + I/C. More `effort` takes more rows."""

    def __init__(
        self, design: Design, chances: Array, penalty: Array, effort: float, rng: Rng, dtype: type
    ) -> None:
        size = effort * max(2000, 6 * design.width * len(chances) ** 0.6, design.n / 10)
        rows, counts = _sample(_variances(chances).sum(axis=0), size, rng)
        if len(rows) > design.n / 2:  # copying them out would cost more than it saved
            rows, counts = np.arange(design.n), np.ones(design.n)
        self.design = design if len(rows) == design.n else design.subset(rows)
        self.chances: Array = np.ascontiguousarray(chances[:, rows].T, dtype)
        self.counts: Array = counts.astype(dtype)
        self.penalty, self.dtype = penalty, dtype

    def __call__(self, direction: Array) -> Array:
        columns: Array = np.ascontiguousarray(direction.T, self.dtype)

        def part(rows: slice, block: Array) -> Array:
            p, moved = self.chances[rows], block.dot(columns)
            moved -= np.einsum("ij,ij->i", p, moved)[:, None]
            moved *= p * self.counts[rows, None]
            return np.asarray(moved.T.dot(block))

        return sum(self.design.each(part, self.dtype), self.penalty * direction)


@dataclass(frozen=True)
class Subspace:
    """The leading principal directions of a design too wide for a full block to each class."""

    basis: Array  # (width, directions), orthonormal
    rest: Array  # each column's variance outside them

    @classmethod
    def of(cls, design: Design, n_scores: int, rng: Rng) -> Self | None:
        if (
            design.width <= min(MAX_WIDTH, max(design.n / 2, 100))
            and n_scores * design.width**2 < 4e7
        ):
            return None
        n_directions = min(MAX_DIRECTIONS, design.n // 16 + 1, design.width // 2)
        block = design.block(rng.permutation(design.n)[: 8 * n_directions], design.fast)
        sketch = rng.standard_normal((design.width, n_directions)).astype(block.dtype)
        sketch = block.T @ (block @ sketch)
        basis = np.zeros((design.width, n_directions + 1), block.dtype)
        basis[:-1, :-1], basis[-1, -1] = np.linalg.qr(sketch[:-1]).Q, 1  # the intercept stays last
        return cls(basis, np.mean((block - block @ basis @ basis.T) ** 2, axis=0))


class Preconditioner:
    """Divides by the Hessian's diagonal blocks, Xᵀ diag(p(1 − p)) X + I/C for each class."""

    def __init__(
        self,
        design: Design,
        subspace: Subspace | None,
        chances: Array,
        penalty: Array,
        effort: float,
        rng: Rng,
        dtype: type,
    ) -> None:
        variances, self.subspace, self.dtype = _variances(chances), subspace, dtype
        if subspace:
            self.outside = np.outer(variances.sum(axis=1), subspace.rest) + penalty[0]
            penalty = penalty[-subspace.basis.shape[1] :]
        size = effort * max(500, 2 * len(penalty))

        def factor(variance: Array, drawn: tuple[Array, Array]) -> Array:
            rows, counts = drawn
            block = design.block(rows, dtype)
            block = block @ subspace.basis if subspace else block
            block *= np.sqrt(variance[rows] * counts).astype(dtype)[:, None]
            return _cholesky(block.T @ block, penalty)

        samples = [_sample(variance, size, rng) for variance in variances]
        self.factors = list(design.share(factor, variances, samples))
        self.divide = get_blas_funcs("trsv", dtype=dtype)

    def __call__(self, gradient: Array) -> Array:
        gradient = gradient.astype(self.dtype)
        if self.subspace:
            basis = self.subspace.basis
            inside = gradient @ basis
            solved = (gradient - inside @ basis.T) / self.outside.astype(self.dtype)
            solved += (self._solved(inside) - solved @ basis) @ basis.T
        else:
            solved = self._solved(gradient)
        # Adding one score to every class changes nothing, so the weights are kept summing to 0.
        solved = solved.astype(float)
        return np.asarray(solved - solved.mean(axis=0) if len(solved) > 1 else solved)

    def _solved(self, gradient: Array) -> Array:
        return np.array(
            [
                self.divide(lower, self.divide(lower, part, lower=True), lower=True, trans=1)
                for lower, part in zip(self.factors, gradient, strict=True)
            ]
        )


def _variances(chances: Array) -> Array:
    return np.asarray(chances * (1 - chances) + 1e-20)


def _cholesky(gram: Array, penalty: Array) -> Array:
    """With as much added to the diagonal as rounding makes necessary."""
    diagonal, eps = gram.diagonal() + penalty + 1e-12, np.finfo(gram.dtype).eps
    for jitter in eps * 10.0 ** np.arange(1, 17):
        np.fill_diagonal(gram, diagonal * (1 + jitter))
        lower, failed = get_lapack_funcs("potrf", [gram])(gram.T, lower=True, clean=False)
        if not failed:
            break
    return np.asarray(lower)

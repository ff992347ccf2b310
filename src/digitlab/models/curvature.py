"""The Hessian of a logistic objective, and a cheap near-inverse of it, each from a sample."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any, Self

import numpy as np
from scipy.linalg import cho_solve, get_blas_funcs

from digitlab.models.design import Design
from digitlab.models.normal_equations import cholesky
from digitlab.models.pixels import Array

Rng = np.random.Generator
Preconditioner = Callable[[Array], Array]

# The sizes here were chosen by timing. They change the speed of a fit, and not its result.
MAX_WIDTH, MAX_DIRECTIONS = 1100, 300


@dataclass(frozen=True)
class Point:
    """A value of the weights, with all that a pass over the rows finds there."""

    weights: Array  # (scores, columns + 1), with the intercept last
    objective: float
    gradient: Array
    proba: Array  # (scores, rows)
    variances: Array  # (scores, rows): p(1 − p), times the row's weight
    curvatures: Array  # the same for one score, and else p times the weight


def _sample(weights: Array, size: float, rng: Rng) -> tuple[Array, Array]:
    """Up to about `size` rows, drawn in proportion to their weight, and what each stands for."""
    if size >= len(weights):
        return np.arange(len(weights)), np.ones(len(weights))
    chance = np.minimum(1, size / weights.sum() * weights)
    rows = np.flatnonzero(rng.random(len(weights)) < chance)
    return rows, 1 / chance[rows]


class Hessian:
    """Multiplies by Σᵢ wᵢ (diag(pᵢ) − pᵢpᵢᵀ) ⊗ xᵢxᵢᵀ + I/C. More `effort` takes more rows."""

    def __init__(
        self, design: Design, point: Point, penalty: Array, effort: float, rng: Rng, dtype: type
    ) -> None:
        size = effort * max(2000, 6 * design.width * len(point.weights) ** 0.6, design.n / 10)
        rows, counts = _sample(point.variances.sum(axis=0), size, rng)
        if len(rows) > design.n / 2:  # copying them out would cost more than it saved
            rows, counts = np.arange(design.n), np.ones(design.n)
        self.design = design if len(rows) == design.n else design.subset(rows)
        self.penalty, self.dtype = penalty, dtype
        self.proba: Array = np.ascontiguousarray(point.proba[:, rows].T, dtype)
        self.scale: Array = np.ascontiguousarray((point.curvatures[:, rows] * counts).T, dtype)

    def __call__(self, direction: Array) -> Array:
        columns: Array = np.ascontiguousarray(direction.T, self.dtype)

        def part(rows: slice, block: Array) -> Array:
            change = block.dot(columns)
            # A second centring mends the rounding of the first, where one class is nearly sure.
            for _ in range((len(direction) > 1) * (1 + self.design.precise)):
                change -= np.einsum("ij,ij->i", self.proba[rows], change)[:, None]
            change *= self.scale[rows]
            return np.asarray(change.T.dot(block))

        return sum(self.design.each(part, self.dtype), self.penalty * direction)


@dataclass(frozen=True)
class Subspace:
    """The leading principal directions of a design too wide for a full block to each class."""

    basis: Array  # (width, directions), orthonormal
    rest: Array  # each column's variance outside them

    @classmethod
    def of(cls, design: Design, n_scores: int, rng: Rng) -> Self | None:
        # Full blocks repay their cost only if there are rows enough, in this part and in all.
        widest = min(MAX_WIDTH, design.n / 2, len(design.x) / (1 + n_scores))
        if design.width <= max(widest, 100) and n_scores * design.width**2 < 4e7:
            return None
        n_directions = min(MAX_DIRECTIONS, design.n // 16 + 1, design.width // 2)
        block = design.block(rng.permutation(design.n)[: 8 * n_directions], design.fast)
        sketch = rng.standard_normal((design.width, n_directions)).astype(block.dtype)
        sketch = block.T @ (block @ sketch)
        basis = np.zeros((design.width, n_directions + 1), block.dtype)
        basis[:-1, :-1], basis[-1, -1] = np.linalg.qr(sketch[:-1]).Q, 1  # the intercept stays last
        return cls(basis, np.mean((block - block @ basis @ basis.T) ** 2, axis=0))


def preconditioner(
    design: Design, subspace: Subspace | None, point: Point, penalty: Array, *sampling: Any
) -> Preconditioner:
    """An outlier can tie two classes' weights together, which only the whole Hessian shows."""
    if design.precise and point.weights.size <= MAX_WIDTH:
        return _whole_inverse(design, point, penalty)
    return BlockInverse(design, subspace, point, penalty, *sampling)


def _whole_inverse(design: Design, point: Point, penalty: Array) -> Preconditioner:
    n_scores = len(point.weights)

    def part(rows: slice, block: Array) -> Array:
        blocks = np.empty((n_scores, design.width, n_scores, design.width))
        for a, b in combinations_with_replacement(range(n_scores), 2):
            across = -point.curvatures[a, rows] * point.proba[b, rows]
            scale = point.variances[a, rows] if a == b else across
            blocks[a, :, b] = blocks[b, :, a] = block.T * scale @ block
        return blocks.reshape(point.weights.size, -1)

    lower = cholesky(sum(design.each(part, np.float64), np.diag(np.tile(penalty, n_scores))))
    return lambda gradient: _summing_to_0(
        cho_solve((lower, True), gradient.ravel()).reshape(gradient.shape)
    )


def _summing_to_0(weights: Array) -> Array:
    """Adding one score to every class changes nothing, so the weights are kept so."""
    return np.asarray(weights - weights.mean(axis=0) if len(weights) > 1 else weights)


class BlockInverse:
    """Divides by the Hessian's diagonal blocks, Xᵀ diag(p(1 − p)) X + I/C for each class."""

    def __init__(
        self,
        design: Design,
        subspace: Subspace | None,
        point: Point,
        penalty: Array,
        effort: float,
        rng: Rng,
        dtype: type,
    ) -> None:
        variances, self.subspace, self.dtype = point.variances, subspace, dtype
        if subspace:
            self.outside = np.outer(variances.sum(axis=1), subspace.rest) + penalty[0]
            penalty = penalty[-subspace.basis.shape[1] :]
        size = effort * max(500, 2 * len(penalty))

        def factor(variance: Array, drawn: tuple[Array, Array]) -> Array:
            rows, counts = drawn
            block = design.block(rows, dtype)
            block = block @ subspace.basis if subspace else block
            block *= np.sqrt(variance[rows] * counts).astype(dtype)[:, None]
            gram = block.T @ block
            gram[np.diag_indices_from(gram)] += penalty
            return cholesky(gram)

        samples = [_sample(variance, size, rng) for variance in variances]
        self.factors = list(design.parallel_map(factor, variances, samples))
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
        return _summing_to_0(solved.astype(float))

    def _solved(self, gradient: Array) -> Array:
        return np.array(
            [
                self.divide(lower, self.divide(lower, part, lower=True), lower=True, trans=1)
                for lower, part in zip(self.factors, gradient, strict=True)
            ]
        )

"""Backward elimination by rank-one updates: a refit at every step, without refitting."""

from dataclasses import dataclass

import numpy as np

from digitlab.arrays import Array, Pixels, map_blocks
from digitlab.models.normal_equations import (
    MAX_INFLATION,
    LeastSquares,
    least_squares,
    times_lower,
    two_sided_p,
)
from digitlab.models.products import CrossProducts


@dataclass(frozen=True)
class Path:
    """Every model from the full one (step 0) to the intercept alone (the last step)."""

    n: int
    removed: Array  # pixel numbers, in the order of their removal
    weights: Array  # (steps, removed), upper triangular
    intercepts: Array  # (steps,)
    rss: Array  # (steps,)
    largest_p: Array  # (steps,), 0 at the last step, where there is nothing to test

    @property
    def n_pixels(self) -> Array:
        return np.arange(len(self.removed), -1, -1)

    def stop(self, alpha: float) -> int:
        """The first step at which every p-value is at most `alpha`."""
        return int(np.argmax(self.largest_p <= alpha))

    def kept(self, alpha: float) -> Array:
        return np.sort(self.removed[self.stop(alpha) :])

    @property
    def aic(self) -> Array:
        return self._criterion(2)

    @property
    def bic(self) -> Array:
        return self._criterion(np.log(self.n))

    def _criterion(self, penalty: float) -> Array:
        """As R counts: the pixels, the intercept and the variance are each a parameter."""
        deviance = self.n * (np.log(2 * np.pi * self.rss / self.n) + 1)
        return np.asarray(deviance + penalty * (self.n_pixels + 2))

    def right(self, x: Pixels, is_positive: Array, n_jobs: int | None = None) -> Array:
        """For every step's model, the number of these rows whose sign it predicts."""
        # Read backwards, the path adds one pixel a step: a lower triangular matrix.
        lower, limits = self.weights[-2::-1, ::-1] / x.scale, -self.intercepts[-2::-1]
        rough, sizes = lower.astype(np.float32), np.abs(lower).max(axis=0, initial=0)

        def count(rows: slice) -> Array:
            block = x.stored[rows].take(self.removed[::-1], axis=1)
            margin = times_lower(rough, block.astype(np.float32)) - limits.astype(np.float32)
            predicted = margin > 0
            # float32 settles each sign that its rounding is too small to have changed.
            doubt = 1e-5 * (np.abs(block).dot(sizes) + np.abs(limits).max(initial=0))
            close = ~(np.abs(margin).min(axis=1, initial=np.inf) > doubt)
            predicted[close] = times_lower(lower, block[close].astype(float)) > limits
            return np.asarray((predicted == is_positive[rows, None]).sum(axis=0, dtype=np.int32))

        right = np.sum(list(map_blocks(count, x, n_jobs)), axis=0)
        return np.append(right[::-1], np.sum(is_positive == (self.intercepts[-1] > 0)))


def eliminate(products: CrossProducts, fit: LeastSquares, target: int) -> Path:
    """Remove the pixel with the largest p-value (ties: the lowest number) until none is left.

    With V = (XᵀX)⁻¹ and v its column j, removing pixel j gives
        β ← β − v βⱼ / vⱼ,   RSS ← RSS + βⱼ² / vⱼ,   V ← V − v vᵀ / vⱼ.
    Only V's diagonal and one column are needed at a step, so the updates are stored, not applied.
    """
    p, inverse = len(fit.kept), fit.root.T @ fit.root
    diagonal, updates = inverse.diagonal().copy(), np.zeros((p, p))
    weights, rss, smallest_t = np.zeros((p + 1, p)), np.zeros(p + 1), np.zeros(p)
    weights[0], rss[0] = fit.weights[target, fit.kept], fit.rss[target]
    df = fit.df_residual + np.arange(p)
    left, order = np.arange(p), np.zeros(p, dtype=int)

    for step in range(p):
        if (diagonal[left] * MAX_INFLATION < inverse.diagonal()[left]).any():
            # The updates have cancelled too many digits, so this one step is a true refit.
            refit = least_squares(products, fit.kept[left])
            inverse[np.ix_(left, left)], updates[:] = refit.root.T @ refit.root, 0
            diagonal, weights[step] = (
                inverse.diagonal().copy(),
                refit.weights[target, fit.kept],
            )
        beta = weights[step]
        cost = beta[left] ** 2 / diagonal[left]  # the rise in RSS; the least has the largest p
        place = np.argmax(cost <= cost.min() * (1 + 1e-9))  # rounding must not break a tie
        j = order[step] = left[place]
        left = left[left != j]
        v = inverse[j] - updates[:step, j] @ updates[:step]
        weights[step + 1, left] = (beta - v * beta[j] / v[j])[left]
        rss[step + 1] = rss[step] + cost[place]
        smallest_t[step] = np.sqrt(cost[place] * df[step] / rss[step])
        updates[step] = v / np.sqrt(v[j])
        diagonal -= updates[step] ** 2

    intercepts = products.y_mean[target] - weights @ fit.mean
    largest_p = np.append(two_sided_p(smallest_t, df), 0)
    return Path(fit.n, fit.kept[order], weights[:, order], intercepts, rss, largest_p)

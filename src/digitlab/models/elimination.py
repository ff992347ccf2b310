"""Backward elimination by rank-one updates: a refit at every step, without refitting."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from digitlab.models.normal_equations import (
    MAX_INFLATION,
    LeastSquares,
    times_lower,
    two_sided_p,
)
from digitlab.models.pixels import Array, Pixels, map_blocks


@dataclass(frozen=True)
class Path:
    """Every model from the full one (step 0) to the intercept alone (the last step)."""

    n: int
    removed: Array  # pixel numbers, in the order of their removal
    rss: Array  # (steps,)
    largest_p: Array  # (steps,), 0 at the last step, where there is nothing to test
    batches: list[tuple[Array, Array]]  # of steps: the pixels left, and each step's weights on them
    x_mean: Array  # of the pixels `removed`
    y_mean: float

    @cached_property
    def weights(self) -> Array:
        """(steps, removed), upper triangular."""
        weights = np.zeros((len(self.rss), len(self.removed)))
        place, step = np.argsort(self.removed), 0
        for left, betas in self.batches:
            weights[step : step + len(betas), place[left]] = betas
            step += len(betas)
        return np.triu(weights)

    @property
    def intercepts(self) -> Array:
        return np.asarray(self.y_mean - self.weights @ self.x_mean)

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


def eliminate(fit: LeastSquares, target: int) -> Path:
    """Remove the pixel with the largest p-value (ties: the lowest number) until none is left.

    With V = (XᵀX)⁻¹ and v its column j, removing pixel j gives
        β ← β − v βⱼ / vⱼ,   RSS ← RSS + βⱼ² / vⱼ,   V ← V − v vᵀ / vⱼ.
    A step needs only V's diagonal and one column, so its updates are applied a batch at a time.
    Where they have cancelled too many digits, the pixels that are left are fitted afresh.
    """
    p, inverse, df = len(fit.kept), fit.inverse, fit.df_residual
    batches, rise, order = [], np.zeros(p), np.zeros(p, dtype=int)
    left, beta, step = np.arange(p), fit.weights[target, fit.kept], 0
    floor = inverse.diagonal() / MAX_INFLATION
    while step < p:
        diagonal, gone = inverse.diagonal().copy(), np.zeros(len(left))
        updates, betas = np.zeros((2, min(64 + p // 32, len(left)), len(left)))
        done, spoilt = 0, False
        while done < len(updates) and not spoilt:
            cost = beta * beta / diagonal + gone  # the rise in RSS; the least has the largest p
            j = (cost <= cost.min() * (1 + 1e-9)).argmax()  # rounding must not break a tie
            v = inverse[j] - updates[:done, j] @ updates[:done]
            betas[done], rise[step + done], order[step + done] = beta, cost[j], left[j]
            beta = beta - v * (beta[j] / v[j])
            updates[done] = v / np.sqrt(v[j])
            diagonal -= updates[done] ** 2
            gone[j] = diagonal[j] = np.inf
            done, spoilt = done + 1, bool((diagonal < floor).any())
        batches.append((left, betas[:done].copy()))
        stay, step = np.flatnonzero(gone == 0), step + done
        left, beta, floor, updates = left[stay], beta[stay], floor[stay], updates[:done, stay]
        if spoilt:
            inverse, beta = fit.on_columns(left, target)
            floor = inverse.diagonal() / MAX_INFLATION
        else:
            inverse = inverse.take(stay, axis=0).take(stay, axis=1)
            inverse -= updates.T @ updates

    dfs = df + np.arange(p)
    rss = fit.rss[target] + np.append(0, rise.cumsum())
    mean = fit.intercepts[target] + fit.weights[target, fit.kept] @ fit.mean  # of the target
    largest_p = np.append(two_sided_p(np.sqrt(rise * dfs / rss[:-1]), dfs), 0)
    return Path(fit.n, fit.kept[order], rss, largest_p, batches, fit.mean[order], mean)

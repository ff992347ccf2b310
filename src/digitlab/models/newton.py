"""The one solver of every penalised logistic fit: Newton's method, with sampled curvature.

It minimises Σᵢ loss(Wxᵢ + c, yᵢ) + ‖W‖² / 2C. Each step is solved loosely, by preconditioned
conjugate gradients. Rows that are already classed with confidence add almost no curvature, so the
Hessian is taken from a weighted sample of the others. The gradient, the line search and the
stopping rule use every row, so sampling changes the route and never the answer.
"""

from dataclasses import dataclass, replace

import numpy as np

from digitlab.arrays import Array, Map, Pixels
from digitlab.errors import ConvergenceError
from digitlab.models.curvature import Hessian, Preconditioner, Subspace
from digitlab.models.design import Design

Fit = tuple[Array, Array]  # weights and intercepts

TOLERANCE = 1e-6  # on the largest element of the mean gradient, with centred columns
GAIN = 1e-7  # nor may another step promise more than this share of the objective
MAX_STEPS = 500
START_ROWS = 400  # for one score; a set several times as large starts from the fit on a part
STALE = 30  # Hessian products, after which the preconditioner is made again
PRECISE = 16  # the effort from which all work is in float64


@dataclass(frozen=True)
class Point:
    weights: Array  # (scores, columns + 1), with the intercept last
    objective: float
    gradient: Array
    chances: Array  # (scores, rows)


def solve(
    x: Pixels, y: Array, n_classes: int, C: float, share: Map = map, start: Fit | None = None
) -> Fit:
    """A score for each class or, of two classes, for the second alone."""
    design = Design.of(x, share)
    targets = np.arange(n_classes)[n_classes == 2 :, None] == y
    # A weak penalty flattens the objective, so the same gradient is further from the optimum.
    limits = TOLERANCE / max(C, 1) * len(y) * design.units
    problem = Problem(design, targets, design.penalty(C), limits)
    if (optimum := problem.minimise(start and design.in_own_units(*start))) is None:
        raise ConvergenceError(f"a logistic fit did not converge with C: {C:g}. Try a smaller C.")
    return design.in_original_units(optimum.weights)


@dataclass(frozen=True)
class Problem:
    design: Design
    targets: Array  # (scores, rows), true for the row's class
    penalty: Array  # (columns + 1,)
    limits: Array  # that the gradient must fall within

    def minimise(self, start: Array | None = None, rough: bool = False) -> Point | None:
        """None if it does not converge. float32 does the work, and float64 has the last word."""
        design, rng, dtype = self.design, np.random.default_rng(0), self.design.fast
        point = self.at(self._start() if start is None else start, dtype)
        subspace = Subspace.of(design, len(self.targets), rng)
        effort, products, stretch = 1, STALE, 1.0
        for step in range(MAX_STEPS):
            curvature = point.chances, self.penalty, effort, rng, dtype
            if products >= STALE:
                precondition, products = Preconditioner(design, subspace, *curvature), 0
            direction, used = _direction(point, Hessian(design, *curvature), precondition, effort)
            before, (point, length) = point, self._search(point, direction, stretch, dtype)
            products += used

            gain, earlier = (np.vdot(p.gradient, precondition(p.gradient)) for p in (point, before))
            slope, at_end = (float(np.vdot(p.gradient, direction)) for p in (before, point))
            floor = 1e-15 * design.n  # of the objective, which rounding hides below this
            near = -slope < 1e-3 * point.objective + floor
            if rough and gain < 0.02 * point.objective:
                return point
            stuck = not length and dtype is np.float64
            if self._is_flat(point) and (
                stuck or (near and gain <= GAIN * point.objective + floor)
            ):
                if dtype is np.float64 or self._is_surely_flat(point):
                    return point
                effort = max(effort, PRECISE // 2)
            elif length and (gain < 0.3 * earlier or (not near and step < 25)):
                # While the objective still falls at the end of a step, the next may be longer.
                stretch = np.clip(length * slope / min(slope - at_end, slope / 2), 1, 2)
                continue
            # Slow progress, late or near the optimum: the sample misled the step, or rounding did.
            effort, products, stretch = min(2 * effort, 1024), STALE, 1.0
            if effort >= PRECISE and dtype is not np.float64:
                point, dtype = self.at(point.weights, np.float64), np.float64
        return None

    def _is_flat(self, point: Point) -> bool:
        return bool((np.abs(point.gradient) <= self.limits).all())

    def _is_surely_flat(self, point: Point) -> bool:
        """Judged again in float64, unless the gradient is too far within for rounding to matter."""
        rounding = 2 * np.finfo(np.float32).eps * self.design.n * np.append(self.design.spread, 1)
        within = (np.abs(point.gradient) + rounding <= self.limits).all()
        return bool(within) or self._is_flat(self.at(point.weights, np.float64))

    def at(self, weights: Array, dtype: type) -> Point:
        """The objective and its gradient, in one pass over all rows."""
        columns: Array = np.ascontiguousarray(weights.T, dtype)

        def part(rows: slice, block: Array) -> tuple[float, Array, Array]:
            scores = np.ascontiguousarray(block.dot(columns).T, float)
            targets = self.targets[:, rows]
            if len(scores) == 1:
                log_total = np.logaddexp(0, scores[0])
            else:
                scores -= scores.max(axis=0)
                log_total = np.log(np.exp(scores).sum(axis=0))
            # The floor keeps float32 out of its subnormal numbers, which are very slow.
            chances = np.exp(np.maximum(scores - log_total, -50))
            errors = (chances - targets).astype(dtype)
            return (log_total - (scores * targets).sum(axis=0)).sum(), errors.dot(block), chances

        losses, slopes, chances = zip(*self.design.each(part, dtype), strict=True)
        gradient = self.penalty * weights
        objective = sum(losses) + np.vdot(weights, gradient) / 2
        return Point(weights, objective, sum(slopes, gradient), np.hstack(chances))

    def _start(self) -> Array:
        n, counts = self.design.n, self.targets.sum(axis=1)
        few = START_ROWS * np.sqrt(len(counts))
        if n > 3 * few:
            rows = np.random.default_rng(0).random(n) < max(0.125, few / n)
            rows[self.targets.argmax(axis=1)] = rows[self.targets[0].argmin()] = True
            part = replace(
                self, design=self.design.subset(np.flatnonzero(rows)), targets=self.targets[:, rows]
            )
            if start := part.minimise(rough=True):
                return start.weights
        weights = np.zeros((len(counts), len(self.penalty)))
        odds = np.log(counts)
        weights[:, -1] = odds - (np.log(n - counts) if len(counts) == 1 else odds.mean())
        return weights

    def _search(
        self, point: Point, direction: Array, length: float, dtype: type
    ) -> tuple[Point, float]:
        """Shorten the step until it lowers the objective."""
        slope = np.vdot(point.gradient, direction)
        rounding = 100 * np.finfo(dtype).eps * point.objective + 1e-15 * self.design.n
        for _ in range(30):
            trial = self.at(point.weights + length * direction, dtype)
            # Near the optimum the fall is lost in rounding, but the slope still shows it.
            level = trial.objective <= point.objective + rounding
            if trial.objective < point.objective + 1e-4 * length * slope or (
                level and np.vdot(trial.gradient, direction) <= -0.8 * slope
            ):
                return trial, length
            length /= 2
        return point, 0.0


def _direction(
    point: Point, hessian: Hessian, precondition: Preconditioner, effort: int
) -> tuple[Array, int]:
    """Conjugate gradients on H d = −g, and the number of products with H that they took."""
    direction, residual = np.zeros(point.gradient.shape), -point.gradient
    heading, products = precondition(residual), 0
    size = np.vdot(residual, heading)
    # Far from the optimum a rough step does as well as an exact one.
    enough = size * np.clip(np.sqrt(abs(size) / (point.objective + 1e-30)), 0.01, 0.1) / effort
    while size > enough and products < min(50 * effort, 1000):
        bent, products = hessian(heading), products + 1
        if not (curve := np.vdot(heading, bent)) > 0:
            break
        direction += size / curve * heading
        residual = residual - size / curve * bent
        turned = precondition(residual)
        size, before = np.vdot(residual, turned), size
        heading = turned + size / before * heading
    return direction, products

"""The one solver of every penalised logistic fit: Newton's method, with sampled curvature.

It minimises Σᵢ wᵢ loss(Wxᵢ + c, yᵢ) + ‖W‖² / 2C. Each step is solved loosely, by preconditioned
conjugate gradients. Rows that are already classed with confidence add almost no curvature, so the
Hessian is taken from a weighted sample of the others. The gradient, the line search and the
stopping rule use every row, so sampling changes the route and never the answer.
"""

from dataclasses import dataclass, replace

import numpy as np

from digitlab.errors import ConvergenceError
from digitlab.models.curvature import Hessian, Point, Preconditioner, Subspace, preconditioner
from digitlab.models.design import Design
from digitlab.models.pixels import Array, Map, Pixels

Fit = tuple[Array, Array]  # weights and intercepts

TOLERANCE = 1e-6  # on the largest element of the mean gradient, with centred columns
GAIN = 1e-7  # nor may another step promise more than this share of the objective
MAX_STEPS = 500
ROUNDS = 10  # that share those steps, if a design with a huge column must be centred again
START_ROWS = 400  # for one score; a set several times as large starts from the fit on a part
STALE = 30  # Hessian products, after which the preconditioner is made again
PRECISE, MAX_EFFORT = 16, 1024  # from the first of these efforts, all work is in float64


def solve(
    x: Pixels,
    y: Array,
    weight: Array | None,
    C: float,
    parallel_map: Map = map,
    start: Fit | None = None,
) -> Fit:
    """For y = 0, 1, …: a score for each class or, of two classes, for the second alone."""
    design = Design.of(x, parallel_map)
    weight = np.ones(len(y)) if weight is None else weight
    targets = np.arange(y.max() + 1)[int(y.max() == 1) :, None] == y
    penalty = design.penalty(C * weight.mean())
    # A weak penalty flattens the objective, so the same gradient is further from the optimum.
    tolerance = TOLERANCE / np.clip(C, 1, 1e4) * len(y)
    problem = Problem(design, targets, weight / weight.mean(), penalty, tolerance)
    weights = design.in_own_units(*start) if start else None

    n_rounds = ROUNDS if design.has_huge_column else 1
    for _ in range(n_rounds):
        point, converged = problem.minimise(weights, MAX_STEPS // n_rounds)
        fit = problem.design.in_original_units(point.weights)
        if design.has_huge_column:
            # It may be huge for one outlier's sake. Then the other rows have yet to be heard.
            problem = replace(problem, design=design.around(point.variances.sum(axis=0)))
            weights = problem.design.in_own_units(*fit)
            converged = converged and problem.is_flat(problem.at(weights, np.float64))
        if converged:
            return fit
    raise ConvergenceError(
        f"a logistic fit did not converge with C: {C:g}. Try a smaller C"
        + (", and look for outliers." if design.has_huge_column else ".")
    )


@dataclass(frozen=True)
class Problem:
    design: Design
    targets: Array  # (scores, rows), true for the row's class
    weight: Array  # (rows,), with a mean of 1
    penalty: Array  # (columns + 1,)
    tolerance: float  # on the gradient, in the design's units

    def minimise(self, start: Array | None, steps: int, rough: bool = False) -> tuple[Point, bool]:
        """The last point, and whether it is the optimum, on which float64 has the last word."""
        design, rng, dtype = self.design, np.random.default_rng(0), self.design.fast
        point = self.at(self._start() if start is None else start, dtype)
        subspace = Subspace.of(design, len(self.targets), rng)
        effort, products, stretch = PRECISE if design.precise else 1, STALE, 1.0
        for step in range(steps):
            curvature = point, self.penalty, effort, rng, dtype
            if products >= STALE or design.precise:
                precondition, products = preconditioner(design, subspace, *curvature), 0
            direction, used = _direction(point, Hessian(design, *curvature), precondition, effort)
            before, (point, length) = point, self._search(point, direction, stretch, dtype)
            products += used

            gain, earlier = (np.vdot(p.gradient, precondition(p.gradient)) for p in (point, before))
            slope, at_end = (float(np.vdot(p.gradient, direction)) for p in (before, point))
            floor = 1e-15 * design.n  # of the objective, which rounding hides below this
            near = -slope < 1e-3 * point.objective + floor
            if rough and gain < 0.02 * point.objective:
                return point, True
            stuck = not length and dtype is np.float64
            # Once classes are nearly separated, every gradient is small and `gain` is too hopeful.
            # Then the last step itself must have promised little.
            share = np.clip(0.1 * point.objective / design.n, GAIN, 1e-3)
            was_short = -slope < share * point.objective + floor
            settled = was_short and gain <= GAIN * point.objective + floor
            if self.is_flat(point) and (stuck or settled):
                if dtype is np.float64 or self._is_surely_flat(point):
                    return point, True
                effort = max(effort, PRECISE // 2)
            elif length and slope < 0 and (gain < 0.3 * earlier or (not near and step < 25)):
                # While the objective still falls at the end of a step, the next may be longer.
                stretch = np.clip(length * slope / min(slope - at_end, slope / 2), 1, 2)
                continue
            elif stuck and effort == MAX_EFFORT:
                break
            # Slow progress, late or near the optimum: the sample misled the step, or rounding did.
            effort, products, stretch = min(2 * effort, MAX_EFFORT), STALE, 1.0
            if effort >= PRECISE and dtype is not np.float64:
                point, dtype = self.at(point.weights, np.float64), np.float64
        return point, False

    def is_flat(self, point: Point, rounding: Array | float = 0) -> bool:
        return bool((np.abs(point.gradient) + rounding <= self.tolerance * self.design.units).all())

    def _is_surely_flat(self, point: Point) -> bool:
        """Judged again in float64, unless the gradient is too far within for rounding to matter."""
        rounding = 2 * np.finfo(np.float32).eps * self.design.n * np.append(self.design.spread, 1)
        return self.is_flat(point, rounding) or self.is_flat(self.at(point.weights, np.float64))

    def at(self, weights: Array, dtype: type) -> Point:
        """The objective and its gradient, in one pass over all rows."""
        columns: Array = np.ascontiguousarray(weights.T, dtype)
        # A floor on log p keeps the work out of subnormal numbers, which are very slow.
        floor = -50 if dtype is np.float32 else -600

        def part(rows: slice, block: Array) -> tuple[float, Array, Array, Array]:
            scores = np.ascontiguousarray(block.dot(columns).T, float)
            targets, weight = self.targets[:, rows], self.weight[rows]
            loss, proba, rest = _log_loss(scores, targets, floor)
            errors: Array = (np.where(targets, -rest, proba) * weight).astype(dtype)
            return float(loss @ weight), errors.dot(block), proba, proba * rest * weight

        losses, slopes, probas, variances = zip(*self.design.each(part, dtype), strict=True)
        gradient, proba, variance = self.penalty * weights, np.hstack(probas), np.hstack(variances)
        objective = sum(losses) + np.vdot(weights, gradient) / 2
        curvatures = variance if len(weights) == 1 else proba * self.weight
        return Point(weights, objective, sum(slopes, gradient), proba, variance, curvatures)

    def _start(self) -> Array:
        n, counts = self.design.n, self.targets @ self.weight
        few = START_ROWS * np.sqrt(len(counts))
        if n > 3 * few:
            rows = np.random.default_rng(0).random(n) < max(0.125, few / n)
            rows[self.targets.argmax(axis=1)] = rows[self.targets[0].argmin()] = True
            design, targets = self.design.subset(np.flatnonzero(rows)), self.targets[:, rows]
            part = replace(self, design=design, targets=targets, weight=self.weight[rows])
            start, converged = part.minimise(None, MAX_STEPS // ROUNDS, rough=True)
            if converged:
                return start.weights
        weights = np.zeros((len(counts), len(self.penalty)))
        odds = np.log(counts)
        weights[:, -1] = odds - (
            np.log(~self.targets @ self.weight) if len(counts) == 1 else odds.mean()
        )
        return weights

    def _search(
        self, point: Point, direction: Array, length: float, dtype: type
    ) -> tuple[Point, float]:
        """Shorten the step until it lowers the objective."""
        slope = np.vdot(point.gradient, direction)
        rounding = 100 * np.finfo(dtype).eps * point.objective + 1e-15 * self.design.n
        for _ in range(60):
            trial = self.at(point.weights + length * direction, dtype)
            # Near the optimum the fall is lost in rounding, but the slope still shows it.
            level = trial.objective <= point.objective + rounding
            if trial.objective < point.objective + 1e-4 * length * slope or (
                level and np.vdot(trial.gradient, direction) <= -0.8 * slope
            ):
                return trial, length
            length /= 2
        return point, 0.0


def _log_loss(scores: Array, targets: Array, floor: float) -> tuple[Array, Array, Array]:
    """Each row's loss, and each score's p and 1 − p, which keeps its digits where p is near 1."""
    if len(scores) == 1:
        odds, is_positive = np.exp(np.maximum(-np.abs(scores), floor)), scores > 0
        loss = np.log1p(odds) + np.abs(scores) * (is_positive != targets)
        high, low = 1 / (1 + odds), odds / (1 + odds)
        return loss[0], np.where(is_positive, high, low), np.where(is_positive, low, high)
    scores -= scores.max(axis=0)
    is_top, odds = scores == 0, np.exp(np.maximum(scores, floor))
    others = (odds * ~is_top).sum(axis=0) + (is_top.sum(axis=0) - 1)
    loss = np.log1p(others) - (scores * targets).sum(axis=0)
    return loss, odds / (1 + others), (others + (1 - odds)) / (1 + others)


def _direction(
    point: Point, hessp: Hessian, precondition: Preconditioner, effort: int
) -> tuple[Array, int]:
    """Conjugate gradients on H d = −g, and the number of products with H that they took."""
    direction, residual = np.zeros(point.gradient.shape), -point.gradient
    search, products = precondition(residual), 0
    size = np.vdot(residual, search)
    # Far from the optimum a rough step does as well as an exact one.
    enough = size * np.clip(np.sqrt(abs(size) / (point.objective + 1e-30)), 0.01, 0.1) / effort
    while size > enough and products < min(50 * effort, 1000, 2 * direction.size):
        product, products = hessp(search), products + 1
        if not (curvature := np.vdot(search, product)) > 0:
            break
        direction += size / curvature * search
        residual = residual - size / curvature * product
        preconditioned = precondition(residual)
        size, before = np.vdot(residual, preconditioned), size
        search = preconditioned + size / before * search
    return direction, products

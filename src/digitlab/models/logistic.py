"""L2-penalised logistic regression by scikit-learn, arranged to reach the optimum quickly."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import combinations

import numpy as np
from scipy.special import log_softmax, softmax
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from digitlab.arrays import Array, Pixels
from digitlab.cores import available_cores
from digitlab.errors import DigitlabError
from digitlab.models.linear import Linear, Pairwise

TOLERANCE = 1e-6  # on the largest element of the mean gradient
MAX_ITERATIONS = 200


def fit_multinomial(x: Pixels, y: Array, C: float) -> Linear:
    """Minimise C Σᵢ −log softmax(Wxᵢ + c)[yᵢ] + ½‖W‖² over W (classes, pixels) and c."""
    with quiet_solver():
        if y.max() > 1:
            return Linear(*_solve(x, y, C))
        # scikit-learn fits two classes with one vector w. Split as ±w/2 it costs half the penalty.
        w, c = _solve(x, y, 2 * C)
    return Linear(np.vstack([-w, w]) / 2, np.append(-c, c) / 2)


def fit_pairwise(x: Pixels, y: Array, C: float) -> Pairwise:
    """One binary fit for each pair of classes, on that pair's rows."""

    def fit_pair(pair: tuple[int, int]) -> tuple[Array, Array]:
        rows = np.isin(y, pair)
        return _solve(x[rows], (y[rows] == pair[1]).astype(int), C)

    # The fits are too small to share out within BLAS, so each core takes whole fits.
    with quiet_solver(), threadpool_limits(1), ThreadPoolExecutor(available_cores()) as pool:
        fits = list(pool.map(fit_pair, combinations(range(y.max() + 1), 2)))
    return Pairwise(np.vstack([w for w, _ in fits]), np.hstack([c for _, c in fits]))


def objective(model: Linear, x: Pixels, y: Array, C: float) -> float:
    """C × the summed log-loss + ½‖w‖²; for a pairwise model, summed over the pairs."""
    if isinstance(model, Pairwise):
        rival = y[:, None] != np.arange(model.n_classes)
        loss = np.logaddexp(0, -model.margins(x, y)[rival]).sum()
    else:
        loss = -log_softmax(model.scores(x), axis=1)[np.arange(len(y)), y].sum()
    return float(C * loss + (model.weights**2).sum() / 2)


def probabilities(model: Linear, x: Pixels) -> Array:
    return np.asarray(softmax(model.scores(x), axis=1))


@contextmanager
def quiet_solver() -> Iterator[None]:
    """Silence the solver's complaints, for callers that test convergence themselves."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"sklearn\.|scipy\.optimize")
        yield


def _solve(x: Pixels, y: Array, C: float) -> tuple[Array, Array]:
    """Weights and intercepts at which the gradient, over all rows, is within the tolerance.

    A blank pixel's weight is 0, and centring only moves the unpenalised intercept, so neither
    changes the optimum. float32 nearly always reaches it; where not, float64 takes over.
    """
    lit = np.flatnonzero(x.times_lit()) if x.values.any() else np.arange(1)
    mean = x.values.mean(axis=0)[lit] / x.scale
    # A weak penalty flattens the objective, so the same gradient is further from the optimum.
    tolerance = TOLERANCE / max(C, 1)
    solver = LogisticRegression(C=C, solver="newton-cg", warm_start=True, max_iter=MAX_ITERATIONS)

    for dtype, reach in (np.float32, TOLERANCE), (np.float64, tolerance):
        design = x.scaled(lit, dtype)
        design -= mean.astype(dtype)
        if dtype is np.float32:
            _warm_up(solver, design, y)
        solver.set_params(tol=0.95 * reach).fit(design, y)
        if _gradient(solver, design, y) <= tolerance:
            weights = np.zeros((len(solver.coef_), x.width))
            weights[:, lit] = solver.coef_
            return weights, solver.intercept_ - weights[:, lit] @ mean
        del design  # before the larger one is made
    raise DigitlabError(f"a logistic fit did not converge with C: {C:g}. Try a smaller C.")


def _warm_up(solver: LogisticRegression, design: Array, y: Array) -> None:
    """Get near the optimum on a fraction of the rows, so that few steps need all of them.

    Rows that are already well classified barely pull on the weights. A weighted sample of them
    stands in for the rest. This moves only the starting point of the final fit.
    """
    draw = np.random.default_rng(0).random(len(y))
    draw[np.unique(y, return_index=True)[1]] = 0  # every sample holds every class
    solver.set_params(tol=1e-3).fit(design[draw < 0.25], y[draw < 0.25])
    for tolerance, hard in (1e-4, 1e-2), (1e-5, 2e-3):
        doubt = 1 - solver.predict_proba(design)[np.arange(len(y)), y]
        chance = np.clip(doubt / hard, 0.02, 1)
        rows = draw < chance
        solver.set_params(tol=tolerance).fit(design[rows], y[rows], 1 / chance[rows])


def _gradient(solver: LogisticRegression, design: Array, y: Array) -> float:
    """The largest element of the objective's gradient, divided by C n as scikit-learn does."""
    errors = solver.predict_proba(design)
    errors[np.arange(len(y)), y] -= 1
    errors = errors[:, -len(solver.coef_) :]
    slopes = np.append(errors.T @ design + solver.coef_ / solver.C, errors.sum(0, dtype=float))
    return float(np.abs(slopes).max() / len(y))

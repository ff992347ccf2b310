"""Residuals, influence and tests of a least-squares fit's assumptions.

statsmodels has each of these, but needs the whole design in memory and a decomposition of it.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtri
from statsmodels.nonparametric.smoothers_lowess import lowess

from digitlab.errors import FitError
from digitlab.models.least_squares import LeastSquaresClassifier
from digitlab.models.linear import checked
from digitlab.models.normal_equations import LeastSquares, two_sided_p
from digitlab.models.pixels import Array, map_blocks
from digitlab.models.products import signs

LEVERAGE_ONE = 1 - 1e-8


def require_noise(fit: LeastSquares, target: int = 0) -> None:
    """For a ±1 target. Tests and standardised residuals divide by the residual variance."""
    if fit.residual_sd[target] < 1e-5:
        raise FitError(
            "the pixels predict the chosen class exactly, so no residuals are left to test. "
            "Choose another k."
        )


def leverage(model: LeastSquaresClassifier, X: Any) -> Array:
    return np.minimum(model.solution_.leverage(checked(model, X), model.n_jobs), 1)


def influence(model: LeastSquaresClassifier, X: Any, y: Any, k: Any) -> pd.DataFrame:
    """A line for each of the rows that the model was fitted on, for its fit of class `k`.

    The standardised residual is r = e / (s √(1 − h)), and Cook's distance r² h / (rank (1 − h)).
    Both are NaN where the leverage h is one.
    """
    fit, target = model.solution_, model.position(k)
    require_noise(fit, target)
    fitted = model.scores(X)[:, target]
    residual = signs(np.asarray(y) == k) - fitted
    h = leverage(model, X)
    room = np.where(h > LEVERAGE_ONE, np.nan, 1 - h)
    standardised = residual / (fit.residual_sd[target] * np.sqrt(room))
    return pd.DataFrame(
        {
            "fitted": fitted,
            "residual": residual,
            "leverage": h,
            "standardised": standardised,
            "cook": standardised**2 * h / (fit.rank * room),
            "leverage_one": np.isnan(room),
        }
    )


def breusch_pagan(model: LeastSquaresClassifier, X: Any, residual: Any) -> tuple[float, float]:
    """Koenker's studentised test, n R² from regressing e² on the model's columns, and its p."""
    fit, x, squares = model.solution_, checked(model, X), np.asarray(residual) ** 2
    squares -= squares.mean()
    sums = map_blocks(lambda rows: squares[rows] @ fit.centred(x[rows]), x, model.n_jobs)
    explained = fit.root @ sum(sums) / x.scale
    statistic = len(x) * explained @ explained / (squares @ squares) if squares.any() else 0.0
    return float(statistic), float(chdtrc(fit.rank - 1, statistic)) if fit.rank > 1 else 1.0


def hc3_p_values(selector: Any, X: Any, y: Any) -> pd.Series:
    """For the columns that a selector kept, if each row has its own variance, e² / (1 − h)².

    A row of leverage one has no such estimate, so a coefficient that rests on one gets NaN.
    """
    fit, x, y = selector.solution_, checked(selector, X), np.asarray(y)
    inverse, beta, mean = fit.inverse, fit.weights[0, fit.kept], y.mean()

    def sums(rows: slice) -> Array:
        centred = fit.centred(x[rows]) / x.scale
        pull = centred @ inverse
        leverage = 1 / fit.n + np.einsum("ij,ij->i", pull, centred)
        alone, residual = leverage > LEVERAGE_ONE, y[rows] - mean - centred @ beta
        row_variance = (residual / np.where(alone, np.inf, 1 - leverage)) ** 2
        return np.asarray(np.array([row_variance, alone]) @ pull**2)

    variance, unknown = np.sum(list(map_blocks(sums, x, selector.n_jobs)), axis=0)
    error = np.where(unknown > 1e-8 * inverse.diagonal(), np.nan, np.sqrt(variance))
    return pd.Series(two_sided_p(beta / error, fit.df_residual), fit.kept)


def with_hc3(fit: Any) -> Any:
    """`fit.get_robustcov_results("HC3")`, for a statsmodels fit.

    statsmodels finds the leverages in a triple loop that takes longer than the fit itself. This
    one result is given a matrix product in its place.
    """
    fit._results._abat_diagonal = lambda a, b: np.einsum("ij,ij->i", a @ b, a)
    return fit.get_robustcov_results("HC3", use_t=True)


def normal_quantiles(values: Any) -> Array:
    """Where each value would lie in a normal sample of this size (R's `qqnorm`). NaN stays."""
    values = np.asarray(values)
    known = np.flatnonzero(~np.isnan(values))
    n, quantiles = len(known), np.full(len(values), np.nan)
    a = 3 / 8 if n <= 10 else 1 / 2
    quantiles[known[values[known].argsort()]] = ndtri((np.arange(1, n + 1) - a) / (n + 1 - 2 * a))
    return quantiles


def quartile_line(values: Any) -> tuple[Array, Array]:
    """The ends of the Q-Q plot's reference line, through the quartiles (R's `qqline`)."""
    low, high = np.nanquantile(values, [0.25, 0.75])
    ends = ndtri(np.array([0.5, len(values) - 0.5]) / len(values))
    return ends, (low + high) / 2 + ends * (high - low) / (2 * ndtri(0.75))


def smooth(x: Any, y: Any) -> tuple[Array, Array]:
    """The local mean of y, by LOWESS on 1.5√n neighbours, at up to 400 of the x values.

    R's span of 2/3 would let the larger class set the curve everywhere, and its robustness
    iterations would discard the smaller class as outliers.
    """
    known = ~np.isnan(np.asarray(y))
    x, y = np.asarray(x)[known], np.asarray(y)[known]
    _, groups, sizes = np.unique(x, return_inverse=True, return_counts=True)
    means = np.bincount(groups, y) / sizes  # where all neighbours are tied, LOWESS returns y itself
    span = min(1, max(1.5 * np.sqrt(len(x)), 30) / len(x))
    with np.errstate(invalid="ignore"):
        curve = lowess(means[groups], x, frac=span, it=0, delta=0.005 * np.ptp(x))
    shown = np.unique(np.searchsorted(curve[:, 0], np.linspace(curve[0, 0], curve[-1, 0], 400)))
    return curve[shown, 0], curve[shown, 1]

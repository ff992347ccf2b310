"""Residuals, influence and tests of a least-squares fit's assumptions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri
from statsmodels.nonparametric.smoothers_lowess import lowess
from statsmodels.stats import stattools

from digitlab.arrays import Array, Pixels, row_blocks
from digitlab.models.least_squares import LeastSquares
from digitlab.models.products import signs

LEVERAGE_ONE = 1 - 1e-8


@dataclass(frozen=True)
class Influence:
    """One value a training row. The last two are NaN where the leverage is one."""

    fitted: Array
    residuals: Array
    leverage: Array
    standardised: Array  # r = e / (σ √(1 − h))
    cook: Array  # D = r² h / (rank (1 − h))

    @property
    def leverage_one(self) -> Array:
        return self.leverage > LEVERAGE_ONE


@dataclass(frozen=True)
class ChiSquared:
    statistic: float
    df: int

    @property
    def p(self) -> float:
        return float(chdtrc(self.df, self.statistic)) if self.df else 1.0


def influence(fit: LeastSquares, x: Pixels, y: Array, target: int) -> Influence:
    """Diagnose the fit of class `target`, given the rows that it was fitted on."""
    fit.require_noise(target)
    fitted = fit.model.scores(x)[:, target]
    residuals = signs(y == target) - fitted
    leverage = np.minimum(fit.leverage(x), 1)
    room = np.where(leverage > LEVERAGE_ONE, np.nan, 1 - leverage)
    standardised = residuals / (fit.residual_sd[target] * np.sqrt(room))
    cook = standardised**2 * leverage / (fit.rank * room)
    return Influence(fitted, residuals, leverage, standardised, cook)


def breusch_pagan(fit: LeastSquares, x: Pixels, residuals: Array) -> ChiSquared:
    """Koenker's studentised test: n R² from regressing e² on the model's own columns."""
    squares = residuals**2 - np.mean(residuals**2)
    explained = fit.root @ sum(squares[r] @ fit.centred(x[r]) for r in row_blocks(len(x)))
    r_squared = explained @ explained / (squares @ squares) if squares.any() else 0.0
    return ChiSquared(float(len(x) * r_squared), fit.rank - 1)


def jarque_bera(residuals: Array) -> tuple[ChiSquared, float, float]:
    """The test of normality, then the skewness and kurtosis that it is made of."""
    statistic, _, skewness, kurtosis = stattools.jarque_bera(residuals)
    return ChiSquared(float(statistic), 2), float(skewness), float(kurtosis)


def hc3_errors(fit: LeastSquares, x: Pixels, rows: Influence) -> Array:
    """Standard errors that allow each row its own variance, e² / (1 − h)², by pixel.

    A row of leverage one has no such estimate, so a coefficient that rests on one gets NaN.
    """
    inverse = fit.root.T @ fit.root
    row_variance = (rows.residuals / np.where(rows.leverage_one, np.inf, 1 - rows.leverage)) ** 2
    variance, unknown = np.zeros((2, len(inverse)))
    for part in row_blocks(len(x)):
        pull = (fit.centred(x[part]) @ inverse) ** 2
        variance += row_variance[part] @ pull
        unknown += rows.leverage_one[part] @ pull
    return fit.on_grid(np.where(unknown > 1e-8 * inverse.diagonal(), np.nan, np.sqrt(variance)))


def normal_quantiles(values: Array) -> Array:
    """Where each value would lie in a normal sample of this size (R's `qqnorm`). NaN stays."""
    known = np.flatnonzero(~np.isnan(values))
    n, quantiles = len(known), np.full(len(values), np.nan)
    a = 3 / 8 if n <= 10 else 1 / 2
    quantiles[known[values[known].argsort()]] = ndtri((np.arange(1, n + 1) - a) / (n + 1 - 2 * a))
    return quantiles


def quartile_line(values: Array) -> tuple[Array, Array]:
    """The ends of the Q-Q plot's reference line, through the quartiles (R's `qqline`)."""
    low, high = np.nanquantile(values, [0.25, 0.75])
    ends = ndtri(np.array([0.5, len(values) - 0.5]) / len(values))
    return ends, (low + high) / 2 + ends * (high - low) / (2 * ndtri(0.75))


def smooth(x: Array, y: Array) -> tuple[Array, Array]:
    """LOWESS with R's span and `delta`, at up to 400 of the x values.

    It makes no robustness iterations: they would discard the minority class as outliers.
    """
    if np.ptp(x) == 0:
        return x[:1], np.array([np.nanmean(y)])
    curve = lowess(y, x, frac=2 / 3, it=0, delta=0.01 * np.ptp(x[~np.isnan(y)]))
    shown = np.unique(np.searchsorted(curve[:, 0], np.linspace(curve[0, 0], curve[-1, 0], 400)))
    return curve[shown, 0], curve[shown, 1]

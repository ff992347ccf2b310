"""Residuals, influence and tests of a least-squares fit's assumptions.

statsmodels has each of these, but needs the whole design in memory and a decomposition of it.
"""

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from digitlab.errors import FitError
from digitlab.models.normal_equations import LeastSquares, two_sided_p
from digitlab.models.pixels import Array, Pixels, map_blocks

LEVERAGE_ONE = 1 - 1e-8


def require_noise(residual_sd: float, target: Array) -> None:
    """Tests and standardised residuals divide by the residual variance."""
    if residual_sd < 1e-5 * target.std():
        raise FitError(
            "the pixels predict the chosen class exactly, so no residuals are left to test. "
            "Choose another k."
        )


def influence(target: Array, fitted: Array, leverage: Array, s: float, rank: int) -> pd.DataFrame:
    """The standardised residual is r = e / (s √(1 − h)), and Cook's distance r² h / (rank (1 − h)).

    Both are NaN where the leverage h is one.
    """
    require_noise(s, target)
    h, residual = np.minimum(leverage, 1), target - fitted
    room = np.where(h > LEVERAGE_ONE, np.nan, 1 - h)
    standardised = residual / (s * np.sqrt(room))
    return pd.DataFrame(
        {
            "fitted": fitted,
            "residual": residual,
            "leverage": h,
            "standardised": standardised,
            "cook": standardised**2 * h / (rank * room),
            "leverage_one": np.isnan(room),
        }
    )


def breusch_pagan(
    fit: LeastSquares, x: Pixels, residual: Array, n_jobs: int | None
) -> tuple[float, float]:
    """Koenker's studentised test, n R² from regressing e² on the model's columns, and its p."""
    squares = residual**2 - np.mean(residual**2)
    sums = map_blocks(lambda rows: squares[rows] @ fit.centred(x[rows]), x, n_jobs)
    explained = fit.root @ np.sum(list(sums), axis=0) / x.scale
    statistic = len(x) * explained @ explained / (squares @ squares) if squares.any() else 0.0
    return float(statistic), float(chdtrc(fit.rank - 1, statistic)) if fit.rank > 1 else 1.0


def hc3_p_values(fit: LeastSquares, x: Pixels, y: Array, n_jobs: int | None) -> Array:
    """For the fit's columns, if each row has its own variance, e² / (1 − h)².

    A row of leverage one has no such estimate, so a coefficient that rests on one gets NaN.
    """
    inverse, beta, mean = fit.inverse, fit.weights[0, fit.kept], y.mean()

    def sums(rows: slice) -> Array:
        centred = fit.centred(x[rows]) / x.scale
        pull = centred @ inverse
        leverage = 1 / fit.n + np.einsum("ij,ij->i", pull, centred)
        alone, residual = leverage > LEVERAGE_ONE, y[rows] - mean - centred @ beta
        row_variance = (residual / np.where(alone, np.inf, 1 - leverage)) ** 2
        return np.asarray(np.array([row_variance, alone]) @ pull**2)

    variance, unknown = np.sum(list(map_blocks(sums, x, n_jobs)), axis=0)
    error = np.where(unknown > 1e-8 * inverse.diagonal(), np.nan, np.sqrt(variance))
    return two_sided_p(beta / error, fit.df_residual)

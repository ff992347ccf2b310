"""The panels of R's `plot.lm`, shaded by density so that any number of rows stays readable."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import NullLocator

from digitlab.models.pixels import Array
from digitlab.plots.theme import DENSITY, INK, PLAIN, RED, axes

BINS = 120


def residuals(
    x: pd.Series,
    y: pd.Series,
    line: Array,
    labelled: Any,
    line_name: str = "LOWESS smoother",
    cook_rank: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A panel of R's `plot.lm`: points, shaded by how many fall on one spot, and a line.

    Parameters
    ----------
    x, y
        Series with the same index.
    line, line_name
        Rows of x and y, and their name in the legend.
    labelled
        The index values of the points to label.
    cook_rank
        The model's rank, to add contours of Cook's distance.
    ax
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> rows = LeastSquaresClassifier().fit(train.X, train.y).influence(train.X, train.y, 3)
    >>> ax = plots.residuals(rows.fitted, rows.residual, [[-1, 0], [1, 0]], labelled=[0])
    """
    ax, known = axes(ax, (3.6, 3)), (x + y).notna()
    dots = _density(ax, x[known].to_numpy(), y[known].to_numpy())
    ax.margins(0.06, 0.1)
    ax.set(xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.grid(False)
    ax.plot(*np.transpose(line), color=RED, linewidth=1.4, label=line_name)
    if cook_rank:
        _cook_contours(ax, cook_rank)
        past = y**2 * x / (cook_rank * (1 - x)) > 0.5
        if past.any():
            ax.plot(x[past], y[past], "D", color=RED, mec=INK, ms=6, zorder=5, label="Past 0.5")
    ax.plot(x[labelled], y[labelled], ".", color=INK)
    _label(ax, dots, [(x[row], y[row], row) for row in labelled])
    # The key goes below the axes, where it cannot hide a point.
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, columnspacing=1)
    ax.set_label(
        f"Scatter plot of {y.name} against {x.name} for {known.sum():,} rows. "
        f"The most extreme rows are {', '.join(map(str, labelled))}."
    )
    return ax


def _density(ax: Axes, x: Array, y: Array) -> Array:
    """Draw and return one real point for each cell of a fine grid, shaded by the rows in it."""
    column, row = (((v - v.min()) / (np.ptp(v) or 1) * BINS).astype(int) for v in (x, y))
    _, first, counts = np.unique(column * (BINS + 1) + row, return_index=True, return_counts=True)
    order = counts.argsort(kind="stable")
    dots = ax.scatter(
        x[first[order]],
        y[first[order]],
        s=7,
        c=counts[order],
        cmap=DENSITY,
        norm=LogNorm(1, max(10, int(counts.max()))),
        linewidths=0,
        rasterized=True,
    )
    bar = ax.figure.colorbar(dots, ax.inset_axes((1.03, 0, 0.035, 1)), format=PLAIN)
    bar.set_label("Rows at this spot", size=9, labelpad=1)
    bar.ax.yaxis.set_minor_locator(NullLocator())
    return np.column_stack([x[first], y[first]])


def _cook_contours(ax: Axes, rank: int) -> None:
    leverage = 1 - np.geomspace(1e-6, 0.999, 400)
    for distance, dashes in (0.5, ":"), (1, "--"):
        residual = np.sqrt(distance * rank * (1 - leverage) / leverage)
        both = np.column_stack([residual, -residual])
        contour, _ = ax.plot(leverage, both, color=INK, linestyle=dashes, linewidth=0.9)
        contour.set_label(f"Cook's D = {distance:g}")


def _label(ax: Axes, dots: Array, points: list[tuple[float, float, int]]) -> None:
    """Put each row's number at the nearest spot that covers least, and never on another number."""
    dots, size = ax.transLimits.transform(dots), np.array([0.17, 0.065])
    taken: list[Array] = []
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) * size
    for x, y, row in points:
        spots = ax.transLimits.transform((x, y)) + np.vstack([ring * r for r in (0.9, 1.5, 2.2, 3)])
        cost = (np.abs(spots[:, None] - dots) < 0.6 * size).all(axis=2).sum(axis=1)
        cost += 10_000 * (np.abs(spots - 0.5) > 0.5 - size / 2).any(axis=1)
        for spot in taken:
            cost += 10_000 * (np.abs(spots - spot) < size).all(axis=1)
        taken.append(spots[cost.argmin()])
        ax.annotate(
            str(row),
            (x, y),
            tuple(taken[-1]),
            textcoords="axes fraction",
            ha="center",
            va="center",
            size=8.5,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.8},
            arrowprops={"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 1.5},
        )

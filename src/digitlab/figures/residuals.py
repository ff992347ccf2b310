"""The panels of R's `plot.lm`, shaded by density so that any number of rows stays readable."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import NullLocator

from digitlab.arrays import Array
from digitlab.figures.canvas import panel
from digitlab.figures.charts import PLAIN
from digitlab.figures.theme import DENSITY, INK, RED
from digitlab.figures.words import listing, number

BINS = 120


@panel
def scatter(
    ax: Axes,
    title: str,
    x: tuple[str, Array],
    y: tuple[str, Array],
    line: tuple[Array, Array],
    labelled: dict[int, int],
    *,
    line_name: str = "LOWESS smoother",
    cook_rank: int | None = None,
) -> str:
    """Points and a line. `labelled` maps positions in the arrays to the row numbers to show.

    Given the model's rank, it adds contours of Cook's distance.
    """
    (xlabel, xs), (ylabel, ys) = x, y
    known = ~np.isnan(xs + ys)
    dots = _density(ax, xs[known], ys[known])
    ax.margins(0.06, 0.1)
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel, xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.plot(*line, color=RED, linestyle="-", linewidth=1.4, label=line_name)
    if cook_rank:
        _cook_contours(ax, cook_rank)
    _label(ax, dots, [(xs[i], ys[i], row) for i, row in labelled.items()])

    # The key goes below the axes, where it cannot hide a point.
    ax.figure.set_size_inches(4.4, 3.7)  # type: ignore[union-attr]
    ax.set_position((0.14, 0.22, 0.67, 0.7))
    ax.figure.legend(loc="lower center", ncols=3, columnspacing=1, handlelength=1.6)
    return (
        f"{title}: scatter plot of {known.sum():,} rows. {xlabel} runs from "
        f"{number(xs[known].min())} to {number(xs[known].max())}, and {ylabel} from "
        f"{number(ys[known].min())} to {number(ys[known].max())}. "
        f"The most extreme rows are {listing(map(str, labelled.values()))}."
    )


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

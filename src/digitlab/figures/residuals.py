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
    _density(ax, xs[known], ys[known])
    ax.margins(0.06, 0.1)
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel, xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.plot(*line, color=RED, linestyle="-", linewidth=1.4, label=line_name)
    if cook_rank:
        _cook_contours(ax, cook_rank)
    _label(ax, [(ys[i], xs[i], row) for i, row in labelled.items()])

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


def _density(ax: Axes, x: Array, y: Array) -> None:
    """Draw one real point for each occupied cell of a fine grid, shaded by the rows in it."""
    column, row = (((v - v.min()) / (np.ptp(v) or 1) * BINS).astype(int) for v in (x, y))
    _, first, counts = np.unique(column * (BINS + 1) + row, return_index=True, return_counts=True)
    order = counts.argsort(kind="stable")
    dots = ax.scatter(
        x[first[order]],
        y[first[order]],
        s=7,
        c=counts[order],
        cmap=DENSITY,
        norm=LogNorm(1, max(10, counts.max())),
        linewidths=0,
        rasterized=True,
    )
    bar = ax.figure.colorbar(dots, ax.inset_axes((1.03, 0, 0.035, 1)), format=PLAIN)
    bar.set_label("Rows at this spot", size=9, labelpad=1)
    bar.ax.yaxis.set_minor_locator(NullLocator())


def _cook_contours(ax: Axes, rank: int) -> None:
    leverage = 1 - np.geomspace(1e-6, 0.999, 400)
    for distance, dashes in (0.5, ":"), (1, "--"):
        residual = np.sqrt(distance * rank * (1 - leverage) / leverage)
        both = np.column_stack([residual, -residual])
        contour, _ = ax.plot(leverage, both, color=INK, linestyle=dashes, linewidth=0.9)
        contour.set_label(f"Cook's D = {distance:g}")


def _label(ax: Axes, points: list[tuple[float, float, int]]) -> None:
    """Name points from the top down, on the side with more room, a line apart from each other."""
    ceiling = 1.04
    for rank, (y, x, row) in enumerate(sorted(points, reverse=True)):
        across, up = ax.transLimits.transform((x, y))
        ceiling = max(min(up, ceiling - 0.07), 0.04 + 0.07 * (len(points) - 1 - rank))
        side = -1 if across > 0.3 else 1
        ax.annotate(
            str(row),
            (x, y),
            (across + 0.08 * side, ceiling),
            textcoords="axes fraction",
            ha="left" if side > 0 else "right",
            va="center",
            size=8.5,
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.85},
            arrowprops={"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": 1.5},
        )

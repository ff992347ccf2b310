"""Line charts, dot plots, pixel maps and the network's diagram."""

from collections.abc import Mapping, Sequence
from textwrap import shorten

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from digitlab.arrays import Array
from digitlab.figures.canvas import panel
from digitlab.figures.theme import BLUE, GREY, INK, RED, SIGNED, robust_limit
from digitlab.figures.words import number, percent
from digitlab.models.metrics import Proportion

PLAIN = FuncFormatter(lambda value, _: f"{value:,.6g}".replace("-", "−"))


@panel
def lines(
    ax: Axes,
    title: str,
    xlabel: str,
    ylabel: str,
    series: Mapping[str, tuple[Array, Array]],
    *,
    guides: Mapping[str, tuple[float | None, float | None]] | None = None,
    shares: str = "",
    log: str = "",
) -> str:
    """Curves. A guide is a point (x, y), or a straight line where the other of them is None.

    `shares` names the axes ("x", "y" or "xy") that show percentages, and `log` the logarithmic.
    """
    for label, (x, y) in series.items():
        ax.plot(x, y, label=label, marker="o" if len(x) < 16 else "", markersize=4)
    for label, (at_x, at_y) in (guides or {}).items():
        if at_x is not None and at_y is not None:
            ax.plot(at_x, at_y, "o", color=RED, label=label)
        else:
            rule = ax.axhline if at_x is None else ax.axvline
            rule(at_x or at_y or 0, color=INK, linestyle=":", linewidth=1.2, label=label)
    if "x" in log:
        ax.set_xscale("log", base=2)
    if "y" in log:
        ax.set_yscale("log")
    ax.autoscale_view()  # a guide may lie on the edge of what the curves need
    ax.minorticks_off()
    for axis_name, axis in ("x", ax.xaxis), ("y", ax.yaxis):
        axis.set_major_formatter(PercentFormatter(1) if axis_name in shares else PLAIN)
    ax.set(title=title, xlabel=xlabel, ylabel=ylabel)
    ax.grid(color="#eceef0")
    ax.legend()
    show = percent if "y" in shares else number
    spans = (
        f"{label} spans {show(y.min())} to {show(y.max())}" for label, (_, y) in series.items()
    )
    return f"{title}: line chart of {ylabel} against {xlabel}. {'; '.join(spans)}."


@panel
def intervals(ax: Axes, title: str, xlabel: str, rows: Sequence[tuple[str, Proportion]]) -> str:
    """Shares with their 95% intervals, one to a line."""
    labels = [label if len(label) <= 26 else label[:25] + "…" for label, _ in rows]
    height, left = 1.0 + 0.22 * len(rows), 0.06 + 0.016 * max(map(len, labels))
    ax.figure.set_size_inches(4.4, height)  # type: ignore[union-attr]
    ax.set_position((left, 0.55 / height, 0.95 - left, 1 - 0.9 / height))
    places = np.arange(len(rows))
    low, high = np.transpose([share.interval for _, share in rows])
    ax.hlines(places, low, high, color=BLUE, linewidth=1.5)
    ax.plot([share.value for _, share in rows], places, "o", markersize=4)
    ax.set_yticks(places, labels)
    ax.xaxis.set(major_locator=MaxNLocator(4), major_formatter=PercentFormatter(1))
    ax.set(title=title, xlabel=xlabel, ylim=(len(rows) - 0.5, -0.5))
    ax.grid(color="#eceef0")
    values = "; ".join(f"{label}: {percent(share.value)}" for label, share in rows)
    return f"{title}: dot plot of {xlabel}. {shorten(values, 400)}."


@panel
def pixel_map(ax: Axes, title: str, unit: str, values: Array, scale_by: Array | None = None) -> str:
    """One value for each pixel, in its place in the image. NaN is grey."""
    grid, limit = values.reshape(int(np.sqrt(values.size)), -1), robust_limit(values, scale_by)
    image = ax.imshow(grid, cmap=SIGNED, vmin=-limit, vmax=limit, interpolation="none")
    ax.set_position((0.1, 0.15, 0.62, 0.76))
    ax.set(title=title, xlabel="Pixel column", ylabel="Pixel row")
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True))
    ax.figure.colorbar(image, ax.inset_axes((1.05, 0, 0.05, 1)), label=unit, extend="both")
    return (
        f"{title}: a {len(grid)} by {len(grid)} map of each pixel's {unit}. Of the pixels, "
        f"{np.sum(values > 0)} are positive, {np.sum(values < 0)} negative "
        f"and {np.isnan(values).sum()} left out."
    )


@panel
def network(ax: Axes, n_inputs: int, n_outputs: int) -> str:
    """Inputs joined to sigmoid units. A long layer shows its first three nodes and its last."""
    ax.set_position((0, 0, 1, 1))
    ax.set(xlim=(-0.3, 1.55), ylim=(4.6, -1.3))
    ax.set_axis_off()
    layers = []
    for x, n, symbol, colour in (0, n_inputs, "x", INK), (1, n_outputs, "y", BLUE):
        nodes = {0: 1, 1: 2, 2: 3, 4: n} if n > 5 else {i + (5 - n) / 2: i + 1 for i in range(n)}
        layers.append(list(nodes))
        ax.scatter([x] * len(nodes), list(nodes), 900, "white", edgecolors=colour, zorder=3)
        for y, index in nodes.items():
            subscript = str(index).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
            ax.text(x, y, symbol + subscript, ha="center", va="center", zorder=4)
        if n > 5:
            ax.text(x, 3, "⋮", ha="center", va="center", size=14)
    links = [[(0, a), (1, b)] for a in layers[0] for b in layers[1]]
    ax.add_collection(LineCollection(links, color=GREY, linewidth=0.8))
    for x, heading in (0, f"{n_inputs} cells"), (1, f"{n_outputs} sigmoid units"):
        ax.text(x, -0.8, heading, ha="center", weight="bold")
    ax.text(0.5, -0.2, "weights W", ha="center")
    ax.text(1.35, 2, "largest\noutput\nwins", ha="center", va="center")
    return f"Diagram: each of {n_inputs} inputs is joined to each of {n_outputs} sigmoid units."

"""Pixel maps, matrices and the network's diagram. Each draws on `ax` and returns it."""

from collections.abc import Sequence
from math import isqrt
from textwrap import shorten
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from digitlab.models.pixels import Array
from digitlab.plots.theme import BLUE, GREY, INK, MISTAKES, SIGNED, axes, robust_limit

MAX_ANNOTATED = 20  # classes, past which a matrix has no room for its numbers
RIGHT_AND_WRONG = LinearSegmentedColormap.from_list("answers", ["#ec9a4f", "white", "#99c6e0"], 255)

# A function's `ax.set_label` becomes the picture's description on the page.


def tick_label(text: str, room: int = 22) -> str:
    """A user's text, short enough for an axis, and never taken for an equation.

    Parameters
    ----------
    text, room
        The text, and the most characters that it may have.

    Examples
    --------
    >>> plots.tick_label("Ankle boot", room=6)
    'Ankle…'
    """
    return (text if len(text) <= room else text[: room - 1] + "…").replace("$", r"\$")


def pixel_map(
    values: Any, title: str, unit: str, scale_by: Array | None = None, ax: Axes | None = None
) -> Axes:
    """One value for each pixel, in its place in the image, with a colour bar. NaN is grey.

    Parameters
    ----------
    values
        One for each pixel.
    title, unit
        The texts above the map and beside the bar.
    scale_by
        True for each pixel that the colour scale should suit.
    ax
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = plots.pixel_map(train.X.mean(axis=0), "The mean image", "ink")
    """
    ax, values = axes(ax, (2.6, 2.6)), np.asarray(values, dtype=float)
    grid, limit = values.reshape(isqrt(values.size), -1), robust_limit(values, scale_by)
    image = ax.imshow(grid, cmap=SIGNED, vmin=-limit, vmax=limit, interpolation="none")
    ax.set(title=title, xlabel="Pixel column", ylabel="Pixel row")
    ax.grid(False)
    for axis in ax.xaxis, ax.yaxis:
        axis.set_major_locator(MaxNLocator(6, integer=True))
    ax.figure.colorbar(image, ax.inset_axes((1.05, 0, 0.05, 1)), label=unit, extend="both")
    ax.set_label(
        f"{title}: a {len(grid)} by {len(grid)} map of each pixel's {unit}. Of the pixels, "
        f"{np.sum(values > 0)} are positive, {np.sum(values < 0)} negative "
        f"and {np.isnan(values).sum()} left out."
    )
    return ax


def matrix(values: Any, names: Sequence[str], ax: Axes | None = None, **options: Any) -> Axes:
    """seaborn's `heatmap`, in the size and style for a matrix of classes.

    Parameters
    ----------
    values, names
        A square matrix, and the name of each class.
    ax
        Where to draw. By default, on a new figure.
    options
        For `heatmap`. Past 20 classes there is no room for `annot`.

    Examples
    --------
    >>> ax = plots.matrix([[1, 0.2], [0.3, 1]], ["cat", "dog"], annot=True)
    """
    n, labels = len(names), [tick_label(name) for name in names]
    roomy = n <= MAX_ANNOTATED
    ax = axes(ax, (max(0.5 * n, 1.5), max(0.35 * n, 0.8)) if roomy else (0.135 * n + 2,) * 2)
    upright = n > 2 and max(map(len, labels)) > (4 if roomy else 1)
    options |= {"annot": options.get("annot") if roomy else None, "rasterized": not roomy}
    style = {
        "cmap": MISTAKES,
        "linewidths": 0.5 * roomy,
        "linecolor": "#e6e9ec",
        "annot_kws": {"size": 9.5, "color": INK},
    }
    sns.heatmap(values, ax=ax, cbar=False, xticklabels=False, yticklabels=False, **style | options)
    upright |= n == 2 and max(map(len, labels)) > 9
    ax.set_xticks(np.arange(n) + 0.5, labels, rotation=90 * upright)
    ax.set_yticks(np.arange(n) + 0.5, labels)
    ax.tick_params(length=0, labelsize=10 if roomy else 8)
    ax.grid(False)
    for number in ax.texts:
        number.set_in_layout(False)  # within the axes, and slow to measure
    return ax


def confusion(counts: Array, names: Sequence[str], title: str, ax: Axes | None = None) -> Axes:
    """A confusion matrix, with right answers in blue and mistakes in orange.

    Mistakes have a colour scale of their own. On one scale with the right answers, as in scikit-
    learn's `ConfusionMatrixDisplay`, a good model's would all be white.

    Parameters
    ----------
    counts, names
        What scikit-learn's `confusion_matrix` gives, and the name of each class.
    title
        Which rows they are.
    ax
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = plots.confusion([[9, 1], [2, 8]], ["cat", "dog"], "Test rows")
    """
    counts, right = np.asarray(counts), np.eye(len(names), dtype=bool)
    recall = counts.diagonal() / np.maximum(counts.sum(axis=1), 1)
    depth = np.where(right, recall, -counts / max(counts[~right].max(), 1))
    numbers = np.array([[f"{count:,}" for count in row] for row in counts])
    ax = matrix(depth, names, ax, annot=numbers, fmt="", cmap=RIGHT_AND_WRONG, vmin=-1, vmax=1)
    ax.set(title=title, xlabel="Predicted", ylabel="True")
    by_class = (
        f"{n}: {c[i]:,} of {c.sum():,}" for i, (n, c) in enumerate(zip(names, counts, strict=True))
    )
    ax.set_label(
        f"{title}: confusion matrix. Right answers for {shorten('; '.join(by_class), 400)}."
    )
    return ax


def network(n_inputs: int, n_outputs: int, ax: Axes | None = None) -> Axes:
    """A diagram of inputs joined to sigmoid units.

    Parameters
    ----------
    n_inputs, n_outputs
        The sizes of the layers. A long one shows its first three nodes and its last.
    ax
        Where to draw. By default, on a new figure.

    Examples
    --------
    >>> ax = plots.network(49, 10)
    """
    ax = axes(ax, (4.4, 3.4))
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
    ax.set_label(
        f"Diagram: each of {n_inputs} inputs is joined to each of {n_outputs} sigmoid units."
    )
    return ax

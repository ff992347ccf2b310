"""One colour-blind-safe look for every figure."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import FuncFormatter

from digitlab.models.pixels import Array

# From Okabe and Ito's palette.
BLUE, RED, GREEN, INK, GREY = "#0072b2", "#d55e00", "#009e73", "#1f2429", "#9aa0a6"
MORE = "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#f0e442", GREY, "#7a2c8f"

SIGNED = colormaps["RdBu_r"].with_extremes(bad=GREY)  # red for, blue against, grey left out
DENSITY = LinearSegmentedColormap.from_list("density", ["#8dbfe0", BLUE, "#06213d"])

MISTAKES = LinearSegmentedColormap.from_list("mistakes", ["#ec9a4f", "white"])  # low is bad
PLAIN = FuncFormatter(lambda value, _: f"{value:,.6g}".replace("-", "−"))

STYLE: Any = {
    "axes.edgecolor": "#59616a",
    "axes.prop_cycle": f"cycler(color={[BLUE, RED, GREEN, *MORE]})",
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.01,
    "axes.formatter.useoffset": False,
    "figure.figsize": (4.5, 3.4),
    "grid.color": "#eceef0",
    "font.family": "DejaVu Sans",
    "font.size": 10,
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "text.color": INK,
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


def axes(ax: Axes | None = None, size: tuple[float, float] | None = None) -> Axes:
    """The axes that were given, or else a new figure's. With `size`, they fill its inches."""
    if ax is not None:
        return ax
    return plt.subplots()[1] if size is None else plt.figure(figsize=size).add_axes((0, 0, 1, 1))


def robust_limit(values: Array, scale_by: Array | None = None) -> float:
    """The end of a symmetric colour scale that a few wild values cannot wash out.

    `scale_by` says which of the values the scale should suit.
    """
    usable = np.isfinite(values) & (values != 0)
    if scale_by is not None and (usable & scale_by).any():
        usable &= scale_by
    return float(f"{np.quantile(np.abs(values[usable]), 0.98):.2g}") if usable.any() else 1.0

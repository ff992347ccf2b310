"""Functions that draw on an `ax`, or on a new figure if they are given none, and return it."""

from digitlab.plots.charts import confusion, intervals, matrix, network, pixel_map, tick_label
from digitlab.plots.scatter import residuals
from digitlab.plots.theme import INK, MISTAKES, RED, log_axis, percent_axes

__all__ = [
    "INK",
    "MISTAKES",
    "RED",
    "confusion",
    "intervals",
    "log_axis",
    "matrix",
    "network",
    "percent_axes",
    "pixel_map",
    "residuals",
    "tick_label",
]

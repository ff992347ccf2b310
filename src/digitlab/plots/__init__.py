"""Functions that draw on an `ax`, or on a new figure if they are given none, and return it."""

from digitlab.plots.charts import confusion, matrix, network, pixel_map, tick_label
from digitlab.plots.scatter import residuals

__all__ = ["confusion", "matrix", "network", "pixel_map", "residuals", "tick_label"]

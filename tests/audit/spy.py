"""Run as a cell of each notebook: it keeps what is drawn on the axes of every figure."""

import pickle
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection, QuadMesh

from digitlab import page


def drawn_on(ax):
    def of(kind):
        return [found for found in ax.collections if isinstance(found, kind)]

    grids = [mesh.get_array() for mesh in [*ax.images, *of(QuadMesh)]]
    return {
        "lines": [
            np.array([line.get_xy1(), (line.get_slope(), 0)])
            if hasattr(line, "get_slope")
            else line.get_xydata()
            for line in ax.lines
            if len(line.get_xydata())
        ],
        "points": [np.asarray(marks.get_offsets()) for marks in of(PathCollection)],
        "bars": [np.array(bars.get_segments()) for bars in of(LineCollection)],
        "grids": [np.ma.filled(grid.astype(float), np.nan) for grid in grids],
        "texts": [text.get_text() for text in ax.texts],
        "title": ax.get_title(),
        "axes": (ax.get_xlabel(), ax.get_ylabel()),
        "rows": [label.get_text() for label in ax.get_yticklabels()],
        "legend": [text.get_text() for text in ax.get_legend().texts] if ax.get_legend() else [],
    }


def watch(name):
    figure, figures = page.figure, []

    def kept(*panels, **options):
        figures.append([drawn_on(p) if isinstance(p, Axes) else str(p.html) for p in panels])
        Path(f"{name}.pickle").write_bytes(pickle.dumps(figures))
        figure(*panels, **options)

    page.figure = kept

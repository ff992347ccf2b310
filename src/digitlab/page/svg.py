"""A matplotlib figure as one panel of a page's figure.

Each panel is a picture of its own, so that panels sit side by side on a desk and stack on a phone.
"""

import io
import re
import warnings
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure

from digitlab.page.panel import Panel
from digitlab.page.pictures import data_uri

PIXELS_TO_AN_INCH = 82
# The browser draws the text, in its own fonts. Element ids are otherwise random.
SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "digitlab"}


def to_panel(drawing: Any) -> Panel:
    """`drawing` is a figure, or its axes, or one of seaborn's grids."""
    figure = getattr(drawing.flat[0] if hasattr(drawing, "flat") else drawing, "figure", None)
    if not isinstance(figure, Figure):
        raise TypeError(
            f"page.figure takes axes, figures and galleries, not {type(drawing).__name__}."
        )
    plt.close(figure)  # or Jupyter would show it again
    for marks in figure.findobj(Collection):
        if len(marks.get_paths()) + np.size(marks.get_offsets()) / 2 > 2000:
            marks.set_rasterized(True)

    with plt.rc_context(SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        if figure.get_layout_engine():
            figure.draw_without_rendering()
        # Measured here, as bbox_inches="tight" would draw everything twice.
        box, file = figure.get_tightbbox().padded(0.08), io.StringIO()
        to_inches = figure.dpi_scale_trans.inverted()
        axes = figure.axes[0].bbox.transformed(to_inches) if figure.axes else box
        plain = {"Date": None, "Creator": None}
        figure.savefig(file, format="svg", dpi=260, bbox_inches=box, metadata=plain)
    svg = file.getvalue().replace("'DejaVu Sans'", "system-ui, 'DejaVu Sans', sans-serif")

    # Where the axes lie, for an explorer to put its buttons over them.
    vertical, level = (box.y1 - axes.y1, axes.y0 - box.y0), (box.x1 - axes.x1, axes.x0 - box.x0)
    inset = " ".join(
        f"{v / box.height:.2%} {h / box.width:.2%}" for v, h in zip(vertical, level, strict=True)
    )
    html = Markup(
        '<div class="chart" data-axes="{}" style="display:inline-block;vertical-align:top">'
        '<img src="{}" width="{:.0f}" alt="{}"></div>'
    ).format(
        inset,
        data_uri(svg.encode(), "image/svg+xml"),
        PIXELS_TO_AN_INCH * box.width,
        " ".join(filter(None, map(_description, figure.axes))) or "A chart",
    )
    unsized = re.sub(r"(?s)\A.*?<svg .*?(viewBox=)", r"<svg \1", svg)
    return Panel(html, Markup(unsized), *(PIXELS_TO_AN_INCH * box.size))


def _description(ax: Axes) -> str:
    if (label := str(ax.get_label())) == "<colorbar>":
        return ""
    shown = " against ".join(filter(None, (ax.get_ylabel(), ax.get_xlabel())))
    legend = ax.get_legend()
    lines = f", showing {', '.join(text.get_text() for text in legend.texts)}" if legend else ""
    return label or f"{ax.get_title() or 'Chart'}{': ' * bool(shown)}{shown}{lines}."

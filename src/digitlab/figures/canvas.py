"""Turns a matplotlib drawing into one panel of a figure.

Each panel is an SVG of its own, so that panels sit side by side on a desk and stack on a phone.
"""

import io
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from digitlab.figures.theme import STYLE, data_uri

P = ParamSpec("P")


def panel(draw: Callable[Concatenate[Axes, P], str]) -> Callable[P, Markup]:
    """Supply `draw` with axes. It draws on them and returns the panel's alt text."""

    @wraps(draw)
    def as_image(*args: P.args, **kwargs: P.kwargs) -> Markup:
        with style.context(["default", STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the browser draws text, in its own fonts
            # Fixed margins, because automatic layout would draw everything twice.
            figure, file = Figure(figsize=(4.4, 3.4)), io.StringIO()
            alt = draw(figure.add_axes((0.17, 0.15, 0.79, 0.76)), *args, **kwargs)
            figure.savefig(file, format="svg", dpi=260, metadata={"Date": None, "Creator": None})
        svg = file.getvalue().replace("'DejaVu Sans'", "system-ui, 'DejaVu Sans', sans-serif")
        source = data_uri(svg.encode(), "image/svg+xml")
        return Markup('<img class="chart" src="{}" alt="{}">').format(source, alt)

    return as_image

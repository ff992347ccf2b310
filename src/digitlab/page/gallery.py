"""Grids of small labelled images, for `page.figure`.

They are HTML, so they reflow and their labels are text. The inline styles are all that Jupyter
keeps of a notebook that it does not trust.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from markupsafe import Markup

from digitlab.arrays import Array
from digitlab.data.images import Images
from digitlab.page import pictures
from digitlab.plots.theme import robust_limit

WIDTHS = {"small": 52, "": 68, "large": 118}
TILE = Markup(
    '<div style="display:inline-block;margin:5px;text-align:center;vertical-align:top">'
    '<img src="{}" width="{}" alt="{}" style="display:block;margin:auto"><span>{}</span></div>'
)


def images(X: Any, labels: Iterable[str], heading: str = "", size: str = "") -> Markup:
    """Each image over its label, which may have several lines."""
    tiles = [
        _tile(
            pictures.ink(image, 2 * WIDTHS[size]),
            size,
            "Image: " + label.replace("\n", ", "),
            label,
        )
        for image, label in zip(X, labels, strict=True)
    ]
    return _grid(tiles, heading, size)


def examples(chosen: Images, notes: Iterable[str], heading: str = "") -> Markup:
    """Each image with its true class and a note."""
    labels = [f"true {chosen.names[y]}\n{note}" for y, note in zip(chosen.y, notes, strict=True)]
    return images(chosen.X, labels, heading)


def weights(
    values: Any,
    labels: Iterable[str],
    heading: str = "",
    crossed: Array | None = None,
    scale_by: Array | None = None,
) -> Markup:
    """One weight image for each label, on a shared scale. NaN is grey."""
    values = np.asarray(values, dtype=float)
    limit = robust_limit(values, scale_by if crossed is None else ~crossed)
    marks = [None] * len(values) if crossed is None else crossed & ~np.isnan(values)
    tiles = [
        _tile(
            pictures.signed(image, limit, WIDTHS["large"] * (1 if mark is None else 2), mark),
            "large",
            f"Weights for {label}: {np.sum(image > 0)} positive, {np.sum(image < 0)} negative",
            label,
        )
        for image, label, mark in zip(values, labels, marks, strict=True)
    ]
    key = Markup(
        '<p class="key">−{0:g} or less <img src="{1}" width="112" height="11" '
        'alt="from blue through white to red"> {0:g} or more</p>'
    ).format(limit, pictures.signed(np.tile(np.linspace(-1, 1, 112), (11, 1)), 1))
    return _grid(tiles, heading, "large", key)


def _tile(source: str, size: str, description: str, label: str) -> Markup:
    return TILE.format(source, WIDTHS[size], description, Markup("<br>").join(label.split("\n")))


def _grid(tiles: list[Markup], heading: str, size: str, key: str = "") -> Markup:
    title = Markup('<p class="heading"><b>{}</b></p>').format(heading) if heading else ""
    items = Markup().join(tiles) or Markup("<div>none</div>")
    grid = Markup('<div class="grid">{}<div class="tiles {}">{}</div>{}</div>')
    return grid.format(title, size, items, key)

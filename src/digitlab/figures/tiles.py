"""Grids of small labelled images. They are HTML, so they reflow and their labels are text."""

from collections.abc import Iterable, Sequence

import numpy as np
from markupsafe import Markup
from matplotlib.colors import to_hex

from digitlab.arrays import Array, Pixels
from digitlab.data.splits import Rows
from digitlab.figures.theme import SIGNED, ink_picture, robust_limit, signed_picture

TILE = Markup('<li><img src="{}" alt="{}"><span>{}</span></li>')


def images(x: Pixels, labels: Iterable[str], heading: str = "", small: bool = False) -> Markup:
    """Each image over its label, which may have several lines."""
    tiles = [
        TILE.format(ink_picture(image), "Image: " + label.replace("\n", ", "), label)
        for image, label in zip(x.scaled(), labels, strict=True)
    ]
    return _grid(tiles, heading, "tiles small" if small else "tiles")


def examples(rows: Rows, chosen: Array, notes: Iterable[str], heading: str = "") -> Markup:
    """The rows at the chosen positions, each with its true class and a note."""
    truth = [rows.data.names[position] for position in rows.y[chosen]]
    labels = [f"true {name}\n{note}" for name, note in zip(truth, notes, strict=True)]
    return images(rows.x[chosen], labels, heading)


def weights(
    values: Array,
    labels: Sequence[str],
    heading: str = "",
    marked: Array | None = None,
    scale_by: Array | None = None,
) -> Markup:
    """One weight image for each label, on a shared scale. Marked pixels get a cross."""
    limit = robust_limit(values, scale_by if marked is None else ~marked)
    marks = np.zeros(values.shape, dtype=bool) if marked is None else marked
    tiles = [
        Markup('<li><img src="{}" alt="Weights for {}: {}">{}<span>{}</span></li>').format(
            signed_picture(image, limit),
            label,
            f"{np.sum(image > 0)} positive, {np.sum(image < 0)} negative",
            _crosses(crossed & ~np.isnan(image)),
            label,
        )
        for image, label, crossed in zip(values, labels, marks, strict=True)
    ]
    shades = ",".join(to_hex(SIGNED(step / 10)) for step in range(11))
    key = Markup(
        '<p class="key">−{0:g} or less <i style="background:linear-gradient(90deg,{1})"></i> '
        "{0:g} or more</p>"
    ).format(limit, shades)
    return _grid(tiles, heading, "tiles large", key)


def _crosses(marked: Array) -> Markup:
    if not marked.any():
        return Markup()
    side = int(np.sqrt(marked.size))
    cells = np.argwhere(marked.reshape(side, side))
    path = "".join(f"M{column}.25 {row}.25l.5 .5m0-.5l-.5 .5" for row, column in cells)
    return Markup('<svg viewBox="0 0 {0} {0}" aria-hidden="true"><path d="{1}"/></svg>').format(
        side, path
    )


def _grid(tiles: list[Markup], heading: str, kind: str, key: str = "") -> Markup:
    title = Markup('<p class="heading">{}</p>').format(heading) if heading else ""
    items = Markup().join(tiles) or Markup("<li><span>none</span></li>")
    return Markup('<div class="grid">{}<ul class="{}">{}</ul>{}</div>').format(
        title, kind, items, key
    )

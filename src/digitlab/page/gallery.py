"""Grids of small labelled images, for `page.figure`.

They are HTML, so they reflow and their labels are text. The inline styles are all that Jupyter
keeps of a notebook that it does not trust.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from digitlab.data.images import Images
from digitlab.models.pixels import Array
from digitlab.page import pictures
from digitlab.page.panel import Panel
from digitlab.plots.theme import INK, RED, robust_limit

WIDTHS = {"small": 52, "": 68, "large": 118}
TILE = Markup(
    '<div{} style="display:inline-block;margin:5px;text-align:center;vertical-align:top">'
    '<img src="{}" width="{}" alt="{}" style="display:block;margin:auto"><span>{}</span></div>'
)
MISTAKE = "✗ "  # in front of a label, it marks its tile


class Tile(NamedTuple):
    source: str
    description: str
    label: str


def images(
    X: Any, labels: Iterable[str], heading: str = "", size: str = "", ringed: Any = None
) -> Panel:
    """Small pictures, each over its label, for `page.figure`.

    Parameters
    ----------
    X, labels
        Square images from 0 to 1, one to a row, and a text for each.
    heading
        A line of text above them.
    size
        `"small"` or `"large"`, if not the usual size.
    ringed
        For each image, the number of a pixel to ring.

    Examples
    --------
    >>> page.figure(gallery.images(train.X[:2], ["first", "second"]), caption="Two images.")
    """
    rings = [None] * len(X) if ringed is None else ringed
    tiles = [
        Tile(
            pictures.ink(image, 2 * WIDTHS[size], ring),
            "Image: " + label.replace("\n", ", "),
            label,
        )
        for image, label, ring in zip(X, labels, rings, strict=True)
    ]
    return _grid(tiles, heading, size)


def examples(
    chosen: Images,
    notes: Any = "",
    heading: str = "",
    wrong: Any = False,
    ringed: Any = None,
    as_labelled: bool = False,
) -> Panel:
    """Images of a data set, each with its true class and its row, for `page.figure`.

    Parameters
    ----------
    chosen
        Part of a data set, such as `test[:8]`.
    notes
        A text for each.
    heading
        A line of text above them.
    wrong
        Whether to mark them as mistakes: all alike, or a value for each.
    ringed
        For each image, the number of a pixel to ring.
    as_labelled
        For labels that are in doubt: does not call them true, and adds any file's name.

    Examples
    --------
    >>> page.figure(gallery.examples(test[:8], heading="Test rows"), caption="Eight images.")
    """
    notes, wrong = (np.broadcast_to(values, len(chosen)) for values in (notes, wrong))
    files = chosen.files if as_labelled else None
    labels = []
    for i, (y, row) in enumerate(zip(chosen.y, chosen.rows, strict=True)):
        word = MISTAKE * bool(wrong[i]) + ("labelled" if as_labelled else "true")
        lines = (
            f"{word} {chosen.names[y]}",
            notes[i],
            f"row {row}",
            "" if files is None else files[i],
        )
        labels.append("\n".join(filter(None, lines)))
    return images(chosen.X, labels, heading, "" if files is None else "large", ringed)


def weights(
    values: Any,
    labels: Iterable[str],
    heading: str = "",
    crossed: Array | None = None,
    scale_by: Array | None = None,
) -> Panel:
    """Weights as pictures on one scale, red above 0 and blue below, for `page.figure`.

    Parameters
    ----------
    values, labels
        A row of weights for each picture, with NaN for grey, and a text for each.
    heading
        A line of text above them.
    crossed
        True for each weight that is to have a cross.
    scale_by
        True for each pixel that the colour scale should suit.

    Examples
    --------
    >>> model = LeastSquaresClassifier(ridge=10).fit(train.X, train.y)
    >>> page.figure(gallery.weights(model.coef_, "0123456789"), caption="Templates.")
    """
    values = np.asarray(values, dtype=float)
    limit = robust_limit(values, scale_by if crossed is None else ~crossed)
    marks = [None] * len(values) if crossed is None else crossed & ~np.isnan(values)
    tiles = [
        Tile(
            pictures.signed(image, limit, WIDTHS["large"] * (1 if mark is None else 2), mark),
            f"Weights for {label}: {np.sum(image > 0)} positive, {np.sum(image < 0)} negative",
            label,
        )
        for image, label, mark in zip(values, labels, marks, strict=True)
    ]
    return _grid(tiles, heading, "large", limit)


def _grid(tiles: list[Tile], heading: str, size: str, limit: float | None = None) -> Panel:
    """With the key to a colour scale that ends at `limit`."""
    html = Markup().join(
        TILE.format(
            Markup(' class="wrong"') if tile.label.startswith(MISTAKE) else "",
            tile.source,
            WIDTHS[size],
            tile.description,
            Markup("<br>").join(tile.label.split("\n")),
        )
        for tile in tiles
    )
    title = Markup('<p class="heading"><b>{}</b></p>').format(heading) if heading else ""
    key = ""
    if limit:
        key = Markup(
            '<p class="key">−{0:g} or less <img src="{1}" width="112" height="11" '
            'alt="from blue through white to red"> {0:g} or more</p>'
        ).format(limit, _scale())
    grid = Markup('<div class="grid">{}<div class="tiles {}">{}</div>{}</div>')
    html = grid.format(title, size, html or Markup("<div>none</div>"), key)
    return Panel(html, *_drawn(tiles, heading, WIDTHS[size], limit))


def _drawn(
    tiles: list[Tile], heading: str, side: int, limit: float | None
) -> tuple[Markup, int, int]:
    """The same grid in SVG, with its width and height."""
    text = Markup('<text x="{}" y="{}" text-anchor="middle" font-size="{}" fill="{}">{}</text>')
    image = Markup(
        '<image x="{0}" y="{1}" width="{2}" height="{3}" xlink:href="{4}"/>'
        '<rect x="{0}" y="{1}" width="{2}" height="{3}" fill="none" stroke="{5}"/>'
    )
    labels = [tile.label.split("\n") for tile in tiles]
    across = max([side + 20, *(7 * len(line) for lines in labels for line in lines)])
    down, top = side + 12 + 14 * max(map(len, labels), default=0), 26 if heading else 2
    per_row = max(1, min(len(tiles), 740 // across))
    width, height = max(per_row * across, 500), top + down * -(-len(tiles) // per_row)
    parts = [text.format(width / 2, 15, 15, INK, heading)]
    for i, (tile, lines) in enumerate(zip(tiles, labels, strict=True)):
        x, y = width / 2 + across * (i % per_row + 0.5 - per_row / 2), top + down * (i // per_row)
        edge = RED if tile.label.startswith(MISTAKE) else "#d9dde1"
        parts.append(image.format(x - side / 2, y, side, side, tile.source, edge))
        parts += [
            text.format(x, y + side + 14 * (n + 1), 12, INK, line) for n, line in enumerate(lines)
        ]
    if limit:
        parts.append(image.format(width / 2 - 56, height, 112, 11, _scale(), "none"))
        ends = (-105, f"−{limit:g} or less"), (105, f"{limit:g} or more")
        parts += [text.format(width / 2 + shift, height + 10, 12, INK, end) for shift, end in ends]
    return Markup().join(parts), width, height + 16 * bool(limit)


def _scale() -> str:
    return pictures.signed(np.tile(np.linspace(-1, 1, 112), (11, 1)), 1)

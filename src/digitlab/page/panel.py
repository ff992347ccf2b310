"""One part of a figure, as it is on the page and as it is in the figure's own file."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

GAP, ROW_WIDTH = 16, 1000


@dataclass(frozen=True)
class Panel:
    html: Markup
    svg: Markup  # which fills the size that it is given
    width: float
    height: float

    def _repr_html_(self) -> str:
        return str(self.html)


def to_file(panels: Sequence[Panel]) -> bytes:
    """One SVG picture, with panels side by side where they fit."""
    rows: list[list[Panel]] = [[]]
    for panel in panels:
        if rows[-1] and sum(p.width + GAP for p in rows[-1]) + panel.width > ROW_WIDTH:
            rows.append([])
        rows[-1].append(panel)
    widths = [sum(panel.width + GAP for panel in row) + GAP for row in rows]
    parts, top = [], float(GAP)
    for row, width in zip(rows, widths, strict=True):
        left = (max(widths) - width) / 2 + GAP
        for panel in row:
            place = Markup('<svg x="{:.0f}" y="{:.0f}" width="{:.0f}" height="{:.0f}">{}</svg>')
            parts.append(place.format(left, top, panel.width, panel.height, panel.svg))
            left += panel.width + GAP
        top += max((panel.height for panel in row), default=0) + GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'viewBox="0 0 {max(widths):.0f} {top:.0f}" font-family="system-ui, sans-serif">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    ).encode()

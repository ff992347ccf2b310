"""A comparison as one page, with the figures that differ side by side."""

from base64 import b64encode
from pathlib import Path

from digitlab.errors import DigitlabError
from digitlab.site.comparison import Comparison
from digitlab.site.index import axis_start
from digitlab.site.templating import environment

MARK = '<meta name="generator" content="digitlab compare">'


def write_page(comparison: Comparison, out: Path) -> None:
    """It overwrites only an earlier comparison."""
    if out.is_symlink() or (out.exists() and MARK.encode() not in out.read_bytes()[:2000]):
        raise DigitlabError(
            f"{out}: this is not an earlier comparison, and will not be overwritten. "
            "Move it, or choose another --out."
        )
    entries = [entry for pair in comparison.classifiers for entry in (pair.a, pair.b)]
    page = (
        environment()
        .get_template("comparison.html.j2")
        .render(
            name="index",
            comparison=comparison,
            axis_start=axis_start(entries),
            figures={
                key: _figures(comparison, key) for key in comparison.differing if "/" not in key
            },
        )
    )
    out.write_bytes(page.encode())


def _figures(comparison: Comparison, key: str) -> list[list[tuple[str, str]]]:
    """Pairs of a caption and an address. As a picture, an SVG file can run no script."""
    pairs = zip(comparison.a.figures(key), comparison.b.figures(key), strict=False)
    return [
        [
            (text, f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}")
            for text, svg in pair
        ]
        for pair in pairs
        if pair[0][1] != pair[1][1] and pair[0][1] and pair[1][1]
    ]

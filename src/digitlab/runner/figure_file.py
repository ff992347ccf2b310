"""A figure's own SVG file says what it shows, in lines under the drawing."""

import re
import textwrap

from markupsafe import Markup, escape

FONT, LINE, MARGIN = 12, 17, 16
LETTER = 7.6  # a safe width for one, in bold too
SIZE = re.compile(r'viewBox="0 0 (\d+) (\d+)"([^>]*>)')
CAPTION = re.compile(r'(?s)<title>.*?</title>(.*)<g id="caption" data-top="(\d+)".*</g>')


def caption_in(figure: str) -> str:
    """As plain text, from a figure's HTML."""
    return Markup(figure.rpartition("</b>")[2]).striptags()


def with_caption(svg: str, source: str, caption: str) -> str:
    """`source` says which figure of which page it is."""
    start, width, top, attributes, drawing = SIZE.split(svg, maxsplit=1)
    room = max(1, int((int(width) - 2 * MARGIN) / LETTER))
    lines = [(line, "bold") for line in textwrap.wrap(source, room)]
    lines += [(line, "normal") for line in textwrap.wrap(caption, room)]
    text = "".join(
        f'<text x="{MARGIN}" y="{int(top) + LINE * n}" font-weight="{weight}">{escape(line)}</text>'
        for n, (line, weight) in enumerate(lines, 1)
    )
    return (
        f'{start}viewBox="0 0 {width} {int(top) + LINE * len(lines) + MARGIN}"{attributes}'
        f"<title>{escape(source)} {escape(caption)}</title>{drawing.rpartition('</svg>')[0]}"
        f'<g id="caption" data-top="{top}" font-size="{FONT}">{text}</g></svg>'
    )


def without_caption(svg: str) -> str:
    """The drawing alone. An older report's file has nothing else."""
    if not (found := CAPTION.search(svg)):
        return svg
    start = SIZE.sub(rf'viewBox="0 0 \1 {found[2]}"\3', svg[: found.start()])
    return f"{start}{found[1]}</svg>"

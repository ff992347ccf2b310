"""The separator of a table in text, and where its title ends and its header stands."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from digitlab.data.decode.cells import is_packed
from digitlab.data.decode.lines import SEPARATORS, Line, split
from digitlab.data.table import NUMBER, is_header, used_width
from digitlab.errors import DigitlabError


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    header: list[str] | None
    body: list[Line]  # those of the given lines that hold images


def table_layout(path: Path, lines: list[Line]) -> Layout:
    """Of a table with one image to a row, from its first lines."""
    typical = sorted((line for _, line in lines), key=len)[len(lines) // 2]
    separator = next((mark for mark in SEPARATORS if _has_room(split(typical, mark))), ",")
    rows = [split(line, separator) for _, line in lines]
    if not (widths := Counter(map(len, filter(_has_room, rows)))):
        raise DigitlabError(
            f"{path}, line {lines[0][0]}: not a table of images. Each row must hold one image, "
            "its pixels separated by commas, semicolons, tabs or spaces."
        )
    width = widths.most_common(1)[0][0]

    # Titles are the short lines at the top. With no header below, short lines of numbers are data.
    top = next((i for i, row in enumerate(rows) if sum(map(bool, row)) > width / 2), 0)
    if {"0.1", "0.10", "0.11"} <= set(header := rows[top]) and len(set(header)) == len(header):
        # pandas once took the first image for headings, and numbered its equal pixels apart.
        return Layout(separator, width, None, lines[top + 1 :])
    if any(map(is_packed, header)) or not is_header(header):
        top = next(
            (i for i in range(top) if all(map(NUMBER.fullmatch, filter(None, rows[i])))), top
        )
        return Layout(separator, min(width, used_width(rows[top:])), None, lines[top:])
    if len(header) == width - 1:  # R gives its column of row names no heading
        header = ["", *header] if all(row[-1] for row in rows[top + 1 :]) else [*header, ""]
    if len(header) != width:
        raise DigitlabError(
            f"{path}, line {lines[top][0]}: the header has {len(header):,} cells, "
            f"but the rows below have {width:,}."
        )
    width = min(width, used_width([header, *rows[top + 1 :]]))
    return Layout(separator, width, header[:width], lines[top + 1 :])


def _has_room(row: list[str]) -> bool:
    """For an image: in four cells or more, or in one that has brackets or stands among others."""
    return len(row) > 3 or any(is_packed(cell) and (row[1:] or "[" in cell) for cell in row)

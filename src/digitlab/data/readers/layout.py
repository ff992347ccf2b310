"""The separator of a table in text, and where its title ends and its header stands."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from digitlab.data.columns import INDEX_NAMES
from digitlab.data.files import PICTURE, is_picture
from digitlab.data.labels import LABEL_NAMES, NUMBER
from digitlab.data.readers.cells import is_packed
from digitlab.errors import DigitlabError

Line = tuple[int, str]  # its number in the file, from 1, and its text

# Commas may be decimal marks, so they separate only where tabs and semicolons do not.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
HEADINGS = (LABEL_NAMES | INDEX_NAMES) - {""}


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    header: list[str] | None
    body: list[Line]  # those of the given lines that hold images or labels


def split(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return [c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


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
    if not _is_header(header):
        top = next(
            (i for i in range(top) if all(map(NUMBER.fullmatch, filter(None, rows[i])))), top
        )
        return Layout(separator, min(width, _used(rows[top:])), None, lines[top:])
    if len(header) == width - 1:  # R gives its column of row names no heading
        header = ["", *header] if all(row[-1] for row in rows[top + 1 :]) else [*header, ""]
    if len(header) != width:
        raise DigitlabError(
            f"{path}, line {lines[top][0]}: the header has {len(header):,} cells, "
            f"but the rows below have {width:,}."
        )
    width = min(width, _used([header, *rows[top + 1 :]]))
    return Layout(separator, width, header[:width], lines[top + 1 :])


def list_layout(lines: list[Line], counts: Collection[int]) -> Layout:
    """Of labels, with or without ids or file names. Its rows may number any of `counts`."""
    shares = {mark: mean(mark in line for _, line in lines[:60]) for mark in SEPARATORS}
    separator = next((mark for mark in SEPARATORS if shares[mark] > 0.5), " ")
    if len(lines) == 1 and len(cells := split(lines[0][1], separator)) in counts:
        lines = [(lines[0][0], cell) for cell in cells]
    if separator == " ":
        separator, lines = "\t", [(number, _with_tabs(line)) for number, line in lines]
    rows = [split(line, separator) for _, line in lines[:60]]

    named = [i for i, row in enumerate(rows) if any(map(is_picture, row))]
    headed = [i for i, row in enumerate(rows[:9]) if HEADINGS & {cell.lower() for cell in row}]
    if named:
        top = named[0]
    elif headed and len(lines) not in counts:
        top = headed[0] + 1
    else:  # one line too many is a header, unless it is a lone number, and not pandas' 0
        is_label = len(rows[0]) == 1 and rows[0] != ["0"] and NUMBER.fullmatch(rows[0][0])
        top = int(len(lines) - 1 in counts and not is_label and _is_header(rows[0]))
    width = _used(rows[max(top - 1, 0) :])
    header = rows[top - 1][:width] if top and len(rows[top - 1]) >= width else None
    return Layout(separator, width, header, lines[top:])


def _has_room(row: list[str]) -> bool:
    """For an image: in four cells or more, or in one that has brackets or stands among others."""
    return len(row) > 3 or any(is_packed(cell) and (row[1:] or "[" in cell) for cell in row)


def _used(rows: list[list[str]]) -> int:
    """The width, without the empty columns that separators at the end of every line make."""
    return max((i + 1 for row in rows for i, cell in enumerate(row) if cell), default=1)


def _is_header(row: list[str]) -> bool:
    """Mostly words, or the column numbers 0, 1, 2, ... that pandas writes."""
    if any(map(is_packed, row)):
        return False
    numbers = list(filter(NUMBER.fullmatch, row))
    if len(numbers) < sum(map(bool, row)) / 2:
        return True
    runs = numbers, numbers[1:], numbers[:-1]  # the label's column may be numbered apart
    return any(run == [str(i + start) for i in range(len(run))] for run in runs for start in (0, 1))


def _with_tabs(line: str) -> str:
    """Names and labels may hold spaces, so only one after a file name or a number divides."""
    if all(map(NUMBER.fullmatch, line.split())):
        return "\t".join(line.split())
    return re.sub(rf"^(.*{PICTURE}|\d+) +", "\\1\t", line.strip(), flags=re.IGNORECASE)

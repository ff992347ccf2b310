"""Narrow text tables: labels, with or without the names of picture files."""

import csv
import re
from pathlib import Path

import pandas as pd

from digitlab.data.columns import Table
from digitlab.data.files import PICTURE, is_picture, unpacked
from digitlab.data.labels import NUMBER
from digitlab.data.readers.text import to_block
from digitlab.data.sources import pictures_in
from digitlab.errors import DigitlabError


def read_list(path: Path, n_rows: int | None = None) -> Table:
    """Its first line is a header if it lacks a picture's name, or is one more than `n_rows`."""
    with unpacked(path) as stream:
        lines = [
            line
            for line in stream.read().decode("utf-8-sig", "replace").splitlines()
            if line.strip(" ,;\t")
        ]
    separator = next((mark for mark in "\t;," if mark in "".join(lines[-1:])), None)
    try:
        rows = (
            list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
            if separator
            else list(map(_spaced, lines))
        )
    except csv.Error as error:
        raise DigitlabError(f"{path}: this is not a table ({error}).") from None
    if len(lines) == 1 and len(cells := lines[0].split(separator)) == n_rows:  # all on one line
        rows = [[cell] for cell in cells]
    named = [i for i, row in enumerate(rows) if any(map(is_picture, row))]
    if named:  # any title above the header goes
        rows, has_header = rows[max(named[0] - 1, 0) :], named[0] > 0
    else:
        # A number is no heading, unless it is the 0 that pandas writes.
        has_header = len(rows) - 1 == n_rows and (
            rows[0][-1] == "0" or not NUMBER.fullmatch(rows[0][-1])
        )
    if not rows or len(set(map(len, rows))) > 1:
        raise DigitlabError(f"{path}: it has no rows, or its rows differ in their number of cells.")
    frame = pd.DataFrame(rows[has_header:])
    numbers = frame.apply(pd.to_numeric, errors="coerce").dropna(axis="columns")
    frame[numbers.columns] = numbers
    block, texts = to_block(frame)
    return Table(path, block, [name.strip() for name in rows[0]] if has_header else None, texts)


def _spaced(line: str) -> list[str]:
    """Names and labels may hold spaces, so only one after a file name or a number divides."""
    found = re.fullmatch(rf"(?P<name>.*{PICTURE}|\d+) +(?P<label>.+)", line.strip(), re.IGNORECASE)
    return [found["name"], found["label"]] if found else [line.strip()]


def picture_column(table: Table) -> int | None:
    return next((i for i, cells in table.texts.items() if is_picture(cells[0])), None)


def listed_pictures(path: Path) -> tuple[Table, list[Path]]:
    """Each name is a path from the table's folder, or the name of one file below it."""
    if (column := picture_column(table := read_list(path))) is None:
        raise DigitlabError(f"{path}: no column holds the names of picture files.")
    files = [path.parent / name.replace("\\", "/") for name in table.texts[column]]
    if not all(file.is_file() for file in files):
        files = find_named(path, table.texts[column].tolist(), pictures_in(path.parent)[0])
    return table, files


def find_named(path: Path, names: list[str], pictures: list[Path]) -> list[Path]:
    """The picture whose path ends in each name."""
    by_name: dict[str, list[Path]] = {}
    for picture in pictures:
        by_name.setdefault(picture.name, []).append(picture)
    found = []
    for name in names:
        parts = Path(name.replace("\\", "/")).parts
        fitting = [
            p
            for p in by_name.get(parts[-1] if parts else "", [])
            if p.parts[-len(parts) :] == parts
        ]
        if len(fitting) != 1:
            fault = f"could be {fitting[0]} or {fitting[1]}" if fitting else "is not there"
            raise DigitlabError(f"{path}: it lists the picture {name!r}, which {fault}.")
        found += fitting
    return found

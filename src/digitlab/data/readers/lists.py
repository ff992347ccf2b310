"""Narrow tables: labels, with or without the names of picture files."""

import csv
import re
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from digitlab.data.columns import INDEX_NAMES, Table
from digitlab.data.files import PICTURE, is_picture, kind_of, unpacked
from digitlab.data.labels import LABEL_NAMES, NUMBER
from digitlab.data.readers.parquet import read_parquet
from digitlab.data.readers.text import to_block
from digitlab.data.sources import pictures_in
from digitlab.errors import DigitlabError


def read_list(path: Path, counts: Collection[int] = ()) -> Table:
    """`counts` are the numbers of rows that it may have, which can show that it has a header."""
    if kind_of(path) == "parquet":
        return read_parquet(path)[0]
    with unpacked(path) as stream:
        text = stream.read().decode("utf-8-sig", "replace")
    lines = [line for line in text.splitlines() if line.strip(" ,;\t")]
    separator = next((mark for mark in "\t;," if mark in "".join(lines[-1:])), None)
    try:
        reader = csv.reader(lines, delimiter=separator or ",", skipinitialspace=True)
        rows = list(reader if separator else map(_spaced, lines))
    except csv.Error as error:
        raise DigitlabError(f"{path}: this is not a table ({error}).") from None
    if len(lines) == 1 and len(cells := lines[0].split(separator)) in counts:  # all on one line
        rows = [[cell] for cell in cells]
    named = [i for i, row in enumerate(rows) if any(map(is_picture, row))]
    known = (LABEL_NAMES | INDEX_NAMES) - {""}
    headed = [i for i, row in enumerate(rows[:9]) if known & {cell.lower() for cell in row}]
    if named:  # any title above the header goes
        rows, has_header = rows[max(named[0] - 1, 0) :], named[0] > 0
    elif headed and len(rows) not in counts:
        rows, has_header = rows[headed[0] :], True
    else:
        # A number is no heading, unless it is the 0 that pandas writes.
        one_more = len(rows) - 1 in counts
        has_header = one_more and (rows[0][-1] == "0" or not NUMBER.fullmatch(rows[0][-1]))
    if not rows[has_header:] or len(set(map(len, rows))) > 1:
        raise DigitlabError(f"{path}: it has no rows, or its rows differ in their number of cells.")
    frame = pd.DataFrame(rows[has_header:])
    numbers = frame.apply(pd.to_numeric, errors="coerce").dropna(axis="columns")
    frame[numbers.columns] = numbers
    block, texts = to_block(frame)
    return Table(path, block, [name.strip() for name in rows[0]] if has_header else None, texts)


def _spaced(line: str) -> list[str]:
    """Names and labels may hold spaces, so only one after a file name or a number divides."""
    if all(map(NUMBER.fullmatch, line.split())):
        return line.split()
    found = re.fullmatch(rf"(?P<name>.*{PICTURE}|\d+) +(?P<label>.+)", line.strip(), re.IGNORECASE)
    return [found["name"], found["label"]] if found else [line.strip()]


def listed_pictures(
    path: Path, among: list[Path] | None = None
) -> tuple[Table, list[str], list[Path]]:
    """The table, the names in it, and their files.

    A name is a path from the table's folder. Or it ends the path of one picture below that folder,
    or `among` those that are given.
    """
    table = read_list(path)
    names = next((cells.tolist() for cells in table.texts.values() if is_picture(cells[0])), None)
    if names is None:
        raise DigitlabError(f"{path}: no column holds the names of picture files.")
    ends = [Path(name.replace("\\", "/")) for name in names]
    if among is None and all((path.parent / end).is_file() for end in ends):
        return table, names, [path.parent / end for end in ends]

    by_name: dict[str, list[Path]] = {}
    for picture in among or pictures_in(path.parent)[0]:
        by_name.setdefault(picture.name, []).append(picture)
    files = []
    for name, end in zip(names, ends, strict=True):
        fitting = [p for p in by_name.get(end.name, []) if p.parts[-len(end.parts) :] == end.parts]
        if len(fitting) != 1:
            fault = f"could be {fitting[0]} or {fitting[1]}" if fitting else "is not there"
            raise DigitlabError(f"{path}: it lists the picture {name!r}, which {fault}.")
        files += fitting
    return table, names, files

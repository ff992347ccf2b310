"""Narrow tables: of labels, or of the names of picture files."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from digitlab.data.decode import Decoded
from digitlab.data.files import pictures_in
from digitlab.data.names import INDEX_NAMES, LABEL_NAMES, composed, is_picture
from digitlab.data.table import NUMBER, Table, is_header, used_width
from digitlab.errors import DigitlabError

HEADINGS = (LABEL_NAMES | INDEX_NAMES) - {""}


def as_table(decoded: Decoded, counts: Collection[int] = ()) -> Table:
    """`counts` are the numbers of rows that it may have, which can show whether it has a header."""
    if decoded.listing is None:
        return decoded.tables[0]
    path, rows, lines = decoded.path, decoded.listing.rows, decoded.listing.lines
    if len(rows) == 1 and len(rows[0]) in counts:  # all the labels on one line
        rows, lines = [[cell] for cell in rows[0]], lines * len(rows[0])
    top = _first_row(rows, counts)
    width = used_width(rows[max(top - 1, 0) : top + 60])
    header = rows[top - 1][:width] if top and len(rows[top - 1]) >= width else None
    if not rows[top:]:
        raise DigitlabError(f"{path}: there is a header, but no rows below it.")
    for line, row in zip(lines[top:], rows[top:], strict=True):
        if len(row) < width or any(row[width:]):
            raise DigitlabError(
                f"{path}, line {line}: {len(row)} cells, where others have {width}."
            )
    columns = {i: np.array([row[i] for row in rows[top:]]) for i in range(width)}
    numbers = np.zeros((len(rows) - top, width), np.float32)
    table = Table(path, decoded.listing.form, numbers, header, np.array(lines[top:]))
    return table.with_written(columns)


def _first_row(rows: list[list[str]], counts: Collection[int]) -> int:
    """Below any title and header."""
    named = [i for i, row in enumerate(rows[:60]) if any(map(is_picture, row))]
    headed = [i for i, row in enumerate(rows[:9]) if HEADINGS & {cell.lower() for cell in row}]
    if named:  # a name may be missing from the first rows
        return max((i + 1 for i in headed if i < named[0]), default=named[0])
    if headed and len(rows) not in counts:
        return headed[0] + 1
    # One line too many is a header, unless it is a lone number, and not pandas' 0.
    is_label = len(rows[0]) == 1 and rows[0] != ["0"] and NUMBER.fullmatch(rows[0][0])
    return int(len(rows) - 1 in counts and not is_label and is_header(rows[0]))


def listed_pictures(decoded: Decoded, among: Sequence[Path] = ()) -> tuple[Table, list[Path]]:
    """The table, and the files that it names.

    A name is a path from the table's folder. Or it ends the path of one picture below that folder,
    or `among` those that are given.
    """
    table, folder = as_table(decoded), decoded.path.parent
    i = next((i for i in sorted(table.texts) if is_picture(table.written[i][0])), None)
    if i is None:
        raise DigitlabError(f"{table.path}: no column holds the names of picture files.")
    table, names = replace(table, image_column=i), table.written[i].tolist()
    ends = [Path(name.replace("\\", "/")) for name in names]
    if not among and all((folder / end).is_file() for end in ends):
        return table, [folder / end for end in ends]

    by_name: dict[str, list[Path]] = {}
    for picture in among or pictures_in(folder)[0]:
        by_name.setdefault(composed(picture.name), []).append(picture)
    files = []
    for row, end in enumerate(map(Path, map(composed, ends))):
        fitting = [
            picture
            for picture in by_name.get(end.name, [])
            if Path(composed(picture)).parts[-len(end.parts) :] == end.parts
        ]
        if len(fitting) != 1:
            fault = f"could be {fitting[0]} or {fitting[1]}" if fitting else "is not there"
            raise table.fault(row, i, f"the picture {names[row]!r} {fault}")
        files += fitting
    return table, files

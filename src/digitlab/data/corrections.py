"""The `corrections` setting: a table of rows or picture files, each with its right label."""

from pathlib import Path

import numpy as np

from digitlab.csv_text import as_text
from digitlab.data.decode import decode
from digitlab.data.images import Images
from digitlab.data.interpret.lists import as_table
from digitlab.data.locate import locate
from digitlab.data.names import composed
from digitlab.data.table import Table, whole_number
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array
from digitlab.settings import Settings


def corrected_labels(images: Images, path: Path) -> Array:
    """Of a whole data set. Other columns are ignored, so that suspect_labels.csv serves."""
    decoded = decode(locate(path), Settings(), has_images=False)
    table = as_table(decoded) if decoded.listing or decoded.tables else None
    if table is None or "label" not in table.names or {"row", "file"}.isdisjoint(table.names):
        raise DigitlabError(f"{path}: it must be a table with the headings label, and row or file.")
    column, right = table.names.index("label"), dict[int, object]()
    # The report's own CSV files put a ' in front of what a spreadsheet would run.
    classes = {form(name): label for label, name in images.names.items() for form in (str, as_text)}
    classes |= {form(str(label)): label for label in images.classes for form in (str, as_text)}
    for i, (row, cell) in enumerate(zip(_rows(images, table), table.column(column), strict=True)):
        text, number = composed(cell), whole_number(composed(cell))
        if (label := classes.get(text, number if number in images.names else None)) is None:
            known = ", ".join(map(str, images.classes))
            raise table.fault(i, column, f"{text!r} is none of the classes ({known})")
        if right.setdefault(row, label) != label:
            raise table.fault(i, column, f"this image was given the label {right[row]} above")
    labels, rows = images.y.copy(), np.array(list(right))
    used = np.isin(rows, images.rows)  # `max_rows` may have left some out
    labels[np.searchsorted(images.rows, rows[used])] = np.array(list(right.values()))[used]
    for label in np.setdiff1d(images.y, labels):
        raise DigitlabError(
            f"{path}: it leaves class {label} with no image. Take it out of the data."
        )
    return labels


def _rows(images: Images, table: Table) -> list[int]:
    """A file's name decides, where there is one, as it stays when other pictures are added."""
    files, rows = images.source.files.tolist(), []
    by_file = {
        form(composed(name)): row for row, name in enumerate(files) for form in (str, as_text)
    }
    cells: dict[str, Array] = {
        key: table.column(table.names.index(key)) for key in ("file", "row") if key in table.names
    }
    for i in range(len(table.numbers)):
        has_name = "file" in cells and files and cells["file"][i]
        key = "file" if has_name or "row" not in cells else "row"
        cell = composed(cells[key][i])
        row = by_file.get(cell.replace("\\", "/")) if key == "file" else whole_number(cell)
        if row is None or not 0 <= row < images.reading.n_in_file:
            raise table.fault(
                i, table.names.index(key), f"{images.reading.name} has no {key} {cell!r}"
            )
        rows.append(row)
    return rows

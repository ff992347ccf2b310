"""From a pandas frame to a table. A cell holds a number, text, a list of pixels or a picture."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from digitlab.arrays import Array
from digitlab.data.labels import NUMBER, is_one_hot, not_numbers
from digitlab.data.raw import check_size, is_image_width
from digitlab.data.table import Table
from digitlab.errors import DigitlabError

Block = tuple[Array, dict[int, Array]]  # a table's numbers, and its other columns by position

BRACKETS = str.maketrans("[],", "   ")


def to_block(frame: pd.DataFrame) -> Block:
    """The numbers are in bytes if they fit."""
    others = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    cells = {i: frame.iloc[:, i].to_numpy(object, na_value="") for i in others}
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    frame[others] = 0
    with np.errstate(all="ignore"):
        block: Array = frame.to_numpy(np.float32)
        in_bytes = block.astype(np.uint8)
    return in_bytes if np.array_equal(in_bytes, block) else block, cells


def with_cells(table: Table, cells: dict[int, Array]) -> Table:
    """Adds the columns that pandas did not take for numbers."""
    numbers, texts, sizes = table.numbers, {}, {}
    columns = {i: _decoded(table, i, column) for i, column in cells.items()}
    for i, column in columns.items():
        if column.dtype.kind == "U":
            texts[i] = column
        elif column.ndim == 2 or column.dtype == object:
            sizes[i] = column.shape[1] if column.ndim == 2 else np.inf
        else:
            numbers = numbers.astype(np.float32, copy=False)
            numbers[:, i] = column
    table = replace(table, numbers=numbers, texts=texts)

    # Of an image and the corners of a box, say, the image is the larger.
    match [i for i in sizes if sizes[i] == max(numbers.shape[1], *sizes.values())]:
        case []:
            return table
        case [i] if columns[i].ndim == 2:
            return replace(table, image_column=i, pixels=columns[i])
        case [i]:
            return replace(table, image_column=i, pictures=list(columns[i]))
        case several:
            both = " and ".join(map(table.describe, several))
            raise DigitlabError(f"{table.path}: {both} could each be the images. Keep one.")


def is_packed(cell: str) -> bool:
    """Does it hold a whole image, as 0 9 255 or [0, 9, 255]?"""
    values = cell.translate(BRACKETS).split()
    return is_image_width(len(values)) and all(map(NUMBER.fullmatch, values))


def _decoded(table: Table, i: int, column: Array) -> Array:
    if isinstance(first := column[0], bytes):
        return column
    are_lists = isinstance(first, np.ndarray) and len(set(map(np.shape, column))) == 1
    if not (is_packed(first) if isinstance(first, str) else are_lists and _are_numbers(first)):
        text = np.array([str(cell).strip() for cell in column])
        return text if not_numbers(text).any() else np.char.replace(text, ",", ".").astype(float)
    check_size(table.path, len(column), width := len(_flat(first)))
    values = np.empty((len(column), width), np.float32)
    for row, cell in enumerate(column):
        try:
            values[row] = _flat(cell).reshape(width)
        except ValueError:
            raise table.fault(row, i, f"not {width:,} numbers, as above") from None
    return np.asarray(values.argmax(axis=1)) if is_one_hot(values) else values


def _are_numbers(cell: Any) -> bool:
    while isinstance(cell, np.ndarray) and len(cell):
        cell = cell[0]
    return isinstance(cell, np.number | np.bool_)


def _flat(cell: Any) -> Array:
    """The values in a list of any depth, or in the text of one."""
    if isinstance(cell, str):
        return np.array(cell.translate(BRACKETS).split(), np.float32)
    return np.concatenate(list(map(_flat, cell))) if cell.dtype == object else np.ravel(cell)

"""From a pandas frame to a table. A cell holds a number, text, a list of pixels or a picture."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from digitlab.data.limits import MAX_LABEL_LENGTH, check_size
from digitlab.data.names import LABEL_NAMES, headed_alike
from digitlab.data.table import Table
from digitlab.data.views import as_images, as_labels, is_one_hot
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array

Block = tuple[Array, dict[int, Array]]  # a table's numbers, and its other columns by position

BRACKETS = str.maketrans("[](),", "     ")


def may_be_labels(width: int, header: list[str] | None, label_column: str | None) -> list[int]:
    """The columns to keep as they were written: parsed as a number, 007 would become 7."""
    names, choice = [name.lower() for name in header or []], (label_column or "").lower()
    alike = set(headed_alike(names) or range(width))
    named = {i for i, name in enumerate(names) if name in (*LABEL_NAMES, choice) or i not in alike}
    at_ends = {0, 1, 2, width - 1, int(choice) - 1 if choice.isdecimal() else 0}  # after two ids
    return sorted(i for i in named | at_ends if 0 <= i < width)


def to_block(frame: pd.DataFrame, kept: list[int]) -> Block:
    """The numbers are in bytes if they fit. The columns `kept` count among the others."""
    others = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf" or i in kept]
    cells = {i: frame.iloc[:, i].to_numpy(object, na_value="") for i in others}
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    frame[others] = np.uint8(0)
    if set(frame.dtypes) == {np.dtype(np.uint8)}:
        return frame.to_numpy(copy=True), cells
    with np.errstate(all="ignore"):
        block: Array = frame.to_numpy(np.float32)
        in_bytes = block.astype(np.uint8)
    return in_bytes if np.array_equal(in_bytes, block) else block, cells


def with_cells(table: Table, cells: dict[int, Array]) -> Table:
    """Adds the columns that pandas did not take for numbers."""
    claims = {i: _claim(column[0], table.numbers.shape[1]) for i, column in cells.items()}
    held = [i for i in claims if claims[i] == max(1, *claims.values())]
    if held[1:]:
        both = " and ".join(map(table.describe, held))
        raise DigitlabError(f"{table.path}: {both} could each be the images. Keep one.")

    table = table.with_written({i: _as_text(cells[i]) for i in sorted(cells.keys() - held)})
    table = replace(table, image_column=next(iter(held), None))
    if held and isinstance(cells[held[0]][0], bytes):
        return replace(table, pictures=list(cells[held[0]]))
    return replace(table, pixels=_stacked(table, held[0], cells[held[0]])) if held else table


def is_packed(cell: str) -> bool:
    """Does it hold a whole image, as 0 9 255 or [0, 9, 255]?"""
    return len(_pixels(cell)) > 0


def _claim(cell: Any, n_columns: int) -> int:
    """How strongly a column could be the images: 2 for a picture, 1 for a list of pixels, or 0.

    In a table that is wide enough to have a column for each pixel, a list is something else.
    """
    if isinstance(cell, bytes):
        return 2 * (len(cell) > MAX_LABEL_LENGTH)
    return int(n_columns < 64 and len(pixels := _pixels(cell)) > 0 and not is_one_hot(pixels[None]))


def _as_text(column: Array) -> Array:
    """A list may stand for a label. Any other is of no use, and becomes blank."""
    if isinstance(column[0], np.ndarray):
        alike = len(set(map(np.shape, column))) == 1
        labels = as_labels(np.stack(list(column))) if alike else None
        fits = labels is not None and len(labels) == len(column)
        column = np.asarray(labels) if fits else np.full(len(column), "")
    positions, found = pd.factorize(column, use_na_sentinel=False)
    cells = (c[:99].decode(errors="replace") if isinstance(c, bytes) else str(c) for c in found)
    return np.asarray(np.array([cell.strip() for cell in cells])[positions])


def _stacked(table: Table, i: int, column: Array) -> Array:
    check_size(table.path, len(column), width := len(_pixels(column[0])))
    pixels = np.empty((len(column), width), np.float32)
    for row, values in enumerate(map(_pixels, column)):
        if len(values) != width:
            raise table.fault(row, i, f"not {width:,} numbers, as above")
        pixels[row] = values
    return pixels


def _pixels(cell: Any) -> Array:
    """Of the image in a list of any depth, or in the text of one. Four numbers are a box."""
    with suppress(ValueError, TypeError):
        for images in as_images(_numbers(cell)[None]):
            if len(images) == 1 and images.size > 4:
                return np.asarray(images[0])
    return np.empty(0)


def _numbers(cell: Any) -> Array:
    if isinstance(cell, np.ndarray) and cell.dtype == object:
        return np.array(list(map(_numbers, cell)))
    return np.array(cell.translate(BRACKETS).split() if isinstance(cell, str) else cell, np.float32)

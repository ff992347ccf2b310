"""A table's cells, whichever kind of file they came from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array

NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
# 7, 7.0, 7E+00 and 7.000e+00 are numbers beyond doubt. 007 and 30E2 may be names.
PLAIN_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]{0,14})([.,][0-9]*)?([eE][-+][0-9]{2})?")
TRUTHS = {"true": "1", "false": "0"}


@dataclass(frozen=True)
class Table:
    path: Path
    form: str
    numbers: Array  # (rows, columns), with 0 in the place of anything else
    header: list[str] | None = None
    lines: Array | None = None  # where each row stands in a text file
    written: dict[int, Array] = field(default_factory=dict)  # text, of columns that may be labels
    texts: frozenset[int] = frozenset()  # those of them that are not all numbers
    class_names: dict[int, list[str]] = field(default_factory=dict)  # from the file's metadata
    image_column: int | None = None  # whose cells each hold a whole image, as one of these two
    pixels: Array | None = None
    pictures: Sequence[bytes] = ()

    def with_written(self, written: Mapping[int, Array]) -> Self:
        """Adds columns as they were written. Any that are all numbers go into `numbers` too."""
        numbers, texts = self.numbers, set()
        for i, column in written.items():
            cells, positions = np.unique(column, return_inverse=True)
            plain = [TRUTHS.get(cell.lower(), cell) for cell in cells.tolist()]
            if all(map(NUMBER.fullmatch, plain)):
                with np.errstate(all="ignore"):
                    values = np.array([cell.replace(",", ".") for cell in plain], np.float32)
                    if not np.array_equal(values.astype(numbers.dtype), values):
                        numbers = numbers.astype(np.float32)
                numbers[:, i] = values[positions]
            else:
                texts.add(i)
        return replace(self, numbers=numbers, written=dict(written), texts=frozenset(texts))

    @cached_property
    def names(self) -> list[str]:
        return [name.lower() for name in self.header or []]

    @property
    def columns(self) -> list[int]:
        return [i for i in range(self.numbers.shape[1]) if i != self.image_column]

    def column(self, i: int) -> Array:
        return self.written[i] if i in self.written else self.numbers[:, i].copy()

    def describe(self, i: int) -> str:
        heading = self.header[i][:40] if self.header else ""
        return f"column {i + 1}" + (f" ({heading})" if heading else "")

    def fault(self, row: int, i: int, what: str) -> DigitlabError:
        place = f"row {row} (counting from 0)" if self.lines is None else f"line {self.lines[row]}"
        return DigitlabError(f"{self.path}, {place}, {self.describe(i)}: {what}.")


@dataclass(frozen=True)
class Listing:
    """A narrow table of labels or file names, as text. Whether it has a header is not yet known."""

    path: Path
    form: str
    rows: list[list[str]]
    lines: list[int]


def not_numbers(cells: Array) -> Array:
    return np.array([not NUMBER.fullmatch(cell) for cell in cells])


def whole_number(text: str) -> int | None:
    """None unless it is plainly one."""
    if PLAIN_NUMBER.fullmatch(text) and (value := float(text.replace(",", "."))).is_integer():
        return int(value) if abs(value) < 1e15 else None
    return None


def used_width(rows: list[list[str]]) -> int:
    """Without the empty columns that separators at the end of every line make."""
    return max((i + 1 for row in rows for i, cell in enumerate(row) if cell), default=1)


def is_header(row: list[str]) -> bool:
    """Mostly words, or the column numbers 0, 1, 2, ... that pandas writes."""
    numbers = list(filter(NUMBER.fullmatch, row))
    if len(numbers) < sum(map(bool, row)) / 2:
        return True
    runs = numbers, numbers[1:], numbers[:-1]  # the label's column may be numbered apart
    return any(run == [str(i + start) for i in range(len(run))] for run in runs for start in (0, 1))

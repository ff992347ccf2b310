"""A table's cells, whichever kind of file they came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from digitlab.arrays import Array
from digitlab.errors import DigitlabError


@dataclass(frozen=True)
class Table:
    path: Path
    form: str
    numbers: Array  # (rows, columns), with 0 in the place of anything else
    header: list[str] | None = None
    texts: dict[int, Array] = field(default_factory=dict)  # the columns that are not all numbers
    lines: Array | None = None  # where each row stands in a text file
    image_column: int | None = None  # whose cells each hold a whole image, as one of these two
    pixels: Array | None = None
    pictures: Sequence[Path | bytes] = ()

    @cached_property
    def names(self) -> list[str]:
        return [name.lower() for name in self.header or []]

    @property
    def columns(self) -> list[int]:
        return [i for i in range(self.numbers.shape[1]) if i != self.image_column]

    @property
    def files(self) -> list[str]:
        """The pictures' names, if the table gives them so."""
        return (
            list(map(str, self.texts[self.image_column])) if self.image_column in self.texts else []
        )

    def column(self, i: int) -> Array:
        return self.texts[i] if i in self.texts else self.numbers[:, i].copy()

    def describe(self, i: int) -> str:
        heading = self.header[i][:40] if self.header else ""
        return f"column {i + 1}" + (f" ({heading})" if heading else "")

    def fault(self, row: int, i: int, what: str) -> DigitlabError:
        place = f"row {row} (counting from 0)" if self.lines is None else f"line {self.lines[row]}"
        return DigitlabError(f"{self.path}, {place}, {self.describe(i)}: {what}.")

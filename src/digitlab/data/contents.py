"""What a file turned out to hold: step 3 makes it, and step 4 shapes it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from digitlab.data.decode.pictures import Pictures
from digitlab.handwriting.character import Character
from digitlab.models.pixels import Array


@dataclass(frozen=True)
class Labels:
    """One for each image. Having none is no fault until something needs them."""

    values: Array | None = None  # numbers or text
    source: str = ""
    known: Array | None = None  # which images have one, if not all do
    are_names: bool = False  # as a folder's is, so that NA does not mean a missing one
    fault: str = ""  # why there are none


@dataclass(frozen=True)
class Contents:
    path: Path
    form: str
    images: Array | Pictures  # one to a row, with the numbers that the file has
    labels: Labels
    left_out: Sequence[str] = ()  # columns, arrays and files that are neither
    kind: str = ""  # of file, which decides whether a model's `transpose` holds for it
    chosen: Array | None = None  # the file's rows that `images` has, if it has not all
    # These have an entry for each row of the file, chosen or not.
    parts: Array | None = None  # see `names.part_of`
    lines: Array | None = None  # where it stands in a text file
    files: Sequence[str] | None = None  # the name of its picture file
    keys: Array | None = None  # its id in a table
    characters: Sequence[Character | None] | None = None  # once pictures are cut up. None: blank
    sheets: Array | None = None  # the number of the picture that it was cut from
    part_names: Sequence[str] = ("train", "test")  # of the first and the last
    is_official: bool = True  # whether their names say which parts they are

    def __len__(self) -> int:
        return len(self.images)

    @property
    def rows(self) -> Array:
        """Each image's number in the file, from 0."""
        return np.arange(len(self)) if self.chosen is None else self.chosen

    def take(self, positions: Array) -> Self:
        """Some of the images, by their positions in ascending order."""
        return self if len(positions) == len(self) else self.select(positions)

    def select(self, positions: Array) -> Self:
        """As `take`, but a position may be repeated."""
        values, known = (
            None if column is None else column[positions]
            for column in (self.labels.values, self.labels.known)
        )
        labels = replace(self.labels, values=values, known=known)
        return replace(
            self, images=self.images[positions], labels=labels, chosen=self.rows[positions]
        )

    @property
    def last_part_start(self) -> int | None:
        """Its first row, if these images have several parts. Validation images go before it."""
        if self.parts is None or len(set(parts := self.parts[self.rows])) < 2:
            return None
        return int(self.rows[parts.argmax()])

    def rows_by_sheet(self) -> list[Array]:
        return np.split(self.rows, np.flatnonzero(np.diff(np.asarray(self.sheets)[self.rows])) + 1)

    def place(self, position: int) -> str:
        row = int(self.rows[position])
        if self.files is not None:
            return self.files[row]
        return f"image {row} (counting from 0)" if self.lines is None else f"line {self.lines[row]}"

"""What is found on a sheet. It is apart from the finding, which needs SciPy."""

from dataclasses import dataclass

from digitlab.models.pixels import Array

MAX_MARKS = 3000  # on a sheet, not counting specks


class TooManyMarks(Exception):
    """The picture shows a pattern, or more writing than can be grouped in good time."""


@dataclass(frozen=True)
class Character:
    image: Array  # bytes, light on dark
    line: int  # from 1
    box: tuple[int, int, int, int]  # its left, top, width and height in the picture
    is_oversize: bool = False  # too wide or too tall for one digit, as digits that touch are
    may_be_two: bool = False  # not if its picture is used as it is, or is said to be one

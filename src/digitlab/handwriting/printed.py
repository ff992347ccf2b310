"""Erases what is printed on the paper: ruled lines, squares and boxes.

A printed line is straight for longer than a character's stroke can be. The boxes, the picture and
the characters themselves each say how long that is.
"""

from itertools import pairwise

import numpy as np
from scipy import ndimage

from digitlab.handwriting.marks import FAINTEST, FEW, Mark, marks_in, typical_height, written_marks
from digitlab.models.pixels import Array

STEEPEST = 0.25  # the slope of a printed line, on a sheet that is photographed askew
SHORTEST = 16  # pixels
TANGLED = 6  # crossings, which are more than a character has


def erase_print(ink: Array) -> list[Mark]:
    """In place. Returns the marks that are left."""
    marks = written_marks(ink)
    if min(ink.shape) < 2 * SHORTEST:  # there is room for a character, and no more
        return marks
    if boxes := {mark: cell for mark in marks if (cell := _cell_height(mark))}:
        others = [mark for mark in marks if mark not in boxes]
        for mark, cell in boxes.items():
            span = min(np.median(_spans(mark.mask)), np.median(_spans(mark.mask.T)))
            # Squared paper has cells too, but those may be lower than the characters.
            holds_characters = others and cell / 4 < typical_height(others) < cell / 1.2
            _erase_within(ink, mark, 0.85 * span, 0.9 * (cell if holds_characters else span))
        marks = written_marks(ink)

    # In a narrow strip, a character may well reach from side to side.
    down, across = (0.9 * max(side, max(ink.shape) / 2) for side in ink.shape)
    if _may_be_ruled(ink, marks, down, across):
        _erase(ink, _lines(ink, across), _lines(ink.T, down).T)
        marks = written_marks(ink)

    length = _longest_stroke(marks, max(ink.shape))
    if 1.25 * length < max(ink.shape) and (long := marks_in(ink > FAINTEST, int(1.25 * length))):
        _erase_within(ink, Mark.joined(long), length, length)
        marks = written_marks(ink)
    return marks


def _longest_stroke(marks: list[Mark], picture: int) -> float:
    """By the marks that are shaped like characters. If those are few, they may be only strokes."""
    plain = [m for m in marks if m.width < 2.2 * m.height and m.crossings < TANGLED]
    height = typical_height(plain) if plain else 0
    if sum(mark.height > height / 2 for mark in plain) > FEW:
        return max(1.6 * height, picture / 12)
    return max(2.5 * height, picture / 4)


def _may_be_ruled(ink: Array, marks: list[Mark], down: float, across: float) -> bool:
    """Does anything cross the whole picture, other than a character that is cropped closely?"""
    for mark in marks:
        if mark.mask.size > 0.75 * ink.size and mark.crossings < TANGLED:
            shades = ink[mark.box][mark.mask]
            if np.median(shades) > 0.6 * shades.max():  # all by one pen
                return False
    faint = marks_in(ink > FAINTEST / 2, smallest=int(min(down, across)))
    return any(mark.height > down or mark.width > across for mark in faint)


def _cell_height(mark: Mark) -> int:
    """That of its rectangles, if it is a box, a row of boxes or a whole table. Otherwise 0."""
    if min(mark.height, mark.width) < 1.5 * SHORTEST or mark.area > 0.35 * mark.mask.size:
        return 0
    _outside, *holes = marks_in(np.pad(~mark.mask, 1, constant_values=True), smallest=SHORTEST)
    cells = list(filter(_is_rectangle, holes))
    is_box = sum(cell.area for cell in cells) > 0.25 * _spans(mark.mask).sum()
    return round(np.median([np.median(_spans(cell.mask)) for cell in cells])) if is_box else 0


def _is_rectangle(hole: Mark) -> bool:
    """At any slope. The four corners of an oval would span only two thirds of it."""
    points = hole.points
    falling, rising = points.sum(axis=1), points[:, 0] - points[:, 1]
    a, b, c, d = points[[falling.argmin(), rising.argmin(), falling.argmax(), rising.argmax()]]
    first, second = c - a, d - b  # the diagonals, which in a rectangle halve each other
    area = abs(first[0] * second[1] - first[1] * second[0]) / 2
    lengths = np.hypot(*first), np.hypot(*second)
    is_regular = np.hypot(*(a + c - b - d)) < 0.15 * min(lengths) > 0.125 * max(lengths)
    return bool(is_regular and area > 0.86 * hole.area)


def _spans(mask: Array) -> Array:
    """For each column, the distance from its first pixel to its last."""
    return np.asarray(len(mask) - mask.argmax(axis=0) - mask[::-1].argmax(axis=0))


def _erase_within(ink: Array, mark: Mark, across: float, down: float) -> None:
    """One mark's straight lines, but for strokes that are much darker than most of those."""
    near = ink[mark.box_with_margin(2)]
    level, upright = _lines(near, across), _lines(near.T, down).T
    if (is_line := level > FAINTEST).any():
        darkest = 1.7 * np.median(level[is_line])
        level[level > darkest] = upright[upright > darkest] = 0
    _erase(near, level, upright)


def _erase(ink: Array, level: Array, upright: Array) -> None:
    """Where a stroke crosses a line, it is darker than the line, or goes on at both sides."""
    printed = 1 - (1 - level) * (1 - upright)
    is_erased = (printed > FAINTEST / 3) & (ink < 1.3 * printed + 0.06)
    before = ink[is_erased]
    ink[is_erased] = 0
    reach = 7 + max(ink.shape) // 400 * 2
    vertically, sideways = (ndimage.grey_closing(ink, size) for size in ((reach, 1), (1, reach)))
    bridged = np.where(level > upright, vertically, sideways)
    ink[is_erased] = np.minimum(before, bridged[is_erased])


def _lines(ink: Array, length: float) -> Array:
    """The shade of the nearly level lines that are so long: an opening, at each of many slopes."""
    length = max(round(length), SHORTEST)
    found = np.zeros(ink.shape, np.uint8)
    if length <= ink.shape[1]:
        shades = np.ascontiguousarray(ink.clip(0, 1) * 255).astype(np.uint8)
        # Thickened, a line may bend a little, or lie between two of the slopes.
        play = 1 + length // 150
        shades = ndimage.maximum_filter(shades, (2 * play + 1, 3))
        for rise in range(0, int(STEEPEST * length) + 1, 2 * play):
            for slope in {rise / length, -rise / length}:
                _open_along(shades, slope, length, found)
    return np.asarray(ndimage.maximum_filter(found, (3, 1)) / np.float32(255))


def _open_along(shades: Array, slope: float, length: int, found: Array) -> None:
    """Raises `found` to the opening by one segment. That is built by doubling, for speed."""
    ends = [0]
    while ends[-1] < length - 1:
        ends.append(min(2 * ends[-1] + 1, length - 1))
    steps = [(round(slope * b) - round(slope * a), b - a) for a, b in pairwise(ends)]
    for down, right in steps:
        shades = np.minimum(shades, _shifted(shades, -down, -right))
    if shades.max() > 255 * FAINTEST / 3:
        for down, right in steps:
            shades = np.maximum(shades, _shifted(shades, down, right))
        np.maximum(found, shades, out=found)


def _shifted(image: Array, down: int, right: int) -> Array:
    def part(shift: int) -> slice:
        return slice(shift, None) if shift >= 0 else slice(shift)

    moved = np.zeros_like(image)
    moved[part(down), part(right)] = image[part(-down), part(-right)]
    return moved

"""Erases what is printed on the paper: ruled lines, squares and boxes.

A printed line is straight for longer than a character's stroke can be. The boxes, the picture and
the characters themselves each say how long that is.
"""

import numpy as np

from digitlab.handwriting.marks import (
    FAINTEST,
    FEW,
    LOWEST,
    Mark,
    marks_in,
    typical_height,
    written_marks,
)
from digitlab.handwriting.morphology import closed, dilated, opened_along
from digitlab.models.pixels import Array

STEEPEST = 0.25  # the slope of a printed line, on a sheet that is photographed askew
SHORTEST = 16  # pixels
TRACE = 255 * FAINTEST / 3  # the faintest line that is erased, as a byte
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
        _erase(ink, *_lines(ink, across, down))
        marks = written_marks(ink)

    length = _longest_stroke(marks, max(ink.shape))
    has_room = 1.25 * length < max(ink.shape)
    long = marks_in(ink > FAINTEST, smallest=int(1.25 * length)) if has_room else []
    if long:
        _erase_within(ink, Mark.joined(long), length, length)
        marks = written_marks(ink)
    return marks


def _longest_stroke(marks: list[Mark], picture: int) -> float:
    """By the marks that are shaped like characters. If those are few, they may be only strokes."""
    marks = [mark for mark in marks if mark.height >= LOWEST]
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
    share_a_middle = np.hypot(*(a + c - b - d)) < 0.15 * min(lengths)
    are_alike = max(lengths) < 1.2 * min(lengths)
    return bool(share_a_middle and are_alike and area > 0.86 * hole.area)


def _spans(mask: Array) -> Array:
    """For each column, the distance from its first pixel to its last."""
    return np.asarray(len(mask) - mask.argmax(axis=0) - mask[::-1].argmax(axis=0))


def _erase_within(ink: Array, mark: Mark, across: float, down: float) -> None:
    """One mark's straight lines. A much darker one is a stroke, unless long, as a margin is."""
    near = ink[mark.box_with_margin(2)]
    level, upright = _lines(near, across, down)
    if (is_line := level > 255 * FAINTEST).any():
        darkest = 1.7 * np.median(level[is_line])
        if max(level.max(), upright.max()) > darkest:
            length = min(3 * across, max(ink.shape) / 2)
            long_level, long_upright = _lines(near, length, length)
            level = np.where(level > darkest, long_level, level)
            upright = np.where(upright > darkest, long_upright, upright)
    _erase(near, level, upright)


def _erase(ink: Array, level: Array, upright: Array) -> None:
    """Where a stroke crosses a line, it is darker than the line, or goes on at both sides."""
    at = np.nonzero(np.maximum(level, upright) > TRACE)
    printed = 1 - (1 - level[at] / 255) * (1 - upright[at] / 255)
    before = ink[at]
    is_print = before < 1.3 * printed + 0.06
    at, before = (at[0][is_print], at[1][is_print]), before[is_print]
    ink[at] = 0
    rest, reach = _as_bytes(ink), 7 + max(ink.shape) // 800 * 2
    is_level = level[at] > upright[at]
    bridged = np.where(is_level, closed(rest, reach, 1)[at], closed(rest, 1, reach)[at])
    ink[at] = np.minimum(before, bridged / 255)


def _lines(ink: Array, across: float, down: float) -> tuple[Array, Array]:
    """The shades, as bytes, of the level and of the upright lines that are so long."""
    shades = _as_bytes(ink)
    return _level_lines(shades, across), _level_lines(shades.T.copy(), down).T.copy()


def _level_lines(shades: Array, least: float) -> Array:
    """An opening, at each of many slopes."""
    length, found = max(round(least), SHORTEST), np.zeros_like(shades)
    play = 1 + length // 150  # thickened by this, a line may bend, or lie between two slopes
    thick, fine = dilated(shades, 2 * play + 1, 3), dilated(shades, 3, 3)
    steepest = int(STEEPEST * length / (2 * play)) * 2 * play
    for rise in range(-steepest, steepest + 1, 2 * play):
        bands = opened_along(thick, rise / length, length, TRACE)
        if bands is not None and play > 1:  # within its band, short pieces show where a line is
            pieces = opened_along(fine, rise / length, length // 25 + SHORTEST, TRACE)
            bands = None if pieces is None else np.minimum(bands, pieces)
        if bands is not None:
            np.maximum(found, bands, out=found)
    return dilated(found, 3, 1)


def _as_bytes(ink: Array) -> Array:
    return (255 * ink).clip(0, 255).astype(np.uint8)

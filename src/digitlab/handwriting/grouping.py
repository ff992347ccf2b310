"""From marks to characters: drops what is none, joins the strokes of one, and finds the lines."""

import numpy as np

from digitlab.handwriting.character import TooManyMarks
from digitlab.handwriting.ink import TILE
from digitlab.handwriting.marks import FEW, LOWEST, Mark, typical_height
from digitlab.models.pixels import Array


def characters_among(marks: list[Mark], shape: tuple[int, ...], most: float) -> list[Mark]:
    """Refuses more than `most` marks, as the time to join them grows with their number squared."""
    inner = [mark for mark in marks if not _is_at_edge(mark, shape)]
    if max(shape) <= TILE:
        marks = inner or marks
        largest = max((mark.area for mark in marks), default=0)
        strokes = [mark for mark in marks if mark.area > 0.03 * largest]
        return [Mark.joined(strokes)] if strokes else []

    marks = [mark for mark in inner if not _is_blot(mark, shape)]
    if not marks:
        return []
    height = typical_height(marks)
    marks = [mark for mark in marks if mark.size > height / 8]
    if len(marks) > most:
        raise TooManyMarks
    marks = _joined(marks, height)
    height = typical_height(marks)
    marks = [mark for mark in marks if mark.height >= 0.4 * height]
    weight = np.median([mark.area / mark.size for mark in marks])  # a 1 has about a third of it
    marks = [mark for mark in marks if mark.area / mark.size > weight / 7]  # not a line's remains
    lowest = max(LOWEST, max(shape) / 150)  # but for a long dash, which may be a class too
    return [mark for mark in marks if mark.height >= lowest or mark.width > shape[1] / 4]


def _is_at_edge(mark: Mark, shape: tuple[int, ...]) -> bool:
    """Is it a part of a box, or of something beside the sheet? Those keep to the outer eighth."""
    rows, columns = mark.box
    margins = rows.start, columns.start, shape[0] - rows.stop, shape[1] - columns.stop
    touches = min(margins) <= max(shape) // 100
    if not touches and mark.size < 0.4 * min(shape):
        return False
    points, far_corner = mark.points, np.array(shape) - 1
    depths = np.minimum(points, far_corner - points).min(axis=1)
    is_central = np.abs(points.mean(axis=0) / far_corner.clip(1) - 0.5).max() < 0.12
    return bool(np.mean(depths < min(shape) / 8) > 0.8 and not is_central)  # as a cropped 0 is


def _is_blot(mark: Mark, shape: tuple[int, ...]) -> bool:
    """Small, solid and round, as a punched hole or a full stop is."""
    is_round = min(mark.height, mark.width) > 0.7 * mark.size
    return is_round and mark.area > 0.72 * mark.mask.size and mark.size < max(shape) / 12


def _joined(marks: list[Mark], height: int) -> list[Mark]:
    """From the lowest up, each mark joins the nearest that it could be a stroke of."""
    is_sheet = sum(mark.size > height / 2 for mark in marks) > FEW
    usual_height = height if is_sheet else None
    waiting, whole = sorted(marks, key=lambda mark: mark.height), []
    while waiting:
        mark = waiting.pop(0)
        gaps = {}
        for other in waiting:
            if abs(other.top - mark.top) < 2 * max(other.size, height):
                gap = _gap_within_character(mark, other, usual_height)
                if gap is not None:
                    gaps[other] = gap
        if gaps:
            nearest = min(gaps, key=gaps.__getitem__)
            waiting[waiting.index(nearest)] = Mark.joined([mark, nearest])
        else:
            whole.append(mark)
    return whole if len(whole) == len(marks) else _joined(whole, typical_height(whole))


def _gap_within_character(a: Mark, b: Mark, usual_height: int | None) -> float | None:
    """The distance between two marks, if they could be parts of one character."""
    width = max(a.left + a.width, b.left + b.width) - min(a.left, b.left)
    height = max(a.top + a.height, b.top + b.height) - min(a.top, b.top)
    full = usual_height or max(height, a.width, b.width)
    lower, narrower = min(a.height, b.height), min(a.width, b.width)
    if height > max(1.5 * full, a.height, b.height) or width > max(1.6 * full, a.width, b.width):
        return None
    overlap = (a.width + b.width - width) / narrower
    if lower < (0.4 if usual_height else 0.3) * full:  # such as the bar of a 5
        widest = 0.35
    elif lower < 0.75 * full and (width < 1.2 * full or overlap > 0.2):
        # Such as the two strokes of a 4.
        is_column = height > max(a.height + b.height, 2.2 * width)  # of two characters
        widest = 0.2 if overlap > 0.2 and not is_column else 0.1
    elif width < 1.1 * full and (overlap > 0 or not usual_height):  # a stroke where the pen skipped
        widest = 0.07
    else:
        return None
    first, second = (mark.points[:: 1 + mark.area // 300] for mark in (a, b))
    gap = float(np.sqrt(np.square(first[:, None] - second).sum(axis=2).min()))
    return gap if gap <= widest * full else None


def in_lines(characters: list[Mark]) -> list[list[Mark]]:
    """From top to bottom. Each line grows to the right from its last characters, so it may bend."""
    if len(characters) < 2:
        return [characters] if characters else []
    height = typical_height(characters)
    x = np.array([mark.left + mark.width / 2 for mark in characters])
    y = np.array([mark.top + mark.height / 2 for mark in characters])
    y -= _slope(x, y, height) * x
    lines: list[list[int]] = []
    for i in np.argsort(x).tolist():
        misses = [abs(y[i] - y[line[-3:]].mean()) for line in lines]
        if misses and min(misses) < 0.7 * max(height, characters[i].height):
            lines[np.argmin(misses)].append(i)
        else:
            lines.append([i])
    lines.sort(key=lambda line: y[line].mean())
    return [[characters[i] for i in line] for line in lines]


def _slope(x: Array, y: Array, height: int) -> float:
    """Of the writing: the median, from each character to its neighbour on the right."""
    slopes = []
    for across, down in zip(x, y, strict=True):
        right, lower = x - across, y - down
        beside = np.flatnonzero((right > 2 * np.abs(lower)) & (np.abs(lower) < height))
        if len(beside):
            nearest = beside[right[beside].argmin()]
            slopes.append(lower[nearest] / right[nearest])
    return float(np.median(slopes)) if len(slopes) > FEW else 0.0

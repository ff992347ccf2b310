"""Marks: connected patches of ink."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import ndimage

from digitlab.handwriting.ink import TILE
from digitlab.models.pixels import Array

FAINTEST = 0.1  # ink that is any fainter is the paper's grain
FEW = 4  # marks, which may all be strokes of one character, and so say little of its height
LOWEST = 8  # pixels, for a character to be read
NEIGHBOURS = np.ones((3, 3), bool)


@dataclass(frozen=True, eq=False)
class Mark:
    top: int
    left: int
    height: int
    width: int
    mask: Array  # which pixels of that box it has
    area: int

    @classmethod
    def joined(cls, marks: Sequence[Self]) -> Self:
        top, left = min(mark.top for mark in marks), min(mark.left for mark in marks)
        height = max(mark.top + mark.height for mark in marks) - top
        width = max(mark.left + mark.width for mark in marks) - left
        mask = np.zeros((height, width), bool)
        for mark in marks:
            down, across = mark.top - top, mark.left - left
            mask[down : down + mark.height, across : across + mark.width] |= mark.mask
        return cls(top, left, height, width, mask, sum(mark.area for mark in marks))

    @property
    def size(self) -> int:
        return max(self.height, self.width)

    @property
    def box(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def box_with_margin(self, margin: int) -> tuple[slice, ...]:
        return tuple(slice(max(part.start - margin, 0), part.stop + margin) for part in self.box)

    @property
    def points(self) -> Array:
        """The row and column of each of its pixels, in the picture."""
        return np.asarray(np.argwhere(self.mask) + np.array([self.top, self.left]))

    @property
    def crossings(self) -> float:
        """The strokes that an average row meets, plus those of a column. An 8 has about 4."""
        across = np.count_nonzero(self.mask[:, 1:] > self.mask[:, :-1]) + self.mask[:, 0].sum()
        down = np.count_nonzero(self.mask[1:] > self.mask[:-1]) + self.mask[0].sum()
        return float(across / self.height + down / self.width)


def marks_in(is_ink: Array, smallest: int = 1) -> list[Mark]:
    """Those that are at least so many pixels high or wide."""
    labels, _ = ndimage.label(is_ink, NEIGHBOURS)
    marks = []
    for label, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        height, width = rows.stop - rows.start, columns.stop - columns.start
        if max(height, width) >= smallest:
            mask = labels[rows, columns] == label
            marks.append(Mark(rows.start, columns.start, height, width, mask, int(mask.sum())))
    return marks


def written_marks(ink: Array) -> list[Mark]:
    """Without grain, or marks that stay faint beside the others, as print that shows through."""
    if (strongest := float(ink.max())) < FAINTEST:
        return []
    # A quarter of the paper is below 0 and half is below the median, which so measures its noise.
    noise = 4.5 * float(np.median(ink[::5, ::5])) if min(ink.shape) > TILE else 0
    peaks = _peaks(ink, strongest, noise)
    if len(peaks) > FEW:  # a sheet's usual pen may be far fainter than its darkest spot
        peaks = _peaks(ink, float(np.median(list(peaks.values()))), noise)
    return list(peaks)


def _peaks(ink: Array, pen: float, noise: float) -> dict[Mark, float]:
    """The marks that such a pen could have made, each with its darkest shade."""
    threshold = min(max(0.3 * pen, noise), 0.2)
    marks = marks_in(ink > threshold, smallest=1 + max(ink.shape) // 400)
    peaks = {mark: float(ink[mark.box][mark.mask].max()) for mark in marks}
    enough = min(max(0.45 * pen, FAINTEST), 0.33)
    return {mark: peak for mark, peak in peaks.items() if peak >= enough}


def typical_height(marks: Sequence[Mark]) -> int:
    """The median, in which a mark counts by its ink. So neither specks nor one scrawl decide it."""
    ordered = sorted(marks, key=lambda mark: mark.height)
    areas = np.array([mark.area for mark in ordered])
    ink_so_far = np.cumsum(np.minimum(areas, areas.sum() / 3))
    return ordered[int(np.searchsorted(ink_so_far, ink_so_far[-1] / 2, "right"))].height

"""From a scan or a photograph to images like MNIST's: of one character, or of each on a sheet."""

import numpy as np
from PIL import Image
from scipy import ndimage

from digitlab.handwriting.character import Character
from digitlab.handwriting.grouping import characters_among, in_lines
from digitlab.handwriting.ink import ink_of
from digitlab.handwriting.marks import Mark, typical_height
from digitlab.handwriting.printed import erase_print
from digitlab.models.pixels import Array


def prepare(grey: Array, side: int, box: int) -> Array:
    """All the writing on a picture, as one image."""
    ink, marks = _writing(grey)
    return _fitted(ink, Mark.joined(marks), side, box) if marks else np.zeros((side, side), "u1")


def cut(grey: Array, side: int, box: int, as_one: bool = False) -> list[Character]:
    """Each character on a picture, in reading order."""
    ink, marks = _writing(grey)
    marks = [Mark.joined(marks)] if as_one and marks else marks
    usual, characters = typical_height(marks) if marks else 0, []
    for number, line in enumerate(in_lines(marks), 1):
        for mark in line:
            place = mark.left, mark.top, mark.width, mark.height
            aspect = mark.width / max(mark.height, usual)
            is_oversize = aspect > 1.5 or mark.height > 2 * usual
            image = _fitted(ink, mark, side, box)
            characters.append(Character(image, number, place, aspect > 1.1, is_oversize))
    return characters


def _writing(grey: Array) -> tuple[Array, list[Mark]]:
    ink = ink_of(grey)
    return ink, characters_among(erase_print(ink), ink.shape)


def _fitted(ink: Array, mark: Mark, side: int, box: int) -> Array:
    """The mark's ink alone, fitted into the box and centred by its mass."""
    ink, image = _strokes(ink, mark), np.zeros((3 * side, 3 * side), np.uint8)
    size = [max(1, round(box * length / max(ink.shape))) for length in ink.shape[::-1]]
    small = np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.HAMMING))
    top, left = (round(1.5 * side - at) for at in ndimage.center_of_mass(small))
    image[top : top + size[1], left : left + size[0]] = (255 * small / small.max()).round()
    return image[side:-side, side:-side]


def _strokes(ink: Array, mark: Mark) -> Array:
    """From 0 to 1, with their soft edges, and cropped."""
    near = np.pad(ink[mark.box], 2)
    top, left = max(mark.top - 2, 0), max(mark.left - 2, 0)
    around = ink[top : mark.top + mark.height + 2, left : mark.left + mark.width + 2]
    near[top + 2 - mark.top :, left + 2 - mark.left :][: len(around), : around.shape[1]] = around
    strokes = np.pad(mark.mask, 2)
    strokes &= near > 0.3 * near[strokes].max()
    full = np.quantile(near[strokes], 0.75)
    ink = np.clip((near / full - 0.12) / 0.88, 0, 1)
    ink *= ndimage.binary_dilation(np.pad(mark.mask, 2), iterations=2)

    # A pen's line in a photograph is far thinner than MNIST's, and would fade as it shrank.
    ink = ink[ndimage.find_objects(1 * (ink > 0.1))[0]]
    outline = np.count_nonzero(strokes & ~ndimage.binary_erosion(strokes))
    if (lacking := int(max(ink.shape) / 10 - 2 * strokes.sum() / outline)) > 1:
        ink = ndimage.grey_dilation(np.pad(ink, lacking // 2), lacking)
    return ink.astype(np.float32)

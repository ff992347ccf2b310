"""From a scan or a photograph to images like MNIST's: of one character, or of each on a sheet."""

import numpy as np
from PIL import Image
from scipy import ndimage

from digitlab.handwriting.character import MAX_MARKS, Character
from digitlab.handwriting.grouping import characters_among, in_lines
from digitlab.handwriting.ink import ink_of
from digitlab.handwriting.marks import Mark, typical_height
from digitlab.handwriting.printed import erase_print
from digitlab.models.pixels import Array


def prepare(grey: Array, side: int, box: int) -> Array:
    """All the writing on a picture, as one image."""
    ink, marks = _writing(grey)
    if not marks:
        return np.zeros((side, side), np.uint8)
    return centred(_strokes(ink, Mark.joined(marks)), side, box)


def cut(grey: Array, side: int, box: int, as_one: bool = False) -> list[Character]:
    """Each character on a picture, in reading order. It may raise `TooManyMarks`."""
    ink, marks = _writing(grey, MAX_MARKS)
    marks = [Mark.joined(marks)] if as_one and marks else marks
    usual = typical_height(marks) if marks else 0
    characters = []
    for number, line in enumerate(in_lines(marks), 1):
        for mark in line:
            place = mark.left, mark.top, mark.width, mark.height
            aspect = mark.width / max(mark.height, usual)
            is_oversize = aspect > 1.5 or mark.height > 2 * usual
            image = centred(_strokes(ink, mark), side, box)
            characters.append(Character(image, number, place, is_oversize, may_be_two=not as_one))
    return characters


def _writing(grey: Array, most: float = np.inf) -> tuple[Array, list[Mark]]:
    ink = ink_of(grey)
    return ink, characters_among(erase_print(ink), ink.shape, most)


def centred(ink: Array, side: int, box: int) -> Array:
    """Closely cropped ink as an image of bytes: fitted into the box, and centred by its mass."""
    image = np.zeros((3 * side, 3 * side), np.uint8)  # with room for what overhangs
    size = [max(1, round(box * length / max(ink.shape))) for length in ink.shape[::-1]]
    small = np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.HAMMING))
    top, left = (round(1.5 * side - at) for at in ndimage.center_of_mass(small))
    image[top : top + size[1], left : left + size[0]] = (255 * small / small.max()).round()
    return image[side:-side, side:-side]


def _strokes(ink: Array, mark: Mark) -> Array:
    """The mark's ink alone, from 0 to 1, with its soft edges, and cropped."""
    around = ink[mark.box_with_margin(2)]
    near = np.zeros((mark.height + 4, mark.width + 4), ink.dtype)
    top, left = max(2 - mark.top, 0), max(2 - mark.left, 0)  # where the picture cuts the margin off
    near[top : top + around.shape[0], left : left + around.shape[1]] = around
    strokes = np.pad(mark.mask, 2)
    strokes &= near > 0.3 * near[strokes].max()
    full = np.quantile(near[strokes], 0.75)
    ink = np.clip((near / full - 0.12) / 0.88, 0, 1)
    ink *= ndimage.binary_dilation(np.pad(mark.mask, 2), iterations=2)

    # A pen's line in a photograph is far thinner than MNIST's, and would fade as it shrank.
    ink = ink[ndimage.find_objects(1 * (ink > 0.1))[0]]
    outline = np.count_nonzero(strokes & ~ndimage.binary_erosion(strokes))
    thickness = 2 * strokes.sum() / outline
    lacking = int(max(ink.shape) / 10 - thickness)
    if lacking > 1:
        ink = ndimage.grey_dilation(np.pad(ink, lacking // 2), lacking)
    return ink.astype(np.float32)

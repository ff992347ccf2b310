"""From a scan or photograph of one character to an image like MNIST's."""

import numpy as np
from PIL import Image
from scipy import ndimage

from digitlab.models.pixels import Array


def prepare(grey: Array, side: int, box: int) -> Array:
    """Bytes, light on dark: the ink alone, fitted into the box and centred by its mass."""
    ink, image = _cropped(_ink(grey.astype(np.float32))), np.zeros((3 * side, 3 * side), np.uint8)
    if ink is not None:
        size = [max(1, round(box * length / max(ink.shape))) for length in ink.shape[::-1]]
        small = np.asarray(Image.fromarray(ink).resize(size, Image.Resampling.HAMMING))
        top, left = (round(1.5 * side - at) for at in ndimage.center_of_mass(small))
        image[top : top + size[1], left : left + size[0]] = (255 * small / small.max()).round()
    return image[side:-side, side:-side]


def _ink(grey: Array) -> Array:
    """The share of the paper's light that each pixel lacks. Light ink is first made dark."""
    smooth = ndimage.uniform_filter(grey, 3) if min(grey.shape) > 64 else grey
    edge = np.concatenate([smooth[0], smooth[-1], smooth[:, 0], smooth[:, -1]])
    low, high = np.quantile(edge, [0.3, 0.7])
    if smooth.max() - high > low - smooth.min():
        grey, smooth = 255 - grey, 255 - smooth
    # Closing wipes out whatever is narrower than its window, and leaves the paper and its shadows.
    window = max(grey.shape) // 5 * 2 + 1
    closed = ndimage.grey_closing(np.pad(smooth, half := window // 2, mode="edge"), window)
    paper = closed[half : half + len(grey), half : half + grey.shape[1]]
    ink = 1 - grey / np.maximum(paper, 1)
    return np.asarray(ink - max(np.quantile(ink, 0.25), 0), np.float32)


def _cropped(ink: Array) -> Array | None:
    """The strokes, from 0 to 1, without grain or specks. None for a blank sheet."""
    if (strongest := ink.max()) < 0.1:
        return None
    marks, _ = ndimage.label(ink > 0.3 * strongest, np.ones((3, 3)))
    areas = np.bincount(marks.ravel())
    areas[0] = 0
    strokes = (areas > 0.03 * areas.max())[marks]
    full = np.quantile(ink[strokes], 0.9)
    ink = np.clip((ink / full - 0.12) / 0.88, 0, 1) * ndimage.binary_dilation(strokes, iterations=2)

    # A pen's line in a photograph is far thinner than MNIST's, and would fade as it shrank.
    ink = ink[ndimage.find_objects(1 * (ink > 0.1))[0]]
    outline = np.count_nonzero(strokes & ~ndimage.binary_erosion(strokes))
    if (lacking := int(max(ink.shape) / 10 - 2 * strokes.sum() / outline)) > 1:
        ink = ndimage.grey_dilation(np.pad(ink, lacking // 2), lacking)
    return ink.astype(np.float32)

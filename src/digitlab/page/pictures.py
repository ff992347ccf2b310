"""Small arrays as PNG pictures, held within their addresses."""

import base64
import io
from math import isqrt

import numpy as np
from PIL import Image

from digitlab.models.pixels import Array
from digitlab.plots.theme import DENSITY, SIGNED, robust_limit


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def ink(image: Array, height: int = 0, ringed: int | None = None) -> str:
    """Values from 0 to 1, as dark ink on white, perhaps with a ring round one pixel."""
    grey = _enlarged((255 * (1 - _square(image))).round().astype(np.uint8), height)
    if ringed is None:
        return _png(grey)
    side = len(_square(image))
    places = (np.arange(len(grey)) + 0.5) / len(grey)
    down, across = (places - (at + 0.5) / side for at in divmod(ringed, side))
    on_ring = np.abs(np.hypot(down[:, None], across) - 0.07 - 0.5 / side) < 0.016
    return _png(np.where(on_ring[..., None], np.array([213, 94, 0], np.uint8), grey[..., None]))


def signed(
    values: Array, limit: float | None = None, height: int = 0, crossed: Array | None = None
) -> str:
    """Values on the red and blue scale from −limit to limit. NaN is grey."""
    values = np.asarray(values, dtype=float)
    shades = _square(values) / (2 * (limit or robust_limit(values))) + 0.5
    colours = _enlarged(SIGNED(shades, bytes=True)[..., :3], height)
    if crossed is not None:
        place = np.abs(np.linspace(-1, 1, len(colours) // len(shades)))
        off = np.where(np.maximum.outer(place, place) < 0.6, np.abs(place - place[:, None]), 1)
        for shade, width in (60, 0.27), (255, 0.14):  # white, with a dark edge
            colours[np.kron(_square(crossed), off < width)] = shade
    return _png(colours)


def density(x: Array, y: Array) -> str:
    """A scatter plot in miniature."""
    counts = np.histogram2d(-y, x, bins=56)[0]
    colours = DENSITY(np.log1p(counts) / np.log1p(counts.max()), bytes=True)[..., :3]
    return _png(np.where(counts[..., None] > 0, colours, np.uint8(255)))


def _square(values: Array) -> Array:
    return values if values.ndim == 2 else values.reshape(isqrt(values.size), -1)


def _enlarged(picture: Array, height: int) -> Array:
    """To about that height, in squares. Jupyter would blur a picture that it had to enlarge."""
    times = max(1, round(height / len(picture)))
    return picture.repeat(times, axis=0).repeat(times, axis=1)


def _png(colours: Array) -> str:
    Image.fromarray(colours).save(file := io.BytesIO(), "png")
    return data_uri(file.getvalue(), "image/png")

"""Made-up photographs of sheets, with MNIST's digits for the handwriting."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage


@dataclass(frozen=True)
class Sheet:
    size: int = 60  # of a digit's tile, in pixels
    pen: float = 0.75  # the share of the light that the ink takes
    thin: bool = False  # a ballpoint's line, in place of MNIST's
    ruling: str = ""  # ruled, squared, boxes, comb or table
    pitch: float = 1.5  # of ruled lines or squares, in tiles
    shade: float = 0.3  # of the printed lines
    angle: float = 0  # in degrees
    bend: float = 0  # of the page, in tiles
    shadow: float = 0
    table: int | None = None  # the shade of a grainy table round the sheet
    specks: int = 0
    chalk: bool = False  # light on dark

    def photograph(self, lines, seed=0):
        """`lines` holds a list of 28×28 images for each line of writing."""
        rng, size = np.random.default_rng(seed), self.size
        step = round(1.25 * size) if self.ruling == "boxes" else size
        shape = round(size * (1.5 * len(lines) + 2)), step * (max(map(len, lines)) + 3)
        ink, cells = np.zeros(shape, np.float32), []
        for number, line in enumerate(lines):
            for position, image in enumerate(line):
                top, left = round(size * (1.25 + 1.5 * number)), round(step * (1.5 + position))
                cells.append((left, top))
                down, right = rng.integers(-size // 12, size // 12 + 1, 2)
                place = ink[top + down :, left + right :][:size, :size]
                np.maximum(place, self.written(image), out=place)
        for down, right in rng.integers(0, np.array(shape) - 3, (self.specks, 2)):
            ink[down : down + 3, right : right + 2] = 1
        page = (1 - self.pen * ink) * (1 - self.shade * self._printed(shape, cells))
        return self._lit(1.2 - page if self.chalk else page, rng)

    def written(self, image):
        large = np.asarray(Image.fromarray(image).resize((self.size,) * 2, Image.BICUBIC)) / 255
        if not self.thin:
            return large
        depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(large > 0.35), 1)
        is_ridge = (depth > 0.5) & (
            depth > 0.68 * ndimage.maximum_filter(depth, 3 + self.size // 40)
        )
        return ndimage.gaussian_filter(1.0 * is_ridge, 0.6)

    def _printed(self, shape, cells):
        picture, size = Image.new("L", shape[::-1]), self.size
        draw, pitch = ImageDraw.Draw(picture), round(self.pitch * size)
        if self.ruling in ("ruled", "squared"):
            for y in range(round(0.55 * size), shape[0], pitch):  # digits' feet cross these
                draw.line([0, y, shape[1], y], 255, 2)
            for x in range(size // 2, shape[1], pitch if self.ruling == "squared" else shape[1]):
                draw.line([x, 0, x, shape[0]], 255, 2)
        elif self.ruling:
            more = size // 4 if self.ruling == "table" else size // 20
            for left, top in cells:
                draw.rectangle(
                    [left, top - more, left + size + 1, top + size + more + 1], None, 255, 2
                )
        return np.asarray(picture) / 255

    def _lit(self, page, rng):
        margin = 0 if self.table is None else max(page.shape) // 6
        height, width = (length + 2 * margin for length in page.shape)
        y, x = np.mgrid[:height, :width] - np.array([height, width])[:, None, None] / 2
        sin, cos = np.sin(np.radians(self.angle)), np.cos(np.radians(self.angle))
        bent = self.bend * self.size * (2 * x / width) ** 2
        at = [cos * y - sin * x + bent + len(page) / 2, sin * y + cos * x + page.shape[1] / 2]
        grey = ndimage.map_coordinates(page, at, order=1, mode="nearest")
        if self.table is not None:
            grain = ndimage.gaussian_filter(rng.normal(0, 1, grey.shape), (1.5, 12))
            on_sheet = ndimage.map_coordinates(np.ones_like(page), at, order=1)
            wood = self.table / 255 * (1 + 0.12 * grain / grain.std())
            grey = on_sheet * grey + (1 - on_sheet) * wood
        light = rng.uniform(170, 215) + rng.uniform(-60, 60) * x / width + 20 * y / height
        is_shaded = np.abs(x - y / 2 - width / 8) < width / 10  # by an arm, or the phone
        light *= 1 - self.shadow * ndimage.uniform_filter(1.0 * is_shaded, width // 30)
        grey = grey * light + rng.normal(0, 2.5, grey.shape)
        return Image.fromarray(grey.clip(0, 255).astype(np.uint8))


def touching(first, second):
    """A picture of two 28×28 digits, with the second moved left until their strokes meet."""
    left, right = (
        np.pad(Sheet().written(image), ((20, 20), (10, 70))) for image in (first, second)
    )
    shifted = (np.roll(right, by, axis=1) for by in range(60, 0, -1))
    right = next(moved for moved in shifted if (np.minimum(left, moved) > 0.5).any())
    return (220 - 180 * np.maximum(left, right)).astype(np.uint8)


def drawn(*strokes, size=(300, 120)):
    picture = Image.new("L", size, 225)
    for points in strokes:
        ImageDraw.Draw(picture).line(points, 40, 4)
    return picture

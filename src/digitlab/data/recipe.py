"""What is done to a file's images, and how a build settles that or a model's is carried over."""

from dataclasses import dataclass, replace
from math import isqrt

import numpy as np

from digitlab.data import scale
from digitlab.data.contents import Contents
from digitlab.data.decode.pictures import Pictures
from digitlab.data.limits import is_image_width
from digitlab.errors import DigitlabError, SettingError
from digitlab.handwriting.paper import has_paper, typical_extent
from digitlab.settings import Settings

BYTES = 0.0, 255.0


@dataclass(frozen=True)
class Recipe:
    kind: str | None  # of the files that it was settled on. A model file need not say.
    prepare: bool | None  # None: only a picture that has another size, or is on paper
    side: int = 28
    box: int = 20  # that a prepared character is fitted into
    transpose: bool = False
    pixel_range: scale.Range = BYTES  # of the images that are not prepared
    shades: list[list[float]] | None = None  # of those too: see `scale.shades_of`


def unprepared(contents: Contents, recipe: Recipe) -> Contents:
    """The images that the recipe takes as they are, in an array. Each is judged by itself."""
    images, shape = contents.images, (recipe.side, recipe.side)
    if not isinstance(images, Pictures) and not recipe.prepare:
        return contents
    tiles = images.small if isinstance(images, Pictures) and not recipe.prepare else []
    fitting = {
        i: tile.pixels for i, tile in enumerate(tiles) if tile and tile.pixels.shape == shape
    }
    positions = np.array(list(fitting), int)
    squares = np.array(list(fitting.values()), np.uint8).reshape(-1, *shape)
    is_plain = ~has_paper(squares) | (recipe.prepare is False)
    values = squares[is_plain].reshape(-1, recipe.side**2)
    return replace(contents.take(positions[is_plain]), images=values)


def settle(contents: Contents, settings: Settings) -> Recipe:
    """From the settings and, where they are silent, from the data."""
    prepare = True if settings.prepare == "sheets" else settings.prepare
    side = _own_side(contents, prepare)
    recipe = Recipe(contents.kind, prepare, side or 28, transpose=_transposes(contents, settings))
    plain = unprepared(contents, recipe) if side else contents.take(np.arange(0))
    # A picture or two on paper are prepared alone. With more, all are, so that they are alike.
    if prepare is None and len(plain) < 0.99 * len(contents):
        recipe = replace(recipe, prepare=True, side=28)
    if settings.image_size not in (None, recipe.side):
        raise SettingError(
            "image_size",
            f"image_size is {settings.image_size}, but {contents.path} holds "
            f"{recipe.side}×{recipe.side} images.",
        )
    if recipe.prepare or not len(plain):
        return recipe
    values, pixel_range = np.asarray(plain.images), scale.find_range(plain, settings.pixel_range)
    shades = scale.shades_of(values, pixel_range)
    if prepare is None and np.median(shades[0]) > 0.25:  # images of things, which have no paper
        recipe = replace(recipe, prepare=False)
    return replace(recipe, pixel_range=pixel_range, shades=shades, box=typical_extent(values))


def carry_over(recipe: Recipe, contents: Contents, settings: Settings) -> Recipe:
    """A model's recipe, with what describes the file made to suit this one. Settings override."""
    if recipe.kind is None:
        is_alike = recipe.transpose and contents.kind not in ("picture", "EMNIST")
    else:
        is_alike = recipe.kind == contents.kind
    transpose = _transposes(contents, settings, recipe.transpose if is_alike else None)
    prepare = recipe.prepare if settings.prepare is None else bool(settings.prepare)
    new = replace(recipe, prepare=prepare, transpose=transpose)

    are_pictures = isinstance(contents.images, Pictures)
    if not are_pictures and not prepare and (side := _own_side(contents, prepare)) != recipe.side:
        raise DigitlabError(
            f"{contents.path}: these images are {side}×{side}, but the model was trained on "
            f"{recipe.side}×{recipe.side}."
        )
    given = settings.pixel_range
    if are_pictures and not given:  # their shades are bytes, whatever the others beside them show
        is_inverted = prepare is False and recipe.pixel_range[0] > recipe.pixel_range[1]
        given = recipe.pixel_range if is_alike else BYTES[::-1] if is_inverted else BYTES
    if not len(plain := unprepared(contents, new)):
        return new
    return replace(
        new, pixel_range=scale.find_range(plain, given, recipe.pixel_range, recipe.shades)
    )


def _transposes(contents: Contents, settings: Settings, carried: bool | None = None) -> bool:
    if (known := carried if settings.transpose is None else settings.transpose) is not None:
        return known
    if contents.kind == "flat mat":
        raise DigitlabError(
            f"{contents.path}: it does not show whether its images were flattened by column or by "
            "row. MATLAB usually does it by column: for that, set transpose to true. If they were "
            "saved from Python, set it to false. The summary shows whether they are upright."
        )
    return contents.kind == "EMNIST"


def _own_side(contents: Contents, prepare: bool | None) -> int | None:
    """That of the images as they are. None if they are to be prepared, or have no one side."""
    if prepare:
        return None
    if not isinstance(images := contents.images, Pictures):
        return isqrt(images.shape[1])
    [first] = images[np.arange(1)].small
    height, width = first.pixels.shape if first else (0, 0)
    if height != width or not is_image_width(height * width):
        return None
    is_uniform = all(tile and tile.pixels.shape == (height, width) for tile in images.small)
    return width if is_uniform or prepare is False else None

"""Step 4: apply a recipe. What becomes of an image never depends on the others beside it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isqrt

import numpy as np
from PIL import Image

from digitlab.data.contents import Contents
from digitlab.data.decode.batches import each
from digitlab.data.decode.grey import Grey
from digitlab.data.decode.pictures import Pictures
from digitlab.data.limits import MAX_SIDE
from digitlab.data.recipe import Recipe, unprepared
from digitlab.data.scale import require_finite, to_pixels
from digitlab.errors import DigitlabError
from digitlab.models import transforms
from digitlab.models.pixels import Array, Pixels


def shape(contents: Contents, recipe: Recipe) -> Pixels:
    plain = unprepared(contents, recipe)
    pixels = to_pixels(np.asarray(plain.images), recipe.pixel_range)
    if len(plain) < len(contents):
        is_plain = np.isin(contents.rows, plain.rows)
        prepared = _prepared(contents.take(np.flatnonzero(~is_plain)), recipe)
        if len(plain):
            both = np.empty((len(contents), recipe.side**2), np.float32)
            both[is_plain], both[~is_plain] = pixels, prepared
            prepared = to_pixels(both, (0, 1))
        pixels = prepared
    return transforms.transpose(pixels) if recipe.transpose else pixels


def shrunk(contents: Contents, side: int) -> Contents:
    """For `prepare: false`: each larger picture, whole, as a square of that side."""
    if not isinstance(pictures := contents.images, Pictures):
        return contents
    greys = pictures.each(partial(_shrunk, side=side))
    for i, grey in enumerate(greys):
        if grey.pixels.shape != (side, side):
            raise DigitlabError(
                f"{contents.path}: with prepare: false, no picture may be smaller than "
                f"{side}×{side}, but {contents.place(i)} is {grey.size[0]}×{grey.size[1]}."
            )
    form = contents.form + ", shrunk" * any(grey.size != (side, side) for grey in greys)
    return replace(contents, images=Pictures(list(greys), pictures.places), form=form)


def _shrunk(grey: Grey, side: int) -> Grey:
    if min(grey.size) < side:
        return grey
    small = Image.fromarray(grey.pixels).resize((side, side), Image.Resampling.BOX)
    return Grey(np.asarray(small), grey.size)


def _prepared(contents: Contents, recipe: Recipe) -> Pixels:
    from digitlab.handwriting.preparation import prepare  # only this needs SciPy

    if recipe.prepare is False:
        raise DigitlabError(
            f"{contents.path}: with prepare: false, all pictures must be of one size, square and "
            f"at most {MAX_SIDE}×{MAX_SIDE}. {contents.place(0)} is not. To shrink them all, set "
            "image_size."
        )
    work = partial(prepare, side=recipe.side, box=recipe.box)
    if contents.characters is not None:  # these were prepared as they were cut out
        characters = (contents.characters[row] for row in contents.rows)
        blank = np.zeros((recipe.side, recipe.side), np.uint8)
        images = [character.image if character else blank for character in characters]
    elif isinstance(contents.images, Pictures):
        images = contents.images.each(partial(_on_pixels, work))
    else:
        require_finite(contents)
        images = each(work, list(map(_as_picture, contents.images)))
    return Pixels(np.reshape(images, (len(images), -1)), 255)


def _on_pixels(work: Callable[[Array], Array], grey: Grey) -> Array:
    return work(grey.pixels)


def _as_picture(row: Array) -> Array:
    """From its own darkest value to its own lightest, so that it needs no pixel range."""
    values = row.astype(np.float32).reshape(isqrt(len(row)), -1)
    return np.asarray((values - values.min()) * (255 / (np.ptp(values) or 1)))

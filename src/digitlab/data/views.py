"""The ways in which an array's shape lets it be seen: as images, or as labels."""

from collections.abc import Mapping
from math import prod

import numpy as np

from digitlab.data.limits import MAX_CLASSES, is_image_width
from digitlab.data.names import QMNIST_LABELS
from digitlab.models.pixels import Array


def is_one_hot(block: Array) -> bool:
    """Is exactly one cell of each row 1, and are the others all 0, or all −1?"""
    is_hot = block == 1
    return bool((is_hot.sum(axis=1) == 1).all()) and set(np.unique(block[~is_hot])) in ({0}, {-1})


def as_labels(array: Array) -> Array | None:
    """A row or column of values, or a one-hot matrix either way round."""
    if array.size == max(array.shape, default=0) and not (array.ndim == 3 and array.size > 1):
        return array.ravel()
    if array.ndim == 2 and array.dtype.kind in "biuf":
        for block in array, array.T:
            if 2 <= block.shape[1] <= MAX_CLASSES and is_one_hot(block):
                return np.asarray(block.argmax(axis=1))
    return None


def as_images(array: Array) -> list[Array]:
    """Each way to see it as one image to a row: with images along its first axis, or its last."""
    if array.ndim < 2 or array.dtype.kind not in "biuf":
        return []
    views = []
    for view in array, np.moveaxis(array, -1, 0):
        if (
            view.ndim == 4
            and 3 in (view.shape[1], view.shape[3])
            and view.shape[1:].count(view.shape[2]) == 2
        ):
            view = _grey(view if view.shape[3] == 3 else np.moveaxis(view, 1, 3))
        sides = [side for side in view.shape[1:] if side != 1]
        if len(sides) in (1, 2) and len(set(sides)) == 1 and is_image_width(prod(sides)):
            views.append(view.reshape(len(view), prod(sides)))
    return views


def _grey(colour: Array) -> Array:
    """With Pillow's weights for red, green and blue, as pictures get."""
    grey = np.einsum("nijc,c->nij", colour, np.array([0.299, 0.587, 0.114], np.float32))
    return np.asarray(grey if colour.dtype.kind == "f" else grey.round().astype(colour.dtype))


def labels_among(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Those that could be labels. QMNIST has the class in the first of eight columns."""
    found = {}
    for name, array in arrays.items():
        labels = as_labels(array)
        if labels is None and QMNIST_LABELS.fullmatch(name) and array.shape[1:] == (8,):
            labels = array[:, 0]
        if labels is not None:
            found[name] = labels
    return found

"""Which of a file's arrays are images and which their labels, from their shapes."""

import re
from collections.abc import Mapping
from math import prod
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.columns import Table, images_in
from digitlab.data.labels import LABEL_NAMES, is_one_hot
from digitlab.data.raw import MAX_CLASSES, MAX_SIDE, Raw, check_size, is_image_width, part_of
from digitlab.errors import DigitlabError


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
        sides = [side for side in view.shape[1:] if side != 1]
        if len(sides) in (1, 2) and len(set(sides)) == 1 and is_image_width(prod(sides)):
            views.append(view.reshape(len(view), prod(sides)))
    return views


def match(
    path: Path, form: str, arrays: Mapping[str, Array], choice: str | None, labelled: bool
) -> Raw:
    """`choice` is the `label_column` setting, which here may name an array."""
    holds = ", ".join(f"{name} ({' × '.join(map(str, a.shape))})" for name, a in arrays.items())
    labels = {
        n: found
        for n, a in arrays.items()
        if len(arrays) > 1 and (found := as_labels(a)) is not None
    }
    shaped = {name: views for name, array in arrays.items() if (views := as_images(array))}
    # One image, or very few pixels, may pass for labels too.
    images = {n: views for n, views in shaped.items() if n not in labels} or {
        n: views for n, views in shaped.items() if not _is_called(n, LABEL_NAMES)
    }
    only, *others = arrays.values() or [np.empty(0)]
    is_square = only.ndim == 2 and len(only) == only.shape[1] <= MAX_SIDE
    if not others and not labelled and (is_square or not images) and (one := as_images(only[None])):
        return Raw(form, one[0], None, "")
    if (
        not others
        and only.ndim == 2
        and only.dtype.kind in "iuf"
        and not is_image_width(only.shape[1])
        and (not images or is_image_width(only.shape[1] - 1))
    ):
        return images_in(Table(path, only), form, choice, labelled)
    if not images:
        raise DigitlabError(
            f"{path}: it holds {holds or 'no arrays'}, but images must be grey and square, "
            f"from 2×2 to {MAX_SIDE}×{MAX_SIDE}."
        )
    parts = [part_of(name) for name in images]
    if len(images) > 1 and (None in parts or len(set(parts)) < len(parts)):
        raise DigitlabError(
            f"{path}: {' and '.join(images)} could each be the images. Keep one, or put train and "
            "test in their names."
        )

    names, values, sources = sorted(images, key=lambda name: part_of(name) or 0), [], []
    for name in names:
        sizes = [len(view) for view in images[name]]
        fitting = [
            n
            for n in labels
            if len(labels[n]) in sizes
            and n != name
            and (len(names) == 1 or part_of(n) in (part_of(name), None))
        ]
        named = [n for n in fitting if _is_called(n, {choice.lower()} if choice else LABEL_NAMES)]
        fitting = named if named or choice else fitting
        if len(fitting) == 1:
            sources.append(fitting[0])
        elif labelled:
            fault = f"the labels of {name} could be {' or '.join(fitting)}. Set label_column to one"
            if not fitting:
                fault = f"no labels for the {sizes[0]:,} images of {name}. It holds {holds}. "
                fault += "If they are in another file, set labels to it"
            raise DigitlabError(f"{path}: {fault}.")
        if form == "MATLAB" and len(sizes) > len(set(sizes)):
            raise DigitlabError(
                f"{path}: the images could lie along either axis of {name}. Add or remove one."
            )
        values.append(images[name][sizes.index(len(labels[fitting[0]])) if fitting else 0])
    if len({part.shape[1] for part in values}) > 1:
        raise DigitlabError(f"{path}: the images of {' and '.join(names)} differ in size.")
    check_size(path, sum(map(len, values)), values[0].shape[1])
    return Raw(
        form,
        np.concatenate(values) if len(values) > 1 else values[0],
        np.concatenate([labels[name] for name in sources]) if len(sources) == len(names) else None,
        " and ".join(sources),
        sum(map(len, values[:-1])) or None,  # any validation images count as training images
        (names[0], names[-1]),
        left_out=[name for name in arrays if name not in (*names, *sources)],
    )


def _is_called(name: str, wanted: set[str]) -> bool:
    words = {name, *re.split(r"[\W_]+", name), *re.findall(r"[A-Z]?[a-z]+|[A-Z]", name)}
    return not wanted.isdisjoint(word.lower() for word in words)

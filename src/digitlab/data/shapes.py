"""Which of a file's arrays are images and which their labels, from their shapes."""

import re
from collections.abc import Mapping
from dataclasses import replace
from math import prod
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.columns import images_in
from digitlab.data.labels import LABEL_NAMES, is_one_hot
from digitlab.data.raw import MAX_CLASSES, MAX_SIDE, Raw, check_size, is_image_width, part_of
from digitlab.data.table import Table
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


def match(
    path: Path, form: str, arrays: Mapping[str, Array], choice: str | None, labelled: bool
) -> Raw:
    """`choice` is the `label_column` setting, which here may name an array."""
    first, *others = arrays.values() or [np.empty(0)]
    if not others and (raw := _alone(path, form, first, choice, labelled)):
        return raw
    arrays = _joined_by_class(arrays) or arrays
    images, labels = _sorted_out(arrays)
    if not images:
        raise DigitlabError(
            f"{path}: it holds {_listed(arrays)}, but images must be square, "
            f"from 2×2 to {MAX_SIDE}×{MAX_SIDE}."
        )

    def with_labels(name: str) -> tuple[Array, str | None]:
        """The view of these images that has as many as their labels, and the name of those."""
        sizes = list(map(len, images[name]))
        if form == "MATLAB" and len(sizes) > len(set(sizes)):
            raise DigitlabError(
                f"{path}: the images could lie along either axis of {name}. Add or remove one."
            )
        own = [n for n in labels if len(images) == 1 or part_of(n) in (part_of(name), None)]
        fitting = _likeliest({n: labels[n] for n in own if len(labels[n]) in sizes}, choice)
        if len(fitting) == 1:
            return images[name][sizes.index(len(labels[fitting[0]]))], fitting[0]
        if not labelled:
            return images[name][0], None
        raise DigitlabError(
            f"{path}: the labels of {name} could be {' or '.join(fitting)}. Set label_column."
            if fitting
            else f"{path}: no labels for the {sizes[0]:,} images of {name}. It holds "
            f"{_listed(arrays)}. If they are in another file, set labels to it."
        )

    names = _in_order(path, {name: arrays[name] for name in images})
    values, found = zip(*map(with_labels, names), strict=True)
    sources = list(filter(None, found))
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


def _listed(arrays: Mapping[str, Array]) -> str:
    shapes = (f"{name} ({' × '.join(map(str, a.shape))})" for name, a in arrays.items())
    return ", ".join(shapes) or "no arrays"


def by_columns_if(raw: Raw, n_images: int = 0, n_pixels: int = 0) -> Raw:
    """A matrix of 784 × 900 holds images either way. Labels or a model show which way is meant."""
    rows, columns = raw.values.shape
    fits = is_image_width(rows) and (n_images == columns or n_pixels == rows)
    if raw.files is None and rows != columns and fits:
        return replace(raw, values=raw.values.T, lines=None, keys=None)
    return raw


def _sorted_out(arrays: Mapping[str, Array]) -> tuple[dict[str, list[Array]], dict[str, Array]]:
    """Those that could be images, with each way to see them so, and those that could be labels."""
    labels = {n: found for n, array in arrays.items() if (found := as_labels(array)) is not None}
    shaped = {name: views for name, array in arrays.items() if (views := as_images(array))}
    # One image, or very few pixels, may pass for labels too.
    names = [name for name in shaped if name not in labels]
    names = names or [name for name in shaped if not _is_called(name, LABEL_NAMES)]
    images = {name: shaped[name] for name in _distinct({name: shaped[name][0] for name in names})}
    return images, {name: values for name, values in labels.items() if name not in images}


def _likeliest(labels: Mapping[str, Array], choice: str | None) -> list[str]:
    """Those that are named so, or else those that repeat, as ids do not."""
    named = [
        name for name in labels if _is_called(name, {choice.lower()} if choice else LABEL_NAMES)
    ]
    repeating = [name for name in labels if len(np.unique(labels[name])) <= MAX_CLASSES]
    return _distinct({n: labels[n] for n in (named if named or choice else repeating or labels)})


def _alone(path: Path, form: str, array: Array, choice: str | None, labelled: bool) -> Raw | None:
    """A file's only array, if it is a single image or a table with a column of labels."""
    views = as_images(array)
    is_square = array.ndim == 2 and len(array) == array.shape[1] <= MAX_SIDE
    if not labelled and (is_square or not views) and (one := as_images(array[None])):
        return Raw(form, one[0])
    if array.ndim != 2 or array.dtype.kind not in "iuf" or is_image_width(array.shape[1]):
        return None
    is_table = not views or is_image_width(array.shape[1] - 1)
    return images_in(Table(path, form, array), choice, labelled) if is_table else None


def _joined_by_class(arrays: Mapping[str, Array]) -> dict[str, Array]:
    """As images and labels, if there is just an array for each class: train0, test0, digit7."""
    parts: dict[str, dict[int, Array]] = {}
    for name, array in arrays.items():
        named = re.fullmatch(r"(train|test|digit|class)_?(\d+)", name, re.IGNORECASE)
        if not named or as_labels(array) is not None or not (views := as_images(array)):
            return {}
        parts.setdefault(named[1], {})[int(named[2])] = views[0]
    if len({images.shape[1] for part in parts.values() for images in part.values()}) > 1:
        return {}
    joined = {}
    for name, part in parts.items():
        joined[f"the {name} arrays"] = np.concatenate(list(part.values()))
        joined[f"the {name} arrays' names"] = np.repeat(list(part), list(map(len, part.values())))
    return joined


def _distinct(arrays: Mapping[str, Array]) -> list[str]:
    """Without copies, as of images both flat and square, or of labels that are also one-hot."""
    kept: list[str] = []
    for name, array in arrays.items():
        twins = (other for other in kept if part_of(other) == part_of(name))
        kept += [] if any(np.array_equal(array, arrays[other]) for other in twins) else [name]
    return kept


def _in_order(path: Path, images: Mapping[str, Array]) -> list[str]:
    """Training images first: by their names or, of two with unknown names, the larger array."""
    parts = {name: part_of(name) for name in images}
    if len(images) == 1 or len(set(parts.values()) - {None}) == len(images):
        return sorted(images, key=lambda name: parts[name] or 0)
    sizes = {name: array.size for name, array in images.items()}
    if set(parts.values()) == {None} and len(set(sizes.values())) == len(images) == 2:
        return sorted(images, key=lambda name: -sizes[name])
    raise DigitlabError(
        f"{path}: {' and '.join(images)} could each be the images. Keep one, or put train and "
        "test in their names."
    )


def _is_called(name: str, wanted: set[str]) -> bool:
    words = {name, *re.split(r"[\W_]+", name), *re.findall(r"[A-Z]?[a-z]+|[A-Z]", name)}
    return not wanted.isdisjoint(word.lower() for word in words)

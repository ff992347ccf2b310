"""Which of a file's arrays are images and which their labels, from their shapes and names."""

import re
from collections.abc import Mapping
from dataclasses import replace
from math import isqrt
from pathlib import Path

import numpy as np

from digitlab.data.contents import Contents, Labels
from digitlab.data.decode import Decoded
from digitlab.data.decode.arrays import ARRAYS
from digitlab.data.interpret.columns import of_table
from digitlab.data.interpret.joining import joined
from digitlab.data.limits import MAX_CLASSES, MAX_SIDE, is_image_width
from digitlab.data.names import LABEL_NAMES, part_of, words_in
from digitlab.data.table import Table
from digitlab.data.views import as_images, as_labels, labels_among
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array

Arrays = Mapping[str, Array]

IDS = {"id", "ids"}


def of_arrays(data: Decoded, choice: str | None, side: int | None) -> Contents:
    """`choice` is the `label_column` setting, which here may name an array."""
    form, arrays = ARRAYS[data.located.kind][0], _joined_by_class(data.arrays) or data.arrays
    contents = _alone(data.path, form, arrays, choice, side)
    contents = contents or _matched(data.path, form, arrays, choice, side)
    if form == "IDX":
        return replace(contents, labels=replace(contents.labels, source="the label files"))
    own_side = isqrt(np.asarray(contents.images).shape[1])
    size = np.size(np.asarray(contents.images))  # a square copy of flat images shows their order
    used = (a for name, a in arrays.items() if name not in contents.left_out or a.size == size)
    if form == "MATLAB" and all(array.shape.count(own_side) < 2 for array in used):
        return replace(contents, kind="flat mat")  # nothing says how its images were flattened
    return contents


def _alone(
    path: Path, form: str, arrays: Arrays, choice: str | None, side: int | None
) -> Contents | None:
    """A file's only array, if it is a single image or a table with a column of labels."""
    if len(arrays) != 1:
        return None
    [array] = arrays.values()
    views = as_images(array)
    if (array.shape == (side, side) or not views) and (one := as_images(array[None])):
        return Contents(path, form, one[0], Labels(fault=f"{path}: one image has no label."))
    if array.ndim != 2 or array.dtype.kind not in "iuf" or is_image_width(array.shape[1]):
        return None
    is_table = not views or is_image_width(array.shape[1] - 1)
    return of_table(Table(path, form, array), choice) if is_table else None


def _matched(
    path: Path, form: str, arrays: Arrays, choice: str | None, side: int | None
) -> Contents:
    images, labels = _sorted_out(arrays)
    if not images:
        raise DigitlabError(
            f"{path}: it holds {_listed(arrays)}, but images must be square, "
            f"from 2×2 to {MAX_SIDE}×{MAX_SIDE}."
        )
    parts = {name: part_of(name) for name in images}
    is_divided = None not in parts.values()
    pieces = {}
    for name in sorted(images, key=lambda name: parts[name] or 0) if is_divided else images:
        sizes = list(map(len, images[name]))
        if form == "MATLAB" and len(sizes) > len(set(sizes)):
            raise DigitlabError(
                f"{path}: the images could lie along either axis of {name}. Add or remove one."
            )
        own = [n for n in labels if len(images) == 1 or part_of(n) in (parts[name], None)]
        fitting = _likeliest({n: labels[n] for n in own if len(labels[n]) in sizes}, choice)
        # The count of the labels, or else the side, shows which axis the images lie along.
        view = next((v for v in images[name] if v.shape[1] == (side or 0) ** 2), images[name][0])
        if len(fitting) == 1:
            found = Labels(labels[fitting[0]], fitting[0])
            view = images[name][sizes.index(len(labels[fitting[0]]))]
        elif fitting:
            could = f"{path}: the labels of {name} could be {' or '.join(fitting)}."
            if len(images) > 1:
                raise DigitlabError(f"{could} Put train and test in the arrays' names.")
            found = Labels(fault=f"{could} Set label_column.")
        elif parts[name] is not None and (
            wrong := _likeliest({n: labels[n] for n in own if part_of(n) == parts[name]}, choice)
        ):
            raise DigitlabError(
                f"{path}: no labels for the {sizes[0]:,} images of {name}, as {wrong[0]} has "
                f"{len(labels[wrong[0]]):,}."
            )
        else:
            found = Labels(
                fault=f"{path}: no labels for the {sizes[0]:,} images of {name}. It holds "
                f"{_listed(arrays)}. If they are in another file, set labels to it."
            )
        ids = (labels[n] for n in own if _is_called(n, IDS) and len(labels[n]) == len(view))
        pieces[name] = Contents(path, form, view, found, keys=next(ids, None))

    sources = [piece.labels.source for piece in pieces.values() if piece.labels.source]
    if len(set(sources)) < len(sources):
        raise DigitlabError(
            f"{path}: {' and '.join(images)} could each be the images. Keep one, or put train and "
            "test in their names."
        )
    contents = joined(pieces, [parts[name] for name in pieces])
    return replace(contents, left_out=[name for name in arrays if name not in (*pieces, *sources)])


def _listed(arrays: Arrays) -> str:
    shapes = (f"{name} ({' × '.join(map(str, a.shape))})" for name, a in arrays.items())
    return ", ".join(shapes) or "no arrays"


def _sorted_out(arrays: Arrays) -> tuple[dict[str, list[Array]], dict[str, Array]]:
    """Those that could be images, with each way to see them so, and those that could be labels."""
    labels = labels_among(arrays)
    shaped = {name: views for name, array in arrays.items() if (views := as_images(array))}
    # One image, or very few pixels, may pass for labels too.
    names = [name for name in shaped if name not in labels]
    names = names or [name for name in shaped if not _is_called(name, LABEL_NAMES)]
    images = {name: shaped[name] for name in _distinct({name: shaped[name][0] for name in names})}
    return images, {name: values for name, values in labels.items() if name not in images}


def _likeliest(labels: Arrays, choice: str | None) -> list[str]:
    """Those that are named so, or else those that repeat, as ids do not."""
    wanted = LABEL_NAMES - ({"y"} if "x" in map(str.lower, labels) else set())  # x, y: a place
    if choice:
        wanted = {choice.lower()}
    named = [name for name in labels if _is_called(name, wanted)]
    limits = {name: min(MAX_CLASSES, len(labels[name]) - 1) for name in labels}
    repeating = [name for name in labels if len(np.unique(labels[name])) <= limits[name]]
    others = [name for name in labels if not _is_called(name, IDS)]
    return _distinct({n: labels[n] for n in (named if named or choice else repeating or others)})


def _joined_by_class(arrays: Arrays) -> dict[str, Array]:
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


def _distinct(arrays: Arrays) -> list[str]:
    """Without copies, as of images both flat and square, or of labels that are also one-hot."""
    kept: list[str] = []
    for name, array in arrays.items():
        twins = (other for other in kept if part_of(other) == part_of(name))
        if not any(np.array_equal(array, arrays[other]) for other in twins):
            kept.append(name)
    return kept


def _is_called(name: str, wanted: set[str]) -> bool:
    return not wanted.isdisjoint([name.lower(), *words_in(name)])

"""Putting pieces together: the parts of a data set, and images with labels from another file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from digitlab.data.contents import Contents, Labels
from digitlab.data.decode import Decoded
from digitlab.data.decode.pictures import Pictures
from digitlab.data.interpret.columns import labels_in
from digitlab.data.interpret.lists import as_table
from digitlab.data.limits import check_size, is_image_width
from digitlab.data.names import composed, is_picture, natural_order
from digitlab.data.table import whole_number
from digitlab.data.views import labels_among
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array


def joined(named: Mapping[str, Contents], parts: Sequence[int | None]) -> Contents:
    """One after another. They have an official division only if each has its part."""
    first, *others = pieces = list(named.values())
    if not others:
        return first
    sizes, stacks = list(map(len, pieces)), list[Any](piece.images for piece in pieces)
    if len({getattr(stack, "shape", (0, 0))[1] for stack in stacks}) > 1:
        raise DigitlabError(f"{first.path}: the images of {' and '.join(named)} differ in size.")
    if isinstance(first.images, Pictures):
        images: Array | Pictures = Pictures.joined(stacks)
    else:
        check_size(first.path, sum(sizes), first.images.shape[1])
        images = np.concatenate(stacks)
    return replace(
        first,
        images=images,
        labels=_joined_labels([piece.labels for piece in pieces], sizes),
        parts=np.repeat(np.arange(len(sizes)) if None in parts else np.array(parts), sizes),
        is_official=None not in parts,
        keys=None,
        part_names=(next(iter(named)), list(named)[-1]),
    )


def _joined_labels(pieces: list[Labels], sizes: list[int]) -> Labels:
    """A piece may have none, as a test set often has."""
    present = [piece.values for piece in pieces if piece.values is not None]
    if not present:
        return pieces[0]
    values, known = [], []
    for piece, n in zip(pieces, sizes, strict=True):
        values.append(np.zeros(n, present[0].dtype) if piece.values is None else piece.values)
        known.append(np.full(n, piece.values is not None) if piece.known is None else piece.known)
    # −1 stands for no label, if it is all that the last piece has, and no other has it.
    if (values[-1] == -1).all() and not (values[0] == -1).any():
        known[-1] = np.zeros(sizes[-1], bool)
    source = " and ".join(dict.fromkeys(piece.source for piece in pieces if piece.source))
    return Labels(np.concatenate(values), source, np.concatenate(known), pieces[0].are_names)


def with_labels_from(file: Decoded, contents: Contents, choice: str | None) -> Contents:
    """They go with the images by ids or file names, if both have them, or else row by row."""
    counts, keys, is_headed = [len(contents)], None, True
    if isinstance(contents.images, np.ndarray) and is_image_width(len(contents)):
        counts.append(contents.images.shape[1])  # 784 × 900 could hold its images either way
    if file.arrays or not (file.listing or file.tables):
        found = labels_among(file.arrays)
        if len(found) != 1:
            raise DigitlabError(
                f"{file.path}: it holds {len(found)} arrays of labels, and not one."
            )
        labels = Labels(next(iter(found.values())))
    else:
        labels, ids, unused = labels_in(table := as_table(file, counts), choice)
        if ids is not None:
            keys, is_headed = table.column(ids), table.names[ids : ids + 1] != [""]
        left_out = [*contents.left_out, *(f"{column} of {file.path.name}" for column in unused)]
        contents = replace(contents, left_out=left_out)
    if labels.values is None:
        raise DigitlabError(labels.fault)
    if (n := len(labels.values)) not in counts:
        raise DigitlabError(
            f"{file.path}: it holds {n:,} labels, but there are {counts[0]:,} images."
        )
    if n != len(contents):
        contents = replace(contents, images=np.asarray(contents.images).T, lines=None, keys=None)
    own = contents.keys if contents.files is None else contents.files
    order = np.arange(n) if keys is None else _order(file.path, keys, own, is_headed)
    known = None if labels.known is None else labels.known[order]
    labels = replace(labels, values=labels.values[order], known=known, source=file.path.name)
    return replace(contents, labels=labels)


def _order(path: Path, keys: Array, own: Any, is_headed: bool) -> Array:
    """For each image, the row of its label. Keys that have no heading are pandas' unnamed index."""
    counting = list(map(str, range(len(keys) + 1)))
    row_numbers = [counting[:-1], counting[1:]]
    theirs = keys.tolist() if keys.tolist() in row_numbers else list(map(_plain, keys))
    if own is None:
        # An unnamed index is out of order after any shuffle, which the images will have shared.
        may_number = is_headed or any(set(theirs) == set(run) for run in row_numbers)
        if (
            may_number
            and theirs not in (*row_numbers, sorted(theirs))
            and theirs != sorted(theirs, key=natural_order)
        ):
            raise DigitlabError(
                f"{path}: its ids are out of order, and the images have none. If the images are in "
                "the order of the ids, sort this file by them. If it goes row by row, remove them."
            )
        return np.arange(len(keys))
    ours = list(map(_plain, own))
    if sorted(theirs) == sorted(ours) and len(set(ours)) == len(ours):
        if not is_headed and theirs != ours and row_numbers[0] in (theirs, ours):
            raise DigitlabError(
                f"{path}: its unnamed index is in another order than the images', and may only "
                "count the rows. Head it id to join by it, or remove it to go row by row."
            )
        return np.argsort(theirs)[np.argsort(np.argsort(ours))]
    if theirs in row_numbers and not is_picture(own[0]):
        return np.arange(len(keys))
    raise DigitlabError(
        f"{path}: its ids, such as {theirs[0]}, are not those of the images, such as {ours[0]}. "
        "Make them the same, or remove them to go row by row."
    )


def _plain(key: object) -> str:
    """7, 7.0, 007 and scans/7.png are one id."""
    text = composed(Path(str(key)).stem if is_picture(key) else key)
    number = int(text) if text.isdecimal() else whole_number(text)
    return text if number is None else str(number)

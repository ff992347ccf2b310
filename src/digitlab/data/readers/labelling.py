"""Labels in a file of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.columns import key_column, labels_of
from digitlab.data.files import is_picture, kind_of
from digitlab.data.raw import Raw, is_image_width
from digitlab.data.readers.arrays import ARRAYS
from digitlab.data.shapes import as_labels
from digitlab.errors import DigitlabError


def with_labels_apart(raw: Raw, path: Path, choice: str | None) -> Raw:
    """They go with the images by a column of names or ids that both have, or else row by row."""
    n, width = raw.values.shape
    counts = [n, width] if raw.files is None and is_image_width(n) else [n]
    labels, keys, headed = _read(path, choice, counts)
    if len(labels) not in counts:
        raise DigitlabError(f"{path}: it holds {len(labels):,} labels, but there are {n:,} images.")
    if len(labels) != n:  # so there is one image to a column
        raw = replace(raw, values=raw.values.T, lines=None, keys=None)

    if keys is not None and (own := raw.keys if raw.files is None else raw.files) is not None:
        theirs, ours = ([_plain(key) for key in column] for column in (keys, own))
        row_numbers = [[str(i + first) for i in range(len(ours))] for first in (0, 1)]
        same = sorted(theirs) == sorted(ours) and len(set(ours)) == len(ours)
        if same and not headed and theirs != ours and row_numbers[0] in (theirs, ours):
            raise DigitlabError(
                f"{path}: its unnamed index is in another order than the images', and may only "
                "count the rows. Head it id to join by it, or remove it to go row by row."
            )
        if same:
            labels = labels[np.argsort(theirs)][np.argsort(np.argsort(ours))]
        elif raw.files is not None or theirs not in row_numbers:
            raise DigitlabError(
                f"{path}: its ids, such as {theirs[0]}, are not those of the images, such as "
                f"{ours[0]}. Make them the same, or remove them to go row by row."
            )
    return replace(raw, labels=labels, label_source=path.name)


def _read(path: Path, choice: str | None, counts: list[int]) -> tuple[Array, Array | None, bool]:
    """The labels, any column of ids beside them, and False if that is pandas' unnamed index."""
    if (kind := kind_of(path)) in ARRAYS:
        found = [a for a in map(as_labels, ARRAYS[kind][1](path).values()) if a is not None]
        if len(found) != 1:
            raise DigitlabError(f"{path}: it holds {len(found)} arrays of labels, and not one.")
        return found[0], None, True
    from digitlab.data.readers.lists import read_list

    labels, source = labels_of(table := read_list(path, counts), choice, needed=True)
    others = [i for i in range(table.numbers.shape[1]) if table.describe(i) != source]
    return np.asarray(labels), key_column(table, others), table.names[:1] != [""]


def _plain(key: object) -> str:
    """7, 7.0, 007 and scans/7.png are one id."""
    text = Path(str(key)).stem if is_picture(key) else str(key).removesuffix(".0")
    return str(int(text)) if text.isdecimal() else text

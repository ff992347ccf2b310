"""Labels in a file of their own."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.files import is_picture
from digitlab.data.raw import Raw
from digitlab.errors import DigitlabError


def with_labels(raw: Raw, path: Path, labels: Array, keys: Array | None, headed: bool) -> Raw:
    """They go with the images by `keys`, if both have ids or file names, or else row by row.

    Keys that are not `headed` are pandas' unnamed index.
    """
    if len(labels) != (n := len(raw.values)):
        raise DigitlabError(f"{path}: it holds {len(labels):,} labels, but there are {n:,} images.")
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


def _plain(key: object) -> str:
    """7, 7.0, 007 and scans/7.png are one id."""
    text = Path(str(key)).stem if is_picture(key) else str(key).removesuffix(".0")
    return str(int(text)) if text.isdecimal() else text

"""What a folder's layout says of its pictures: a folder for each class, perhaps under train/."""

import re
from collections import Counter
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import part_of
from digitlab.errors import DigitlabError

PART = re.compile(r"(.*[\W_])?(train(ing)?|val(id(ation)?)?|test(ing)?)([\W_].*|set|data)?", re.I)


def arrange(
    folder: Path, files: list[Path], labelled: bool
) -> tuple[list[Path], Array | None, int | None]:
    """The files with training images first, their labels, and the number that are for training."""
    ways = _unwrapped([file.relative_to(folder).parts[:-1] for file in files])
    n_train = None
    if all(way and PART.fullmatch(way[0]) for way in ways):
        parts = [part_of(way[0]) or 0 for way in ways]
        order = np.argsort(parts, kind="stable")
        files, ways = [files[i] for i in order], [ways[i][1:] for i in order]
        n_train = len(parts) - parts.count(max(parts)) or None
        ways = [
            way
            for _, group in groupby(zip(sorted(parts), ways, strict=True), itemgetter(0))
            for way in _unwrapped([w for _, w in group])
        ]
    inner = Counter(second for _, second in {way[:2] for way in ways if way[1:]})
    if len(recurring := [name for name, times in inner.items() if times > 1]) > 1:
        if labelled:
            raise DigitlabError(
                f"{folder}: the classes could be its folders, such as {ways[0][0]}, or those "
                f"within them, such as {min(recurring)}. Keep one level, under train/ and test/ "
                "if you like."
            )
    elif all(ways):
        return files, np.array([way[0] for way in ways]), n_train
    if labelled:
        raise DigitlabError(
            f"{folder}: {files[ways.index(())]} is not in a folder for its class. Sort the "
            "pictures into a folder for each class, or set labels to a table of file names and "
            "labels."
        )
    return files, None, n_train


def _unwrapped(ways: list[tuple[str, ...]]) -> list[tuple[str, ...]]:
    """Without folders that only hold all the others."""
    while all(way[1:] for way in ways) and len({way[0] for way in ways}) == 1:
        ways = [way[1:] for way in ways]
    return ways

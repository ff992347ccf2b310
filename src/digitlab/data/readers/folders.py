"""What a folder's layout says of its pictures: a folder for each class, perhaps under train/."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import part_of
from digitlab.errors import DigitlabError

Way = tuple[str, ...]  # the folders that lead to a file

PART = re.compile(
    r"(.*[\W_])?(train(ing)?|val(id(ation)?)?|test(ing)?)([\W_].*|set|data|images|imgs|sample)?",
    re.I,
)


def arrange(
    folder: Path, files: list[Path], labelled: bool
) -> tuple[list[Path], Array | None, int | None]:
    """The files with training images first, their labels, and the number that are for training."""
    ways = _unwrapped([file.relative_to(folder).parts[:-1] for file in files])
    n_train = None
    if all(way and PART.fullmatch(way[0]) for way in ways):
        parts = _parts(files, ways)
        # As on Kaggle, the test pictures may have no labels.
        classed = [part for part in parts if any(part.values())]
        parts = classed if labelled and classed else parts
        in_order = {file: way for part in parts for file, way in part.items()}
        files, ways = list(in_order), list(in_order.values())
        n_train = len(files) - len(parts[-1]) or None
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


def _parts(files: list[Path], ways: list[Way]) -> list[dict[Path, Way]]:
    """Training, validation and test files in that order, each with its folders below the part's."""
    parts, numbers = [], [part_of(way[0]) or 0 for way in ways]
    for part in sorted(set(numbers)):
        own = [i for i, number in enumerate(numbers) if number == part]
        below = _unwrapped([ways[i][1:] for i in own])
        # A lone folder that no other part has, as in test/images, names no class.
        others = {name for i, way in enumerate(ways) if numbers[i] != part for name in way[1:]}
        if len(set(below)) == 1 and others.isdisjoint(below[0]):
            below = [()] * len(own)
        parts.append(dict(zip((files[i] for i in own), below, strict=True)))
    return parts


def _unwrapped(ways: list[Way]) -> list[Way]:
    """Without folders that only hold all the others."""
    while all(way[1:] for way in ways) and len({way[0] for way in ways}) == 1:
        ways = [way[1:] for way in ways]
    return ways

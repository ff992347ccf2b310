"""What a folder's layout says of its pictures: a folder for each class, perhaps under train/."""

import re
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import part_of
from digitlab.errors import DigitlabError

PART = re.compile(
    r"(.*[\W_])?(train(ing)?|val(id(ation)?)?|test(ing)?)([\W_]?(set|data|images))?", re.I
)


def arrange(
    folder: Path, files: list[Path], labelled: bool
) -> tuple[list[Path], Array | None, int | None]:
    """The files with training images first, their labels, and the number that are for training."""
    ways = [file.relative_to(folder).parts[:-1] for file in files]
    while (
        all(way[1:] for way in ways) and len({way[0] for way in ways}) == 1
    ):  # one folder round all
        ways = [way[1:] for way in ways]
    n_train = None
    if all(way and PART.fullmatch(way[0]) for way in ways):
        parts = [part_of(way[0]) or 0 for way in ways]
        order = np.argsort(parts, kind="stable")
        files, ways = [files[i] for i in order], [ways[i][1:] for i in order]
        n_train = len(parts) - parts.count(max(parts)) or None
    if all(ways):
        return files, np.array([way[0] for way in ways]), n_train
    if labelled:
        raise DigitlabError(
            f"{folder}: {files[ways.index(())]} is not in a folder for its "
            "class. Sort the pictures "
            "into a folder for each class, or set labels to a table of file names and labels."
        )
    return files, None, n_train

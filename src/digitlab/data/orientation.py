"""Whether a file holds its images column by column, so that they would lie on their sides."""

import re
from collections.abc import Mapping
from dataclasses import replace
from math import isqrt
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import Raw
from digitlab.errors import DigitlabError

EMNIST_CSV = re.compile(r"emnist-[a-z]+-(train|test)\.csv")
EMNIST_SIZES = {697932, 116323, 112800, 18800, 124800, 20800}  # of its sets, where they are telling


def with_known_order(raw: Raw, path: Path, kind: str, arrays: Mapping[str, Array]) -> Raw:
    """EMNIST's files go by column. Flat images in a MATLAB file may, and are left undecided."""
    is_emnist = "emnist" in " ".join([path.resolve().name, *arrays]).lower()
    if kind == "idx":
        is_emnist |= not EMNIST_SIZES.isdisjoint(map(len, arrays.values()))
    elif kind == "mat":
        is_emnist &= "dataset.train.images" in arrays
    else:
        is_emnist = bool(EMNIST_CSV.match(path.name))
    side = isqrt(raw.values.shape[1])
    are_flat = kind == "mat" and all(array.shape.count(side) < 2 for array in arrays.values())
    return replace(raw, turned=is_emnist or (None if are_flat else False))


def lie_sideways(path: Path, values: Array) -> bool:
    """Most characters are taller than they are wide."""
    width, height = ink_extents(values, 0.1)
    wide, tall = np.sum(width > height), np.sum(width < height)
    if tall < wide <= 3 * tall + 5:
        raise DigitlabError(
            f"{path}: its images may be flattened by column, as MATLAB does it, or by row. "
            "Set transpose to true for the first, or to false for the second."
        )
    return bool(wide > tall)


def ink_extents(values: Array, faintest: float = 0) -> tuple[Array, Array]:
    """How many columns, and how many rows, have ink in each of a sample of the images."""
    side, sample = isqrt(values.shape[1]), values[:: max(1, len(values) // 1000)].astype(float)
    ink = np.abs(sample - sample[:, :1])  # a corner is background
    lit = (ink > faintest * ink.max(axis=1, keepdims=True)).reshape(-1, side, side)
    return lit.any(axis=1).sum(axis=1), lit.any(axis=2).sum(axis=1)

"""Whether a file holds its images column by column, so that they would lie on their sides."""

import re
from collections.abc import Mapping
from dataclasses import replace
from math import isqrt
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import Raw

EMNIST_CSV = re.compile(r"emnist-[a-z]+-(train|test)\.csv")
EMNIST_SIZES = {697932, 116323, 112800, 18800, 124800, 20800}  # of its sets, where they are telling


def oriented(raw: Raw, path: Path, kind: str, arrays: Mapping[str, Array]) -> Raw:
    """EMNIST's files are known to. Flat images in a MATLAB file may, so their ink must show it."""
    is_emnist = "emnist" in " ".join([path.resolve().name, *arrays]).lower()
    if kind == "idx":
        turned = is_emnist or not EMNIST_SIZES.isdisjoint(map(len, arrays.values()))
    elif kind == "mat" and any(raw.values.shape[1] in array.shape for array in arrays.values()):
        width, height = ink_extents(raw.values, 0.1)  # characters are taller than they are wide
        turned = bool(np.sum(width > height) > 3 * np.sum(width < height))
        turned |= is_emnist and "dataset.train.images" in arrays
    else:
        turned = bool(EMNIST_CSV.match(path.name))
    return replace(raw, form=f"{raw.form}, column by column", turned=True) if turned else raw


def ink_extents(values: Array, faintest: float = 0) -> tuple[Array, Array]:
    """How many columns, and how many rows, have ink in each of a sample of the images."""
    side, sample = isqrt(values.shape[1]), values[:: max(1, len(values) // 1000)].astype(float)
    ink = np.abs(sample - sample[:, :1])  # a corner is background
    lit = (ink > faintest * ink.max(axis=1, keepdims=True)).reshape(-1, side, side)
    return lit.any(axis=1).sum(axis=1), lit.any(axis=2).sum(axis=1)

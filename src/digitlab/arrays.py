"""The array types that pass between data, models and figures."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from math import isqrt
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from digitlab.cores import available_cores

Array = NDArray[Any]
T = TypeVar("T")

BLOCK_ROWS = 1024


def row_blocks(n: int) -> Iterator[slice]:
    """Slices small enough to stay in cache, so that memory does not grow with the data."""
    return (slice(start, start + BLOCK_ROWS) for start in range(0, n, BLOCK_ROWS))


def map_blocks(work: Callable[[slice], T], n: int) -> Iterator[T]:
    """`work` on each block of rows, in order.

    A block to each core beats threads within BLAS, which leave the casting and copying to one.
    """
    with _blas().limit(limits=1), ThreadPoolExecutor(available_cores()) as pool:
        yield from pool.map(work, row_blocks(n))


_blas = cache(ThreadpoolController)


@dataclass(frozen=True)
class Pixels:
    """Square images, one to a row. The model's input is `values / scale`, from 0 to 1.

    The values stay in bytes where they can, an eighth of the memory of float64.
    """

    values: Array  # (images, pixels)
    scale: float = 1.0

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Array | slice) -> "Pixels":
        return Pixels(self.values[rows], self.scale)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def side(self) -> int:
        return isqrt(self.width)

    def scaled(self, columns: Array | None = None, dtype: type = np.float64) -> Array:
        """The model's input as a new array, with the given columns or all."""
        values = self.values if columns is None else self.values.take(columns, axis=1)
        scaled: Array = values.astype(dtype)
        scaled /= self.scale
        return scaled

    def blocks(self, columns: Array | None = None) -> Iterator[tuple[slice, Array]]:
        """The model's input, a block of rows at a time."""
        return ((rows, self[rows].scaled(columns)) for rows in row_blocks(len(self)))

    def times_lit(self) -> Array:
        """For each pixel, the number of images in which it is not blank."""
        counts = np.zeros(self.width, dtype=np.int64)
        for rows in row_blocks(len(self)):
            counts += (self.values[rows] != 0).sum(axis=0, dtype=np.uint16)
        return counts

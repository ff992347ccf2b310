"""The matrix type that passes from data to models, and work on it in blocks of rows."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from math import isqrt
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from digitlab.cores import available_cores

Array = NDArray[Any]
Map = Callable[..., Iterator[Any]]

BLOCK_ROWS = 1024
CACHED_ROWS = 128  # for work of many steps on each image, whose arrays then stay in the cache
READ_ONLY = "the pixels are read-only. Change a copy: np.array(X)."


class Pixels(NDArrayOperatorsMixin):
    """A read-only matrix of floats that is stored as `stored / scale`, in bytes where it can be.

    That takes an eighth of the memory. Choosing rows or columns keeps it so. Any other use, by
    NumPy, scikit-learn or statsmodels, sees an ordinary float64 array.
    """

    # Libraries ask for these often. Any other attribute of an array costs a copy in floats.
    ndim, dtype, device = 2, np.dtype(float), "cpu"

    def __init__(self, stored: Array, scale: float = 1.0) -> None:
        self.stored, self.scale = stored, scale

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.stored.shape)

    @property
    def side(self) -> int:
        return isqrt(self.shape[1])

    def __len__(self) -> int:
        return len(self.stored)

    def __iter__(self) -> Iterator[Array]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"Pixels of shape {self.shape}" + (
            f"\n{self.scaled()}" if self.stored.size < 1000 else ""
        )

    def __getitem__(self, key: Any) -> Any:
        part = self.stored[key]
        if part.ndim == 2:
            by_row = part.strides[1] == part.itemsize  # as a slice is, which then needs no copy
            return Pixels(part if by_row else np.ascontiguousarray(part), self.scale)
        values = np.divide(part, self.scale, dtype=float)
        return _read_only(values) if part.ndim else values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError(READ_ONLY)
        return self.scaled().astype(dtype or float, copy=False)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        targets = inputs[:1] if method == "at" else options.get("out", ())
        if any(isinstance(target, Pixels) for target in targets):
            raise ValueError(READ_ONLY)
        arrays = (x.scaled() if isinstance(x, Pixels) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(_read_only(self.scaled()), name)

    def scaled(self, columns: Array | None = None) -> Array:
        """A new float64 array, of the given columns or all."""
        stored = self.stored if columns is None else self.stored[:, columns]
        return np.asarray(np.divide(stored, self.scale, dtype=float, order="C"))

    def times_lit(self) -> Array:
        """For each column, the number of rows in which it is not 0."""
        counts = np.zeros(self.shape[1], dtype=np.int64)
        for rows in row_blocks(len(self)):
            counts += (self.stored[rows] != 0).sum(axis=0, dtype=np.uint16)
        return counts


def _read_only(copy: Array) -> Array:
    """A change to a copy of the pixels would be lost without a word."""
    copy.flags.writeable = False
    return copy


def row_blocks(n: int, size: int = BLOCK_ROWS) -> list[slice]:
    """Slices small enough to stay in cache, so that memory does not grow with the data."""
    return [slice(start, start + size) for start in range(0, n, size)]


@contextmanager
def threads(n_jobs: int | None, x: Pixels) -> Iterator[Map]:
    """A `map` that shares work on `x` between `n_jobs` cores (None or -1: all), keeping its order.

    A block to each core beats threads within BLAS, which leave the casting and copying to one.
    It also makes every sum come out the same for any number of cores.
    """
    if x.stored.size < 50_000:  # less work than starting a thread
        yield map
        return
    cores = max(1, n_jobs if n_jobs and n_jobs > 0 else available_cores() + 1 + (n_jobs or -1))
    with _one_blas_thread(), ThreadPoolExecutor(cores) as pool:
        yield pool.map if cores > 1 else map


def map_blocks[T](
    work: Callable[[slice], T], x: Pixels, n_jobs: int | None, size: int = BLOCK_ROWS
) -> Iterator[T]:
    """`work` on each block of the rows of `x`, in order."""
    with threads(n_jobs, x) as parallel_map:
        yield from parallel_map(work, row_blocks(len(x), size))


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's. Only the fit that set it may put it back."""
    with ExitStack() as stack:
        with _blas_lock:
            if any(library["num_threads"] > 1 for library in _blas().info()):
                stack.enter_context(_blas().limit(limits=1))
        yield


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


_blas_lock = threading.Lock()

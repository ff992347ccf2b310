"""The rows of a logistic fit: centred, with a column of ones, and made a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from digitlab.arrays import Array, Map, Pixels, row_blocks

T = TypeVar("T")

KEPT_CELLS = 50_000_000  # a design up to this size is made once; a larger one stays in bytes


@dataclass(frozen=True)
class Design:
    """Constant columns are left out, as their weight is 0. Centring only moves the intercept."""

    x: Pixels
    rows: Array  # of x
    columns: Array  # of x
    centre: Array
    spread: Array  # of each column, from its lowest value to its highest
    share: Map
    made: Array | None = None  # the rows themselves, if they were taken from a kept design

    @classmethod
    def of(cls, x: Pixels, share: Map) -> Self:
        def summary(rows: slice) -> tuple[Array, Array, Array]:
            block = x.stored[rows]
            total = block.sum(axis=0, dtype=np.uint32 if block.dtype == np.uint8 else float)
            return block.min(axis=0), block.max(axis=0), total

        low, high, total = np.array(list(share(summary, row_blocks(len(x)))), float).swapaxes(0, 1)
        spread, centre = high.max(axis=0) - low.min(axis=0), total.sum(axis=0) / len(x)
        if x.stored.dtype != np.float64:
            centre = centre.astype(np.float32)
        columns = np.flatnonzero(spread)
        return cls(x, np.arange(len(x)), columns, centre[columns], spread[columns], share)

    @property
    def n(self) -> int:
        return len(self.rows)

    @property
    def width(self) -> int:
        return len(self.columns) + 1

    @property
    def fast(self) -> type:
        """The precision to work in."""
        fits = len(self.x) * self.width > 50_000 and self.spread.max(initial=0) < 1e12
        return np.float32 if fits else np.float64

    @property
    def units(self) -> Array:
        """What a gradient of 1 comes to here. On a huge column, rounding allows no finer one."""
        return np.append(np.maximum(self.x.scale, 1e-3 * self.spread), 1)

    def penalty(self, C: float) -> Array:
        return np.append(np.full(len(self.columns), self.x.scale**2 / C), 0)

    def in_original_units(self, weights: Array) -> tuple[Array, Array]:
        slopes = np.zeros((len(weights), self.x.shape[1]))
        slopes[:, self.columns] = weights[:, :-1] * self.x.scale
        return slopes, weights[:, -1] - weights[:, :-1] @ self.centre

    def in_own_units(self, slopes: Array, intercepts: Array) -> Array:
        weights = slopes[:, self.columns] / self.x.scale
        return np.column_stack([weights, intercepts + weights @ self.centre])

    def subset(self, rows: Array) -> Self:
        made = None if self._kept is None else self._kept.take(rows, axis=0)
        return replace(self, rows=self.rows[rows], made=made)

    def block(self, rows: slice | Array, dtype: type) -> Array:
        if dtype is self.fast and self._kept is not None:
            return self._kept[rows]
        return self._made(rows, np.empty((len(self.rows[rows]), self.width), dtype))

    def each(self, work: Callable[[slice, Array], T], dtype: type) -> Iterator[T]:
        """`work` on each block, in order."""
        self.block(slice(0), dtype)  # what is kept is made here, and not within a worker
        return self.share(lambda rows: work(rows, self.block(rows, dtype)), self._blocks)

    @cached_property
    def _blocks(self) -> list[slice]:
        return row_blocks(self.n, max(256, 1_000_000 // self.width))

    @cached_property
    def _kept(self) -> Array | None:
        if self.made is not None or self.n * self.width > KEPT_CELLS:
            return self.made
        whole: Array = np.empty((self.n, self.width), self.fast)
        list(self.share(lambda rows: self._made(rows, whole[rows]), self._blocks))
        return whole

    def _made(self, rows: slice | Array, block: Array) -> Array:
        stored = self.x.stored[rows if self.n == len(self.x) else self.rows[rows]]
        if len(self.columns) < stored.shape[1]:
            stored = stored.take(self.columns, axis=1)
        # Subtracting comes first, so that a column far from 0 keeps its digits in float32.
        np.subtract(stored, self.centre, block[:, :-1], dtype=np.result_type(self.centre, block))
        block[:, -1] = 1
        return block

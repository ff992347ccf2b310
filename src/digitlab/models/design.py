"""The rows of a logistic fit: centred, with a column of ones, and made a block at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from digitlab.errors import TOO_LARGE, FitError
from digitlab.models.pixels import Array, Map, Pixels, row_blocks

KEPT_CELLS = 50_000_000  # a design up to this size is made once; a larger one stays in bytes
HUGE = 1000  # the spread of a column, past which its gradient is judged by its size


@dataclass(frozen=True)
class Design:
    """Constant columns are left out, as their weight is 0. Centring only moves the intercept."""

    x: Pixels
    rows: Array  # of x
    columns: Array  # of x
    centre: Array
    spread: Array  # of each column, from its lowest value to its highest
    typical: Array  # the same, or else how far from the centre the rows in doubt lie
    parallel_map: Map
    precise: bool = False  # whether all work is in float64
    made: Array | None = None  # the rows themselves, if they were taken from a kept design

    @classmethod
    def of(cls, x: Pixels, parallel_map: Map) -> Self:
        def summary(rows: slice) -> tuple[Array, Array, Array]:
            block = x.stored[rows]
            total = block.sum(axis=0, dtype=np.uint32 if block.dtype == np.uint8 else float)
            return block.min(axis=0), block.max(axis=0), total

        summaries = list(parallel_map(summary, row_blocks(len(x))))
        low, high, total = np.array(summaries, float).swapaxes(0, 1)
        spread, centre = high.max(axis=0) - low.min(axis=0), total.sum(axis=0) / len(x)
        if spread.max() > 1e100:
            raise FitError(TOO_LARGE)
        if x.stored.dtype != np.float64:
            centre = centre.astype(np.float32)
        columns = np.flatnonzero(spread)
        centre, spread = centre[columns], spread[columns]
        return cls(x, np.arange(len(x)), columns, centre, spread, spread, parallel_map)

    def around(self, doubt: Array) -> Self:
        """Centred and measured on the rows as `doubt` weighs them.

        An outlier that is classed with confidence then has no say in either.
        """
        doubt, blocks = doubt / doubt.sum(), self._blocks
        centre = sum(doubt[rows] @ self.x.stored[rows].take(self.columns, 1) for rows in blocks)
        moved = replace(self, centre=np.asarray(centre), precise=True)
        distance = sum(moved.each(lambda rows, block: doubt[rows] @ np.abs(block), np.float64))
        return replace(moved, typical=np.asarray(distance)[:-1], made=moved._kept)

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
        return np.float32 if fits and not self.precise else np.float64

    @property
    def has_huge_column(self) -> bool:
        return bool((self.spread > HUGE * self.x.scale).any())

    @property
    def units(self) -> Array:
        """What a gradient of 1 comes to here. On a huge column, rounding allows no finer one."""
        return np.append(np.maximum(self.x.scale, self.typical / HUGE), 1)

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

    def each[T](self, work: Callable[[slice, Array], T], dtype: type) -> Iterator[T]:
        """`work` on each block, in order."""
        self.block(slice(0), dtype)  # what is kept is made here, and not within a worker
        return self.parallel_map(lambda rows: work(rows, self.block(rows, dtype)), self._blocks)

    @cached_property
    def _blocks(self) -> list[slice]:
        return row_blocks(self.n, max(256, 1_000_000 // self.width))

    @cached_property
    def _kept(self) -> Array | None:
        if self.made is not None or self.n * self.width > KEPT_CELLS:
            return self.made
        whole: Array = np.empty((self.n, self.width), self.fast)
        list(self.parallel_map(lambda rows: self._made(rows, whole[rows]), self._blocks))
        return whole

    def _made(self, rows: slice | Array, block: Array) -> Array:
        stored = self.x.stored[rows if self.n == len(self.x) else self.rows[rows]]
        if len(self.columns) < stored.shape[1]:
            stored = stored.take(self.columns, axis=1)
        # Subtracting comes first, so that a column far from 0 keeps its digits in float32.
        np.subtract(stored, self.centre, block[:, :-1], dtype=np.result_type(self.centre, block))
        block[:, -1] = 1
        return block

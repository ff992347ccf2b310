"""An accuracy with its uncertainty."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from statsmodels.stats.proportion import proportion_confint


@dataclass(frozen=True)
class Proportion:
    """`count` of `n`, with its 95% Wilson interval."""

    count: int
    n: int

    @classmethod
    def of(cls, is_right: Any) -> Self:
        return cls(int(np.sum(is_right)), len(is_right))

    @property
    def value(self) -> float:
        return self.count / self.n

    @property
    def interval(self) -> tuple[float, float]:
        low, high = proportion_confint(self.count, self.n, method="wilson")
        return round(float(low), 12), round(float(high), 12)  # so that an end at 0 or 1 is exact

    def overlaps(self, other: "Proportion") -> bool:
        (low, high), (other_low, other_high) = self.interval, other.interval
        return low <= other_high and other_low <= high

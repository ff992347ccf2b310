"""An accuracy with its uncertainty, and what it must beat."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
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

    def columns(self, name: str = "Accuracy") -> dict[str, float]:
        """As percentages, for a line of a table."""
        low, high = self.interval
        return {f"{name} (%)": 100 * self.value, "Low (%)": 100 * low, "High (%)": 100 * high}


@dataclass(frozen=True)
class Accuracy(Proportion):
    """With its baseline: that of always giving the training rows' `commonest` answer."""

    commonest: Any
    baseline: Proportion
    balanced: float | None  # the mean of the classes' recalls, if the classes are uneven
    n_classes: int
    is_constant: bool  # whether the model gave every row one answer
    right: NDArray[np.bool_] = field(compare=False, repr=False)  # for each row

    @property
    def beats_baseline(self) -> bool:
        return self.interval[0] > self.baseline.value

    def columns(self, name: str = "Accuracy") -> dict[str, float]:
        columns = super().columns(name) | {"Baseline (%)": 100 * self.baseline.value}
        if self.balanced is not None:
            columns["Balanced (%)"] = 100 * self.balanced
        return columns


def scored(y: Any, predicted: Any, y_train: Any) -> Accuracy:
    """An accuracy, with its 95% Wilson interval and its baseline.

    The result has `value`, `interval`, `count` and `n`, and `right` for each row. `baseline` is
    the same for always giving the commonest answer. `balanced` is the mean of the classes'
    recalls, if the commonest has over twice the training rows of the rarest. `columns(name)`
    gives all of it as a line of a table.

    Parameters
    ----------
    y, predicted
        The true and the predicted labels.
    y_train
        The training labels, which set the baseline.

    Examples
    --------
    >>> accuracy = scored([1, 1, 2, 2], [1, 1, 2, 1], y_train=[1, 1, 2])
    >>> print(accuracy.value, accuracy.baseline.value, np.round(accuracy.interval, 2))
    0.75 0.5 [0.3  0.95]
    """
    y, predicted = np.asarray(y), np.asarray(predicted)
    classes, sizes = np.unique(y_train, return_counts=True)
    right, commonest, balanced = y == predicted, classes.tolist()[sizes.argmax()], None
    if sizes.max() > 2 * sizes.min():
        balanced = float(np.mean([right[y == label].mean() for label in np.unique(y)]))
    return Accuracy(
        int(right.sum()),
        len(y),
        commonest,
        Proportion.of(y == commonest),
        balanced,
        len(classes),
        is_constant=bool((predicted == predicted[0]).all()),
        right=right,
    )

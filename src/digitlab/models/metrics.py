"""Scoring a classifier: confusion counts, intervals, curves and comparisons."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from digitlab.arrays import Array


@dataclass(frozen=True)
class Proportion:
    """`count` of `n`, with its 95% Wilson interval."""

    count: int
    n: int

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


@dataclass(frozen=True)
class Confusion:
    """True classes in rows, predictions in columns. For two classes: [[TN, FP], [FN, TP]]."""

    counts: Array

    @property
    def accuracy(self) -> Proportion:
        return Proportion(int(self.counts.trace()), int(self.counts.sum()))

    @property
    def recall(self) -> Array:
        return self._share_right(axis=1)

    @property
    def precision(self) -> Array:
        """NaN for a class that is never predicted."""
        return self._share_right(axis=0)

    def _share_right(self, axis: int) -> Array:
        totals = self.counts.sum(axis=axis)
        return np.asarray(self.counts.diagonal() / np.where(totals, totals, np.nan))

    def commonest_mistakes(self, n: int) -> list[tuple[int, int]]:
        """Up to n (true, predicted) cells off the diagonal, fullest first."""
        wrong = self.counts - np.diag(self.counts.diagonal())
        return [divmod(int(i), len(wrong)) for i in largest(wrong.ravel(), n) if wrong.flat[i]]


@dataclass(frozen=True)
class Curves:
    """What moving the threshold on a score does."""

    roc: tuple[Array, Array]  # false positive rate, recall
    precision_recall: tuple[Array, Array]  # recall, precision
    auc: float
    average_precision: float


@dataclass(frozen=True)
class McNemar:
    """Two classifiers on the same rows. Only rows that exactly one gets right tell them apart."""

    only_first: int
    only_second: int

    @property
    def p(self) -> float:
        """Exact and two-sided."""
        fewer, n = min(self.only_first, self.only_second), self.only_first + self.only_second
        return min(1.0, 2 * float(bdtr(fewer, n, 0.5)))


def confusion(truth: Array, predicted: Array, n_classes: int = 2) -> Confusion:
    cells = np.bincount(truth.astype(int) * n_classes + predicted, minlength=n_classes**2)
    return Confusion(cells.reshape(n_classes, n_classes))


def curves(is_target: Array, scores: Array) -> Curves:
    false_rate, true_rate, _ = metrics.roc_curve(is_target, scores)
    precision, recall, _ = metrics.precision_recall_curve(is_target, scores)
    auc, average = metrics.auc(false_rate, true_rate), -np.diff(recall) @ precision[:-1]
    return Curves((false_rate, true_rate), (recall, precision), float(auc), float(average))


def mcnemar(truth: Array, first: Array, second: Array) -> McNemar:
    counts = confusion(first == truth, second == truth).counts
    return McNemar(int(counts[1, 0]), int(counts[0, 1]))


def pair_accuracy(margins: Array, y: Array) -> dict[tuple[int, int], Proportion]:
    """Each pair's accuracy on the rows of its two classes, from `Pairwise.margins`."""
    classes = range(margins.shape[1])
    # A score of exactly 0 is a vote for the pair's first class.
    right = (margins > 0) | ((margins == 0) & (y[:, None] < np.array(classes)))
    wins, sizes = np.array([right[y == a].sum(axis=0) for a in classes]), np.bincount(y)
    return {
        (a, b): Proportion(int(wins[a, b] + wins[b, a]), int(sizes[a] + sizes[b]))
        for a in classes
        for b in classes[a + 1 :]
    }


def largest(values: Array, n: int, among: Array | None = None) -> Array:
    """Positions of the n largest values where `among` holds, largest first. NaN never ranks."""
    rows = np.flatnonzero(~np.isnan(values) & (True if among is None else among))
    return rows[np.argsort(-values[rows], kind="stable")[:n]]

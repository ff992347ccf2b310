"""L2-penalised logistic regression, for all classes at once or for each pair."""

from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax
from sklearn.utils.validation import check_consistent_length

from digitlab.models.linear import (
    LinearClassifier,
    check_number,
    checked,
    linear_scores,
    positions_of,
)
from digitlab.models.newton import solve
from digitlab.models.pixels import Array, Pixels, threads


class LogisticClassifier(LinearClassifier):
    """Multinomial logistic regression, run to its optimum.

    It minimises C Σᵢ −log softmax(Wxᵢ + c)[yᵢ] + ½‖W‖². Of two classes it penalises the one
    vector `coef_`, as scikit-learn's `LogisticRegression(alpha=1 / C)` does.

    Parameters
    ----------
    C
        The smaller it is, the stronger the penalty.
    n_jobs
        The most cores to use. By default, all. It never changes a result.
    warm_start
        Whether a fit starts from the last one. That shortens the way to the same optimum.
    class_weight
        `"balanced"`, or a dict of weights by label.

    Attributes
    ----------
    coef_, intercept_, weights_, biases_
        As for `LeastSquaresClassifier`.

    Examples
    --------
    >>> model = LogisticClassifier(C=0.1).fit(train.X, train.y)
    >>> print(round(model.score(test.X, test.y), 2), model.predict_proba(test.X).shape)
    0.89 (2000, 10)
    """

    def __init__(
        self,
        C: float = 1,
        n_jobs: int | None = None,
        warm_start: bool = False,
        class_weight: Any = None,
    ):
        self.C, self.n_jobs, self.warm_start = C, n_jobs, warm_start
        self.class_weight = class_weight

    def _fit(self, x: Pixels, y: Array, weight: Array | None) -> tuple[Array, Array]:
        check_number(self.C, "C", 0, np.inf)
        n_classes, last = len(self.classes_), getattr(self, "weights_", None)
        is_warm = self.warm_start and last is not None and last.shape == (n_classes, x.shape[1])
        start = (self.coef_, self.intercept_) if is_warm else None
        with threads(self.n_jobs, x) as parallel_map:
            w, c = solve(x, y, self._balanced(y, weight), self.C, parallel_map, start)
        return (w, c) if len(w) > 1 else (np.vstack([-w, w]) / 2, np.append(-c, c) / 2)

    def predict_proba(self, X: Any) -> Array:
        """A column of probabilities for each class."""
        return self._by_block(X, lambda scores: softmax(scores, axis=1))

    def predict_log_proba(self, X: Any) -> Array:
        return self._by_block(X, lambda scores: log_softmax(scores, axis=1))

    def _of_second(self, values: Array) -> Array:
        return np.diff(values, axis=0) if len(self.classes_) == 2 else values


class PairwiseClassifier(LinearClassifier):
    """A logistic regression for each pair of classes, on that pair's rows, and then a vote.

    Tied votes go to the largest summed score, as in `OneVsOneClassifier`.

    Parameters
    ----------
    C
        The smaller it is, the stronger the penalty.
    n_jobs
        The most cores to use. By default, all. It never changes a result.
    class_weight
        `"balanced"`, which holds within each pair, or a dict of weights by label.

    Attributes
    ----------
    pairs_, estimators_
        The pairs (a, b), and the classifier of each. A positive score is a vote for b.
    weights_, biases_
        Those of each pair.

    Examples
    --------
    >>> model = PairwiseClassifier().fit(train.X, train.y)
    >>> print(model.pairs_[:3], round(model.score(test.X, test.y), 2))
    [(0, 1), (0, 2), (0, 3)] 0.92
    """

    def __init__(self, C: float = 1, n_jobs: int | None = None, class_weight: Any = None):
        self.C, self.n_jobs, self.class_weight = C, n_jobs, class_weight

    @property
    def pairs_(self) -> list[tuple[Any, Any]]:
        return list(combinations(self.classes_.tolist(), 2))

    @property
    def estimators_(self) -> list[LogisticClassifier]:
        """As `OneVsOneClassifier` has them: one for each pair (a, b), with 0 for a and 1 for b."""
        halves = np.array([-0.5, 0.5])
        return [
            LogisticClassifier.from_weights(np.arange(2), np.outer(halves, w), halves * c)
            for w, c in zip(self.weights_, self.biases_, strict=True)
        ]

    def _fit(self, x: Pixels, y: Array, weight: Array | None) -> tuple[Array, Array]:
        check_number(self.C, "C", 0, np.inf)
        pairs = list(combinations(range(len(self.classes_)), 2))

        def fit_pair(pair: tuple[int, int]) -> tuple[Array, Array]:
            rows = np.flatnonzero((y == pair[0]) | (y == pair[1]))
            own = self._balanced(y[rows], None if weight is None else weight[rows])
            return solve(
                x[rows], y[rows] == pair[1], own, self.C, map if pairs[1:] else parallel_map
            )

        # Each core takes whole fits, which wait for each other less than blocks of rows do.
        with threads(self.n_jobs, x) as parallel_map:
            fits = list((parallel_map if pairs[1:] else map)(fit_pair, pairs))
        return np.vstack([w for w, _ in fits]), np.hstack([c for _, c in fits])

    def margins(self, X: Any, y: Any) -> pd.DataFrame:
        """A line for each row and each pair that its class is in.

        `margin` is the score towards the row's own class, and `right` whether that class won.
        """
        x, own, n = checked(self, X), positions_of(y, self.classes_), len(self.classes_)
        check_consistent_length(x.stored, own)
        first, second = np.triu_indices(n, 1)
        # For each class, its contests in the order of the pairs.
        contests = np.array([np.flatnonzero((first == c) | (second == c)) for c in range(n)])
        pair, scores = contests[own], np.empty((len(own), n - 1))
        for c in np.unique(own):
            weights, biases = self.weights_[contests[c]], self.biases_[contests[c]]
            scores[own == c] = linear_scores(x[own == c], weights, biases, self.n_jobs)
        is_second = second[pair] == own[:, None]
        columns = {
            "row": np.arange(len(own), dtype=np.int32).repeat(n - 1),
            "pair": pair.ravel().astype(np.int16),
            "margin": np.where(is_second, scores, -scores).ravel(),
            "right": ((scores > 0) == is_second).ravel(),
        }
        return pd.DataFrame(columns, copy=False)

    def _ranking(self, scores: Array) -> Array:
        """The votes, plus less than half a vote for the summed score."""
        first, second = (
            np.eye(len(self.classes_))[i] for i in np.triu_indices(len(self.classes_), 1)
        )
        summed = scores @ (second - first)
        votes = first.sum(axis=0) + (scores > 0) @ (second - first)
        return np.asarray(votes + summed / (3 * (np.abs(summed) + 1)))

"""What the classifiers share: scikit-learn's conventions, and scores that are linear in the row."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    assert_all_finite,
    check_array,
    check_consistent_length,
    check_is_fitted,
    check_scalar,
    column_or_1d,
    validate_data,
)

from digitlab.errors import FitError
from digitlab.models.pixels import Array, Pixels, map_blocks

Finish = Callable[[Array], Array]


def checked(estimator: BaseEstimator, X: Any, *, reset: bool = False) -> Pixels:
    """Any numeric table. Bytes stay bytes. `reset` is for `fit`, and records its columns."""
    if not reset:
        check_is_fitted(estimator)
    if isinstance(X, Pixels):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return X
    dtypes = [np.float64, np.float32, np.uint8]
    X = validate_data(estimator, X, reset=reset, dtype=dtypes, accept_sparse="csr")
    return Pixels(X.toarray() if issparse(X) else X)


def check_number(value: Any, name: str, low: float, high: float, ends: str = "neither") -> None:
    check_scalar(value, name, Real, min_val=low, max_val=high, include_boundaries=ends)
    if np.isnan(value):
        raise ValueError(f"{name} must be a number, not NaN.")


class LinearClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Scores s = Wx + c, one for each class, of which the largest wins.

    `weights_` and `biases_` hold W and c. `coef_`, `intercept_` and `decision_function` are the
    same, except that of two classes they give only the second's, as in scikit-learn.
    """

    classes_: Array
    weights_: Array
    biases_: Array
    n_jobs: int | None = None
    class_weight: Any = None

    @classmethod
    def from_weights(cls, classes: Array, weights: Array, biases: Array) -> Self:
        """A classifier that was fitted elsewhere."""
        model = cls()
        model.classes_, model.weights_, model.biases_ = classes, weights, biases
        model.n_features_in_ = weights.shape[1]
        return model

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight 2 counts as two rows. One of weight 0 is left out."""
        x = checked(self, X, reset=True)
        labels = validate_data(self, y=y, reset=False) if y is None else column_or_1d(y, warn=True)
        check_consistent_length(x.stored, labels)
        assert_all_finite(labels, input_name="y")
        check_classification_targets(labels)
        weight = None if sample_weight is None else _checked_weights(sample_weight, len(labels))
        if self.class_weight not in (None, "balanced"):
            weight = _checked_weights(by_class(self.class_weight, labels, weight), len(labels))
        if weight is not None and not weight.all():
            x, labels, weight = x[weight > 0], labels[weight > 0], weight[weight > 0]
        self.classes_, positions = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise FitError(f"there must be two classes or more, not one class ({labels[0]}).")
        self.weights_, self.biases_ = self._fit(x, positions, weight)
        return self

    def _fit(self, x: Pixels, y: Array, weight: Array | None) -> tuple[Array, Array]:
        raise FitError("this model was loaded from its weights, and has no method of fitting.")

    def _balanced(self, y: Array, weight: Array | None) -> Array | None:
        """Each fit balances its own rows, which for a pair are not all of them."""
        return by_class("balanced", y, weight) if self.class_weight == "balanced" else weight

    def scores(self, X: Any) -> Array:
        """A column of scores for each class, even of two. For a vote, a column for each pair."""
        return self._by_block(X)

    def decision_function(self, X: Any) -> Array:
        """A value for each class, of which the largest wins. Of two classes, only the second's."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            return self._by_block(X, lambda scores: self._of_second(scores.T)[0])
        return self._by_block(X, self._ranking)

    def predict(self, X: Any) -> Array:
        """The class of each row."""
        positions = self._by_block(X, lambda scores: self._ranking(scores).argmax(axis=1))
        return np.asarray(self.classes_[positions])

    @property
    def coef_(self) -> Array:
        return self._of_second(self.weights_)

    @property
    def intercept_(self) -> Array:
        return self._of_second(self.biases_)

    @property
    def n_parameters_(self) -> int:
        """The numbers that were fitted. A dropped or constant column has weights of exactly 0."""
        return int(np.count_nonzero(self.weights_)) + len(self.biases_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _of_second(self, values: Array) -> Array:
        return values[-1:] if len(self.classes_) == 2 else values

    def _ranking(self, scores: Array) -> Array:
        """A value for each class, of which the largest wins."""
        return scores

    def _by_block(self, X: Any, finish: Finish = np.asarray) -> Array:
        x = checked(self, X)
        return linear_scores(x, self.weights_, self.biases_, self.n_jobs, finish)


def positions_of(y: Any, classes: Array) -> Array:
    """Of each label among a fitted model's classes."""
    labels = column_or_1d(y)
    if len(unseen := labels[~np.isin(labels, classes)]):
        raise FitError(f"the model was not fitted on the label {unseen.tolist()[0]!r}.")
    return np.asarray(np.searchsorted(classes, labels))


def by_class(class_weight: Any, y: Array, weight: Array | None) -> Array:
    """Each row's weight times that of its class."""
    classes, positions = np.unique(y, return_inverse=True)
    factors = compute_class_weight(class_weight, classes=classes, y=y, sample_weight=weight)
    return np.asarray(factors[positions] * (1 if weight is None else weight))


def _checked_weights(given: Any, n: int) -> Array:
    given = np.full(n, given) if isinstance(given, Real) else given
    weight: Array = check_array(
        given, dtype=float, ensure_2d=False, ensure_non_negative=True, input_name="sample_weight"
    )
    if weight.shape != (n,):
        raise ValueError(f"sample_weight must have the shape ({n},), not {weight.shape}.")
    if not weight.any():
        raise ValueError("every weight is zero.")
    return weight


def linear_scores(
    x: Pixels, weights: Array, biases: Array, n_jobs: int | None, finish: Finish = np.asarray
) -> Array:
    """x Wᵀ + c, a block of rows at a time. `finish` may reduce each block before it is kept."""
    columns = np.ascontiguousarray(weights.T) / x.scale

    def block(rows: slice) -> Array:
        return finish(x.stored[rows].astype(float, copy=False).dot(columns) + biases)

    return np.concatenate(list(map_blocks(block, x, n_jobs)))

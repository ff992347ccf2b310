"""Backward elimination as a scikit-learn feature selector."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from digitlab.arrays import Array, Pixels, threads
from digitlab.models.elimination import eliminate
from digitlab.models.least_squares import coefficient_table, lit_enough
from digitlab.models.linear import check_number, checked, linear_scores
from digitlab.models.normal_equations import least_squares
from digitlab.models.products import cross_products


class BackwardElimination(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Remove the column with the largest p-value, refit, and stop when none is above `alpha`.

    The model is least squares with an intercept, on any numeric target. Columns that
    `LeastSquaresClassifier` would drop are never candidates. Of tied columns the first goes.

    `path_` describes every model from the full one to the intercept alone, by its size.
    """

    def __init__(self, alpha: float = 0.05, min_lit_images: int = 1, n_jobs: int | None = None):
        self.alpha, self.min_lit_images, self.n_jobs = alpha, min_lit_images, n_jobs

    def fit(self, X: Any, y: Any) -> Self:
        check_number(self.alpha, "alpha", 0, 1)
        x = checked(self, X, reset=True)
        target = validate_data(self, y=y, reset=False) if y is None else column_or_1d(y, warn=True)
        products = cross_products(x, self._numbers(x, target[:, None]), self.n_jobs)
        with threads(1, x):
            self.full_ = least_squares(products, lit_enough(products, self.min_lit_images))
            self.steps_ = steps = eliminate(products, self.full_, 0)
            self.solution_ = least_squares(products, steps.kept(self.alpha))
        self.path_ = pd.DataFrame(
            {"largest_p": steps.largest_p, "aic": steps.aic, "bic": steps.bic},
            pd.Index(steps.n_pixels, name="n_features"),
        )
        self.removal_order_ = steps.removed
        return self

    def summary(self, full: bool = False) -> pd.DataFrame:
        """The reduced model's coefficients, or the full one's. Selection flatters p-values."""
        support = self.get_support()
        if full:
            return coefficient_table(self, 0, self.full_)
        return coefficient_table(self, 0, self.solution_)[np.append(True, support)]

    def scores(self, X: Any) -> pd.DataFrame:
        """What the `full` and the `reduced` model predict for each row."""
        x, fits = checked(self, X), (self.full_, self.solution_)
        weights, intercepts = (
            np.vstack([f.weights for f in fits]),
            np.hstack([f.intercepts for f in fits]),
        )
        return pd.DataFrame(
            linear_scores(x, weights, intercepts, self.n_jobs), columns=["full", "reduced"]
        )

    def n_kept(self, alpha: float) -> int:
        """How many columns another level would keep."""
        check_is_fitted(self)
        return len(self.steps_.kept(alpha))

    def count_right(self, X: Any, y: Any) -> pd.Series:
        """For each model on the path, the number of rows in which it predicts the sign of `y`."""
        right = self.steps_.right(checked(self, X), np.asarray(y) > 0, self.n_jobs)
        return pd.Series(right, self.path_.index)

    def support_for_each(self, X: Any, targets: Any) -> Array:
        """`fit(X, y).get_support()` for each column y of `targets`, from one pass over `X`."""
        x = X if isinstance(X, Pixels) else Pixels(check_array(X))
        products = cross_products(x, self._numbers(x, targets), self.n_jobs)
        with threads(self.n_jobs, x) as share:
            full = least_squares(products, lit_enough(products, self.min_lit_images))
            kept = share(
                lambda i: eliminate(products, full, i).kept(self.alpha), range(len(full.rss))
            )
            return np.array([np.isin(np.arange(x.shape[1]), columns) for columns in kept])

    def _numbers(self, x: Pixels, targets: Any) -> Array:
        check_consistent_length(x.stored, targets)
        return np.asarray(check_array(targets, dtype=[float, np.int8], input_name="y"))

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.solution_.kept)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

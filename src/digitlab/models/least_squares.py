"""Least squares as a classifier."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.utils.validation import check_is_fitted

from digitlab.errors import FitError
from digitlab.models.leave_one_out import leave_one_out
from digitlab.models.linear import LinearClassifier, check_number
from digitlab.models.normal_equations import LeastSquares, least_squares, two_sided_p
from digitlab.models.pixels import Array, Pixels, threads
from digitlab.models.products import CrossProducts, cross_products, signs


class LeastSquaresClassifier(LinearClassifier):
    """For each class, minimise ‖y − β₀ − Xβ‖² + ridge ‖β‖², with y = +1 for it and −1 otherwise.

    One pass over the rows fits all classes. Columns that are non-zero in fewer than
    `min_lit_images` rows are dropped. Without a ridge, so is each that the intercept and earlier
    columns determine, as in R's `lm`. `kept_` and `aliased_` list those kept and those so dropped.

    Given several ridges, it takes as `ridge_` the one with the least leave-one-out error.
    `loo_error_` has the error of each, and `loo_scores_` each row's scores from a fit without it.
    """

    def __init__(
        self,
        ridge: Any = 0,
        min_lit_images: int = 1,
        n_jobs: int | None = None,
        class_weight: Any = None,
    ):
        self.ridge, self.min_lit_images = ridge, min_lit_images
        self.n_jobs, self.class_weight = n_jobs, class_weight

    def _fit(self, x: Pixels, y: Array, weight: Array | None) -> tuple[Array, Array]:
        several = np.ndim(self.ridge) > 0
        for ridge in self.ridge if several else [self.ridge]:
            check_number(ridge, "ridge", 0, np.inf, "neither" if several else "left")
        targets = signs(y[:, None] == np.arange(len(self.classes_)))
        weight = self._balanced(y, weight)
        products = cross_products(x, targets, weight, self.n_jobs)
        columns, self.ridge_ = lit_enough(products, self.min_lit_images), self.ridge
        if several:
            ridges = np.sort(np.asarray(self.ridge, dtype=float))[::-1]
            scores = leave_one_out(products, columns, ridges)
            errors = [np.average(s.argmax(axis=1) != y, weights=weight) for s in scores]
            self.loo_error_ = pd.Series(errors, ridges)
            best = int(self.loo_error_.argmin())  # of equals, the strongest
            self.ridge_, self.loo_scores_ = ridges[best], scores[best].copy()
        with threads(1, x):  # NumPy's and SciPy's threads would only wait for each other
            self.solution_ = least_squares(products, columns, self.ridge_)
        self.times_lit_ = products.times_lit
        self.kept_, self.aliased_ = self.solution_.kept, self.solution_.aliased
        self.rank_ = self.solution_.rank
        return self.solution_.weights, self.solution_.intercepts

    def position(self, k: Any) -> int:
        """Of the class `k` among `classes_`, for tests of its fit."""
        check_is_fitted(self, "solution_")
        if self.ridge_:
            raise FitError(
                "a ridge shrinks the coefficients, so they have no t-tests. Set it to 0."
            )
        if k not in self.classes_.tolist():
            raise FitError(f"k must be one of the classes {self.classes_.tolist()}, not {k!r}.")
        return int(self.classes_.tolist().index(k))

    def summary(self, k: Any) -> pd.DataFrame:
        """The coefficients for class `k`, with errors, t, p and 95% intervals. NaN if dropped."""
        target = self.position(k)
        return coefficient_table(self, target, self.solution_)


def lit_enough(products: CrossProducts, min_lit_images: int) -> Array:
    """The columns that are non-zero in enough rows."""
    check_number(min_lit_images, "min_lit_images", 1, np.inf, "left")
    if min_lit_images > (most := products.times_lit.max(initial=1)):
        raise FitError(
            f"min_lit_images must be at most {most:,} for these rows, not {min_lit_images:,}: "
            "no pixel would be left."
        )
    return np.flatnonzero(products.times_lit >= min_lit_images)


def coefficient_table(estimator: Any, target: int, fit: LeastSquares) -> pd.DataFrame:
    """A line for the intercept and for each column, by its name or else its number."""
    coef = np.append(fit.intercepts[target], fit.weights[target, fit.kept])
    error = fit.residual_sd[target] * fit.unit_errors
    margin = stdtrit(fit.df_residual, 0.975) * error
    names = getattr(estimator, "feature_names_in_", range(estimator.n_features_in_))
    table = np.full((1 + len(names), 6), np.nan)
    p = two_sided_p(coef / error, fit.df_residual)
    columns = coef, error, coef / error, p, coef - margin, coef + margin
    table[np.append(0, fit.kept + 1)] = np.column_stack(columns)
    return pd.DataFrame(table, ["intercept", *names], ["coef", "std_err", "t", "p", "low", "high"])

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

from digitlab.models import diagnostics
from digitlab.models.elimination import eliminate
from digitlab.models.least_squares import coefficient_table, feature_names, lit_enough
from digitlab.models.linear import check_number, checked, linear_scores
from digitlab.models.normal_equations import least_squares
from digitlab.models.pixels import Array, Pixels, threads
from digitlab.models.products import cross_products


class BackwardElimination(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Remove the column with the largest p-value, refit, and stop when none is above `alpha`.

    The model is least squares with an intercept, on any numeric target. Of tied columns the
    first goes. Columns that `LeastSquaresClassifier` would drop are never candidates.

    Parameters
    ----------
    alpha
        The largest p-value that a kept column may have.
    min_lit_images
        Columns that are non-zero in fewer rows are dropped.
    shuffles, random_state
        How many times to repeat the selection on a shuffled target, and with which seed.
    n_jobs
        The most cores to use. By default, all. It never changes a result.

    Attributes
    ----------
    removal_order_
        Every candidate column, in the order of removal, going on past `alpha`.
    path_
        The largest p-value, AIC and BIC of every model on the way, by its size.
    n_kept_by_chance_
        The number of columns kept for each shuffle.
    times_lit_
        For each column, the number of training rows in which it is not 0.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> print(BackwardElimination().fit(X, y).get_feature_names_out())
    ['sex' 'bmi' 'bp' 's1' 's2' 's5']
    """

    def __init__(
        self,
        alpha: float = 0.05,
        min_lit_images: int = 1,
        shuffles: int = 0,
        random_state: int = 0,
        n_jobs: int | None = None,
    ):
        self.alpha, self.min_lit_images, self.n_jobs = alpha, min_lit_images, n_jobs
        self.shuffles, self.random_state = shuffles, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """`y` is any numeric target."""
        x = checked(self, X, reset=True)
        target = validate_data(self, y=y, reset=False) if y is None else column_or_1d(y, warn=True)
        rng = np.random.default_rng(self.random_state)
        targets = np.column_stack(
            [target, *(rng.permutation(target) for _ in range(self.shuffles))]
        )
        check_number(self.alpha, "alpha", 0, 1)
        check_consistent_length(x.stored, targets)
        targets = check_array(targets, dtype=float, input_name="y")
        products = cross_products(x, targets, n_jobs=self.n_jobs)
        with threads(1, x):  # the steps are too small to share out
            self.full_ = full = least_squares(products, lit_enough(products, self.min_lit_images))
            self.steps_ = steps = eliminate(full, 0)
            self.solution_ = least_squares(products, steps.kept(self.alpha))
            by_chance = (eliminate(full, i) for i in range(1, 1 + self.shuffles))
            self.n_kept_by_chance_ = np.array([len(p.kept(self.alpha)) for p in by_chance], int)
        self.path_ = pd.DataFrame(
            {"largest_p": steps.largest_p, "aic": steps.aic, "bic": steps.bic},
            pd.Index(steps.n_pixels, name="n_features"),
        )
        self.removal_order_, self.times_lit_ = steps.removed, products.times_lit
        return self

    def summary(self, full: bool = False) -> pd.DataFrame:
        """The reduced model's coefficients, or the full one's. Selection flatters p-values."""
        support = self.get_support()
        if full:
            return coefficient_table(0, self.full_, feature_names(self))
        return coefficient_table(0, self.solution_, feature_names(self))[np.append(True, support)]

    def scores(self, X: Any) -> pd.DataFrame:
        """What the `full` and the `reduced` model predict for each row."""
        x, fits = checked(self, X), (self.full_, self.solution_)
        weights = np.array([fit.weights[0] for fit in fits])
        intercepts = np.array([fit.intercepts[0] for fit in fits])
        scores = linear_scores(x, weights, intercepts, self.n_jobs)
        return pd.DataFrame(scores, columns=["full", "reduced"])

    def n_kept(self, alpha: float) -> int:
        """How many columns another level would keep."""
        check_is_fitted(self)
        return len(self.steps_.kept(alpha))

    def count_right(self, X: Any, y: Any) -> pd.Series:
        """For each model on the path, the number of rows in which it predicts the sign of `y`."""
        right = self.steps_.right(checked(self, X), np.asarray(y) > 0, self.n_jobs)
        return pd.Series(right, self.path_.index)

    def p_values(self, X: Any, y: Any, hc3: bool = False) -> pd.Series:
        """Of the kept columns, fitted to these rows, with the usual standard errors or with HC3.

        NaN where the rows are too few to tell, or an HC3 error rests on a row of leverage one.
        """
        x, target = checked(self, X), np.asarray(y, dtype=float)
        diagnostics.require_noise(self.full_.residual_sd[0], target)
        kept = self.solution_.kept
        p = pd.Series(np.nan, kept)
        if len(x) > len(kept) + 1:
            x = Pixels(x.stored.take(kept, axis=1), x.scale)
            products = cross_products(x, target[:, None], n_jobs=self.n_jobs)
            fit = least_squares(products, np.arange(len(kept)))
            if hc3:
                p.iloc[fit.kept] = diagnostics.hc3_p_values(fit, x, target, self.n_jobs)
            else:
                p[:] = coefficient_table(0, fit, kept).p.iloc[1:].to_numpy()
        return p

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.solution_.kept)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

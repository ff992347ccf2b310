"""Least squares as a classifier."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax, stdtrit
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from digitlab.errors import FitError
from digitlab.models import diagnostics
from digitlab.models.elimination import eliminate
from digitlab.models.leave_one_out import leave_one_out
from digitlab.models.linear import LinearClassifier, check_number, checked
from digitlab.models.normal_equations import Hat, LeastSquares, least_squares, two_sided_p
from digitlab.models.pixels import Array, Pixels, threads
from digitlab.models.products import CrossProducts, cross_products, signs

LIMIT_ROWS = 10_000  # whose leverages set `max_leverage_`. More would hardly move it.


class LeastSquaresClassifier(LinearClassifier):
    """Least squares on +1 for each class and −1 for the rest. The largest score wins.

    It minimises ‖y − β₀ − Xβ‖² + ridge ‖β‖², for all classes in one pass over the rows. Without
    a ridge it drops each column that the intercept and earlier columns determine, as R's `lm`
    does.

    Parameters
    ----------
    ridge
        The penalty. Given a list, it takes the one with the least leave-one-out error.
    min_lit_images
        Columns that are non-zero in fewer rows are dropped.
    n_jobs
        The most cores to use. By default, all. It never changes a result.
    class_weight
        `"balanced"`, or a dict of weights by label.
    temperature
        If it is given, `predict_proba` is the softmax of the scores divided by it.
    unfamiliar_share
        If it is given, `max_leverage_` is the leverage that this share of the training rows would
        have passed, had each been left out.

    Attributes
    ----------
    coef_, intercept_
        As in scikit-learn: of two classes, only the second's.
    weights_, biases_
        The same, always with a row for every class.
    kept_, aliased_, rank_
        The columns kept, those dropped as redundant, and the rank with the intercept.
    times_lit_
        For each column, the number of training rows in which it is not 0.
    ridge_, loo_error_, loo_scores_
        Given a list of ridges: the best, each one's error, and the best's leave-one-out scores.

    Examples
    --------
    >>> model = LeastSquaresClassifier(ridge=[1, 100]).fit(train.X, train.y)
    >>> print(model.ridge_, round(model.score(test.X, test.y), 2))
    100.0 0.84
    """

    def __init__(
        self,
        ridge: Any = 0,
        min_lit_images: int = 1,
        n_jobs: int | None = None,
        class_weight: Any = None,
        temperature: float | None = None,
        unfamiliar_share: float | None = None,
    ):
        self.ridge, self.min_lit_images = ridge, min_lit_images
        self.n_jobs, self.class_weight = n_jobs, class_weight
        self.temperature, self.unfamiliar_share = temperature, unfamiliar_share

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
        self.hat_: Hat = self.solution_  # the part of it that a saved model keeps
        self.max_leverage_ = self._leverage_limit(x, weight)
        return self.solution_.weights, self.solution_.intercepts

    def _leverage_limit(self, x: Pixels, weight: Array | None) -> float:
        """Had a row been left out of the fit, its leverage would have been h / (1 − h)."""
        if self.unfamiliar_share is None:
            return np.inf
        check_number(self.unfamiliar_share, "unfamiliar_share", 0, 1)
        rows = slice(None, None, ceil(len(x) / LIMIT_ROWS))
        h = self.hat_.leverage(x[rows], self.n_jobs)
        room = 1 - h * (1 if weight is None else weight[rows])
        return float(np.quantile(h / np.maximum(room, 1e-12), 1 - self.unfamiliar_share))

    @available_if(lambda model: model.temperature is not None)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The softmax of the scores, divided by the `temperature`."""
        check_number(self.temperature, "temperature", 0, np.inf)
        return self._by_block(X, lambda scores: softmax(scores / self.temperature, axis=1))

    def leverage(self, X: Any) -> Array:
        """How far each row lies from the training rows. That of a new row may be above 1."""
        x = checked(self, X)
        return self.hat_.leverage(x, self.n_jobs)

    def influence(self, X: Any, y: Any, k: Any) -> pd.DataFrame:
        """For class `k`, each training row's residual, leverage and Cook's distance."""
        target = self.position(k)
        s, fitted = self.solution_.residual_sd[target], self.scores(X)[:, target]
        return diagnostics.influence(
            signs(np.asarray(y) == k), fitted, self.leverage(X), s, self.rank_
        )

    def breusch_pagan(self, X: Any, residual: Any) -> tuple[float, float]:
        """Koenker's test that the training rows' residuals have one variance: n R², and its p."""
        x = checked(self, X)
        return diagnostics.breusch_pagan(self.solution_, x, np.asarray(residual), self.n_jobs)

    def backward_selection(self, classes: Any, alpha: float = 0.05) -> pd.DataFrame:
        """For each of these classes against the rest, the columns that `BackwardElimination` keeps.

        It starts from this fit, and so does not need the rows again.
        """
        targets, fit = list(map(self.position, classes)), self.solution_

        def is_kept(target: int) -> Array:
            return np.isin(np.arange(self.n_features_in_), eliminate(fit, target).kept(alpha))

        # Over few columns the steps are so small that threads would only wait for each other.
        with threads(self.n_jobs if fit.rank > 1000 else 1, Pixels(fit.inverse)) as parallel_map:
            return pd.DataFrame(list(parallel_map(is_kept, targets)), classes)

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
        return coefficient_table(target, self.solution_, feature_names(self))


def lit_enough(products: CrossProducts, min_lit_images: int) -> Array:
    """The columns that are non-zero in enough rows."""
    check_number(min_lit_images, "min_lit_images", 1, np.inf, "left")
    if min_lit_images > (most := products.times_lit.max(initial=1)):
        raise FitError(
            f"min_lit_images must be at most {most:,} for these rows, not {min_lit_images:,}: "
            "no pixel would be left."
        )
    return np.flatnonzero(products.times_lit >= min_lit_images)


def feature_names(estimator: Any) -> Any:
    return getattr(estimator, "feature_names_in_", range(estimator.n_features_in_))


def coefficient_table(target: int, fit: LeastSquares, names: Any) -> pd.DataFrame:
    """A line for the intercept and for each column."""
    coef = np.append(fit.intercepts[target], fit.weights[target, fit.kept])
    error = fit.residual_sd[target] * fit.unit_errors
    margin = stdtrit(fit.df_residual, 0.975) * error
    table = np.full((1 + len(names), 6), np.nan)
    p = two_sided_p(coef / error, fit.df_residual)
    columns = coef, error, coef / error, p, coef - margin, coef + margin
    table[np.append(0, fit.kept + 1)] = np.column_stack(columns)
    return pd.DataFrame(table, ["intercept", *names], ["coef", "std_err", "t", "p", "low", "high"])

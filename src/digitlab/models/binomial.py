"""Unpenalised one-against-rest logistic regression on 0/1 cells: R's binomial `glm`."""

import warnings

import numpy as np
from sklearn.linear_model import LogisticRegression

from digitlab.errors import FitError
from digitlab.models.least_squares import LeastSquaresClassifier
from digitlab.models.linear import LinearClassifier
from digitlab.models.pixels import Array, Pixels, threads
from digitlab.models.products import signs


class BinomialGLM(LinearClassifier):
    """Logistic regression with no penalty, of each class against the rest, on cells of 0 or 1.

    Like R's `glm`, it stops once the loss is flat, so an infinite weight is merely large.

    Parameters
    ----------
    n_jobs
        The most cores to use. By default, all. It never changes a result.

    Attributes
    ----------
    weights_, biases_
        Those of each class.
    dropped_, never_lit_, unbounded_
        For each class and cell: the cell is constant or redundant; it is never lit for the class;
        its weight has no finite optimum, for that reason or another.
    separated_
        For each class, whether the cells together tell it from the rest without error.

    Examples
    --------
    >>> model = make_pipeline(BlockPool(), BinomialGLM()).fit(train.X, train.y)
    >>> print(round(model.score(test.X, test.y), 2))
    0.77
    """

    def __init__(self, n_jobs: int | None = None):
        self.n_jobs = n_jobs

    def _fit(self, x: Pixels, y: Array, weight: Array | None) -> tuple[Array, Array]:
        kept = LeastSquaresClassifier(n_jobs=self.n_jobs).fit(x, y).kept_
        if not len(kept):
            raise FitError("every pooled image is the same. Change threshold or block_size.")
        # Like rows are fitted as one, with their count for its weight.
        rows = np.column_stack([x.stored[:, kept], y.astype(np.min_scalar_type(y.max()))]).copy("C")
        whole = rows.view(f"V{rows[0].nbytes}")
        _, first, groups = np.unique(whole.ravel(), return_index=True, return_inverse=True)
        counts = np.bincount(groups, weight)
        design, member = x[first].scaled(kept), y[first, None] == np.arange(len(self.classes_))

        def fit_class(is_target: Array) -> LogisticRegression:
            fit = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-8, max_iter=2000)
            fit.fit(design, is_target, counts)
            errors = counts * (fit.predict_proba(design)[:, 1] - is_target)
            if np.abs(np.append(errors @ design, errors.sum())).max() > 1e-6 * counts.sum():
                raise FitError("a binomial fit did not converge. Try a larger block_size.")
            return fit

        with warnings.catch_warnings(), threads(self.n_jobs, x) as parallel_map:
            # The solver complains of separation, which is marked below.
            warnings.filterwarnings("ignore", module=r"sklearn\.|scipy\.optimize")
            fits = list(parallel_map(fit_class, member.T))
        weights = np.zeros((len(fits), x.shape[1]))
        weights[:, kept] = [fit.coef_[0] for fit in fits]
        biases = np.hstack([fit.intercept_ for fit in fits])

        # An empty corner in the 2×2 table of cell against class leaves no finite optimum.
        corners = np.ones((4, *weights.shape))
        corners[:, :, kept] = [a.T @ b for a in (member, ~member) for b in (design, 1 - design)]
        self.never_lit_, self.unbounded_ = corners[0] == 0, (corners == 0).any(axis=0)
        self.dropped_ = np.broadcast_to(~np.isin(np.arange(x.shape[1]), kept), weights.shape)
        self.separated_ = ((design @ weights[:, kept].T + biases) * signs(member)).min(axis=0) > 0
        return weights, biases

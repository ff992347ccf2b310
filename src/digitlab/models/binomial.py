"""Unpenalised one-against-rest logistic regression on 0/1 cells: R's binomial `glm`."""

from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from digitlab.arrays import Array, Pixels
from digitlab.errors import DigitlabError
from digitlab.models.least_squares import least_squares
from digitlab.models.linear import Linear
from digitlab.models.logistic import quiet_solver
from digitlab.models.products import cross_products, signs


@dataclass(frozen=True)
class Binomial:
    """Like `glm`, the fit stops once the loss is flat, so an infinite weight is merely large."""

    model: Linear
    kept: Array  # cells that are neither constant nor redundant
    never_lit: Array  # (classes, cells): the cell is never lit for that class
    unbounded: Array  # (classes, cells): never lit, or separating the class in another way
    separated: Array  # (classes,): the cells together tell the class from the rest without error


def fit_binomial(x: Pixels, y: Array, n_classes: int) -> Binomial:
    kept = least_squares(cross_products(x, y, n_classes)).kept
    design, member = x.scaled(kept), y[:, None] == np.arange(n_classes)
    weights, intercepts = np.zeros((n_classes, x.width)), np.zeros(n_classes)
    solver = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8, max_iter=2000)
    for target, is_target in enumerate(member.T):
        with quiet_solver():
            solver.fit(design, is_target)
        errors = solver.predict_proba(design)[:, 1] - is_target
        if np.abs(np.append(errors @ design, errors.sum())).max() > 1e-6 * len(y):
            raise DigitlabError("a binomial fit did not converge. Try a larger block_size.")
        weights[target, kept], intercepts[target] = solver.coef_[0], solver.intercept_[0]

    # An empty corner in the 2×2 table of cell against class leaves no finite optimum.
    corners = np.ones((4, n_classes, x.width))
    corners[:, :, kept] = [a.T @ b for a in (member, ~member) for b in (design, 1 - design)]
    model = Linear(weights, intercepts)
    separated = (model.scores(x) * signs(member)).min(axis=0) > 0
    return Binomial(model, kept, corners[0] == 0, (corners == 0).any(axis=0), separated)


def cross_entropy(model: Linear, x: Pixels, y: Array) -> float:
    """The log-loss of the one-against-rest sigmoids: summed over classes, averaged over rows."""
    scores = model.scores(x)
    targets = signs(y[:, None] == np.arange(scores.shape[1]))
    return float(np.logaddexp(0, -targets * scores).sum(axis=1).mean())

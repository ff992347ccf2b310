"""One layer of sigmoid units, trained by the delta rule."""

from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import SGDClassifier

from digitlab.arrays import Array, Pixels
from digitlab.models.linear import Linear


def train_network(
    x: Pixels, y: Array, n_classes: int, learning_rate: float, epochs: Iterable[int]
) -> dict[int, Linear]:
    """The network after each of these numbers of passes over the rows, in order, from zero.

    After each row, W += η (t − σ(Wx + c)) xᵀ and c += η (t − σ(Wx + c)). The units do not
    interact, so each is one of scikit-learn's binary SGD classifiers.
    """
    units = [
        SGDClassifier(
            loss="log_loss",
            penalty=None,
            learning_rate="constant",
            eta0=learning_rate,
            shuffle=False,
            tol=None,
            warm_start=True,
        )
        for _ in range(n_classes)
    ]
    design, networks, done = x.scaled(), {}, 0
    for epoch in sorted(set(epochs)):
        for target, unit in enumerate(units):
            unit.set_params(max_iter=epoch - done).fit(design, y == target)
        networks[epoch] = Linear(
            np.vstack([unit.coef_ for unit in units]), np.hstack([u.intercept_ for u in units])
        )
        done = epoch
    return networks

"""A slider along the path of backward elimination."""

import pandas as pd

from digitlab.data.images import Images
from digitlab.models.metrics import Proportion
from digitlab.models.selection import BackwardElimination
from digitlab.page.explorers.explorer import show
from digitlab.page.words import estimate


def walk_path(selector: BackwardElimination, right: pd.Series, test: Images) -> None:
    """A slider along the path of backward elimination, on the built page.

    Parameters
    ----------
    selector
        A fitted `BackwardElimination`.
    right, test
        What its `count_right` gives, and the images that it counted.

    Examples
    --------
    >>> selector = BackwardElimination().fit(train.X, np.where(train.y == 3, 1, -1))
    >>> explorers.walk_path(selector, selector.count_right(test.X, test.y == 3), test)
    """
    show(
        "walk",
        test,
        removed=selector.removal_order_.tolist(),
        largestP=[f"{p:.3g}" if p > 1e-300 else "under 1e-300" for p in selector.path_.largest_p],
        accuracy=[estimate(Proportion(count, len(test)), 2) for count in right],
        stop=selector.steps_.stop(selector.alpha),
        alpha=selector.alpha,
    )

"""Choose a cell of the matrix of pairs, to see that pair's weights and worst mistakes."""

from math import ceil, isqrt

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.models.pixels import Array
from digitlab.page.explorers.explorer import packed, show
from digitlab.page.words import estimate, percent
from digitlab.plots.theme import robust_limit

BUDGET = 600_000  # bytes of pictures, so that the page stays small


def inspect_pairs(pairs: pd.DataFrame, weights: Array, test: Images) -> None:
    """Make each cell of the matrix just above open its pair's weights and worst mistakes.

    Parameters
    ----------
    pairs
        A table with a line for each pair: its labels `a` and `b`, its `train` accuracy, `on_test`
        from `scored`, and the rows of its `mistakes`, worst first.
    weights, test
        A row of weights for each pair, and the test images.

    Examples
    --------
    >>> pair = {"a": 0, "b": 1, "train": 1, "on_test": scored([0], [0], [0]), "mistakes": []}
    >>> explorers.inspect_pairs(pd.DataFrame([pair]), np.ones((1, 784)), test)
    """
    side, room = test.side, BUDGET // len(pairs)
    shrink = ceil(side / isqrt(room // 3))  # only many classes of large images need it
    n_mistakes = min(6, max(2, room // ceil(side / shrink) ** 2 - 1))
    shown = []
    for pair, template in zip(pairs.itertuples(), weights, strict=True):
        worst, shades = test.at(pair.mistakes[:n_mistakes]), _shrunk(template, side, shrink)
        shown.append(
            {
                "classes": np.searchsorted(test.classes, [pair.a, pair.b]).tolist(),
                "train": percent(pair.train, 2),
                "test": estimate(pair.on_test, 2),
                "wrong": len(pair.mistakes),
                "weights": packed(np.clip(shades / robust_limit(shades), -1, 1) * 127, "i1"),
                "mistakes": packed(_shrunk(worst.X.scaled(), side, shrink) * 255, "u1"),
                "rows": worst.rows.tolist(),
                "truth": np.searchsorted(test.classes, worst.y).tolist(),
            }
        )
    hardest = shown[np.argmin([accuracy.value for accuracy in pairs.on_test])]["classes"]
    show("pairs", test, side=ceil(side / shrink), pairs=shown, start=hardest)


def _shrunk(images: Array, side: int, factor: int) -> Array:
    small, spare = ceil(side / factor), -side % factor
    padded = np.pad(images.reshape(-1, side, side), ((0, 0), (0, spare), (0, spare)))
    return np.asarray(padded.reshape(-1, small, factor, small, factor).mean(axis=(2, 4)))

"""Choose a cell of the matrix of pairs, to see that pair's weights and worst mistakes."""

from math import ceil, isqrt

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.models.logistic import PairwiseClassifier
from digitlab.models.metrics import Proportion
from digitlab.models.pixels import Array
from digitlab.page.explorers.explorer import packed, show
from digitlab.page.words import estimate, percent
from digitlab.plots.theme import robust_limit

BUDGET = 600_000  # bytes of pictures, so that the page stays small


def inspect_pairs(
    model: PairwiseClassifier, test: Images, contests: pd.DataFrame, train_accuracy: pd.Series
) -> None:
    """`contests` are the model's `margins` on the test images. Call it after the matrix."""
    side, room = test.side, BUDGET // len(model.pairs_)
    shrink = ceil(side / isqrt(room // 3))  # only many classes of large images need it
    n_mistakes = min(6, max(2, room // ceil(side / shrink) ** 2 - 1))
    mistakes = contests[~contests.right].sort_values("margin", kind="stable")
    by_pair, rows = mistakes.groupby("pair").indices, mistakes.row.to_numpy()
    pairs, accuracies = [], []
    for i, (pair, size) in enumerate(
        zip(model.pairs_, np.bincount(contests.pair).tolist(), strict=True)
    ):
        wrong = rows[by_pair.get(i, [])]
        worst, shades = test[wrong[:n_mistakes]], _shrunk(model.weights_[i], side, shrink)
        accuracies.append(Proportion(size - len(wrong), size))
        pairs.append(
            {
                "classes": np.searchsorted(model.classes_, pair).tolist(),
                "train": percent(train_accuracy[i], 2),
                "test": estimate(accuracies[-1], 2),
                "wrong": len(wrong),
                "weights": packed(np.clip(shades / robust_limit(shades), -1, 1) * 127, "i1"),
                "mistakes": packed(_shrunk(worst.X.scaled(), side, shrink) * 255, "u1"),
                "rows": worst.rows.tolist(),
                "truth": np.searchsorted(model.classes_, worst.y).tolist(),
            }
        )
    hardest = pairs[np.argmin([accuracy.value for accuracy in accuracies])]["classes"]
    show("pairs", test, side=ceil(side / shrink), pairs=pairs, start=hardest)


def _shrunk(images: Array, side: int, factor: int) -> Array:
    small, spare = ceil(side / factor), -side % factor
    padded = np.pad(images.reshape(-1, side, side), ((0, 0), (0, spare), (0, spare)))
    return np.asarray(padded.reshape(-1, small, factor, small, factor).mean(axis=(2, 4)))

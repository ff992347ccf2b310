"""The fitted numbers behind the three explorers. Their markup and scripts are in `build`."""

import base64
from collections.abc import Mapping
from math import ceil, isqrt
from typing import Any

import numpy as np

from digitlab.arrays import Array
from digitlab.data.splits import Rows
from digitlab.figures import page
from digitlab.figures.theme import SIGNED, robust_limit
from digitlab.figures.words import estimate, percent
from digitlab.models.linear import Linear, Pairwise
from digitlab.models.metrics import Proportion, largest
from digitlab.models.selection import Path

BUDGET = 600_000  # bytes of pictures in the pair inspector, so that its page stays small


def draw(model: Linear, test: Rows, deskewed: bool) -> None:
    """Draw an image, or pick a test image, and see its probabilities."""
    data = test.data
    each = max(1, min(3, 30 // data.n_classes))
    chosen = np.concatenate([np.flatnonzero(test.y == i)[:each] for i in range(data.n_classes)])[
        :30
    ]
    # MNIST's ink fits a box of 20 in 28. Other data sets say by their own images what theirs is.
    lit = test.x[:1000].values.reshape(-1, data.x.side, data.x.side) > 0
    extent = np.maximum(lit.any(axis=1).sum(axis=1), lit.any(axis=2).sum(axis=1))
    _show(
        "draw",
        test,
        box=max(2, int(np.median(extent)) - deskewed),  # deskewing smears ink by a pixel
        deskew=deskewed,
        weights=_packed(model.weights, "<f4"),
        intercepts=model.intercepts.tolist(),
        images=_packed(test.x[chosen].scaled(), "<f4"),
        truth=test.y[chosen].tolist(),
        rows=test.ids[chosen].tolist(),
    )


def walk(path: Path, accuracy: Array, alpha: float, test: Rows) -> None:
    """A slider along the elimination path."""
    _show(
        "walk",
        test,
        removed=path.removed.tolist(),
        largestP=[f"{p:.3g}" if p > 1e-300 else "under 1e-300" for p in path.largest_p[:-1]],
        accuracy=[estimate(Proportion(round(a * len(test)), len(test)), 2) for a in accuracy],
        stop=path.stop(alpha),
        alpha=alpha,
    )


def inspect_pairs(
    model: Pairwise,
    test: Rows,
    margins: Array,
    train_accuracy: Mapping[tuple[int, int], Proportion],
    test_accuracy: Mapping[tuple[int, int], Proportion],
) -> None:
    """Choose a cell of the pair matrix to see its weights and worst mistakes."""
    side, room = test.x.side, BUDGET // len(test_accuracy)
    shrink = ceil(side / isqrt(room // 3))  # only many classes of large images need it
    n_mistakes = min(6, max(2, room // ceil(side / shrink) ** 2 - 1))
    members = [np.flatnonzero(test.y == i) for i in range(model.n_classes)]
    pairs = []
    for weights, ((a, b), held_out) in zip(model.weights, test_accuracy.items(), strict=True):
        rows = np.append(members[a], members[b])
        margin = margins[rows, a + b - test.y[rows]]
        worst = rows[largest(-margin, n_mistakes, among=margin < 0)]
        shades = _shrunk(weights[None], side, shrink)
        pairs.append(
            {
                "classes": [a, b],
                "train": percent(train_accuracy[a, b].value, 2),
                "test": estimate(held_out, 2),
                "wrong": held_out.n - held_out.count,
                "weights": _packed(np.clip(shades / robust_limit(shades), -1, 1) * 127, "i1"),
                "mistakes": _packed(_shrunk(test.x[worst].scaled(), side, shrink) * 255, "u1"),
                "truth": test.y[worst].tolist(),
            }
        )
    hardest = min(test_accuracy, key=lambda pair: test_accuracy[pair].value)
    _show("pairs", test, side=ceil(side / shrink), pairs=pairs, start=hardest)


def _shrunk(images: Array, side: int, factor: int) -> Array:
    small, spare = ceil(side / factor), -side % factor
    padded = np.pad(images.reshape(-1, side, side), ((0, 0), (0, spare), (0, spare)))
    return np.asarray(padded.reshape(-1, small, factor, small, factor).mean(axis=(2, 4)))


def _packed(values: Array, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def _show(name: str, test: Rows, **numbers: Any) -> None:
    shared = {
        "side": test.data.x.side,
        "names": test.data.names,
        "digits": test.data.is_mnist,
        "palette": SIGNED(np.linspace(0, 1, 65), bytes=True)[:, :3].tolist(),
    }
    note = "The built page has an interactive explorer here."
    page.emit({"text/plain": note}, explorer=name, numbers=shared | numbers)

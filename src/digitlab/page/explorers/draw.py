"""Draw an image, or pick a test image, and see its probabilities."""

import numpy as np

from digitlab.data.images import Images
from digitlab.models.logistic import LogisticClassifier
from digitlab.page.explorers.explorer import packed, show


def draw_pad(model: LogisticClassifier, test: Images) -> None:
    chosen, deskewed = (
        test.first_of_each(max(1, min(3, 30 // len(test.classes))))[:30],
        test.reading.deskewed,
    )
    # MNIST's ink fits a box of 20 in 28. Other data sets say by their own images what theirs is.
    lit = test.X[:1000].reshape(-1, test.side, test.side) > 0
    extent = np.maximum(lit.any(axis=1).sum(axis=1), lit.any(axis=2).sum(axis=1))
    show(
        "draw",
        test,
        box=max(2, int(np.median(extent)) - deskewed),  # deskewing smears ink by a pixel
        deskew=deskewed,
        weights=packed(model.weights_, "<f4"),
        intercepts=model.biases_.tolist(),
        images=packed(chosen.X, "<f4"),
        truth=np.searchsorted(test.classes, chosen.y).tolist(),
        rows=chosen.rows.tolist(),
    )

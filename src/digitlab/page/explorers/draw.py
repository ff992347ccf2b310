"""Draw an image, or pick a test image, and see its probabilities."""

import numpy as np

from digitlab.data.images import Images
from digitlab.models.logistic import LogisticClassifier
from digitlab.page.explorers.explorer import packed, show


def draw_pad(model: LogisticClassifier, test: Images) -> None:
    chosen = test.first_of_each(max(1, min(3, 30 // len(test.classes))))[:30]
    show(
        "draw",
        test,
        box=test.reading.recipe.box,
        deskew=test.reading.deskewed,
        weights=packed(model.weights_, "<f4"),
        intercepts=model.biases_.tolist(),
        images=packed(chosen.X, "<f4"),
        truth=np.searchsorted(test.classes, chosen.y).tolist(),
        rows=chosen.rows.tolist(),
    )

"""Draw an image, or pick a test image, and see its probabilities."""

from typing import Any

import numpy as np

from digitlab.data.images import Images
from digitlab.models.linear_form import linear_form
from digitlab.models.logistic import LogisticClassifier
from digitlab.page.explorers.explorer import packed, show
from digitlab.page.output import say


def draw_pad(model: Any, test: Images) -> None:
    """A pad to draw on, which the model reads within the built page.

    Parameters
    ----------
    model
        A fitted classifier whose probabilities are a softmax of linear scores.
    test
        The images to offer as examples.

    Examples
    --------
    >>> explorers.draw_pad(LogisticClassifier().fit(train.X, train.y), test)
    """
    linear = linear_form(model, test[:1000].X)
    if not isinstance(linear, LogisticClassifier):
        say("*There is no pad, as this model’s probabilities are not a softmax of linear scores.*")
        return
    chosen = test.first_of_each(max(1, min(3, 30 // len(test.classes))))[:30]
    show(
        "draw",
        test,
        box=test.reading.recipe.box,
        deskew=test.reading.deskewed,
        weights=packed(linear.weights_, "<f4"),
        intercepts=linear.biases_.tolist(),
        images=packed(chosen.X, "<f4"),
        truth=np.searchsorted(test.classes, chosen.y).tolist(),
        rows=chosen.rows.tolist(),
    )

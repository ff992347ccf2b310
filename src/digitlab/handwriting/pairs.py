"""A classifier that tells one character from two that touch, and the pairs that it learns from."""

from typing import Any, Self

import numpy as np
from scipy import ndimage
from sklearn.base import BaseEstimator
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from digitlab.handwriting.paper import typical_extent
from digitlab.handwriting.preparation import centred
from digitlab.models.least_squares import LeastSquaresClassifier
from digitlab.models.linear import check_number
from digitlab.models.pixels import Array, Pixels
from digitlab.models.strokes import StrokeFeatures
from digitlab.models.transformers import checked_images

# As shares of an image's side: in MNIST, 2 and 3 pixels.
MOST_DROP = 0.07  # of one character below the other
MOST_OVERLAP = 0.11  # of their strokes. A fine pen's lines come this near before they touch.


class PairDetector(BaseEstimator):  # type: ignore[misc]
    """Least squares on stroke features, to tell two characters that touch from one.

    Fit it to single characters that are not deskewed. It learns from two thirds of them, and from
    as many pairs made of those. The other third set its limit.

    Parameters
    ----------
    refused_share
        The share of single characters that it may take for pairs.
    random_state
        It chooses the held-out third, and the pairs.

    Examples
    --------
    >>> detector = PairDetector().fit(train.X)
    >>> print(detector.predict(detector.make_pairs(test.X)).mean() > 0.9)
    True
    """

    def __init__(self, refused_share: float = 0.005, random_state: int = 0):
        self.refused_share, self.random_state = refused_share, random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_number(self.refused_share, "refused_share", 0, 1)
        x = checked_images(self, X, reset=True)
        self.side_, self.box_ = x.side, typical_extent(x.stored)
        singles, held_out = train_test_split(
            self._all_framed(x).stored, test_size=1 / 3, random_state=self.random_state
        )
        both = Pixels(np.vstack([singles, self._paired(singles)]), 255)
        self.pipeline_ = make_pipeline(StrokeFeatures(), LeastSquaresClassifier(ridge=1))
        self.pipeline_.fit(both, np.repeat([False, True], len(singles)))

        scores = self.pipeline_.decision_function(Pixels(held_out, 255))
        limit = np.quantile(scores, 1 - self.refused_share)
        self.pipeline_[-1].biases_ += [limit, -limit]  # so that the pairs' score wins from there
        return self

    def predict(self, X: Any) -> Array:
        """True for each image that it takes for two characters."""
        x = checked_images(self, X, reset=False)
        return np.asarray(self.pipeline_.predict(self._all_framed(x)))

    def make_pairs(self, X: Any) -> Pixels:
        """As many pairs as images, each pushed together until their strokes meet or overlap."""
        x = checked_images(self, X, reset=False)
        return Pixels(self._paired(self._all_framed(x).stored), 255)

    def _paired(self, singles: Array) -> Array:
        rng, side = np.random.default_rng(self.random_state), self.side_
        play, deepest = round(MOST_DROP * side), round(MOST_OVERLAP * side)
        squares = np.pad(singles.reshape(-1, side, side), ((0, 0), (play, play), (0, 0)))
        # The paper to the left and to the right of the ink, in each row of each image.
        is_ink = squares > 127
        has_ink = is_ink.any(axis=2)
        before = np.where(has_ink, is_ink.argmax(axis=2), side)
        after = np.where(has_ink, is_ink[..., ::-1].argmax(axis=2), side)
        # Narrow characters are drawn more often, as their pairs look most like one character.
        widths = np.sum(side - before - after, axis=1, where=has_ink).clip(side)
        chances = 1 / widths / np.sum(1 / widths)

        made = []
        for first, second in rng.choice(len(squares), (len(squares), 2), p=chances):
            rows = np.roll(np.arange(side + 2 * play), rng.integers(-play, play + 1))
            gap = np.min(after[first] + before[second, rows])
            start = max(int(side - gap - rng.integers(deepest + 1)), 0)
            pair = np.zeros((len(rows), 2 * side), np.uint8)
            pair[:, :side] = squares[first]
            place = pair[:, start : start + side]
            np.maximum(place, squares[second, rows], out=place)
            made.append(self._framed(pair))
        return np.array(made)

    def _all_framed(self, x: Pixels) -> Pixels:
        squares = x.stored.reshape(-1, x.side, x.side)
        return Pixels(np.array([self._framed(square) for square in squares]), 255)

    def _framed(self, ink: Array) -> Array:
        """As a mark on a picture is: cropped, fitted into the box, and centred."""
        if not ink.any():
            return np.zeros(self.side_**2, np.uint8)
        ink = (ink / ink.max()).astype(np.float32)  # so that bytes and floats round alike
        [inked] = ndimage.find_objects(1 * (ink > 0.1))
        return centred(ink[inked], self.side_, self.box_).ravel()

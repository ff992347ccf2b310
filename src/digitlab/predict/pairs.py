"""A classifier that tells one character from two that touch, and the pairs that it learns from."""

import numpy as np
from scipy import ndimage
from sklearn.pipeline import Pipeline, make_pipeline

from digitlab.data.images import Images
from digitlab.handwriting.preparation import centred
from digitlab.models.least_squares import LeastSquaresClassifier
from digitlab.models.pixels import Array, Pixels
from digitlab.models.strokes import StrokeFeatures

MOST_ROWS = 15_000  # more hardly help
REFUSED_SHARE = 0.005  # of single characters
# As shares of an image's side: in MNIST, 2 and 3 pixels.
MOST_DROP = 0.07  # of one character below the other
MOST_OVERLAP = 0.11  # of their strokes. A fine pen's lines come this near before they touch.


def detector(images: Images, seed: int = 0) -> Pipeline:
    """Least squares on stroke features, whose `predict` is true for characters that touch.

    It learns from two thirds of the images, up to 10,000, and from as many pairs made of those. Its
    limit is the score that 0.5% of the other third pass.

    Parameters
    ----------
    images
        Single characters, not deskewed.
    seed
        It chooses the images and the pairs.

    Examples
    --------
    >>> is_pair = pairs.detector(train).predict(pairs.touching(test))
    >>> print(is_pair.mean() > 0.8)
    True
    """
    sample = _alone(images.sample(MOST_ROWS, seed))
    n_fitted = 2 * len(sample) // 3
    singles, held_out = sample[:n_fitted], sample[n_fitted:]
    both = Pixels(np.vstack([singles.stored, _paired(singles, images, seed).stored]), 255)
    is_pair = np.repeat([False, True], len(singles))
    model = make_pipeline(StrokeFeatures(), LeastSquaresClassifier(ridge=1)).fit(both, is_pair)

    limit = np.quantile(model.decision_function(held_out), 1 - REFUSED_SHARE)
    model[-1].biases_ += [limit, -limit]  # so that the pairs' score wins from there
    return model


def touching(images: Images, seed: int = 0) -> Pixels:
    """As many pairs as images, each pushed together until their strokes meet, and then shrunk.

    Narrow characters are drawn more often, as their pairs look most like one character.

    Parameters
    ----------
    images
        Single characters, not deskewed.
    seed
        It chooses the pairs.

    Examples
    --------
    >>> pairs.touching(test[:5]).shape
    (5, 784)
    """
    return _paired(_alone(images), images, seed)


def _alone(images: Images) -> Pixels:
    squares = images.X.stored.reshape(-1, images.side, images.side)
    return Pixels(np.array([_framed(square, images) for square in squares]), 255)


def _paired(singles: Pixels, like: Images, seed: int) -> Pixels:
    rng, side = np.random.default_rng(seed), like.side
    play, deepest = round(MOST_DROP * side), round(MOST_OVERLAP * side)
    squares = np.pad(singles.stored.reshape(-1, side, side), ((0, 0), (play, play), (0, 0)))
    # The paper to the left and to the right of the ink, in each row of each image.
    is_ink = squares > 127
    has_ink = is_ink.any(axis=2)
    before = np.where(has_ink, is_ink.argmax(axis=2), side)
    after = np.where(has_ink, is_ink[..., ::-1].argmax(axis=2), side)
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
        made.append(_framed(pair, like))
    return Pixels(np.array(made), 255)


def _framed(ink: Array, like: Images) -> Array:
    """As a mark on a picture would be, for a model of those images."""
    if not ink.any():
        return np.zeros(like.side**2, np.uint8)
    [inked] = ndimage.find_objects(1 * (ink > 0.1 * ink.max()))
    return centred(ink[inked].astype(np.float32), like.side, like.reading.recipe.box).ravel()

"""scikit-learn transformers of square images, one to a row."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from digitlab.errors import FitError
from digitlab.models import transforms
from digitlab.models.linear import check_number, checked
from digitlab.models.pixels import Array, Pixels


def checked_images(estimator: BaseEstimator, X: Any, reset: bool) -> Pixels:
    x = checked(estimator, X, reset=reset)
    if x.side**2 != x.shape[1]:
        raise FitError(f"each row must be a square image, which {x.shape[1]} pixels are not.")
    if x.stored.min() < 0:
        raise FitError("pixels must not be negative: 0 is the background.")
    return x


class ImageTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: Any, y: Any = None) -> Self:
        checked_images(self, X, reset=True)
        return self

    def transform(self, X: Any) -> Any:
        """The changed images, one to a row."""
        changed = self._apply(checked_images(self, X, reset=False))
        return changed if isinstance(X, Pixels) else changed.scaled()

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        width = self._apply(Pixels(np.zeros((1, self.n_features_in_)))).shape[1]
        return np.array([f"{type(self).__name__.lower()}{i}" for i in range(width)], dtype=object)

    def _apply(self, x: Pixels) -> Pixels:
        raise NotImplementedError


class Transpose(ImageTransformer):
    """Swap each image's rows and columns."""

    def _apply(self, x: Pixels) -> Pixels:
        return transforms.transpose(x)


class Deskew(ImageTransformer):
    """Shear each square image upright, and move its centre of mass to the middle.

    Parameters
    ----------
    n_jobs
        The most cores to use. By default, all. It never changes a result.

    Examples
    --------
    >>> model = make_pipeline(Deskew(), LeastSquaresClassifier(ridge=10)).fit(train.X, train.y)
    >>> print(round(model.score(test.X, test.y), 2))
    0.91
    """

    def __init__(self, n_jobs: int | None = None):
        self.n_jobs = n_jobs

    def _apply(self, x: Pixels) -> Pixels:
        return transforms.deskew(x, self.n_jobs)


class BlockPool(ImageTransformer):
    """Turn each block of a square image, whose pixels run from 0 to 1, into a cell of 0 or 1.

    Parameters
    ----------
    block_size
        The side of a block. By default, that which gives nearest to seven blocks a side.
    threshold
        A cell is 1 if any of its pixels is above this, on a scale of 255.

    Attributes
    ----------
    block_size_
        The side that was used.

    Examples
    --------
    >>> BlockPool().fit_transform(train.X).shape
    (2000, 49)
    """

    def __init__(self, block_size: int | None = None, threshold: int = 127):
        self.block_size, self.threshold = block_size, threshold

    def fit(self, X: Any, y: Any = None) -> Self:
        check_number(self.threshold, "threshold", 0, 255, "left")
        side = checked_images(self, X, reset=True).side
        self.block_size_ = max(1, round(side / 7)) if self.block_size is None else self.block_size
        if not 1 <= self.block_size_ < side:
            raise FitError(
                f"block_size must be 1 or more, and below the images' side of {side}, "
                f"not {self.block_size}."
            )
        return self

    def _apply(self, x: Pixels) -> Pixels:
        if x.stored.max() > x.scale * (1 + 1e-6):
            raise FitError("pixels must run from 0 to 1. Divide them by the value of full ink.")
        return transforms.pool(x, self.block_size_, self.threshold)

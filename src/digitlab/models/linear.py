"""Fitted linear classifiers: a matrix of weights, and a rule that turns scores into a class."""

from dataclasses import dataclass

import numpy as np

from digitlab.arrays import Array, Pixels, map_blocks, row_blocks


@dataclass(frozen=True)
class Linear:
    """One score for each class, s = Wx + c. The largest wins."""

    weights: Array  # (scores, pixels)
    intercepts: Array  # (scores,)

    def scores(self, x: Pixels) -> Array:
        """Shape (images, scores)."""
        scores = np.tile(self.intercepts.astype(float), (len(x), 1))
        sums = map_blocks(lambda rows: (rows, x[rows].scaled() @ self.weights.T), len(x))
        for rows, part in sums:
            scores[rows] += part
        return scores

    def predict(self, x: Pixels) -> Array:
        """The class of each image, as a position among the classes."""
        return np.concatenate([self._choose(self.scores(x[rows])) for rows in row_blocks(len(x))])

    def _choose(self, scores: Array) -> Array:
        return np.asarray(scores.argmax(axis=1))

    @property
    def n_parameters(self) -> int:
        """The numbers that were fitted. Dropped pixels have weights of exactly 0."""
        return int(np.count_nonzero(self.weights)) + len(self.intercepts)


@dataclass(frozen=True)
class Pairwise(Linear):
    """One score for each pair of classes (a, b) with a < b. A positive score is a vote for b."""

    @property
    def n_classes(self) -> int:
        return int(np.sqrt(2 * len(self.intercepts))) + 1

    @property
    def pairs(self) -> Array:
        """Shape (scores, 2), in the order of the weights."""
        return np.column_stack(np.triu_indices(self.n_classes, 1))

    def _choose(self, scores: Array) -> Array:
        """The most votes win; ties go to the largest summed score."""
        first, second = np.eye(self.n_classes)[self.pairs.T]
        votes = (scores <= 0) @ first + (scores > 0) @ second
        summed = scores @ (second - first)
        return np.asarray(np.where(votes == votes.max(axis=1)[:, None], summed, -np.inf).argmax(1))

    def margins(self, x: Pixels, y: Array) -> Array:
        """How firmly each image's own class beats each rival: negative is a mistake.

        Shape (images, classes), with 0 in the image's own column.
        """
        model = np.zeros((self.n_classes, self.n_classes), dtype=int)
        model[tuple(self.pairs.T)] = np.arange(len(self.intercepts))
        model += model.T
        margins = np.sign(y[:, None] - np.arange(self.n_classes)).astype(float)
        for rows in row_blocks(len(x)):
            margins[rows] *= np.take_along_axis(self.scores(x[rows]), model[y[rows]], axis=1)
        return margins

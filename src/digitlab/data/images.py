"""Labelled images in memory, and how they were read."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from digitlab.arrays import Array, Pixels
from digitlab.errors import DigitlabError, SettingError

# Of the decoded pixels and labels, so it is the same for MNIST in any file format.
MNIST_CHECKSUM = "b3fe36794a3a345d09632e9d79f122d61ca91a07e5a22f8536973655bacf2a78"


@dataclass(frozen=True)
class Reading:
    name: str
    form: str
    label_source: str
    pixel_range: str
    n_official_train: int | None
    checksum: str
    left_out: list[str]  # columns
    look: list[list[float]]  # the shades of border and ink, which `predict` holds new images to
    transposed: bool
    deskewed: bool


@dataclass(frozen=True, repr=False)
class Source:
    """A whole data set."""

    pixels: Pixels
    labels: Array
    reading: Reading


@dataclass(frozen=True, repr=False, eq=False)
class Images:
    """Square images with their labels. Index it, or give it to `train_test_split`, for a part."""

    source: Source
    rows: Array  # their numbers in the file, from 0
    names: dict[Any, str]  # of each class of the whole set, by its label, in ascending order
    role: str = "test"  # what the pages call these rows, if they are held out

    @cached_property
    def X(self) -> Pixels:
        """One image to a row, from 0 (background) to 1 (full ink)."""
        whole = np.array_equal(self.rows, np.arange(len(self.source.labels)))
        return self.source.pixels if whole else self.source.pixels[self.rows]

    @cached_property
    def y(self) -> Array:
        return np.asarray(self.source.labels[self.rows])

    @property
    def side(self) -> int:
        return self.source.pixels.side

    @property
    def classes(self) -> list[Any]:
        return list(self.names)

    @property
    def class_counts(self) -> Array:
        return np.bincount(np.searchsorted(self.classes, self.y), minlength=len(self.names))

    @property
    def reading(self) -> Reading:
        return self.source.reading

    @property
    def is_mnist(self) -> bool:
        return self.reading.checksum == MNIST_CHECKSUM

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, positions: Any) -> Self:
        return replace(self, rows=np.atleast_1d(self.rows[positions]))

    def __repr__(self) -> str:
        reading = self.reading
        return (
            f"{len(self):,} images of {self.side}×{self.side} pixels in {len(self.names)} classes "
            f"({reading.form}), labels from {reading.label_source}, pixels {reading.pixel_range}"
            + (f", leaving out {', '.join(reading.left_out)}" if reading.left_out else "")
        )

    def label(self, k: Any) -> Any:
        """The label of the class `k`."""
        if k not in self.names:
            raise SettingError(
                "k",
                f"k must be a class in the training rows of {self.reading.name} "
                f"({', '.join(map(str, self.classes))}), not {k}.",
            )
        return k

    def official_split(self) -> tuple[Self, Self]:
        """The data set's own training and test images."""
        if not (n := self.reading.n_official_train):
            raise SettingError(
                "split",
                f"split is official, but the rows read from {self.reading.name} have no official "
                "division into training and test images. Use split: random.",
            )
        return self[self.rows < n], self[self.rows >= n]

    def split_in_order(self, n_rows: int, n_train: int | None = None) -> tuple[Self, Self]:
        """Of the first `n_rows`, the first `n_train` (by default two thirds), and the rest."""
        n_rows = min(n_rows, len(self))
        if (n_train := n_train or 2 * n_rows // 3) >= n_rows:
            raise DigitlabError(
                f"the {n_train:,} training rows must be below the {n_rows:,} rows used."
            )
        return self[:n_train], replace(self[n_train:n_rows], role="validation")

    def first_of_each(self, n: int) -> Self:
        """The first n images of each class, class by class."""
        return self[np.concatenate([np.flatnonzero(self.y == c)[:n] for c in self.names])]

    def small_sample(self, n_classes: int | None = None) -> tuple[Array, Array]:
        """X and y for a slow library: some 500 images, and their 20 most varied pixels or fewer."""
        classes = self.classes[:n_classes]
        sample = self[np.isin(self.y, classes)].first_of_each(500 // len(classes))
        varied = np.argsort(-sample.X.var(axis=0), kind="stable")[: min(20, 1 + len(sample) // 10)]
        return sample.X.scaled(np.sort(varied)), sample.y

    def require_every_class(self, *parts: Self) -> None:
        for part, kind in zip(parts, ("training", parts[1].role), strict=True):
            if not part.class_counts.all():
                raise DigitlabError(
                    f"{self.reading.name}: class {self.classes[part.class_counts.argmin()]} is "
                    f"missing from the {len(part):,} {kind} rows. Add images of it or, if the "
                    "file is sorted by class, shuffle its rows."
                )

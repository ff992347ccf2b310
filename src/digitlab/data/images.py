"""Labelled images in memory, and how they were read."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from digitlab.arrays import Array, Pixels, row_blocks
from digitlab.errors import DigitlabError, FitError, SettingError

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
    left_out: list[str]  # columns, arrays or files
    look: list[list[float]]  # the shades of border and ink, which `predict` holds new images to
    box: int  # the side of the typical image's ink
    prepare: bool | None  # whether pictures were prepared; None if they needed no preparing
    originals: list[list[Any]]  # a few rows, each with its picture as it was before
    turned: bool  # whether the file showed that it holds its images column by column
    transposed: bool  # by the setting, as new images then must be too
    deskewed: bool
    is_kaggle: bool  # 42,000 distinct MNIST images, as the 7×7 study had


@dataclass(frozen=True, repr=False)
class Source:
    """A whole data set."""

    pixels: Pixels
    labels: Array
    reading: Reading
    files: Array | None = None  # the names of picture files


@dataclass(frozen=True, repr=False, eq=False)
class Images:
    """Square images with their labels. Index it, or give it to `train_test_split`, for a part."""

    source: Source
    rows: Array  # their numbers in the file, from 0
    names: dict[Any, str]  # of each class of the whole set, by its label, in ascending order
    role: str = "test"  # what the pages call these rows, if they are held out
    stratified: bool = False  # whether `split_in_order` had to draw them at random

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
    def are_digits(self) -> bool:
        return self.is_mnist or self.reading.is_kaggle

    @property
    def files(self) -> Array | None:
        return None if self.source.files is None else self.source.files[self.rows]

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
        """The label of the class that has `k` for its label, or else for its name."""
        for texts in map(str, self.names), self.names.values():
            for label, text in zip(self.names, texts, strict=True):
                if text == str(k):
                    return label
        known = ", ".join(map(str, self.classes))
        raise FitError(
            f"k must be a class in the training rows of {self.reading.name} ({known}), not {k}."
        )

    def strata(self, seed: int) -> Array | None:
        """For `train_test_split`: the labels, if its plain halves would leave a class out."""
        from sklearn.model_selection import train_test_split

        halves = train_test_split(self, test_size=0.5, random_state=seed)
        if all(half.class_counts.all() for half in halves):
            return None
        self._require_two_of_each()
        return self.y

    def official_split(self) -> tuple[Self, Self]:
        """The data set's own training and test images."""
        if not (n := self.reading.n_official_train):
            raise SettingError(
                "split",
                f"split is official, but the rows read from {self.reading.name} have no official "
                "division into training and test images. Use split: random.",
            )
        parts = self[self.rows < n], self[self.rows >= n]
        for part, role in zip(parts, ("training", "test"), strict=True):
            if not part.class_counts.all():
                raise FitError(
                    f"class {self.classes[part.class_counts.argmin()]} is missing from the "
                    f"official {role} rows of {self.reading.name}. Use split: random."
                )
        return parts

    def split_in_order(self, n_rows: int, n_train: int | None = None) -> tuple[Self, Self]:
        """Of the first `n_rows`, the first `n_train` (by default two thirds), and the rest.

        If that would leave a class out, as many rows are drawn from each class in proportion.
        """
        n_rows = min(n_rows, len(self))
        if (n_train := n_train or 2 * n_rows // 3) >= n_rows:
            raise DigitlabError(
                f"the {n_train:,} training rows must be below the {n_rows:,} rows used."
            )
        parts = self[:n_train], self[n_train:n_rows]
        if stratified := not all(part.class_counts.all() for part in parts):
            parts = self._drawn(n_train, n_rows - n_train)
        train, held_out = (replace(part, stratified=stratified) for part in parts)
        return train, replace(held_out, role="validation")

    def _drawn(self, n_train: int, n_held_out: int) -> tuple[Self, Self]:
        self._require_two_of_each()
        if min(n_train, n_held_out) < len(self.names):
            raise FitError(
                f"{n_train:,} training and {n_held_out:,} validation rows cannot each hold all "
                f"{len(self.names)} classes. Change pooled_rows or pooled_train_rows."
            )
        # Each class is spread evenly from 0 to 1. The training rows come from one end, and the
        # others from the other, so each has even the rarest class.
        rng, place = np.random.default_rng(0), np.empty(len(self))
        for label, size in zip(self.names, self.class_counts, strict=True):
            place[self.y == label] = rng.permutation(np.linspace(0, 1, size))
        order = np.argsort(place, kind="stable")
        return self[rng.permutation(order[:n_train])], self[rng.permutation(order[-n_held_out:])]

    def _require_two_of_each(self) -> None:
        if self.class_counts.min() < 2:
            raise FitError(
                f"class {self.classes[self.class_counts.argmin()]} of {self.reading.name} has only "
                "one image, so it cannot be both trained on and tested. Add more, or remove it."
            )

    def batches(self, size: int = 50_000) -> Iterator[Self]:
        """For work whose results on all the images at once would not fit in memory."""
        return (self[rows] for rows in row_blocks(len(self), size))

    def first_of_each(self, n: int) -> Self:
        """The first n images of each class, class by class."""
        return self[np.concatenate([np.flatnonzero(self.y == c)[:n] for c in self.names])]

    def small_sample(self, n_classes: int | None = None) -> tuple[Array, Array]:
        """X and y for a slow library: some 500 images, and their 20 most varied pixels or fewer."""
        classes = self.classes[:n_classes]
        sample = self[np.isin(self.y, classes)].first_of_each(500 // len(classes))
        varied = np.argsort(-sample.X.var(axis=0), kind="stable")[: min(20, 1 + len(sample) // 10)]
        return sample.X.scaled(np.sort(varied)), sample.y

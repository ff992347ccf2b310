"""Labelled images in memory, and their division into training and held-out rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from digitlab.checksums import digest
from digitlab.data import splitting
from digitlab.data.scale import describe
from digitlab.data.source import MNIST_CHECKSUM, Reading, Source
from digitlab.data.table import NUMBER
from digitlab.errors import FitError, SettingError
from digitlab.models.pixels import Array, Pixels
from digitlab.settings import Settings


@dataclass(frozen=True, repr=False, eq=False)
class Images:
    """Square images with their labels, as `load_images` returns them. Index it for a part.

    Attributes
    ----------
    X
        One image to a row, from 0 (background) to 1 (full ink). It acts as a read-only array of
        floats, but is stored in bytes. `np.array(images.X)` is an ordinary copy.
    y
        The label of each image.
    rows, files
        Each image's number in the file, from 0, and for pictures its file.
    classes, names
        The labels of the whole set in ascending order, and a dict of their names.
    side
        Of an image, in pixels.

    Examples
    --------
    >>> threes = images[images.y == 3]
    >>> print(threes.X.shape, threes.rows[:3])
    (392, 784) [ 7 10 12]
    """

    source: Source
    positions: Array  # in the source
    labels: Array  # of the whole source, after any corrections
    names: dict[Any, str]  # of each class of the whole set, by its label, in ascending order
    role: str = "test"  # what the pages call these rows, if they are held out
    stratified: bool = False  # whether they had to be drawn at random within each class
    n_copies: int = 0  # of training images, which were left out of these held-out rows

    @classmethod
    def of(cls, source: Source, class_names: list[str] | None = None) -> Self:
        classes = np.unique(source.labels).tolist()
        names = class_names or list(map(str, classes))
        if len(names) != len(classes):
            raise SettingError(
                "class_names",
                f"class_names must name each of the {len(classes)} classes of "
                f"{source.reading.name}, in order of their labels, but has {len(names)} names.",
            )
        named = dict(zip(classes, names, strict=True))
        return cls(source, np.arange(len(source.labels)), source.labels, named)

    @property
    def whole(self) -> Self:
        """The data set that these are a part of."""
        return type(self)(self.source, np.arange(len(self.labels)), self.labels, self.names)

    @cached_property
    def rows(self) -> Array:
        """Their numbers in the file, from 0."""
        return np.asarray(self.source.rows[self.positions])

    def at(self, rows: Any) -> Self:
        """The data set's images that have these numbers in the file."""
        if not np.isin(rows, self.source.rows).all():
            raise IndexError(
                f"some of these rows are not among those read from {self.reading.name}."
            )
        return self.whole[np.searchsorted(self.source.rows, rows)]

    @cached_property
    def X(self) -> Pixels:
        """One image to a row, from 0 (background) to 1 (full ink)."""
        whole = np.array_equal(self.positions, np.arange(len(self.source.labels)))
        return self.source.pixels if whole else self.source.pixels[self.positions]

    @cached_property
    def y(self) -> Array:
        return np.asarray(self.labels[self.positions])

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
    def corrections_checksum(self) -> str | None:
        changed = np.flatnonzero(self.labels != self.source.labels)
        return digest(changed.tolist(), self.labels[changed].tolist()) if len(changed) else None

    @property
    def is_mnist(self) -> bool:
        return self.reading.checksum == MNIST_CHECKSUM

    @property
    def are_digits(self) -> bool:
        return self.is_mnist or self.reading.is_kaggle

    @property
    def files(self) -> Array | None:
        return self.source.files[self.rows] if len(self.source.files) else None

    @property
    def shape(self) -> tuple[int]:
        """With this, scikit-learn's `train_test_split` indexes it, and makes no list of it."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, positions: Any) -> Self:
        return replace(self, positions=np.atleast_1d(self.positions[positions]))

    def __repr__(self) -> str:
        reading, n_corrected = self.reading, np.sum(self.y != self._uncorrected)
        return (
            f"{len(self):,} images of {self.side}×{self.side} pixels in {len(self.names)} classes "
            f"({reading.form}), labels from {reading.label_source}"
            + (f" with {n_corrected:,} corrected" if n_corrected else "")
            + f", pixels {describe(reading.recipe.pixel_range)}"
            + (f", leaving out {', '.join(reading.left_out)}" if reading.left_out else "")
        )

    def label(self, k: Any) -> Any:
        """The label of the class that has `k` for its label, or else for its name."""
        for texts in map(str, self.names), self.names.values():
            for label, text in zip(self.names, texts, strict=True):
                if text == str(k):
                    return label
        if NUMBER.fullmatch(str(k)) and (number := float(str(k).replace(",", "."))) in self.names:
            return int(number)  # where the labels are numbers, 08 is 8
        known = ", ".join(map(str, self.classes))
        raise FitError(
            f"k must be a class in the training rows of {self.reading.name} ({known}), not {k}."
        )

    def split(
        self, how: str = "random", seed: int = 0, test_size: float = 0.5
    ) -> tuple[Self, Self]:
        """The training and the test images. `how` is `"random"` or `"official"`.

        Every class is in both. Copies of training images are left out of the test part.
        Corrections to the labels have no say in the split.
        """
        Settings.pick({"split": how, "seed": seed, "test_size": test_size})
        if how == "official":
            return self.official_split()
        return self._divided(splitting.at_random(self._uncorrected, seed, test_size), "test")

    def official_split(self) -> tuple[Self, Self]:
        if not (n := self.reading.n_official_train):
            raise SettingError(
                "split",
                f"split is official, but the rows read from {self.reading.name} have no official "
                "division into training and test images. Use split: random.",
            )
        parts = np.flatnonzero(self.rows < n), np.flatnonzero(self.rows >= n)
        return self._divided(splitting.Division(*parts), "test")

    def split_in_order(self, n_rows: int, n_train: int | None = None) -> tuple[Self, Self]:
        """Of the first `n_rows`, the first `n_train` (by default two thirds), and the rest.

        If that would leave a class out, as many rows are drawn from each class in proportion.
        """
        return self._divided(splitting.in_order(self._uncorrected, n_rows, n_train), "validation")

    def _divided(self, division: splitting.Division, role: str) -> tuple[Self, Self]:
        """Every split ends here, where the copies of training images are taken out."""
        images, first_copy = replace(self, stratified=division.stratified), self.source.first_copy
        train, held_out = images[division.train], images[division.held_out]
        is_copy = np.isin(first_copy[held_out.positions], first_copy[train.positions])
        new = replace(held_out[~is_copy], role=role, n_copies=int(is_copy.sum()))
        classes = np.unique(self.y)
        for part, name in (train, "training"), (held_out, role):
            for label in np.setdiff1d(classes, part.y):
                raise FitError(f"class {label} is missing from the {name} rows. Use another split.")
        for label in np.setdiff1d(classes, new.y):
            raise FitError(
                f"{new.n_copies:,} of the {len(held_out):,} {role} images are copies of training "
                f"images, which are not scored. Too few others are left: none of class {label}. "
                "Add images that differ."
            )
        return train, new

    @property
    def _uncorrected(self) -> Array:
        return np.asarray(self.source.labels[self.positions])

    def sample(self, n: int, seed: int = 0) -> Self:
        """Up to n images at random, with the classes in proportion and a few of each first."""
        return self[splitting.spread_by_class(self.y, np.random.default_rng(seed), 5)[:n]]

    def first_of_each(self, n: int) -> Self:
        """The first n images of each class, class by class."""
        return self[np.concatenate([np.flatnonzero(self.y == c)[:n] for c in self.names])]

    def small_sample(self, n_classes: int | None = None) -> tuple[Array, Array]:
        """X and y for a slow library: some 500 images, and their 20 most varied pixels or fewer."""
        classes = self.classes[:n_classes]
        sample = self[np.isin(self.y, classes)].first_of_each(500 // len(classes))
        varied = np.argsort(-sample.X.var(axis=0), kind="stable")[: min(20, 1 + len(sample) // 10)]
        return sample.X.scaled(np.sort(varied)), sample.y

"""Labelled images in memory, and their division into training and held-out rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Any, Self

import numpy as np

from digitlab.checksums import digest
from digitlab.data.rows import spread_by_class
from digitlab.data.scale import describe
from digitlab.data.source import MNIST_CHECKSUM, Reading, Source
from digitlab.data.table import NUMBER
from digitlab.errors import DigitlabError, FitError, SettingError
from digitlab.models.pixels import Array, Pixels, row_blocks
from digitlab.settings import Settings


@dataclass(frozen=True, repr=False, eq=False)
class Images:
    """Square images with their labels. Index it, or `split` it, for a part."""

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
        return (len(self),)

    def __len__(self) -> int:
        return len(self.positions)

    def __getitem__(self, positions: Any) -> Self:
        return replace(self, positions=np.atleast_1d(self.positions[positions]))

    def __repr__(self) -> str:
        reading, n_corrected = self.reading, np.sum(self.y != self.source.labels[self.positions])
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
        """The training and the test images: `how` is random, or official.

        Corrections to the labels have no say in it. Copies of training images are not tested.
        """
        from sklearn.model_selection import train_test_split

        Settings.pick({"split": how, "seed": seed, "test_size": test_size})
        if how == "official":
            return self.official_split()
        if (
            not len(self.names)
            <= (n_test := ceil(test_size * len(self)))
            <= len(self) - len(self.names)
        ):
            raise FitError(
                f"{len(self) - n_test:,} training and {n_test:,} test rows cannot each hold all "
                f"{len(self.names)} classes. Add images, or change test_size."
            )
        strata = self.strata(seed, test_size)
        parts = train_test_split(self, test_size=test_size, random_state=seed, stratify=strata)
        if not self._have_every_class(parts):  # in proportion, a rare class's share rounds to 0
            parts = self._drawn(len(self) - n_test, n_test, seed)
        return self._held_out(parts, "test", stratified=strata is not None)

    def strata(self, seed: int, test_size: float = 0.5) -> Array | None:
        """For `train_test_split`: the labels, if its plain split would leave a class out."""
        from sklearn.model_selection import train_test_split

        if self._have_every_class(train_test_split(self, test_size=test_size, random_state=seed)):
            return None
        self._require_two_of_each()
        return self._uncorrected.y

    def official_split(self) -> tuple[Self, Self]:
        if not (n := self.reading.n_official_train):
            raise SettingError(
                "split",
                f"split is official, but the rows read from {self.reading.name} have no official "
                "division into training and test images. Use split: random.",
            )
        return self._held_out([self[self.rows < n], self[self.rows >= n]], "test")

    def split_in_order(self, n_rows: int, n_train: int | None = None) -> tuple[Self, Self]:
        """Of the first `n_rows`, the first `n_train` (by default two thirds), and the rest.

        If that would leave a class out, as many rows are drawn from each class in proportion.
        """
        n_rows = min(n_rows, len(self))
        if (n_train := n_train or 2 * n_rows // 3) >= n_rows:
            raise DigitlabError(
                f"the {n_train:,} training rows must be below the {n_rows:,} rows used."
            )
        if self._have_every_class(parts := [self[:n_train], self[n_train:n_rows]]):
            return self._held_out(parts, "validation")
        self._require_two_of_each()
        if min(n_train, n_rows - n_train) < len(self.names):
            raise FitError(
                f"{n_train:,} training and {n_rows - n_train:,} validation rows cannot each hold "
                f"all {len(self.names)} classes. Change pooled_rows or pooled_train_rows."
            )
        return self._held_out(self._drawn(n_train, n_rows - n_train, 0), "validation", True)

    def _drawn(self, n_train: int, n_held_out: int, seed: int) -> list[Self]:
        rng = np.random.default_rng(seed)
        order = spread_by_class(self._uncorrected.y, rng)
        return [self[rng.permutation(order[:n_train])], self[rng.permutation(order[-n_held_out:])]]

    def _held_out(
        self, parts: list[Self], role: str, stratified: bool = False
    ) -> tuple[Self, Self]:
        """Every split ends here, where the copies of training images are taken out."""
        train, held_out = (replace(part, stratified=stratified) for part in parts)
        for part, name in (train, "training"), (held_out, role):
            if not part.class_counts.all():
                raise FitError(
                    f"class {self.classes[part.class_counts.argmin()]} is missing from the {name} "
                    f"rows of {self.reading.name}. Use another split."
                )
        first_copy = self.source.first_copy
        is_copy = np.isin(first_copy[held_out.positions], first_copy[train.positions])
        held_out = replace(held_out[~is_copy], role=role, n_copies=int(is_copy.sum()))
        if not held_out.class_counts.all():
            raise FitError(
                f"{is_copy.sum():,} of the {len(is_copy):,} {role} images are copies of training "
                "images, which are not scored. Too few others are left: none of class "
                f"{self.classes[held_out.class_counts.argmin()]}. Add images that differ."
            )
        return train, held_out

    @property
    def _uncorrected(self) -> Self:
        return replace(self, labels=self.source.labels)

    @staticmethod
    def _have_every_class(parts: Sequence["Images"]) -> bool:
        return all(part._uncorrected.class_counts.all() for part in parts)

    def _require_two_of_each(self) -> None:
        if (counts := self._uncorrected.class_counts).min() < 2:
            raise FitError(
                f"class {self.classes[counts.argmin()]} of {self.reading.name} has only one image, "
                "so it cannot be both trained on and tested. Add more, or remove it."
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

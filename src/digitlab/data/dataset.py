"""Labelled images in memory, and how they were read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from digitlab.arrays import Array, Pixels
from digitlab.errors import SettingError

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


@dataclass(frozen=True)
class Dataset:
    x: Pixels
    labels: Array  # as the file has them
    reading: Reading
    class_names: list[str] | None = None

    @cached_property
    def classes(self) -> list[int]:
        """The labels in ascending order. Models know a class by its position here."""
        return [int(label) for label in np.unique(self.labels)]

    @cached_property
    def y(self) -> Array:
        return np.searchsorted(self.classes, self.labels)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def names(self) -> list[str]:
        return self.class_names or [str(label) for label in self.classes]

    @property
    def is_mnist(self) -> bool:
        return self.reading.checksum == MNIST_CHECKSUM

    @property
    def summary(self) -> str:
        side, reading = self.x.side, self.reading
        return (
            f"{len(self.x):,} images of {side}×{side} pixels in {self.n_classes} classes "
            f"({reading.form}), labels from {reading.label_source}, pixels {reading.pixel_range}"
            + (f", leaving out {', '.join(reading.left_out)}" if reading.left_out else "")
        )

    def position(self, k: int) -> int:
        if k not in self.classes:
            raise SettingError(
                "k",
                f"k must be a class in the training rows of {self.reading.name} "
                f"({', '.join(map(str, self.classes))}), not {k}.",
            )
        return self.classes.index(k)

"""Dividing a data set into rows to fit on and rows to score on."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from digitlab.arrays import Array, Pixels
from digitlab.data.dataset import Dataset
from digitlab.data.transforms import pool
from digitlab.errors import DigitlabError, SettingError
from digitlab.settings import Settings


@dataclass(frozen=True)
class Rows:
    name: str  # training, test or validation
    data: Dataset
    ids: Array  # row numbers in the file, from 0

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def x(self) -> Pixels:
        return self.data.x[self.ids]

    @cached_property
    def y(self) -> Array:
        return np.asarray(self.data.y[self.ids])

    @property
    def class_counts(self) -> Array:
        return np.bincount(self.y, minlength=self.data.n_classes)


def train_and_test(data: Dataset, settings: Settings) -> tuple[Rows, Rows]:
    n = len(data.x)
    if settings.split == "random":
        # scikit-learn's train_test_split(test_size=0.5), which takes a second to import.
        test, train = np.split(np.random.RandomState(settings.seed).permutation(n), [(n + 1) // 2])
    elif data.reading.n_official_train:
        train, test = np.split(np.arange(n), [data.reading.n_official_train])
    else:
        raise SettingError(
            "split",
            f"split is official, but the rows read from {data.reading.name} have no official "
            "division into training and test images. Use split: random.",
        )
    parts = Rows("training", data, train), Rows("test", data, test)
    return _with_every_class(parts, f"split: {settings.split}", "Add images of it, or remove it.")


def train_and_validation(data: Dataset, settings: Settings) -> tuple[Rows, Rows]:
    """The 7×7 study's rows: the first `pooled_rows` in file order, two thirds to train on."""
    n = min(settings.pooled_rows, len(data.x))
    n_train = settings.pooled_train_rows or 2 * n // 3
    if n_train >= n:
        raise SettingError(
            "pooled_train_rows",
            f"pooled_train_rows must be below the {n:,} rows used, not {n_train:,}.",
        )
    train, validation = np.split(np.arange(n), [n_train])
    parts = Rows("training", data, train), Rows("validation", data, validation)
    remedy = "If the file is sorted by class, shuffle its rows; or change pooled_rows."
    return _with_every_class(parts, "taken in file order for the pooled models", remedy)


def block_size_for(data: Dataset, settings: Settings) -> int:
    """The setting or, for `auto`, the size that gives nearest to seven blocks a side."""
    if (settings.block_size or 0) >= data.x.side:
        raise SettingError(
            "block_size",
            f"block_size must be below the images' side of {data.x.side}, "
            f"not {settings.block_size}.",
        )
    return settings.block_size or max(1, round(data.x.side / 7))


def check_fit_is_possible(data: Dataset, settings: Settings, keys: Collection[str]) -> None:
    """Raise now what a section that uses these settings would raise once it ran."""
    if "k" in keys:
        data.position(settings.k)
    if "split" in keys:
        train, _ = train_and_test(data, settings)
        if "min_lit_images" in keys:
            _check_columns(train, "min_lit_images", settings.min_lit_images)
    if "pooled_rows" in keys:
        train, _ = train_and_validation(data, settings)
        cells = pool(train.x, block_size_for(data, settings), settings.threshold)
        if not np.ptp(cells.values, axis=0).any():
            raise SettingError(
                "threshold",
                f"with threshold {settings.threshold}, every pooled image of {data.reading.name} "
                "is the same. Change threshold or block_size.",
            )
        _check_rows(train, int(np.count_nonzero(cells.times_lit())))


def _check_columns(train: Rows, key: str, min_lit_images: int) -> None:
    times_lit = train.x.times_lit()
    if min_lit_images > times_lit.max():
        raise SettingError(
            key,
            f"{key} must be at most {times_lit.max():,} for {train.data.reading.name}, "
            f"not {min_lit_images:,}: no pixel would be left.",
        )
    _check_rows(train, int(np.sum(times_lit >= min_lit_images)))


def _check_rows(train: Rows, n_columns: int) -> None:
    if len(train) <= n_columns + 1:
        raise DigitlabError(
            f"{train.data.reading.name}: too few rows to fit. Least squares on {n_columns:,} lit "
            f"pixels needs more than {n_columns + 1:,} training rows, and there are {len(train):,}."
        )


def _with_every_class(parts: tuple[Rows, Rows], how: str, remedy: str) -> tuple[Rows, Rows]:
    for rows in parts:
        if not rows.class_counts.all():
            raise DigitlabError(
                f"{rows.data.reading.name}: class {rows.data.classes[rows.class_counts.argmin()]} "
                f"is missing from the {len(rows):,} {rows.name} rows ({how}). {remedy}"
            )
    return parts

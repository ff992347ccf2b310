"""Ways to divide rows in two so that each part has every class. Labels in, positions out."""

from math import ceil
from typing import NamedTuple

import numpy as np

from digitlab.errors import DigitlabError, FitError
from digitlab.models.pixels import Array


class Division(NamedTuple):
    train: Array
    held_out: Array
    stratified: bool = False  # whether the usual way would have left a class out


def at_random(labels: Array, seed: int, test_size: float) -> Division:
    from sklearn.model_selection import train_test_split

    n_test, rows = ceil(test_size * len(labels)), np.arange(len(labels))
    _require_room(labels, len(labels) - n_test, n_test, "test", "Add images, or change test_size.")
    for strata in None, labels:
        train, test = train_test_split(
            rows, test_size=test_size, random_state=seed, stratify=strata
        )
        if _have_every_class(labels, train, test):
            return Division(train, test, stratified=strata is not None)
    return _drawn(labels, len(labels) - n_test, n_test, seed)  # a rare class's share rounds to 0


def in_order(labels: Array, n_rows: int, n_train: int | None) -> Division:
    n_rows = min(n_rows, len(labels))
    if (n_train := n_train or 2 * n_rows // 3) >= n_rows:
        raise DigitlabError(
            f"the {n_train:,} training rows must be below the {n_rows:,} rows used."
        )
    advice = "Change pooled_rows or pooled_train_rows."
    _require_room(labels, n_train, n_rows - n_train, "validation", advice)
    if _have_every_class(labels, *(parts := np.split(np.arange(n_rows), [n_train]))):
        return Division(parts[0], parts[1])
    return _drawn(labels, n_train, n_rows - n_train, 0)


def spread_by_class(labels: Array, rng: np.random.Generator, n_first: int = 1) -> Array:
    """A random order with the classes in proportion. It starts with `n_first` of each, and ends
    with one of each."""
    place = np.empty(len(labels))
    for label, size in zip(*np.unique(labels, return_counts=True), strict=True):
        place[labels == label] = rng.permutation(
            np.linspace(0, 1, size) * (np.arange(size) >= n_first)
        )
    return np.argsort(place, kind="stable")


def _drawn(labels: Array, n_train: int, n_held_out: int, seed: int) -> Division:
    order = spread_by_class(labels, rng := np.random.default_rng(seed))
    return Division(rng.permutation(order[:n_train]), rng.permutation(order[-n_held_out:]), True)


def _have_every_class(labels: Array, *parts: Array) -> bool:
    return {len(np.unique(labels[part])) for part in parts} == {len(np.unique(labels))}


def _require_room(labels: Array, n_train: int, n_held_out: int, role: str, advice: str) -> None:
    classes, sizes = np.unique(labels, return_counts=True)
    if sizes.min() < 2:
        raise FitError(
            f"class {classes[sizes.argmin()]} has only one image, so it cannot be both trained on "
            "and tested. Add more, or remove it."
        )
    if min(n_train, n_held_out) < len(classes):
        raise FitError(
            f"{n_train:,} training and {n_held_out:,} {role} rows cannot each hold all "
            f"{len(classes)} classes. {advice}"
        )

"""From a path to checked, preprocessed images and labels, whatever form the file has."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from digitlab import transforms
from digitlab.arrays import Array, Pixels
from digitlab.data.images import Reading, Source
from digitlab.data.intensity import Range, Trained, describe, find_range, look_of, to_pixels
from digitlab.data.raw import MAX_CLASSES, Raw
from digitlab.data.readers.idx import read_idx
from digitlab.data.readers.npz import read_npz
from digitlab.data.sources import is_idx, locate
from digitlab.errors import DigitlabError, SettingError
from digitlab.settings import Settings

MAX_LABEL = 10**6  # text is parsed to float32, which would merge labels much larger


def read_dataset(settings: Settings) -> Source:
    path = locate(settings.dataset)
    raw = read_raw(path, settings, labelled=True)
    labels = _whole_labels(path, raw)
    pixels, pixel_range = to_images(path, raw, settings)
    checksum = hashlib.sha256(np.ascontiguousarray(pixels.stored).data)
    checksum.update(labels.astype("<i8").data)
    reading = Reading(
        path.resolve().name if settings.dataset != "mnist" else "MNIST",
        raw.form,
        raw.label_source,
        describe(pixel_range),
        raw.n_official_train if (raw.n_official_train or 0) < len(labels) else None,
        checksum.hexdigest(),
        list(raw.left_out),
        look_of(pixels).tolist(),
        settings.transpose,
        settings.deskew,
    )
    return Source(transforms.deskew(pixels) if settings.deskew else pixels, labels, reading)


def read_raw(path: Path, settings: Settings, labelled: bool) -> Raw:
    if is_idx(path):
        raw = read_idx(path, labelled)
    elif path.suffix.lower() == ".npz":
        raw = read_npz(path, labelled)
    else:
        from digitlab.data.readers.table import (
            read_table,
        )  # only text needs pandas, which loads slowly

        raw = read_table(path, settings, labelled)
    if not len(raw.values):
        raise DigitlabError(f"{path}: there are no images in it.")
    first = slice(settings.max_rows)
    labels = None if raw.labels is None else raw.labels[first]
    return replace(raw, values=raw.values[first], labels=labels)


def to_images(
    path: Path, raw: Raw, settings: Settings, trained: Trained | None = None
) -> tuple[Pixels, Range]:
    pixel_range = find_range(path, raw, settings.pixel_range, trained)
    pixels = to_pixels(raw.values, pixel_range)
    if settings.image_size not in (None, pixels.side):
        raise SettingError(
            "image_size",
            f"image_size is {settings.image_size}, "
            f"but {path} holds {pixels.side}×{pixels.side} images.",
        )
    return transforms.transpose(pixels) if settings.transpose else pixels, pixel_range


def _whole_labels(path: Path, raw: Raw) -> Array:
    labels = np.asarray(raw.labels, dtype=float)
    if (bad := (labels != labels.round()) | (np.abs(labels) > MAX_LABEL)).any():
        raise DigitlabError(
            f"{path}, {raw.place(int(bad.argmax()))}: the label {labels[bad][0]:g} is not "
            f"a whole number within ±{MAX_LABEL:,}."
        )
    if not 2 <= (n_classes := len(np.unique(labels))) <= MAX_CLASSES:
        raise DigitlabError(
            f"{path}, {raw.label_source}: there must be 2 to {MAX_CLASSES} different labels, "
            f"not {n_classes:,}."
        )
    return labels.astype(np.int64)

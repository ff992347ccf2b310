"""From a path to checked, preprocessed images and labels, whatever form the file has."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from digitlab import transforms
from digitlab.arrays import Array, Pixels
from digitlab.data import readers
from digitlab.data.images import Reading, Source
from digitlab.data.intensity import Range, Trained, describe, find_range, look_of, to_pixels
from digitlab.data.labels import checked_labels, require_classes
from digitlab.data.orientation import ink_extents, lie_sideways
from digitlab.data.raw import Frame, Raw
from digitlab.data.sources import locate
from digitlab.errors import DigitlabError, SettingError
from digitlab.settings import Settings

KAGGLE_SHAPE = 42000, 784


def read_dataset(settings: Settings) -> Source:
    path = locate(settings.dataset)
    raw = read_raw(path, settings, Frame(settings.prepare), labelled=True)
    home = locate(settings.labels, "labels") if settings.labels else path
    labels = checked_labels(home, replace(raw, lines=None) if settings.labels else raw)
    require_classes(home, raw, labels)
    pixels, pixel_range = to_images(path, raw, settings)
    checksum, n_train = hashlib.sha256(pixels.stored.data), raw.n_official_train
    checksum.update(labels.astype("<i8" if labels.dtype.kind == "i" else "<U60").tobytes())
    reading = Reading(
        name=path.resolve().name if settings.dataset != "mnist" else "MNIST",
        form=raw.form,
        label_source=raw.label_source,
        pixel_range=describe(pixel_range),
        n_official_train=n_train if n_train and n_train < len(labels) else None,
        checksum=checksum.hexdigest(),
        left_out=list(raw.left_out),
        look=look_of(pixels).tolist(),
        box=max(2, int(np.median(np.maximum(*ink_extents(pixels.stored))))),
        prepare=True if raw.prepared else settings.prepare,
        originals=[[row, address] for row, address in raw.originals if row < len(labels)],
        turned=bool(raw.turned),
        transposed=bool(settings.transpose) and not raw.turned,
        deskewed=settings.deskew,
        is_kaggle=pixels.shape == KAGGLE_SHAPE and _are_distinct_mnist_rows(pixels, labels),
    )
    files = None if raw.files is None else np.array(raw.files[: len(labels)])
    return Source(transforms.deskew(pixels) if settings.deskew else pixels, labels, reading, files)


def read_raw(path: Path, settings: Settings, frame: Frame, labelled: bool) -> Raw:
    """Unless they are needed, labels are None where the file does not show them."""
    raw = readers.read(path, settings, frame, labelled)
    if not len(raw.values):
        raise DigitlabError(f"{path}: there are no images in it.")
    if settings.transpose is None and (
        raw.turned or (raw.turned is None and lie_sideways(path, raw.values))
    ):
        raw = replace(raw, form=f"{raw.form}, column by column", turned=True)
    first = slice(settings.max_rows)
    raw = replace(
        raw, values=raw.values[first], labels=None if raw.labels is None else raw.labels[first]
    )
    if settings.prepare and not raw.prepared:
        from digitlab.data.batches import each
        from digitlab.data.preparation import prepare  # only this needs SciPy

        low, span = float(raw.values.min()), float(np.ptp(raw.values.astype(np.float32))) or 1
        squares = raw.values.reshape(len(raw.values), Pixels(raw.values).side, -1)
        prepared = each(lambda square: prepare((square - low) * (255 / span), frame), squares)
        values = np.reshape(prepared, (len(squares), -1))
        return replace(raw, form=f"{raw.form}, prepared", values=values, prepared=True)
    return raw


def to_images(
    path: Path, raw: Raw, settings: Settings, trained: Trained | None = None
) -> tuple[Pixels, Range]:
    pixel_range = (0, 255) if raw.prepared else find_range(path, raw, settings.pixel_range, trained)
    pixels = to_pixels(raw.values, pixel_range)
    if settings.image_size not in (None, pixels.side):
        raise SettingError(
            "image_size",
            f"image_size is {settings.image_size}, but {path} holds {pixels.side}×{pixels.side} "
            "images.",
        )
    transpose = raw.turned if settings.transpose is None else settings.transpose
    return transforms.transpose(pixels) if transpose else pixels, pixel_range


def _are_distinct_mnist_rows(x: Pixels, labels: Array) -> bool:
    """With their own labels, as those of Kaggle's train.csv are."""
    mnist = read_dataset(Settings())
    known = set(zip(map(bytes, mnist.pixels.stored), mnist.labels.tolist(), strict=True))
    rows = set(zip(map(bytes, x.stored), labels.tolist(), strict=True))
    return len(rows) == len(x) and rows <= known

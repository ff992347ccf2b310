"""NumPy archives, in Keras's layout or as `images` and `labels`. Nothing is unpickled."""

import zipfile
from math import prod
from pathlib import Path
from tokenize import TokenError

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import MAX_BYTES, Raw, check_shape, check_size, damage_reported
from digitlab.errors import DigitlabError

LABELS_OF = {"x_train": "y_train", "x_test": "y_test", "images": "labels"}


def read_npz(path: Path, labelled: bool) -> Raw:
    with damage_reported(path), zipfile.ZipFile(path) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        parts = [name for name in LABELS_OF if name in names]
        if not parts or (len(parts) > 1 and "images" in parts):
            raise DigitlabError(
                f"{path}: it holds {', '.join(names) or 'no arrays'}, but must hold either "
                "x_train, y_train, x_test and y_test, or images and labels."
            )
        shapes = [_shape(path, archive, name) for name in parts]
        widths = [check_shape(f"{path}, {n}", s) for n, s in zip(parts, shapes, strict=True)]
        if len(set(widths)) > 1:
            raise DigitlabError(f"{path}: the images of x_train and x_test differ in size.")
        check_size(path, sum(shape[0] for shape in shapes), widths[0])

        label_names = [LABELS_OF[name] for name in parts] if labelled else []
        for label_name, name, (n, *_) in zip(label_names, parts, shapes, strict=False):
            if label_name not in names:
                raise DigitlabError(f"{path}: no labels. It holds {name} but not {label_name}.")
            if (found := _shape(path, archive, label_name)) not in ((n,), (n, 1)):
                raise DigitlabError(
                    f"{path}: {name} has {n:,} images, but {label_name} has the shape {found}. "
                    "It must hold one whole number for each image."
                )
        values = np.concatenate([_read(path, archive, n).reshape(-1, widths[0]) for n in parts])
        labels = [_read(path, archive, name).ravel() for name in label_names]
    return Raw(
        "NumPy .npz",
        values,
        np.concatenate(labels) if labelled else None,
        " and ".join(label_names),
        shapes[0][0] if len(parts) == 2 else None,
        parts,
    )


def _shape(path: Path, archive: zipfile.ZipFile, name: str) -> tuple[int, ...]:
    """From the header alone, checked against the size of what follows it."""
    with archive.open(f"{name}.npy") as stream:
        try:
            np.lib.format.read_magic(stream)
            shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        except (ValueError, TokenError):
            raise DigitlabError(f"{path}, {name}: this is not a NumPy array.") from None
    if dtype.kind not in "biufUS":
        raise DigitlabError(
            f"{path}, {name}: it holds {dtype} values, not plain numbers. Pickled objects are "
            "never loaded: save it again after .astype(float)."
        )
    if prod(shape) * dtype.itemsize > min(archive.getinfo(f"{name}.npy").file_size, MAX_BYTES):
        raise DigitlabError(
            f"{path}, {name}: the header promises the shape {shape}, which is more than the file "
            f"holds or past the limit of {MAX_BYTES:,} bytes."
        )
    return shape


def _read(path: Path, archive: zipfile.ZipFile, name: str) -> Array:
    with archive.open(f"{name}.npy") as stream:
        try:
            array = np.lib.format.read_array(stream, allow_pickle=False)
            return array if array.dtype.kind in "iuf" else array.astype(float)  # labels as text
        except ValueError as error:
            raise DigitlabError(f"{path}, {name}: {error}.") from None

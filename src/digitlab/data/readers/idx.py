"""MNIST's own format: a magic number, the array's dimensions, then its bytes."""

import struct
from math import prod
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import Raw, check_shape, check_size, unpacked
from digitlab.data.sources import idx_parts
from digitlab.errors import DigitlabError


def read_idx(path: Path, labelled: bool) -> Raw:
    """A whole data set or, for images to be labelled, just the file that is named."""
    parts = list(idx_parts(path).values()) if labelled or path.is_dir() else [{"images": path}]
    images: list[Array] = []
    labels = []
    for files in parts:
        for kind in ("images", "labels") if labelled else ("images",):
            if kind not in files:
                raise DigitlabError(f"{next(iter(files.values()))}: no {kind} file goes with it.")
        images.append(read_array(files["images"], 3, n_before=sum(map(len, images))))
        if images[-1].shape[1] != images[0].shape[1]:
            raise DigitlabError(
                f"{files['images']}: its images differ in size from the training set's."
            )
        if labelled:
            labels.append(read_array(files["labels"], 1).ravel())
            if len(labels[-1]) != len(images[-1]):
                raise DigitlabError(
                    f"{files['labels']}: {len(labels[-1]):,} labels, but {files['images'].name} "
                    f"has {len(images[-1]):,} images."
                )
    return Raw(
        "IDX",
        np.concatenate(images),
        np.concatenate(labels) if labelled else None,
        "the label files",
        len(images[0]) if len(images) == 2 else None,
        [files["images"].name for files in parts],
    )


def read_array(path: Path, n_dimensions: int, n_before: int = 0) -> Array:
    """One file, as (items, bytes in an item). `n_before` images count towards the limit."""
    with unpacked(path) as stream:
        magic, header = bytes([0, 0, 8, n_dimensions]), stream.read(4 + 4 * n_dimensions)
        if len(header) < 4 + 4 * n_dimensions:
            raise DigitlabError(f"{path}: the file is cut short, within its header.")
        if header[:4] != magic:
            raise DigitlabError(
                f"{path}: not an IDX file of {'images' if n_dimensions == 3 else 'labels'}. "
                f"It starts with the bytes {header[:4].hex(' ')}, not {magic.hex(' ')}."
            )
        shape = struct.unpack(f">{n_dimensions}I", header[4:])
        width = check_shape(f"{path}, header", shape) if n_dimensions == 3 else 1
        check_size(f"{path}, header", n_before + shape[0], width)

        # Memory grows with the bytes that arrive, never with what the header promises.
        body = bytearray()
        while len(body) <= prod(shape) and (chunk := stream.read(2**20)):
            body += chunk
    if len(body) != prod(shape):
        fault = f"is cut short after {len(body):,}" if len(body) < prod(shape) else "has more"
        raise DigitlabError(
            f"{path}: the header promises {prod(shape):,} bytes, but the file {fault}."
        )
    return np.frombuffer(body, dtype=np.uint8).reshape(shape[0], width)

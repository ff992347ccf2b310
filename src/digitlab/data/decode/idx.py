"""MNIST's own format: a magic number, the array's dimensions, then its values."""

import struct
from math import prod
from pathlib import Path

import numpy as np

from digitlab.data.files import kind_of, unpacked
from digitlab.data.limits import check_size
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array

TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_idx(path: Path) -> Array:
    kind_of(path)  # which refuses a web page under an IDX file's name as what it is
    with unpacked(path) as stream:
        magic = stream.read(4).ljust(4, b"\0")
        if any(magic[:2]) or magic[2] not in TYPES or not 1 <= magic[3] <= 4:
            raise DigitlabError(
                f"{path}: not an IDX file. It starts with the bytes {magic.hex(' ')}."
            )
        if len(header := stream.read(4 * magic[3])) < 4 * magic[3]:
            raise DigitlabError(f"{path}: the file is cut short, within its header.")
        shape, dtype = struct.unpack(f">{magic[3]}I", header), np.dtype(TYPES[magic[2]])
        check_size(f"{path}, header", max(shape[0], 1), prod(max(side, 1) for side in shape[1:]))

        # Memory grows with the bytes that arrive, never with what the header promises.
        body, size = bytearray(), prod(shape) * dtype.itemsize
        while len(body) <= size and (chunk := stream.read(2**20)):
            body += chunk
    if len(body) != size:
        fault = f"is cut short after {len(body):,}" if len(body) < size else "has more"
        raise DigitlabError(f"{path}: the header promises {size:,} bytes, but the file {fault}.")
    return np.frombuffer(body, dtype).reshape(shape)

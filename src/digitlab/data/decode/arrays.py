"""NumPy's and MATLAB's files, as arrays by name. Nothing is unpickled."""

import zipfile
from collections.abc import Callable
from contextlib import suppress
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any

import numpy as np

from digitlab.data.decode.idx import read_idx
from digitlab.data.files import damage_reported, unpacked
from digitlab.data.limits import MAX_BYTES, MAX_PIXELS, check_size
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array


def read_npz(path: Path) -> dict[str, Array]:
    arrays = {}
    with damage_reported(path), zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if (name := member.filename.removesuffix(".npy")) != member.filename:
                with archive.open(member) as stream:
                    arrays[name] = _read(f"{path}, {name}", stream, member.file_size)
    return arrays


def read_npy(path: Path) -> dict[str, Array]:
    with unpacked(path) as stream:
        return {path.name: _read(str(path), stream, MAX_BYTES)}


def _read(where: str, stream: IO[bytes], size: int) -> Array:
    """The header is checked first, against the size of what follows it."""
    try:
        np.lib.format.read_magic(stream)
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
        if dtype.hasobject:
            raise DigitlabError(
                f"{where}: it holds Python objects. Pickled objects are never loaded: save it "
                "again after .astype(float) or .astype(str)."
            )
        if (
            not 0 <= prod(shape) * dtype.itemsize <= min(size, MAX_BYTES)
            or prod(shape) > MAX_PIXELS
        ):
            raise DigitlabError(
                f"{where}: the header promises the shape {shape}, which is more than the file "
                f"holds or past the limit of {MAX_PIXELS:,} pixels and {MAX_BYTES:,} bytes."
            )
        stream.seek(0)
        return np.lib.format.read_array(stream, allow_pickle=False)
    except (ValueError, TokenError) as error:
        raise DigitlabError(
            f"{where}: this is no NumPy array, or is cut short ({error})."
        ) from None


def read_mat(path: Path) -> dict[str, Array]:
    """The arrays within a struct are named like train.images."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError
    from scipy.sparse import issparse

    def flattened(struct: dict[str, Any], prefix: str) -> dict[str, Array]:
        arrays: dict[str, Array] = {}
        for name, value in struct.items():
            if isinstance(value, dict):
                arrays |= flattened(value, f"{prefix}{name}.")
            elif issparse(value):
                check_size(f"{path}, {name}", *sorted(value.shape, reverse=True))
                arrays[prefix + name] = value.toarray()
            elif isinstance(value, np.ndarray) and not name.startswith("__"):
                with suppress(ValueError):  # a cell array is of use if its cells are alike
                    array = np.array(list(value.flat)) if value.dtype == object else value
                    if array.dtype != object:
                        arrays[prefix + name] = array
        return arrays

    try:
        with unpacked(path) as stream:
            return flattened(loadmat(stream, simplify_cells=True, spmatrix=False), "")
    except (ValueError, TypeError, MatReadError) as error:
        raise DigitlabError(f"{path}: this MATLAB file cannot be read ({error}).") from None


# For each kind of file, its name and its reader.
ARRAYS: dict[str, tuple[str, Callable[[Path], dict[str, Array]]]] = {
    "npz": ("NumPy .npz", read_npz),
    "npy": ("NumPy .npy", read_npy),
    "mat": ("MATLAB", read_mat),
    "idx": ("IDX", lambda path: {path.name: read_idx(path)}),
}

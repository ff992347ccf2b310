"""Parquet tables: of pixels, of lists of pixels, or of encoded pictures as on Hugging Face."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow
from pyarrow import parquet

from digitlab.arrays import Array
from digitlab.data.columns import Table, is_packed, unpacked_cell
from digitlab.data.raw import check_size
from digitlab.errors import DigitlabError


def first_plain_row(path: Path) -> list[object]:
    """Of a narrow table of numbers and text alone. `read_parquet` reports any damage."""
    with suppress(pyarrow.ArrowException, OSError, StopIteration), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        kinds = file.schema_arrow.types
        if len(kinds) <= 16 and not any(kind.num_fields or "binary" in str(kind) for kind in kinds):
            return [column[0].as_py() for column in next(file.iter_batches(1)).columns]
    return []


def read_parquet(path: Path) -> tuple[Table, list[bytes] | None]:
    """The table and, if it has a column of them, the pictures."""
    import pandas as pd  # which a build that has nothing to run must not wait for

    from digitlab.data.readers.text import to_block

    try:
        with path.open("rb") as stream:
            file = parquet.ParquetFile(stream)
            check_size(path, file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().flatten().to_pandas().reset_index(drop=True)
        if frame.empty:
            raise DigitlabError(f"{path}: there are no images in it.")
        pictures = None
        for name in frame.select_dtypes([object, "str"]):
            if isinstance(first := frame[name].iloc[0], bytes) and pictures is None:
                pictures = list(frame.pop(name))
            elif frame[name].isna().all():
                del frame[name]
            elif isinstance(first, np.ndarray) or is_packed(str(first)):
                cells = list(map(_flat, frame[name]))
                if len(set(map(len, cells))) > 1:
                    frame[name] = frame[name].map(str)  # such as tags, and no image
                else:
                    pixels = pd.DataFrame(np.array(cells)).add_prefix(f"{name}_")
                    frame = frame.drop(columns=name).join(pixels)
    except (pyarrow.ArrowException, ValueError) as error:
        raise DigitlabError(f"{path}: this Parquet file cannot be read ({error}).") from None
    numbers, texts = to_block(frame)
    return Table(path, numbers, list(map(str, frame.columns)), texts), pictures


def _flat(cell: Any) -> Array:
    """The values in a list of any depth, or in the text of one."""
    if isinstance(cell, str) and is_packed(cell):
        return np.array(unpacked_cell(cell), float)
    is_nested = isinstance(cell, np.ndarray) and cell.dtype == object and len(cell)
    return np.concatenate(list(map(_flat, cell))) if is_nested else np.ravel(cell)

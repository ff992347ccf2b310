"""Parquet tables: of pixels, of lists of pixels, or of encoded pictures as on Hugging Face."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet

from digitlab.data.columns import Table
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
            frame = file.read().flatten().to_pandas()
        if frame.empty:
            raise DigitlabError(f"{path}: there are no images in it.")
        pictures = None
        for name in frame.select_dtypes(object, exclude="str"):
            if isinstance(first := frame[name].iloc[0], bytes) and pictures is None:
                pictures = list(frame.pop(name))
            elif isinstance(first, np.ndarray):
                if len({np.shape(cell) for cell in frame[name]}) > 1:
                    frame[name] = frame[name].map(str)  # such as tags, and no image
                    continue
                cells = np.array(
                    [np.hstack(cell) if cell.dtype == object else cell for cell in frame.pop(name)]
                )
                frame = frame.join(pd.DataFrame(cells, frame.index).add_prefix(f"{name}_"))
            elif frame[name].isna().all():
                del frame[name]
    except (pyarrow.ArrowException, ValueError) as error:
        raise DigitlabError(f"{path}: this Parquet file cannot be read ({error}).") from None
    numbers, texts = to_block(frame)
    return Table(path, numbers, list(map(str, frame.columns)), texts), pictures

"""Parquet tables: of pixels, of lists of pixels, or of encoded pictures as on Hugging Face."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow
from pyarrow import parquet

from digitlab.data.columns import Table
from digitlab.data.raw import check_size
from digitlab.data.readers.text import to_block
from digitlab.errors import DigitlabError


def read_parquet(path: Path) -> tuple[Table, list[bytes] | None]:
    """The table and, if it has a column of them, the pictures."""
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

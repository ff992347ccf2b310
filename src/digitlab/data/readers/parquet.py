"""Parquet tables: of pixels, of lists of pixels, or of encoded pictures as on Hugging Face."""

from contextlib import suppress
from pathlib import Path

import pyarrow
from pyarrow import parquet

from digitlab.data.raw import check_size
from digitlab.data.table import Table
from digitlab.errors import DigitlabError


def read_parquet(path: Path) -> Table:
    # It imports pandas, which a build that has nothing to run must not wait for.
    from digitlab.data.readers.cells import to_block, with_cells

    try:
        with path.open("rb") as stream:
            file = parquet.ParquetFile(stream)
            check_size(path, file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().flatten().to_pandas()
    except (pyarrow.ArrowException, ValueError) as error:
        raise DigitlabError(f"{path}: this Parquet file cannot be read ({error}).") from None
    if frame.empty:
        raise DigitlabError(f"{path}: there are no images in it.")
    # Hugging Face keeps a name beside each picture's bytes, in what is one column to its users.
    paths = [
        name.removesuffix("bytes") + "path" for name in map(str, frame) if name.endswith(".bytes")
    ]
    numbers, cells = to_block(frame := frame.drop(columns=paths, errors="ignore"))
    return with_cells(Table(path, "Parquet", numbers, list(map(str, frame.columns))), cells)


def first_rows(path: Path) -> list[str]:
    """As lines of text, unless it holds pictures. `read_parquet` reports any damage."""
    with suppress(pyarrow.ArrowException, OSError, StopIteration), path.open("rb") as stream:
        if "binary" not in str((file := parquet.ParquetFile(stream)).schema_arrow.types):
            rows = next(file.iter_batches(3)).to_pylist()
            return [",".join(map(str, row.values())) for row in rows]
    return []

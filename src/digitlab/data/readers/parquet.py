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
            frame = file.read().flatten().to_pandas(ignore_metadata=True)
    except (pyarrow.ArrowException, ValueError) as error:
        raise DigitlabError(f"{path}: this Parquet file cannot be read ({error}).") from None
    if frame.empty:
        raise DigitlabError(f"{path}: there are no images in it.")
    # Neither pandas' unnamed index nor Hugging Face's name for a picture is a column to its users.
    names = list(map(str, frame.columns))
    hidden = [name.removesuffix("bytes") + "path" for name in names if name.endswith(".bytes")]
    frame = frame.drop(columns=["__index_level_0__", *hidden], errors="ignore")
    numbers, cells = to_block(frame)
    return with_cells(Table(path, "Parquet", numbers, list(map(str, frame.columns))), cells)


def first_rows(path: Path, max_columns: int) -> list[str]:
    """As lines of text, unless it is wider or holds pictures. `read_parquet` reports any damage."""
    with suppress(pyarrow.ArrowException, OSError, StopIteration), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        kinds = file.schema_arrow.types
        if len(kinds) <= max_columns and "binary" not in str(kinds):
            rows = next(file.iter_batches(3)).to_pylist()
            return [",".join(map(str, row.values())) for row in rows]
    return []

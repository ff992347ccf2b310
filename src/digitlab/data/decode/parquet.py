"""Parquet tables: of pixels, of lists of pixels, or of encoded pictures as on Hugging Face."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pyarrow
from pyarrow import parquet

from digitlab.data.decode.cells import may_be_labels, to_block, with_cells
from digitlab.data.limits import check_size
from digitlab.data.table import Table
from digitlab.errors import DigitlabError

INDEX = "__index_level_0__"  # pandas' unnamed one, which beside labels may show their order


def read_parquet(path: Path, label_column: str | None, has_images: bool) -> Table:
    try:
        with path.open("rb") as stream:
            file = parquet.ParquetFile(stream)
            check_size(path, file.metadata.num_rows, file.metadata.num_columns)
            frame = file.read().flatten().to_pandas(ignore_metadata=True)
    except (pyarrow.ArrowException, ValueError) as error:
        raise DigitlabError(f"{path}: this Parquet file cannot be read ({error}).") from None
    if frame.empty:
        raise DigitlabError(f"{path}: there are no images in it.")
    # Hugging Face's name for a picture is no column to its users.
    names = list(map(str, frame.columns))
    hidden = [name.removesuffix("bytes") + "path" for name in names if name.endswith(".bytes")]
    frame = frame.drop(columns=[INDEX] * has_images + hidden, errors="ignore")
    header = ["" if name == INDEX else str(name) for name in frame.columns]
    kept = may_be_labels(len(header), header, label_column)
    numbers, cells = to_block(frame, kept)
    table = with_cells(Table(path, "Parquet", numbers, header), cells)
    return replace(table, class_names=_class_names(file.schema_arrow.metadata, header))


def _class_names(metadata: dict[bytes, bytes] | None, header: list[str]) -> dict[int, list[str]]:
    """Hugging Face keeps a list of names for a column, which holds positions in it."""
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        features = json.loads((metadata or {})[b"huggingface"])["info"]["features"]
        named = {i: features.get(name, {}) for i, name in enumerate(header)}
        return {i: list(map(str, about["names"])) for i, about in named.items() if "names" in about}
    return {}

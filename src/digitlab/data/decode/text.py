"""Tables of images in text, as programs and spreadsheets write them. pandas parses the cells."""

import io
import re
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from digitlab.data.decode.cells import Block, may_be_labels, to_block, with_cells
from digitlab.data.decode.layout import Layout, table_layout
from digitlab.data.decode.lines import SEPARATORS, Line, filled_lines, opened, split
from digitlab.data.limits import MAX_BYTES, MAX_IMAGES, MAX_PIXELS
from digitlab.data.table import Table
from digitlab.errors import DigitlabError

MAX_LINE = 2**17
BATCH_CELLS = 4_000_000


def read_text(path: Path, skip_rows: int, label_column: str | None) -> Table:
    with opened(path) as text:
        lines = filled_lines(path, text, skip_rows, MAX_LINE)
        if not (sample := list(islice(lines, 60))):
            raise DigitlabError(f"{path}: the file has no rows.")
        layout = table_layout(path, sample)
        _check_length(path, layout)
        kept = may_be_labels(layout.width, layout.header, label_column)
        body, blocks, numbers = chain(layout.body, lines), [], []
        while batch := list(islice(body, BATCH_CELLS // layout.width)):
            blocks.append(_parse(path, batch, layout, kept))
            numbers += [number for number, _ in batch]
    if not blocks:
        raise DigitlabError(f"{path}: there is a header, but no images below it.")
    cells = {  # a word may turn up in any batch
        i: np.concatenate(
            [own[i] if i in own else block[:, i] for block, own in blocks], dtype=object
        )
        for i in sorted({i for _, own in blocks for i in own})
    }
    form = f"text separated by {SEPARATORS[layout.separator]}, from line {numbers[0]}"
    values = np.concatenate([block for block, _ in blocks])
    return with_cells(Table(path, form, values, layout.header, np.array(numbers)), cells)


def _check_length(path: Path, layout: Layout) -> None:
    """Count the lines before parsing any, which is quick and keeps none of them."""
    limit, size = min(MAX_IMAGES, MAX_PIXELS // max(layout.width - 2, 1)), 0
    n_lines = -layout.body[0][0] if layout.body else 0
    with opened(path) as text:
        while chunk := text.read(2**20):
            n_lines, size = n_lines + chunk.count("\n"), size + len(chunk)
            if n_lines >= limit or max(size, path.stat().st_size) > MAX_BYTES:
                raise DigitlabError(
                    f"{path}: past the limit, which for rows of this width is {limit:,} lines "
                    f"and {MAX_BYTES:,} bytes."
                )


def _parse(path: Path, batch: list[Line], layout: Layout, kept: list[int]) -> Block:
    text = "\n".join(line.lstrip(" ").rstrip(" " + layout.separator) for _, line in batch)
    has_commas = re.search(r'"-?\d+,\d+"', text) if layout.separator == "," else "," in text
    with suppress(ValueError):
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=layout.separator,
            decimal="," if has_commas else ".",
            names=range(layout.width),
            dtype=dict.fromkeys(kept, object),
            skipinitialspace=True,
            na_filter=False,
            low_memory=False,
        )
        # pandas fills out a short row with empty cells, and takes a long first row's for an index.
        doubtful = batch if frame.iloc[:, -1].eq("").any() else batch[:1]
        if len(frame) == len(batch) and not _first_fault(doubtful, layout):
            return to_block(frame, kept)
    fault = f"lines {batch[0][0]} to {batch[-1][0]}: a quote is not closed."
    raise DigitlabError(f"{path}, {_first_fault(batch, layout) or fault}")


def _first_fault(batch: list[Line], layout: Layout) -> str | None:
    for number, line in batch:
        cells = split(line, layout.separator)
        if len(cells) < layout.width or any(cells[layout.width :]):
            return (
                f"line {number}: {len(cells):,} cells, where other rows have {layout.width:,}. "
                "The row is ragged, or the file is cut short."
            )
    return None

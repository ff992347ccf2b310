"""Tables in text, as programs and spreadsheets write them. pandas parses the cells."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from digitlab.data.files import unpacked
from digitlab.data.raw import MAX_BYTES, MAX_IMAGES, MAX_PIXELS
from digitlab.data.readers.cells import Block, to_block, with_cells
from digitlab.data.readers.layout import SEPARATORS, Layout, Line, list_layout, split, table_layout
from digitlab.data.table import Table
from digitlab.errors import DigitlabError

MAX_LINE = 2**17
BATCH_CELLS = 4_000_000
OPEN_CELL = re.compile(r'(^|[,;\t])"[^"]*(""[^"]*)*$')


def read_text(path: Path, skip_rows: int | None, counts: Collection[int] | None) -> Table:
    """Given `counts`, the numbers of rows that it may have, it is a list of labels or of files."""

    def read(as_text: Collection[int]) -> tuple[Layout, list[Block], list[int]]:
        with _text(path) as text:
            lines = _filled_lines(path, text, skip_rows or 0, MAX_LINE if counts is None else 2**24)
            if not (sample := list(islice(lines, 60 if counts is None else MAX_IMAGES + 60))):
                raise DigitlabError(f"{path}: the file has no rows.")
            layout = table_layout(path, sample) if counts is None else list_layout(sample, counts)
            _check_length(path, layout)
            body, blocks, numbers = chain(layout.body, lines), [], []
            while batch := list(islice(body, BATCH_CELLS // layout.width)):
                blocks.append(_parse(path, batch, layout, as_text))
                numbers += [number for number, _ in batch]
        return layout, blocks, numbers

    layout, blocks, numbers = read(())
    if not blocks:
        raise DigitlabError(f"{path}: there is a header, but no images below it.")
    words = {i for _, cells in blocks for i in cells}
    if any(cells.keys() != words for _, cells in blocks):  # 0030 is text, if 004A comes later
        blocks.clear()
        _, blocks, _ = read(words)
    form = f"text separated by {SEPARATORS[layout.separator]}, from line {numbers[0]}"
    values = np.concatenate([block for block, _ in blocks])
    cells = {i: np.concatenate([own[i] for _, own in blocks]) for i in sorted(words)}
    return with_cells(Table(path, form, values, layout.header, lines=np.array(numbers)), cells)


@contextmanager
def _text(path: Path) -> Iterator[io.TextIOWrapper]:
    with unpacked(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
        except csv.Error as error:
            raise DigitlabError(f"{path}: this is not a table ({error}).") from None


def _filled_lines(path: Path, text: io.TextIOWrapper, skip: int, limit: int) -> Iterator[Line]:
    lines = enumerate(iter(lambda: text.readline(limit), ""), start=1)
    for number, line in lines:
        # A quoted cell may run on, as the text of a NumPy array does. A title does not.
        runs_on = number > 1 or '"[' in line
        while runs_on and line.count('"') % 2 and OPEN_CELL.search(line) and len(line) < limit:
            line = line.replace("\n", " ") + next(lines, (0, '"'))[1]
        if "\0" in line:
            raise DigitlabError(
                f"{path}, line {number}: this is not UTF-8 text. Save it as CSV UTF-8; "
                "docs/data.md lists the other kinds of file that can be read."
            )
        if len(line) >= limit:
            raise DigitlabError(
                f"{path}, line {number}: past the limit of {limit:,} characters. Is a quote open?"
            )
        if number > skip and line.strip(' \t\n,;"\x1a'):
            yield number, line.rstrip("\n").removeprefix("# " * (number == 1))  # NumPy's header


def _check_length(path: Path, layout: Layout) -> None:
    """Count the lines before parsing any, which is quick and keeps none of them."""
    limit, size = min(MAX_IMAGES, MAX_PIXELS // max(layout.width - 2, 1)), 0
    n_lines = -layout.body[0][0] if layout.body else 0
    with _text(path) as text:
        while chunk := text.read(2**20):
            n_lines, size = n_lines + chunk.count("\n"), size + len(chunk)
            if n_lines >= limit or max(size, path.stat().st_size) > MAX_BYTES:
                raise DigitlabError(
                    f"{path}: past the limit, which for rows of this width is {limit:,} lines "
                    f"and {MAX_BYTES:,} bytes."
                )


def _parse(path: Path, batch: list[Line], layout: Layout, as_text: Collection[int]) -> Block:
    text = "\n".join(line.lstrip(" ").rstrip(" " + layout.separator) for _, line in batch)
    has_commas = re.search(r'"-?\d+,\d+"', text) if layout.separator == "," else "," in text
    with suppress(ValueError):
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=layout.separator,
            decimal="," if has_commas else ".",
            names=range(layout.width),
            dtype=dict.fromkeys(as_text, str) or None,
            skipinitialspace=True,
            na_filter=False,
            low_memory=False,
        )
        # pandas fills out a short row with empty cells, and takes a long first row's for an index.
        doubtful = batch if frame.iloc[:, -1].eq("").any() else batch[:1]
        if len(frame) == len(batch) and not _first_fault(doubtful, layout):
            return to_block(frame)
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

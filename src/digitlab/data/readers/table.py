"""Images as rows of text, as programs and spreadsheets write them. pandas parses the numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from digitlab.arrays import Array
from digitlab.data.columns import assign_columns
from digitlab.data.raw import MAX_BYTES, MAX_IMAGES, MAX_PIXELS, Raw, unpacked
from digitlab.errors import DigitlabError
from digitlab.settings import Settings

Line = tuple[int, str]  # its number in the file, from 1, and its text

MAX_LINE = 2**17
BATCH_CELLS = 4_000_000
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    header: list[str] | None
    first_line: int  # of the images


def read_table(path: Path, settings: Settings, labelled: bool) -> Raw:
    with _text(path) as text:
        lines = _filled_lines(path, text, settings.skip_rows or 0)
        sample = list(islice(lines, 60))
        layout = _find_layout(path, sample)
        _check_length(path, layout)
        body = (line for line in chain(sample, lines) if line[0] >= layout.first_line)
        blocks, numbers = [], []
        while batch := list(islice(body, BATCH_CELLS // layout.width)):
            blocks.append(_parse(path, batch, layout))
            numbers += [number for number, _ in batch]
    if not blocks:
        raise DigitlabError(f"{path}: there is a header, but no images below it.")
    table = np.concatenate(blocks)
    del blocks
    columns = assign_columns(path, table, layout.header, settings.label_column, labelled)
    return Raw(
        f"text separated by {SEPARATORS[layout.separator]}, from line {numbers[0]}",
        table.take(columns.pixels, axis=1),
        columns.labels,
        columns.label_source,
        lines=np.array(numbers),
        left_out=columns.left_out,
    )


@contextmanager
def _text(path: Path) -> Iterator[io.TextIOWrapper]:
    with unpacked(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def _filled_lines(path: Path, text: io.TextIOWrapper, skip: int) -> Iterator[Line]:
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), start=1):
        if "\0" in line:
            raise DigitlabError(
                f"{path}, line {number}: this is not UTF-8 text. Save it as CSV UTF-8, or give "
                "a .npz file or a folder of IDX files."
            )
        if len(line) == MAX_LINE:
            raise DigitlabError(
                f"{path}, line {number}: past the limit of {MAX_LINE:,} characters."
            )
        if number > skip and line.strip(' \t\n,;"\x1a'):
            yield number, line.rstrip("\n")


def _check_length(path: Path, layout: Layout) -> None:
    """Count the lines before parsing any, which is quick and keeps none of them."""
    limit, n_lines, size = min(MAX_IMAGES, MAX_PIXELS // max(layout.width - 2, 1)), 0, 0
    with _text(path) as text:
        while chunk := text.read(2**20):
            n_lines, size = n_lines + chunk.count("\n"), size + len(chunk)
            if n_lines - layout.first_line >= limit or max(size, path.stat().st_size) > MAX_BYTES:
                raise DigitlabError(
                    f"{path}: past the limit, which for rows of this width is {limit:,} lines "
                    f"and {MAX_BYTES:,} bytes."
                )


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip() if separator == " " else line
    return [c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _find_layout(path: Path, sample: list[Line]) -> Layout:
    """The separator, the width and the header, from the first lines."""
    if not sample:
        raise DigitlabError(f"{path}: the file has no rows.")
    typical = sorted((line for _, line in sample), key=len)[len(sample) // 2]
    # Commas may be decimal marks, so they separate only where tabs and semicolons do not.
    separator = next((mark for mark in SEPARATORS if typical.strip().count(mark) > 2), ",")
    rows = [_cells(line, separator) for _, line in sample]
    widths = Counter(len(row) for row in rows if len(row) > 3)
    if not widths:
        raise DigitlabError(
            f"{path}, line {sample[0][0]}: not a table of images. Each row must hold one image, "
            "its pixels separated by commas, semicolons, tabs or spaces."
        )
    width = widths.most_common(1)[0][0]

    # Titles are the short lines at the top. With no header below, short lines of numbers are data.
    top = next((i for i, row in enumerate(rows) if sum(map(bool, row)) > width / 2), 0)
    if _is_header(rows[top]):
        header = rows[top]
        if len(header) == width - 1 and all(row[-1] for row in rows[top + 1 :]):
            header = ["", *header]  # R gives its column of row names no heading
        elif len(header) == width - 1:
            header = [*header, ""]
        if len(header) != width:
            raise DigitlabError(
                f"{path}, line {sample[top][0]}: the header has {len(header):,} cells, "
                f"but the rows below have {width:,}."
            )
        layout = Layout(separator, width, header, sample[top][0] + 1)
    else:
        top = next((i for i in range(top) if all(_is_number(c) for c in rows[i] if c)), top)
        layout = Layout(separator, width, None, sample[top][0])

    # Separators at the end of every line make empty columns, which hold nothing.
    filled = (
        max(max((i for i, cell in enumerate(row) if cell), default=0) for row in rows[top:]) + 1
    )
    filled = min(filled, width)
    return Layout(separator, filled, layout.header and layout.header[:filled], layout.first_line)


def _is_header(row: list[str]) -> bool:
    """Mostly words, or the column numbers 0, 1, 2, ... that pandas writes."""
    numbers = [cell for cell in row if _is_number(cell)]
    if len(numbers) < sum(map(bool, row)) / 2:
        return True
    runs = numbers, numbers[1:], numbers[:-1]  # the label's column may be numbered apart
    return any(run == [str(i + start) for i in range(len(run))] for run in runs for start in (0, 1))


def _parse(path: Path, batch: list[Line], layout: Layout) -> Array:
    """The lines as numbers, in bytes if they fit."""
    text = "\n".join(line.rstrip(" " + layout.separator) for _, line in batch)
    if layout.separator != ",":
        text = text.replace(",", ".")
    elif '"' in text:
        text = re.sub(r'"(-?\d+),(\d+(?:[eE][-+]?\d+)?)"', r"\1.\2", text)
    with suppress(ValueError), np.errstate(all="ignore"):
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=layout.separator,
            header=None,
            skipinitialspace=True,
            na_filter=False,
            low_memory=False,
        )
        block: Array = frame.to_numpy(np.float32)
        numeric = all(dtype.kind in "iuf" for dtype in set(frame.dtypes))
        if numeric and block.shape == (len(batch), layout.width) and np.isfinite(block).all():
            in_bytes = block.astype(np.uint8)
            return in_bytes if np.array_equal(in_bytes, block) else block
    raise DigitlabError(f"{path}, {_first_fault(batch, layout)}")


def _first_fault(batch: list[Line], layout: Layout) -> str:
    for number, line in batch:
        cells = _cells(line, layout.separator)
        if len(cells) < layout.width or any(cells[layout.width :]):
            return (
                f"line {number}: {len(cells):,} cells, where other rows have {layout.width:,}. "
                "The row is ragged, or the file is cut short."
            )
        for i, cell in enumerate(cells[: layout.width]):
            if not _is_number(cell):
                name = f" ({layout.header[i][:40]})" if layout.header else ""
                fault = f"{cell[:40]!r} is not a number" if cell else "the cell is empty"
                return f"line {number}, column {i + 1}{name}: {fault}."
    return f"lines {batch[0][0]} to {batch[-1][0]}: a quote is unclosed or a number is too large."

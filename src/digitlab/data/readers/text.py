"""Images as rows of text, as programs and spreadsheets write them. pandas parses the numbers."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from digitlab.arrays import Array
from digitlab.data.columns import Table, is_packed, unpacked_cell
from digitlab.data.files import unpacked
from digitlab.data.labels import NUMBER
from digitlab.data.raw import MAX_BYTES, MAX_IMAGES, MAX_PIXELS
from digitlab.errors import DigitlabError

Line = tuple[int, str]  # its number in the file, from 1, and its text
Block = tuple[Array, dict[int, Array]]  # a table's numbers, and its columns of text

MAX_LINE = 2**17
BATCH_CELLS = 4_000_000
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}


@dataclass(frozen=True)
class Layout:
    separator: str
    width: int
    header: list[str] | None
    first_line: int  # of the images


def read_text(path: Path, skip_rows: int | None) -> tuple[Table, str]:
    """With a description of its form."""
    with _text(path) as text:
        lines = _filled_lines(path, text, skip_rows or 0)
        sample = list(islice(lines, 60))
        if spread := _spreader(sample):
            sample, lines = list(map(spread, sample)), map(spread, lines)
        layout = _find_layout(path, sample)
        _check_length(path, layout)
        body = (line for line in chain(sample, lines) if line[0] >= layout.first_line)
        blocks, numbers = [], []
        while batch := list(islice(body, BATCH_CELLS // layout.width)):
            blocks.append(_parse(path, batch, layout))
            numbers += [number for number, _ in batch]
    if not blocks:
        raise DigitlabError(f"{path}: there is a header, but no images below it.")
    form = f"text separated by {SEPARATORS[layout.separator]}, from line {numbers[0]}"
    return _joined(path, blocks, layout.header, np.array(numbers)), form


def _joined(path: Path, blocks: list[Block], header: list[str] | None, lines: Array) -> Table:
    texts = {
        i: np.concatenate(
            [own[i] if i in own else np.char.mod("%.9g", block[:, i]) for block, own in blocks]
        )
        for i in {i for _, own in blocks for i in own}
    }
    return Table(path, np.concatenate([block for block, _ in blocks]), header, texts, lines)


@contextmanager
def _text(path: Path) -> Iterator[io.TextIOWrapper]:
    with unpacked(path) as stream:
        yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")


def _filled_lines(path: Path, text: io.TextIOWrapper, skip: int) -> Iterator[Line]:
    lines = enumerate(iter(lambda: text.readline(MAX_LINE), ""), start=1)
    for number, line in lines:
        # NumPy breaks an array's text into lines, and pandas saves it so.
        while '"[' in line and line.count('"') % 2 and len(line) < MAX_LINE:
            line = line.replace("\n", " ") + next(lines, (0, '"'))[1]
        if "\0" in line:
            raise DigitlabError(
                f"{path}, line {number}: this is not UTF-8 text. Save it as CSV UTF-8; "
                "docs/data.md lists the other kinds of file that can be read."
            )
        if len(line) >= MAX_LINE:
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


def _spreader(sample: list[Line]) -> Callable[[Line], Line] | None:
    """Where one cell of a narrow table holds all the pixels, each gets a column of its own."""
    typical = [line for _, line in sample[len(sample) // 2 :][:5]]
    for separator in "\t;,":
        rows = [_cells(line, separator) for line in typical]
        packed = {tuple(map(is_packed, row)) if len(row) < 16 else () for row in rows}
        if len(packed) == 1 and sum(marks := packed.pop()) == 1 and marks[1:]:
            break
    else:
        return None
    column = marks.index(True)
    names = [f"pixel{i}" for i in range(len(unpacked_cell(rows[0][column])))]

    def spread(line: Line) -> Line:
        if len(cells := _cells(line[1], separator)) != len(marks):
            return line
        is_heading = line in sample[: len(sample) // 2] and cells[column][:1].isalpha()
        quoted = ['"' + cell.replace('"', '""') + '"' for cell in cells]
        quoted[column] = separator.join(names if is_heading else unpacked_cell(cells[column]))
        return line[0], separator.join(quoted)

    return spread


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
    used = (i + 1 for row in rows[top:] for i, cell in enumerate(row) if cell)
    filled = min(max(used, default=1), width)
    return Layout(separator, filled, layout.header and layout.header[:filled], layout.first_line)


def _is_header(row: list[str]) -> bool:
    """Mostly words, or the column numbers 0, 1, 2, ... that pandas writes."""
    numbers = [cell for cell in row if _is_number(cell)]
    if len(numbers) < sum(map(bool, row)) / 2:
        return True
    if {"0.1", "0.10", "0.11"} <= set(row) and len(set(row)) == len(row):
        return True  # a first image that pandas once took for headings, and numbered apart
    runs = numbers, numbers[1:], numbers[:-1]  # the label's column may be numbered apart
    return any(run == [str(i + start) for i in range(len(run))] for run in runs for start in (0, 1))


def _parse(path: Path, batch: list[Line], layout: Layout) -> Block:
    lines = (line.strip(" ") for _, line in batch)
    text = "\n".join(lines)
    if layout.separator != "," and "," in text:
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    elif '"' in text:
        text = re.sub(r'"(-?\d+),(\d+(?:[eE][-+]?\d+)?)"', r"\1.\2", text)
    with suppress(ValueError):
        frame = pd.read_csv(
            io.BytesIO(text.encode()),
            sep=layout.separator,
            header=None,
            skipinitialspace=True,
            na_filter=False,
            low_memory=False,
        )
        spare, frame = frame.iloc[:, layout.width :], frame.iloc[:, : layout.width]
        block, texts = to_block(frame)
        # pandas fills out a short row with empty cells.
        padded = layout.width - 1 in texts and _first_fault(batch, layout)
        if (
            block.shape == (len(batch), layout.width)
            and (spare == "").all(axis=None)
            and not padded
        ):
            return block, texts
    fault = f"lines {batch[0][0]} to {batch[-1][0]}: a quote is not closed."
    raise DigitlabError(f"{path}, {_first_fault(batch, layout) or fault}")


def to_block(frame: pd.DataFrame) -> Block:
    """The numbers, in bytes if they fit, and the columns that hold anything else."""
    words = [i for i, dtype in enumerate(frame.dtypes) if dtype.kind not in "biuf"]
    texts = {i: np.char.strip(frame.iloc[:, i].to_numpy(str, na_value="")) for i in words}
    frame = frame.set_axis(range(frame.shape[1]), axis=1)
    frame[words] = 0
    with np.errstate(all="ignore"):
        block: Array = frame.to_numpy(np.float32)
        in_bytes = block.astype(np.uint8)
    return in_bytes if np.array_equal(in_bytes, block) else block, texts


def _first_fault(batch: list[Line], layout: Layout) -> str | None:
    for number, line in batch:
        cells = _cells(line, layout.separator)
        if len(cells) < layout.width or any(cells[layout.width :]):
            return (
                f"line {number}: {len(cells):,} cells, where other rows have {layout.width:,}. "
                "The row is ragged, or the file is cut short."
            )
    return None

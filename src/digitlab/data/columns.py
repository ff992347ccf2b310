"""Which columns of a table are the pixels and which the label, from what the file shows.

No column is ever left out for its position alone: a wrong guess would shift every image, or hand
the label to the models as a pixel.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from math import isqrt
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.files import is_picture
from digitlab.data.labels import LABEL_NAMES, NUMBER, is_one_hot, not_numbers
from digitlab.data.raw import MAX_CLASSES, MAX_SIDE, Raw, is_image_width, part_of
from digitlab.errors import DigitlabError, SettingError

INDEX_NAMES = {"", "unnamed: 0", "index", "id", "imageid"}
BRACKETS = str.maketrans("[],", "   ")
ACROSS, DOWN = r"(?<![a-z])(x|c|col|column)\W?_?0", r"(?<![a-z])(y|r|row)\W?_?0"


@dataclass(frozen=True)
class Table:
    path: Path
    numbers: Array  # (rows, columns), with 0 in the place of text
    header: list[str] | None = None
    texts: dict[int, Array] = field(default_factory=dict)  # the columns that are not all numbers
    lines: Array | None = None  # where each row stands in a text file

    @cached_property
    def names(self) -> list[str]:
        return [name.lower() for name in self.header or []]

    def column(self, i: int) -> Array:
        return self.texts[i] if i in self.texts else self.numbers[:, i].copy()

    def describe(self, i: int) -> str:
        heading = self.header[i][:40] if self.header else ""
        return f"column {i + 1}" + (f" ({heading})" if heading else "")


def unpacked_cell(cell: str) -> list[str]:
    return cell.translate(BRACKETS).split()


def is_packed(cell: str) -> bool:
    """Does it hold a whole image, as 0 9 255 or [0, 9, 255]?"""
    return is_image_width(len(values := unpacked_cell(cell))) and all(map(NUMBER.fullmatch, values))


def _label_columns(table: Table, others: list[int], choice: str | None, needed: bool) -> list[int]:
    """The label's column, or several if it is one-hot. `choice` is the `label_column` setting.

    Where no heading says, it is the only one of the `others` that does not just number the rows.
    """
    if choice is not None:
        return [_chosen_label(table, choice)]
    label = [
        i for i in others if not (_names_the_rows(table, i, MAX_CLASSES) or _is_split(table, i))
    ]
    if not (label[1:] and is_one_hot(table.numbers[:, label])):  # one of which may be headed Y
        label = [i for i, name in enumerate(table.names) if name in LABEL_NAMES] or label
    prefixes = {re.sub(r"[^_ .=]*$", "", name) for name in table.names} - {""}
    for prefix in sorted(prefixes):  # one-hot columns may stand among others
        group = [i for i in label if table.names[i].startswith(prefix)]
        label = group if group[1:] and is_one_hot(table.numbers[:, group]) else label
    if len(label) < 2 or is_one_hot(table.numbers[:, label]):
        return label
    if needed:
        raise DigitlabError(
            f"{table.path}: the label could be any of "
            f"{', '.join(map(table.describe, label[:12]))}. Set label_column."
        )
    return []


def _labels_in(table: Table, label: list[int]) -> tuple[Array | None, str]:
    """The labels in those columns, and a description of them."""
    if len(label) < 2:
        return (table.column(label[0]), table.describe(label[0])) if label else (None, "")
    position = table.numbers[:, label].argmax(axis=1)
    classes = _one_hot_classes(table, label)
    source = f"the one-hot columns {label[0] + 1} to {label[-1] + 1}"
    return np.array(classes)[position] if classes else position, source


def labels_of(table: Table, choice: str | None, needed: bool) -> tuple[Array | None, str]:
    """Of a table that holds no pixels."""
    everything = list(range(table.numbers.shape[1]))
    alone = len(everything) == 1 and not _names_the_rows(table, 0, MAX_CLASSES)
    label = everything if alone else _label_columns(table, everything, choice, needed)
    if needed and not label:
        raise DigitlabError(f"{table.path}: no column holds labels. Set label_column or labels.")
    return _labels_in(table, label)


def images_in(table: Table, form: str, choice: str | None, labelled: bool) -> Raw:
    """Of a table with one image to a row."""
    everything = list(range(table.numbers.shape[1]))
    # A column of text is no pixel, but a word among numbers is a slip, which is reported below.
    words = {i for i, cells in table.texts.items() if np.mean(not_numbers(cells[:200])) > 0.5}
    pixels = [i for i in _headed_alike(table.names) or everything if i not in words]
    extras = sorted(set(everything) - set(pixels))
    label = _label_columns(table, extras, choice, labelled)
    pixels = [i for i in pixels if not table.names or table.names[i] not in LABEL_NAMES]

    # What is left has no headings to tell it apart, so only its values can.
    if choice is None and not label and not (extras and is_image_width(len(pixels))):
        label = _one_hot_at_either_end(table, pixels)
    pixels = [i for i in pixels if i not in label]
    while len(pixels) > 4 and not is_image_width(len(pixels)):
        # A few rows may happen not to repeat a label, so then the count must fit too.
        fits = is_image_width(len(pixels) - (1 if label else 2))
        if not _names_the_rows(table, pixels[0], 0 if fits else MAX_CLASSES):
            break
        pixels.pop(0)
    if not label and is_image_width(len(pixels) - 1):
        label = [_label_at_either_end(table, pixels)]
        pixels.remove(label[0])

    # Headings that are unrelated words are those of some other kind of table.
    words_only = (
        bool(table.names)
        and not _headed_alike(table.names)
        and all(re.fullmatch(r"\D{4,}", table.names[i]) for i in pixels)
    )
    if not is_image_width(len(pixels)) or words_only:
        advice = "Remove any others, or head the pixels alike, as pixel0, pixel1 and so on."
        if choice is not None and _one_hot_at_either_end(table, everything):
            advice = "The labels are one-hot, in several columns: leave label_column unset."
        raise DigitlabError(
            f"{table.path}: the file does not show which of its {len(everything):,} columns are a "
            f"label and a square image of up to {MAX_SIDE}×{MAX_SIDE}. {advice}"
        )
    if labelled and not label:
        raise DigitlabError(
            f"{table.path}: no labels, only {len(pixels):,} pixel columns, as in Kaggle's "
            "test.csv. Set labels to the file that has them. Or build on labelled images, and "
            "`digitlab predict` then labels these."
        )
    others = sorted(set(everything) - {*pixels, *label})
    left_out, keys = list(map(table.describe, others)), key_column(table, others)
    order = _in_reading_order(table.names, pixels) if table.names else pixels
    values = table.numbers.take(order, axis=1)
    raw = Raw(
        form, values, *_labels_in(table, label), lines=table.lines, left_out=left_out, keys=keys
    )
    for i in sorted(table.texts.keys() & set(pixels)):
        row = int(not_numbers(table.texts[i]).argmax())
        cell = str(table.texts[i][row])[:40]
        fault = f"{cell!r} is not a number" if cell else "the cell is empty"
        raise DigitlabError(f"{table.path}, {raw.place(row)}, {table.describe(i)}: {fault}.")
    return raw


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def _headed_alike(names: list[str]) -> list[int]:
    """The columns whose headings differ only in their numbers, if they are most of the table."""
    patterns = list(map(_pattern, names))
    for usual, times in Counter(patterns).most_common(1):
        if times > len(names) / 2:
            return [i for i, pattern in enumerate(patterns) if pattern == usual]
    return []


def _in_reading_order(names: list[str], columns: list[int]) -> list[int]:
    """Numbered headings restore the order, as after a sort that put pixel10 before pixel2."""
    pattern, *others = {_pattern(names[i]) for i in columns}
    if others:
        return columns
    numbers = {i: [int(number) for number in re.findall(r"\d+", names[i])] for i in columns}
    by_last_number = sorted(columns, key=lambda i: numbers[i][::-1])
    across, down = re.search(ACROSS, pattern), re.search(DOWN, pattern)
    # x3y0 and col3_row0 say that the column comes first. Bare numbers show it only by their order.
    column_first = across.start() < down.start() if across and down else columns == by_last_number
    return by_last_number if column_first else sorted(columns, key=numbers.__getitem__)


def _chosen_label(table: Table, choice: str) -> int:
    path, names, width = table.path, table.names, table.numbers.shape[1]
    known = {str(i + 1): i for i in range(width)} | {"first": 0, "last": width - 1}
    known = {name: i for i, name in enumerate(names)} | known
    if choice.lower() not in known:
        raise SettingError(
            "label_column",
            f"label_column is {choice!r}, but {path} has no such column. Give a name from its "
            f"header, first, last, or a number from 1 to {width}.",
        )
    return known[choice.lower()]


def key_column(table: Table, columns: list[int]) -> Array | None:
    """The first of these that names the rows, by which two files can be joined."""
    return next((table.column(i) for i in columns if _names_the_rows(table, i, 0)), None)


def _is_split(table: Table, column: int) -> bool:
    return column in table.texts and all(
        part_of(name) is not None for name in set(table.texts[column])
    )


def _names_the_rows(table: Table, column: int, min_rows: int) -> bool:
    """As row numbers and file names do. A label repeats; they never do."""
    values = table.column(column)
    if (table.names and table.names[column] in INDEX_NAMES) or is_picture(values[0]):
        return True
    whole = column in table.texts or bool((values % 1 == 0).all())
    return whole and len(np.unique(values)) == len(values) > min_rows


def _one_hot_at_either_end(table: Table, columns: list[int]) -> list[int]:
    """The columns that leave a square image, and of which exactly one is 1 in every row."""
    for side in range(isqrt(max(len(columns) - 2, 0)), 1, -1):
        if (n := len(columns) - side**2) > MAX_CLASSES:
            break
        for block in columns[-n:], columns[:n]:
            # Blank pixels beside a 0/1 label would pass too, were most columns not in use.
            cells = table.numbers[:, block]
            if is_one_hot(cells) and cells.any(axis=0).sum() > max(1, n / 2):
                return block
    return []


def _one_hot_classes(table: Table, label: list[int]) -> list[str]:
    """The labels that headings such as digit_1 or is_cat give, unless they just go on counting."""
    if not table.header or label[0] in _headed_alike(table.names):
        return []
    parts = [re.fullmatch(r"(.*?[_ .=]|\D*(?=\d+$)|)(.*)", table.header[i]) for i in label]
    shared = len({part[1] for part in parts if part}) == 1
    return [part[2 if shared else 0] for part in parts if part]


def _label_at_either_end(whole: Table, columns: list[int]) -> int:
    """The end whose values are unlike a corner pixel's."""
    path, table = whole.path, whole.numbers
    for i in whole.texts.keys() & {columns[0], columns[-1]}:
        return i
    first, last = columns[0], columns[-1]

    def could_be_label(i: int) -> bool:
        values = np.unique(table[:, i])
        return 2 <= len(values) <= MAX_CLASSES and bool((values % 1 == 0).all())

    def is_dark(i: int) -> bool:
        return bool(np.mean(table[:, i] == table[:, columns[1:-1]].min()) > 0.8)

    for label, beside, corner in (first, columns[1], last), (last, columns[-2], first):
        constant = np.ptp(table[:, corner]) == 0
        # A faint corner pixel also takes a few whole values, but it is nearly always background.
        unlike_corner = not is_dark(label) and (
            not could_be_label(corner) or (is_dark(corner) and is_dark(beside))
        )
        if could_be_label(label) and (constant or unlike_corner):
            return label
    raise DigitlabError(
        f"{path}: cannot tell whether the first or the last column is the label, which must take "
        f"2 to {MAX_CLASSES} whole values. Set label_column to first or last."
    )

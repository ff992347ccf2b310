"""Which columns of a table are the pixels and which the label, from what the file shows.

No column is ever left out for its position alone: a wrong guess would shift every image, or hand
the label to the models as a pixel.
"""

import re
from collections import Counter
from dataclasses import dataclass
from math import isqrt
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import MAX_CLASSES, MAX_SIDE, is_image_width
from digitlab.errors import DigitlabError, SettingError

LABEL_NAMES = {"label", "labels", "class", "target", "digit", "category", "y"}
INDEX_NAMES = {"", "unnamed: 0", "index", "id", "imageid"}
ACROSS, DOWN = r"(?<![a-z])(x|c|col|column)\W?_?0", r"(?<![a-z])(y|r|row)\W?_?0"


@dataclass(frozen=True)
class Columns:
    pixels: list[int]  # in reading order
    labels: Array | None
    label_source: str
    left_out: list[str]


def assign_columns(
    path: Path, table: Array, header: list[str] | None, choice: str | None, labelled: bool
) -> Columns:
    """`choice` is the `label_column` setting."""
    names, everything = [name.lower() for name in header or []], list(range(table.shape[1]))

    def describe(i: int) -> str:
        return f"column {i + 1}" + (f" ({header[i][:40]})" if header and header[i] else "")

    pixels = _headed_alike(names) or everything
    extras = [i for i in everything if i not in set(pixels)] if pixels != everything else []
    label = [i for i, name in enumerate(names) if name in LABEL_NAMES]
    if choice is not None:
        label = [_chosen_label(path, choice, names, len(everything))]
    elif not label:
        label = [i for i in extras if not _numbers_the_rows(table, names, i, MAX_CLASSES)]
    if len(label) > 1 and not _is_one_hot(table, label):
        if labelled:
            raise DigitlabError(
                f"{path}: the label could be any of {', '.join(map(describe, label[:12]))}. "
                "Set label_column."
            )
        pixels, label = [i for i in pixels if i not in label], []

    # What is left has no headings to tell it apart, so only its values can.
    if choice is None and not label and not (extras and is_image_width(len(pixels))):
        label = _one_hot_at_either_end(table, pixels)
    pixels = [i for i in pixels if i not in label]
    while len(pixels) > 4 and not is_image_width(len(pixels)):
        # A few rows may happen not to repeat a label, so then the count must fit too.
        fits = is_image_width(len(pixels) - (1 if label else 2))
        if not _numbers_the_rows(table, names, pixels[0], 0 if fits else MAX_CLASSES):
            break
        pixels.pop(0)
    if not label and is_image_width(len(pixels) - 1):
        label = [_label_at_either_end(path, table, pixels)]
        pixels.remove(label[0])

    if not is_image_width(len(pixels)):
        advice = "Remove any others, or head the pixels alike, as pixel0, pixel1 and so on."
        if choice is not None and _one_hot_at_either_end(table, everything):
            advice = "The labels are one-hot, in several columns: leave label_column unset."
        raise DigitlabError(
            f"{path}: the file does not show which of its {len(everything):,} columns are a label "
            f"and a square image of up to {MAX_SIDE}×{MAX_SIDE}. {advice}"
        )
    if labelled and not label:
        raise DigitlabError(
            f"{path}: no labels, only {len(pixels):,} pixel columns, as in Kaggle's test.csv. "
            "Build on labelled images; `digitlab predict` then labels these."
        )
    left_out = [describe(i) for i in sorted(set(everything) - {*pixels, *label})]
    pixels = _in_reading_order(names, pixels) if names else pixels
    if len(label) > 1:
        source = f"the one-hot columns {label[0] + 1} to {label[-1] + 1}"
        classes = _one_hot_classes([names[i] for i in label] if set(label) <= set(extras) else [])
        position = table[:, label].argmax(axis=1)
        return Columns(
            pixels, np.array(classes)[position] if classes else position, source, left_out
        )
    if label:
        return Columns(pixels, table[:, label[0]].copy(), describe(label[0]), left_out)
    return Columns(pixels, None, "", left_out)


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


def _chosen_label(path: Path, choice: str, names: list[str], width: int) -> int:
    known = {str(i + 1): i for i in range(width)} | {"first": 0, "last": width - 1}
    known = {name: i for i, name in enumerate(names)} | known
    if choice.lower() not in known:
        raise SettingError(
            "label_column",
            f"label_column is {choice!r}, but {path} has no such column. "
            f"Give a name from its header, first, last, or a number from 1 to {width}.",
        )
    return known[choice.lower()]


def _numbers_the_rows(table: Array, names: list[str], column: int, min_rows: int) -> bool:
    """As pandas and R write in front. A label repeats; a row number never does."""
    if names and names[column] in INDEX_NAMES:
        return True
    values = table[:, column]
    return len(np.unique(values)) == len(table) > min_rows and bool((values % 1 == 0).all())


def _is_one_hot(table: Array, columns: list[int]) -> bool:
    block = table[:, columns]
    return bool(((block == 0) | (block == 1)).all() and (block.sum(axis=1) == 1).all())


def _one_hot_at_either_end(table: Array, columns: list[int]) -> list[int]:
    """The columns that leave a square image, and of which exactly one is 1 in every row."""
    for side in range(isqrt(max(len(columns) - 2, 0)), 1, -1):
        if (n := len(columns) - side**2) > MAX_CLASSES:
            break
        for block in columns[-n:], columns[:n]:
            # Blank pixels beside a 0/1 label would pass too, were most columns not in use.
            if _is_one_hot(table, block) and table[:, block].any(axis=0).sum() > max(1, n / 2):
                return block
    return []


def _one_hot_classes(names: list[str]) -> list[int]:
    """The labels that headings such as digit_1, digit_2 give, if they all give one."""
    numbers = [int(found[0]) for name in names if len(found := re.findall(r"\d+", name)) == 1]
    return numbers if len(set(numbers)) == len(names) else []


def _label_at_either_end(path: Path, table: Array, columns: list[int]) -> int:
    """The end whose values are unlike a corner pixel's."""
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

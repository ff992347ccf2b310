"""Which columns of a table are the pixels and which the label, from what the file shows.

No column is ever left out for its position alone: a wrong guess would shift every image, or hand
the label to the models as a pixel.
"""

import re
from collections import Counter
from math import isqrt
from typing import TypedDict

import numpy as np

from digitlab.arrays import Array
from digitlab.data.files import is_picture
from digitlab.data.labels import LABEL_NAMES, is_one_hot, not_numbers
from digitlab.data.raw import MAX_CLASSES, MAX_SIDE, Raw, is_image_width, part_of
from digitlab.data.table import Table
from digitlab.errors import DigitlabError, SettingError

INDEX_NAMES = {"", "unnamed: 0", "index", "id", "imageid"}
ACROSS, DOWN = r"(?<![a-z])(x|c|col|column)\W?_?0", r"(?<![a-z])(y|r|row)\W?_?0"


class Labelling(TypedDict):
    """What the columns beside the images give to a `Raw`."""

    labels: Array | None
    label_source: str
    keys: Array | None
    left_out: list[str]


def images_in(table: Table, choice: str | None, labelled: bool) -> Raw:
    """Of a table with one image to a row. `choice` is the `label_column` setting."""
    if table.pixels is not None:
        labelling = labels_of(table, choice, labelled)
        return Raw(table.form, table.pixels, lines=table.lines, **labelling)
    pixels, label = _divided(table, choice, labelled)
    if not is_image_width(len(pixels)) or _are_unrelated_words(table.names, pixels):
        advice = "Remove any others, or head the pixels alike, as pixel0, pixel1 and so on."
        if choice is not None and _one_hot_at_either_end(table, table.columns):
            advice = "The labels are one-hot, in several columns: leave label_column unset."
        raise DigitlabError(
            f"{table.path}: the file does not show which of its {len(table.columns):,} columns "
            f"are a label and a square image of up to {MAX_SIDE}×{MAX_SIDE}. {advice}"
        )
    if labelled and not label:
        raise DigitlabError(
            f"{table.path}: no labels, only {len(pixels):,} pixel columns, as in Kaggle's "
            "test.csv. Set labels to the file that has them. Or build on labelled images, and "
            "`digitlab predict` then labels these."
        )
    for i in sorted(table.texts.keys() & set(pixels)):
        cell = str(table.texts[i][row := int(not_numbers(table.texts[i]).argmax())])[:40]
        raise table.fault(row, i, f"{cell!r} is not a number" if cell else "the cell is empty")
    values = table.numbers.take(_in_reading_order(table.names, pixels), axis=1)
    return Raw(table.form, values, lines=table.lines, **_labelling(table, label, pixels))


def labels_of(table: Table, choice: str | None, needed: bool) -> Labelling:
    """Of a table that has no columns of pixels."""
    label = _label_columns(table, table.columns, choice, needed)
    if needed and not label:
        raise DigitlabError(f"{table.path}: no column holds labels. Set label_column or labels.")
    return _labelling(table, label, [])


def _divided(table: Table, choice: str | None, labelled: bool) -> tuple[list[int], list[int]]:
    """The columns of the pixels, and those of the label."""
    # A column of text is no pixel, but a word among numbers is a slip, which is reported later.
    words = {i for i, cells in table.texts.items() if np.mean(not_numbers(cells[:200])) > 0.5}
    pixels = [i for i in _headed_alike(table.names) or table.columns if i not in words]
    extras = sorted(set(table.columns) - set(pixels))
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
    return pixels, label


def _label_columns(table: Table, others: list[int], choice: str | None, needed: bool) -> list[int]:
    """The label's column, or several if it is one-hot.

    Where no heading says, it is the only one of the `others` that could tell classes apart.
    """
    if choice is not None:
        return [_chosen_label(table, choice)]
    label = [
        i for i in others if not (_names_the_rows(table, i, MAX_CLASSES) or _is_split(table, i))
    ]
    prefixes = {re.sub(r"[^_ .=]*$", "", name) for name in table.names} - {""}
    groups = [[i for i in label if table.names[i].startswith(p)] for p in sorted(prefixes)]
    headed = [i for i, name in enumerate(table.names) if name in LABEL_NAMES]
    # One-hot columns may stand among others, and one of them may be headed Y.
    for group in [label] if headed else [label, *groups]:
        if group[1:] and is_one_hot(table.numbers[:, group]):
            return group
    label = headed or [i for i in label if _has_classes(table.column(i))] or label
    if label[1:] and needed:
        raise DigitlabError(
            f"{table.path}: the label could be any of "
            f"{', '.join(map(table.describe, label[:12]))}. Set label_column."
        )
    return [] if label[1:] else label


def _labelling(table: Table, label: list[int], pixels: list[int]) -> Labelling:
    others = sorted(set(table.columns) - {*pixels, *label})
    labels, source = (table.column(label[0]), table.describe(label[0])) if label else (None, "")
    if label[1:]:
        position, classes = table.numbers[:, label].argmax(axis=1), _one_hot_classes(table, label)
        labels = np.array(classes)[position] if classes else position
        source = f"the one-hot columns {label[0] + 1} to {label[-1] + 1}"
    keys = next((table.column(i) for i in others if _names_the_rows(table, i, 0)), None)
    left_out = list(map(table.describe, others))
    return Labelling(labels=labels, label_source=source, keys=keys, left_out=left_out)


def _are_unrelated_words(names: list[str], columns: list[int]) -> bool:
    """As the headings of some other kind of table are."""
    return (
        bool(names)
        and not _headed_alike(names)
        and all(re.fullmatch(r"\D{4,}", names[i]) for i in columns)
    )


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
    patterns = {_pattern(names[i]) for i in columns} if names else set()
    if len(patterns) != 1:
        return columns
    [pattern] = patterns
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


def _has_classes(column: Array) -> bool:
    """Two values or more that repeat, which a remark that is always the same has not."""
    return bool(np.sum(np.unique(column, return_counts=True)[1] > 1) > 1)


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

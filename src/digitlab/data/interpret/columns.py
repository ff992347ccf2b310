"""Which columns of a table are the pixels and which the label, from what the file shows.

No column is ever left out for its position alone: a wrong guess would shift every image, or hand
the label to the models as a pixel.
"""

import re
from dataclasses import replace
from math import isqrt

import numpy as np

from digitlab.data.contents import Contents, Labels
from digitlab.data.decode.pictures import Pictures
from digitlab.data.limits import MAX_CLASSES, MAX_SIDE, is_image_width
from digitlab.data.names import (
    INDEX_NAMES,
    LABEL_NAMES,
    headed_alike,
    is_picture,
    part_of,
    pattern_of,
    words_in,
)
from digitlab.data.table import Table, not_numbers
from digitlab.data.views import is_one_hot
from digitlab.errors import DigitlabError, SettingError
from digitlab.models.pixels import Array

# In a heading whose numbers are all made 0: the word before a pixel's column, and before its row.
ACROSS, DOWN = r"(?<![a-z])(x|c|col|column)\W?_?0", r"(?<![a-z])(y|r|row)\W?_?0"

Beside = tuple[Labels, int | None, list[str]]  # the labels, any column of ids, and those left out
UNNAMED = "", "unnamed: 0", "index"  # what pandas heads its index with


def of_table(table: Table, choice: str | None) -> Contents:
    """With one image to a row. `choice` is the `label_column` setting."""
    if table.pictures or table.pixels is not None:
        places = [f"{table.path}, row {i}" for i in range(len(table.pictures))]
        images = Pictures(list(table.pictures), places) if table.pixels is None else table.pixels
        labels, ids, left_out = labels_in(table, choice)
    else:
        pixels, label = _divided(table, choice)
        _require_pixels(table, pixels, choice)
        images = table.numbers.take(_in_reading_order(table.names, pixels), axis=1)
        labels, ids, left_out = _beside(table, label, pixels)
    keys = None if ids is None else table.column(ids)
    return Contents(table.path, table.form, images, labels, left_out, lines=table.lines, keys=keys)


def labels_in(table: Table, choice: str | None) -> Beside:
    """Of a table that has no columns of pixels."""
    return _beside(table, _label_columns(table, table.columns, choice), [])


def _require_pixels(table: Table, pixels: list[int], choice: str | None) -> None:
    if not is_image_width(len(pixels)) or _are_unrelated_words(table.names, pixels):
        advice = "Remove any others, or head the pixels alike, as pixel0, pixel1 and so on."
        if choice is not None and _one_hot_at_either_end(table, table.columns):
            advice = "The labels are one-hot, in several columns: leave label_column unset."
        raise DigitlabError(
            f"{table.path}: the file does not show which of its {len(table.columns):,} columns "
            f"are a label and a square image of up to {MAX_SIDE}×{MAX_SIDE}. {advice}"
        )
    for i in sorted(table.texts.intersection(pixels)):
        cell = str(table.written[i][row := int(not_numbers(table.written[i]).argmax())])[:40]
        raise table.fault(row, i, f"{cell!r} is not a number" if cell else "the cell is empty")


def _divided(table: Table, choice: str | None) -> tuple[list[int], list[int]]:
    """The columns of the pixels, and those of the label."""
    # A column of text is no pixel, but a word among numbers is a slip, which is reported later.
    words = {i for i in table.texts if np.mean(not_numbers(table.written[i][:200])) > 0.5}
    pixels = [i for i in headed_alike(table.names) or table.columns if i not in words]
    extras = sorted(set(table.columns) - set(pixels))
    label = _label_columns(table, extras, choice)
    if choice is None or not is_image_width(len(set(pixels) - set(label))):
        pixels = [i for i in pixels if not table.names or table.names[i] not in LABEL_NAMES]

    # What is left has no headings to tell it apart, so only its values can.
    if choice is None and not label and not (extras and is_image_width(len(pixels))):
        label = _one_hot_at_either_end(table, pixels)
    pixels = [i for i in pixels if i not in label]
    while len(pixels) > 4 and not is_image_width(len(pixels)):
        # A few rows may happen not to repeat a label, so then the count must fit too.
        fits = is_image_width(len(pixels) - (1 if label else 2))
        if not _is_id(table, pixels[0], 0 if fits else MAX_CLASSES):
            break
        pixels.pop(0)
    if not label and is_image_width(len(pixels) - 1):
        label = [_label_at_either_end(table, pixels)]
        pixels.remove(label[0])
    return pixels, label


def _label_columns(table: Table, others: list[int], choice: str | None) -> list[int]:
    """The label's column; or several, which are one-hot or else could each be the label.

    Where no heading says, it is the only one of the `others` that could tell classes apart.
    """
    if choice is not None:
        return [_chosen_label(table, choice)]
    label = [i for i in others if not (_is_id(table, i, MAX_CLASSES) or _is_split(table, i))]
    prefixes = {re.sub(r"[^_ .=]*$", "", name) for name in table.names} - {""}
    groups = [[i for i in label if table.names[i].startswith(p)] for p in sorted(prefixes)]
    has_x = any("x" in words_in(table.names[i]) for i in others if table.names)
    headings = LABEL_NAMES - ({"y"} if has_x else set())  # x and y may be a place
    headed = list(table.class_names) or [
        i for i, name in enumerate(table.names) if name in headings
    ]
    # One-hot columns may stand among others, and one of them may be headed Y.
    for group in [label] if headed else [label, *groups]:
        if group[1:] and is_one_hot(table.numbers[:, group]):
            return group
    return headed or [i for i in label if _has_classes(table.column(i))] or label


def _beside(table: Table, label: list[int], pixels: list[int]) -> Beside:
    labels = _labels(table, label, len(pixels))
    others = sorted(set(table.columns) - {*pixels, *(label if labels.source else [])})
    ids = [i for i in others if _is_id(table, i, 0)]
    ids.sort(key=lambda i: bool(table.names) and table.names[i] in UNNAMED)  # real ids come first
    return labels, next(iter(ids), None), list(map(table.describe, others))


def _labels(table: Table, label: list[int], n_pixels: int) -> Labels:
    if not label and n_pixels:
        return Labels(
            fault=f"{table.path}: no labels, only {n_pixels:,} pixel columns, as in Kaggle's "
            "test.csv. Set labels to the file that has them. Or build on labelled images, and "
            "`digitlab predict` then labels these."
        )
    if not label:
        return Labels(fault=f"{table.path}: no column holds labels. Set label_column or labels.")
    if len(label) == 1:
        labels = Labels(table.column(label[0]), table.describe(label[0]))
        return (
            _named(labels, table.class_names[label[0]]) if label[0] in table.class_names else labels
        )
    if not is_one_hot(table.numbers[:, label]):
        could = ", ".join(map(table.describe, label[:12]))
        return Labels(fault=f"{table.path}: the label could be any of {could}. Set label_column.")
    position, classes = table.numbers[:, label].argmax(axis=1), _one_hot_classes(table, label)
    source = f"the one-hot columns {label[0] + 1} to {label[-1] + 1}"
    return Labels(np.array(classes)[position] if classes else position, source, are_names=True)


def _named(labels: Labels, names: list[str]) -> Labels:
    """The column holds positions in a list of names, and −1 or nothing where there is no label."""
    by_position = {f"{i}{end}": name for i, name in enumerate(names) for end in ("", ".0")}
    values = np.array([by_position.get(str(cell), "") for cell in np.asarray(labels.values)])
    return replace(labels, values=values, known=values != "", are_names=True)


def _are_unrelated_words(names: list[str], columns: list[int]) -> bool:
    """As the headings of some other kind of table are."""
    return (
        bool(names)
        and not headed_alike(names)
        and all(re.fullmatch(r"\D{4,}", names[i]) for i in columns)
    )


def _in_reading_order(names: list[str], columns: list[int]) -> list[int]:
    """Numbered headings restore the order, as after a sort that put pixel10 before pixel2."""
    patterns = {pattern_of(names[i]) for i in columns} if names else set()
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
        part_of(name) is not None for name in set(table.written[column])
    )


def _is_id(table: Table, column: int, min_rows: int) -> bool:
    """As row numbers and file names are. Past `min_rows` a label repeats, and they never do."""
    values = table.column(column)
    if (table.names and table.names[column] in INDEX_NAMES) or is_picture(values[0]):
        return True
    whole = column in table.texts or bool((table.numbers[:, column] % 1 == 0).all())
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
    if not table.header or label[0] in headed_alike(table.names):
        return []
    parts = [re.fullmatch(r"(.*?[_ .=]|\D*(?=\d+$)|)(.*)", table.header[i]) for i in label]
    shared = len({part[1] for part in parts if part}) == 1
    return [part[2 if shared else 0] for part in parts if part]


def _label_at_either_end(whole: Table, columns: list[int]) -> int:
    """The end whose values are unlike a corner pixel's."""
    path, table = whole.path, whole.numbers
    for i in whole.texts & {columns[0], columns[-1]}:
        return i
    first, last = columns[0], columns[-1]

    def could_be_label(i: int) -> bool:
        n_values = len(np.unique(whole.column(i)))
        return 2 <= n_values <= MAX_CLASSES and bool((table[:, i] % 1 == 0).all())

    def is_dark(i: int) -> bool:
        return bool(np.mean(table[:, i] == table[:, columns[1:-1]].min()) > 0.8)

    for label, beside, corner in (first, columns[1], last), (last, columns[-2], first):
        constant = len(np.unique(whole.column(corner))) == 1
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

"""Which columns of a table are the pixels, which is the label, and which only numbers the rows."""

import re
from collections import Counter
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import MAX_CLASSES, MAX_SIDE, is_image_width
from digitlab.errors import DigitlabError, SettingError
from digitlab.settings import Settings

LABEL_NAMES = {"label", "labels", "class", "target", "digit", "category", "y"}
INDEX_NAMES = {"", "unnamed: 0", "index", "id", "imageid"}


def assign_columns(
    path: Path, table: Array, header: list[str] | None, settings: Settings, labelled: bool
) -> tuple[Array, int | None, str]:
    """The pixel columns, the label column if there is one, and a description of it."""
    names = [name.lower() for name in header or []]
    columns = list(range(table.shape[1]))
    label: int | None
    if settings.label_column is not None:
        label = _chosen_label(path, settings.label_column, names, len(columns))
    else:
        label = _named_label(path, names)

    while columns[0] != label and _is_index(table, names, columns, label is not None):
        columns.pop(0)
    if label is None and is_image_width(len(columns) - 1):
        label = _label_at_either_end(path, table, names, columns)
    if label is not None:
        columns.remove(label)
    if settings.image_size and settings.label_column and not is_image_width(len(columns)):
        columns = columns[-(settings.image_size**2) :]

    if not is_image_width(len(columns)):
        raise DigitlabError(
            f"{path}: {table.shape[1]:,} columns are not a label and a square image of up to "
            f"{MAX_SIDE}×{MAX_SIDE}. "
            "To skip extra columns in front, set label_column and image_size."
        )
    if names:
        columns = _in_reading_order(names, columns)
    if label is None:
        if labelled:
            raise DigitlabError(
                f"{path}: no labels, only {len(columns):,} pixel columns, as in Kaggle's test.csv. "
                "Build on labelled images; `digitlab predict` then labels these."
            )
        return np.array(columns), None, ""
    return (
        np.array(columns),
        label,
        f"column {label + 1}" + (f" ({header[label]})" if header else ""),
    )


def _in_reading_order(names: list[str], columns: list[int]) -> list[int]:
    """Numbered headings restore the order, as after a sort that put pixel10 before pixel2."""
    if len({_pattern(names[i]) for i in columns}) > 1:
        return columns
    numbers = {i: [int(number) for number in re.findall(r"\d+", names[i])] for i in columns}
    # Headings like x1y0 give the column first, and may be in order already.
    if columns == sorted(columns, key=lambda i: numbers[i][::-1]):
        return columns
    return sorted(columns, key=numbers.__getitem__)


def _pattern(name: str) -> str:
    return re.sub(r"\d+", "0", name)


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


def _named_label(path: Path, names: list[str]) -> int | None:
    found = [i for i, name in enumerate(names) if name in LABEL_NAMES]
    if len(found) > 1:
        raise DigitlabError(
            f"{path}: columns {found[0] + 1} and {found[1] + 1} are both named like a label. "
            "Set label_column and image_size."
        )
    return found[0] if found else None


def _is_index(table: Array, names: list[str], columns: list[int], has_label: bool) -> bool:
    """Is the first of these columns a row number, as pandas and R write in front?"""
    if len(columns) < 5 or is_image_width(len(columns) - has_label):
        return False
    if names and names[columns[0]] in INDEX_NAMES:
        return True
    # A label repeats; a row number never does. A few rows may happen not to repeat a label.
    enough = len(table) > MAX_CLASSES or is_image_width(len(columns) - 2)
    return enough and len(np.unique(table[:, columns[0]])) == len(table)


def _label_at_either_end(path: Path, table: Array, names: list[str], columns: list[int]) -> int:
    """The end whose heading is unlike the pixels', or else whose values are unlike a corner's."""
    first, last = columns[0], columns[-1]
    if names:
        patterns = list(map(_pattern, names))
        usual = Counter(patterns).most_common(1)[0][0]
        odd = [i for i in columns if patterns[i] != usual]
        if len(odd) == 1:
            return odd[0]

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

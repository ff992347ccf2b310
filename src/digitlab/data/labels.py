"""From a file's labels, as numbers or as text, to classes."""

import re
from pathlib import Path
from unicodedata import normalize

import numpy as np

from digitlab.arrays import Array
from digitlab.data.raw import MAX_CLASSES, Raw
from digitlab.errors import DigitlabError

LABEL_NAMES = {"label", "labels", "class", "target", "digit", "category", "y"}
NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?")
MISSING = ",NA,N/A,n/a,#N/A,#DIV/0!,#REF!,#VALUE!,#NAME?,NaN,nan,NULL,null".split(",")  # noqa: SIM905
MAX_LABEL_LENGTH = 60
MAX_LABEL = 10**6  # text is parsed to float32, which would merge labels much larger


def not_numbers(cells: Array) -> Array:
    return np.array([not NUMBER.fullmatch(cell) for cell in cells])


def is_one_hot(block: Array) -> bool:
    """Is exactly one cell of each row 1, and are the others all 0, or all −1?"""
    is_hot = block == 1
    return bool((is_hot.sum(axis=1) == 1).all()) and set(np.unique(block[~is_hot])) in ({0}, {-1})


def checked_labels(path: Path, raw: Raw) -> Array:
    """Whole numbers if all are numbers, and otherwise text."""
    labels = np.asarray(raw.labels)

    def refuse(bad: Array, fault: str) -> None:
        if bad.any():
            label = labels[bad][0]
            shown = repr(str(label)[:40]) if isinstance(label, str) else f"{label:g}"
            raise DigitlabError(
                f"{path}, {raw.place(int(bad.argmax()))}: the label {shown} {fault}."
            )

    if labels.dtype.kind in "SU":
        labels = np.char.strip(
            np.char.decode(labels, "utf-8", "replace") if labels.dtype.kind == "S" else labels
        )
        labels = np.array([normalize("NFC", label) for label in labels])  # macOS splits accents off
        classes, position, sizes = np.unique(labels, return_inverse=True, return_counts=True)
        refuse(np.isin(labels, MISSING), "stands for a missing one")
        if (words := not_numbers(classes)).any():
            garbled = [
                not name.isprintable() or "\ufffd" in name or len(name) > MAX_LABEL_LENGTH
                for name in classes
            ]
            refuse(
                np.array(garbled)[position],
                f"is not up to {MAX_LABEL_LENGTH} characters of UTF-8 text",
            )
            refuse(
                (words & ((sizes == 1) | (set(classes[words]) == {"?"})))[position]
                & (words[position].mean() < 0.5),
                "is not a number, as the others are",
            )
            return labels
        labels = np.char.replace(labels, ",", ".")
    labels = labels.astype(float)
    refuse(
        (labels != labels.round()) | (np.abs(labels) > MAX_LABEL),
        f"is not a whole number within ±{MAX_LABEL:,}. If another column has the "
        "labels, set label_column",
    )
    return labels.astype(np.int64)


def require_classes(path: Path, raw: Raw, labels: Array) -> None:
    if not 2 <= (n_classes := len(np.unique(labels))) <= MAX_CLASSES:
        raise DigitlabError(
            f"{path}, {raw.label_source}: there must be 2 to {MAX_CLASSES} different labels, "
            f"not {n_classes:,}."
        )

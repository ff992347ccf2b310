"""Labels are text until all of them are plainly whole numbers."""

from dataclasses import replace

import numpy as np

from digitlab.data.contents import Contents, Labels
from digitlab.data.decode import Decoded
from digitlab.data.limits import MAX_LABEL_LENGTH
from digitlab.data.names import composed
from digitlab.data.table import NUMBER, PLAIN_NUMBER, whole_number
from digitlab.models.pixels import Array

MISSING = ",NA,N/A,n/a,#N/A,#DIV/0!,#REF!,#VALUE!,#NAME?,NaN,nan,NULL,null".split(",")  # noqa: SIM905


def typed(contents: Contents, apart: Decoded | None) -> Labels:
    """Whole numbers or text; or none, and the first at fault. `apart` is their own file."""
    labels = contents.labels
    if labels.values is None:
        return labels
    known = np.ones(len(contents), bool) if labels.known is None else labels.known
    found, positions, sizes = np.unique(
        labels.values[known], return_inverse=True, return_counts=True
    )
    texts = [_as_text(value) for value in found.tolist()]
    numbers = list(map(whole_number, texts))
    # 1 and 1.0 are one label in a column, but not as two folders. Nor are 1 and 1,000.
    is_doubtful = labels.are_names or any("," in text for text in texts)
    are_text = None in numbers or (is_doubtful and len(set(numbers)) < len(numbers))
    mostly_numbers = sum(n for n, number in zip(sizes, numbers, strict=True) if number is not None)
    is_numeric = labels.values.dtype.kind in "iuf" or (
        all(map(PLAIN_NUMBER.fullmatch, texts)) and not labels.are_names
    )

    faults = [
        None
        if number is not None
        else _fault(
            text, labels.are_names, is_numeric, size == 1, mostly_numbers > len(positions) / 2
        )
        for text, number, size in zip(texts, numbers, sizes, strict=True)
    ]
    if any(faults):
        first = int(np.array([bool(fault) for fault in faults])[positions].argmax())
        place = (replace(contents, lines=None) if apart else contents).place(
            np.flatnonzero(known)[first]
        )
        label, fault = texts[positions[first]][:40], faults[positions[first]]
        return Labels(fault=f"{(apart or contents).path}, {place}: the label {label!r} {fault}.")
    classes: Array = np.array(texts if are_text else numbers)
    values = np.zeros(len(known), classes.dtype)
    values[known] = classes[positions]
    return replace(labels, values=values)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return composed(int(value) if isinstance(value, bool) else value).strip()


def _fault(text: str, is_name: bool, is_numeric: bool, is_alone: bool, among_numbers: bool) -> str:
    """Of a label that is not plainly a whole number."""
    if text in MISSING and not is_name:
        return "stands for a missing one"
    if not text or not text.isprintable() or "\ufffd" in text or len(text) > MAX_LABEL_LENGTH:
        return f"is not up to {MAX_LABEL_LENGTH} characters of UTF-8 text"
    if is_numeric:
        return "is not a whole number. If the labels are elsewhere, set label_column"
    if among_numbers and (is_alone or text == "?") and not (is_name or NUMBER.fullmatch(text)):
        return "is not a whole number, as the others are"
    return ""

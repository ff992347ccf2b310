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
    found, positions = np.unique(labels.values[known], return_inverse=True)
    texts = [_as_text(value) for value in found.tolist()]
    faults = _faults(labels, texts, np.bincount(positions))
    if any(faults):
        i = np.array(list(map(bool, faults)))[positions].argmax()
        images = replace(contents, lines=None) if apart else contents
        place = f"{(apart or contents).path}, {images.place(int(np.flatnonzero(known)[i]))}"
        label = texts[positions[i]][:40]
        return Labels(fault=f"{place}: the label {label!r} {faults[positions[i]]}.")

    numbers = list(map(whole_number, texts))
    # 1 and 1.0 are one label in a column, but not as two folders. Nor are 1 and 1,000.
    may_differ = labels.are_names or any("," in text for text in texts)
    are_text = None in numbers or (may_differ and len(set(numbers)) < len(numbers))
    classes: Array = np.array(texts if are_text else numbers)
    values = np.zeros(len(known), classes.dtype)
    values[known] = classes[positions]
    return replace(labels, values=values)


def _as_text(value: object) -> str:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    return composed(int(value) if isinstance(value, bool) else value).strip()


def _faults(labels: Labels, texts: list[str], sizes: Array) -> list[str]:
    """For each different label, what is wrong with it, or nothing."""
    is_whole = np.array([whole_number(text) is not None for text in texts], bool)
    are_cells, mostly_whole = not labels.are_names, sizes[is_whole].sum() > sizes.sum() / 2
    are_numbers = np.asarray(labels.values).dtype.kind == "f" or all(
        map(PLAIN_NUMBER.fullmatch, texts)
    )
    faults = [""] * len(texts)
    for i in np.flatnonzero(~is_whole):
        text = texts[i]
        is_slip = mostly_whole and (sizes[i] == 1 or text == "?") and not NUMBER.fullmatch(text)
        if are_cells and text in MISSING:
            faults[i] = "stands for a missing one"
        elif not text.isprintable() or "\ufffd" in text or not 0 < len(text) <= MAX_LABEL_LENGTH:
            faults[i] = f"is not up to {MAX_LABEL_LENGTH} characters of UTF-8 text"
        elif are_cells and are_numbers:
            faults[i] = "is not a whole number. If the labels are elsewhere, set label_column"
        elif are_cells and is_slip:
            faults[i] = "is not a whole number, as the others are"
    return faults

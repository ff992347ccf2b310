"""Labels that are not in one table with their images' pixels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from digitlab.arrays import Array
from digitlab.data import shapes
from digitlab.data.columns import Table, key_column, label_columns, labels_in
from digitlab.data.files import is_picture, kind_of
from digitlab.data.raw import Raw
from digitlab.data.readers.arrays import ARRAYS
from digitlab.errors import DigitlabError
from digitlab.settings import Settings


def labels_of(table: Table, choice: str | None, needed: bool) -> tuple[Array | None, str]:
    """Of a table that holds no pixels."""
    everything = list(range(table.numbers.shape[1]))
    alone = len(everything) == 1 and not (table.texts and is_picture(table.texts[0][0]))
    label = everything if alone else label_columns(table, everything, choice, needed)
    if needed and not label:
        raise DigitlabError(f"{table.path}: no column holds labels. Set label_column or labels.")
    return labels_in(table, label)


def labelled_by(raw: Raw, table: Table, choice: str | None, needed: bool) -> Raw:
    labels, source = labels_of(table, choice, needed)
    return replace(raw, labels=labels, label_source=source)


def with_labels_apart(raw: Raw, path: Path, settings: Settings) -> Raw:
    """They go with the images by a column of names or ids that both have, or else row by row."""
    keys = None
    if (kind := kind_of(path)) in ARRAYS:
        found = [a for a in map(shapes.as_labels, ARRAYS[kind][1](path).values()) if a is not None]
        labels = found[0] if len(found) == 1 else None
    else:
        from digitlab.data.readers.lists import read_list
        from digitlab.data.readers.parquet import read_parquet

        table = read_parquet(path)[0] if kind == "parquet" else read_list(path, len(raw.values))
        labels, source = labels_of(table, settings.label_column, needed=True)
        keys = key_column(
            table, [i for i in range(table.numbers.shape[1]) if table.describe(i) != source]
        )
    if labels is None or len(labels) != len(raw.values):
        holds = "no one array of labels" if labels is None else f"{len(labels):,} labels"
        raise DigitlabError(f"{path}: it holds {holds}, but there are {len(raw.values):,} images.")

    if keys is not None and (own := raw.keys if raw.files is None else raw.files) is not None:
        theirs, ours = ([_plain(key) for key in column] for column in (keys, own))
        if sorted(theirs) == sorted(ours) and len(set(ours)) == len(ours):
            labels = labels[np.argsort(theirs)][np.argsort(np.argsort(ours))]
        elif raw.files is not None or theirs not in (
            [str(i + first) for i in range(len(ours))] for first in (0, 1)
        ):
            raise DigitlabError(
                f"{path}: its ids, such as {theirs[0]}, are not those of the images, such as "
                f"{ours[0]}. Make them the same, or remove them to go row by row."
            )
    return replace(raw, labels=labels, label_source=path.name)


def _plain(key: object) -> str:
    """7, 7.0, 007 and scans/7.png are one id."""
    text = Path(str(key)).stem if is_picture(key) else str(key).removesuffix(".0")
    return str(int(text)) if text.isdecimal() else text

"""One module for each kind of file, and here the choice between them.

A reader gives arrays by name, a table or pictures. `shapes` and `columns` say what these mean.
Readers that need pandas, SciPy or Pillow are imported only for their own kind of file.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from digitlab.data import shapes
from digitlab.data.columns import Labelling, images_in, labels_of
from digitlab.data.files import kind_of
from digitlab.data.joining import with_labels
from digitlab.data.orientation import with_known_order
from digitlab.data.raw import Frame, Raw, is_image_width
from digitlab.data.readers.arrays import ARRAYS
from digitlab.data.readers.folders import arrange
from digitlab.data.readers.lists import with_listed_pictures
from digitlab.data.sources import idx_files, kind_of_dataset, locate, pictures_in
from digitlab.data.table import Table
from digitlab.errors import DigitlabError
from digitlab.settings import Settings


def read(path: Path, settings: Settings, frame: Frame, labelled: bool) -> Raw:
    kind, choice = kind_of_dataset(path), settings.label_column
    apart = locate(settings.labels, "labels") if settings.labels else None
    if kind == "folder" and (not apart or kind_of_dataset(apart) == "list"):
        return _folder(path, apart, settings, frame, labelled)
    if apart:  # so the images' own file need show no labels, and all its rows are matched
        own = settings.model_copy(update=dict.fromkeys(["labels", "label_column", "max_rows"]))
        return _with_labels_from(apart, read(path, own, frame, labelled=False), choice)
    if kind == "picture":
        return _pictures(path, [path], [path.name], frame)
    if kind in ARRAYS:
        return _arrays(path, kind, choice, frame, labelled)

    table = read_list(path) if kind == "list" else _table(path, settings.skip_rows)
    if not table.pictures:
        return with_known_order(images_in(table, choice, labelled), path, kind, {})
    first = slice(settings.max_rows)
    raw = _pictures(path, table.pictures[first], table.files[first], frame)
    return replace(raw, **labels_of(table, choice, labelled))


def read_list(path: Path, among: list[Path] | None = None) -> Table:
    return with_listed_pictures(_table(path, counts=()), among)


def _table(
    path: Path, skip_rows: int | None = None, counts: Collection[int] | None = None
) -> Table:
    if kind_of(path) == "parquet":
        from digitlab.data.readers.parquet import read_parquet

        return read_parquet(path)
    from digitlab.data.readers.text import read_text

    return read_text(path, skip_rows, counts)


def _pictures(path: Path, sources: Sequence[Path | bytes], files: list[str], frame: Frame) -> Raw:
    from digitlab.data.readers.pictures import read_pictures

    return read_pictures(path, sources, files, frame)


def _arrays(path: Path, kind: str, choice: str | None, frame: Frame, labelled: bool) -> Raw:
    form, reader = ARRAYS[kind]
    # To build, any one file of an IDX set stands for all of it.
    files = idx_files(path) if kind == "idx" and (labelled or path.is_dir()) else [path]
    arrays = {name: array for file in files for name, array in reader(file).items()}
    raw = shapes.match(path, form, arrays, choice, labelled)
    if raw.labels is None and frame.side:
        raw = shapes.by_columns_if(raw, n_pixels=frame.side**2)
    raw = replace(raw, label_source="the label files") if kind == "idx" else raw
    return with_known_order(raw, path, kind, arrays)


def _folder(
    path: Path, listed: Path | None, settings: Settings, frame: Frame, labelled: bool
) -> Raw:
    """The labels are in the table `listed`, or else they are the folders' names."""
    found, n_hidden = pictures_in(path)
    if not found:
        raise DigitlabError(
            f"{path}: no pictures or IDX files here. For any other kind, give the file itself."
        )
    if listed:
        table, n_train = read_list(listed, found), None
        files = cast(list[Path], table.pictures)
        labelling = labels_of(table, settings.label_column, needed=True)
    else:
        files, labels, n_train = arrange(path, found, labelled)
        labelling = Labelling(
            labels=labels, label_source="the folders' names", keys=None, left_out=[]
        )
    skipped = {"hidden or other file": n_hidden, "unlabelled picture": len(found) - len(set(files))}
    labelling["left_out"] += [f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in skipped.items() if n]
    files = files[: settings.max_rows]
    raw = _pictures(path, files, [file.relative_to(path).as_posix() for file in files], frame)
    return replace(raw, n_official_train=n_train, parts=("train", "test"), **labelling)


def _with_labels_from(path: Path, raw: Raw, choice: str | None) -> Raw:
    keys, headed = None, True
    if (kind := kind_of(path)) in ARRAYS:
        found = [a for a in map(shapes.as_labels, ARRAYS[kind][1](path).values()) if a is not None]
        if len(found) != 1:
            raise DigitlabError(f"{path}: it holds {len(found)} arrays of labels, and not one.")
        labels = found[0]
    else:
        n, width = raw.values.shape
        table = _table(path, counts=[n, width] if is_image_width(n) else [n])
        labelling = labels_of(table, choice, needed=True)
        unused = (f"{column} of {path.name}" for column in labelling["left_out"])
        raw = replace(raw, left_out=[*raw.left_out, *unused])
        labels, keys = np.asarray(labelling["labels"]), labelling["keys"]
        headed = table.names[:1] != [""]
    return with_labels(shapes.by_columns_if(raw, n_images=len(labels)), path, labels, keys, headed)

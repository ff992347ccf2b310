"""One module for each kind of file, and here the choice between them.

A reader gives arrays by name, a table or pictures. `shapes` and `columns` say what these mean.
Readers that need pandas, SciPy or Pillow are imported only for their own kind of file.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from digitlab.data import shapes
from digitlab.data.columns import images_in, labels_of
from digitlab.data.files import kind_of
from digitlab.data.raw import Frame, Raw
from digitlab.data.readers.arrays import ARRAYS
from digitlab.data.readers.folders import arrange
from digitlab.data.readers.labelling import with_labels_apart
from digitlab.data.sources import IDX_NAME, idx_files, lists_pictures, locate, pictures_in
from digitlab.errors import DigitlabError
from digitlab.settings import Settings

EMNIST_CSV = re.compile(r"emnist-[a-z]+-(train|test)\.csv")
EMNIST_SIZES = {697932, 116323, 112800, 18800, 124800, 20800}  # of its sets, where they are telling


def read(path: Path, settings: Settings, frame: Frame, labelled: bool) -> Raw:
    apart = locate(settings.labels, "labels") if settings.labels else None
    if apart:  # so the images' own file need show no labels, and all its rows are matched
        own, labelled = settings.model_copy(update={"label_column": None, "max_rows": None}), False
    else:
        own = settings

    if path.is_dir():
        kind = "idx" if idx_files(path) else "folder"
    else:
        kind = "idx" if IDX_NAME.fullmatch(path.name) else kind_of(path)

    if kind == "folder":
        listed = apart if apart and lists_pictures(apart) else None
        raw = _folder(path, listed, settings if listed else own, frame, labelled)
        apart = None if listed else apart
    elif kind in ARRAYS:
        raw = _arrays(path, kind, own.label_column, labelled)
        if raw.labels is None and len(raw.values) == (frame.side or 0) ** 2 != raw.values.shape[1]:
            raw = replace(raw, values=raw.values.T)  # the model's size shows that they are columns
    elif kind == "picture":
        raw = _pictures(path, [path], [path.name], frame)
    else:
        raw = _table(path, kind, own, frame, labelled)
    return with_labels_apart(raw, apart, settings.label_column) if apart else raw


def _arrays(path: Path, kind: str, choice: str | None, labelled: bool) -> Raw:
    form, reader = ARRAYS[kind]
    # To build, any one file of an IDX set stands for all of it.
    files = idx_files(path) if kind == "idx" and (labelled or path.is_dir()) else [path]
    arrays = {name: array for file in files for name, array in reader(file).items()}
    raw = shapes.match(path, form, arrays, choice, labelled)
    is_emnist = "emnist" in f"{path.resolve().name} {files[0].name}".lower()
    if kind == "idx":
        raw = replace(raw, label_source="the label files")
        is_emnist |= not EMNIST_SIZES.isdisjoint(map(len, arrays.values()))
    else:
        is_emnist &= "dataset.train.images" in arrays  # as its own MATLAB files have
    return _turned(raw) if is_emnist else raw


def _turned(raw: Raw) -> Raw:
    return replace(raw, form=f"{raw.form}, EMNIST's", turned=True)


def _table(path: Path, kind: str, settings: Settings, frame: Frame, labelled: bool) -> Raw:
    """Of pixels, of encoded pictures, or of the names of picture files."""
    from digitlab.data.readers.lists import listed_pictures
    from digitlab.data.readers.parquet import read_parquet
    from digitlab.data.readers.text import read_text

    choice, first = settings.label_column, slice(settings.max_rows)
    if lists_pictures(path):
        table, names, files = listed_pictures(path)
        raw = _pictures(path, files[first], names[first], frame)
    elif kind == "text":
        raw = images_in(*read_text(path, settings.skip_rows), choice, labelled)
        return _turned(raw) if EMNIST_CSV.match(path.name) else raw
    else:
        table, encoded = read_parquet(path)
        if encoded is None:
            return images_in(table, "Parquet", choice, labelled)
        names = [f"row {i}" for i in range(len(encoded))]
        raw = replace(_pictures(path, encoded[first], names[first], frame), files=None)
    labels, source = labels_of(table, choice, labelled)
    return replace(raw, labels=labels, label_source=source)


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
        from digitlab.data.readers.lists import listed_pictures

        table, _, files = listed_pictures(listed, found)
        (labels, source), n_train = labels_of(table, settings.label_column, needed=True), None
    else:
        (files, labels, n_train), source = arrange(path, found, labelled), "the folders' names"
    skipped = {"hidden or other file": n_hidden, "unlabelled picture": len(found) - len(set(files))}
    files = files[: settings.max_rows]
    return replace(
        _pictures(path, files, [file.relative_to(path).as_posix() for file in files], frame),
        labels=labels,
        label_source=source,
        n_official_train=n_train,
        parts=("train", "test"),
        left_out=[f"{n:,} {kind}{'s' * (n > 1)}" for kind, n in skipped.items() if n],
    )


def _pictures(path: Path, sources: Sequence[Path | bytes], names: list[str], frame: Frame) -> Raw:
    from digitlab.data.readers.pictures import read_pictures

    return read_pictures(path, sources, names, frame)

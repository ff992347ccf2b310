"""One module for each kind of file, and here the choice between them.

Readers that need pandas, SciPy or Pillow are imported only for their own kind of file.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from digitlab.data import shapes
from digitlab.data.columns import images_in
from digitlab.data.files import kind_of
from digitlab.data.raw import Frame, Raw
from digitlab.data.readers.arrays import ARRAYS
from digitlab.data.readers.folders import arrange
from digitlab.data.readers.labelling import labelled_by, labels_of, with_labels_apart
from digitlab.data.sources import IDX_NAME, idx_files, lists_pictures, locate, pictures_in
from digitlab.errors import DigitlabError
from digitlab.settings import Settings

EMNIST_SIZES = {697932, 116323, 112800, 18800, 124800, 20800}  # of its sets, where they are telling


def read(path: Path, settings: Settings, frame: Frame, labelled: bool) -> Raw:
    apart = locate(settings.labels, "labels") if settings.labels else None
    if path.is_dir() and not idx_files(path):
        return _folder(path, apart, settings, frame, labelled)
    kind = "idx" if path.is_dir() or IDX_NAME.fullmatch(path.name) else kind_of(path)
    choice, needed = (None, False) if apart else (settings.label_column, labelled)

    if kind in ARRAYS:
        form, reader = ARRAYS[kind]
        # To build, any one file of an IDX set stands for all of it.
        files = idx_files(path) if kind == "idx" and (needed or path.is_dir()) else [path]
        arrays = {name: array for file in files for name, array in reader(file).items()}
        raw = shapes.match(path, form, arrays, choice, needed)
        is_emnist = kind == "idx" and not EMNIST_SIZES.isdisjoint(map(len, arrays.values()))
        # EMNIST's MATLAB files have these names within them too.
        own_kind = kind == "idx" or "dataset.train.images" in arrays
        if is_emnist or (own_kind and "emnist" in f"{path.resolve().name} {files[0].name}".lower()):
            raw = replace(raw, form=f"{form}, EMNIST's", turned=True)
        raw = replace(raw, label_source="the label files") if kind == "idx" else raw
    elif kind == "picture":
        raw = _pictures(path, [path], [path.name], frame)
    elif kind == "parquet":
        from digitlab.data.readers.parquet import read_parquet

        table, encoded = read_parquet(path)
        if encoded is None:
            raw = images_in(table, "Parquet", choice, needed)
        else:
            names = [f"row {i}" for i in range(len(encoded))][: settings.max_rows]
            raw = replace(_pictures(path, encoded[: len(names)], names, frame), files=None)
            raw = labelled_by(raw, table, choice, needed)
    elif lists_pictures(path):
        from digitlab.data.readers.lists import listed_pictures, picture_column

        table, files = listed_pictures(path)
        names = table.column(picture_column(table) or 0).tolist()[: settings.max_rows]
        raw = labelled_by(_pictures(path, files[: len(names)], names, frame), table, choice, needed)
    else:
        from digitlab.data.readers.text import read_text

        raw = images_in(*read_text(path, settings.skip_rows), choice, needed)
    return raw if apart is None else with_labels_apart(raw, apart, settings)


def _folder(
    path: Path, apart: Path | None, settings: Settings, frame: Frame, labelled: bool
) -> Raw:
    files, n_skipped = pictures_in(path)
    if not files:
        raise DigitlabError(
            f"{path}: no pictures or IDX files here. For any other kind, give the file itself."
        )
    labels, n_train, source = None, None, "the folders' names"
    if apart and kind_of(apart) == "text" and lists_pictures(apart):
        from digitlab.data.readers.lists import find_named, picture_column, read_list

        table, n_found = read_list(apart), len(files)
        files = find_named(apart, table.column(picture_column(table) or 0).tolist(), files)
        labels, source = labels_of(table, settings.label_column, needed=True)
        n_skipped, apart = n_skipped + n_found - len(set(files)), None
    else:
        files, labels, n_train = arrange(path, files, labelled and not apart)
    files = files[: None if apart else settings.max_rows]
    raw = _pictures(path, files, [file.relative_to(path).as_posix() for file in files], frame)
    skipped = [f"{n_skipped:,} hidden or other file{'s' * (n_skipped > 1)}"] if n_skipped else []
    raw = replace(
        raw,
        labels=labels,
        label_source=source,
        n_official_train=n_train,
        parts=("train", "test"),
        left_out=skipped,
    )
    return raw if apart is None else with_labels_apart(raw, apart, settings)


def _pictures(path: Path, sources: Sequence[Path | bytes], names: list[str], frame: Frame) -> Raw:
    from digitlab.data.readers.pictures import read_pictures

    return read_pictures(path, sources, names, frame)

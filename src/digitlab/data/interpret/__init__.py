"""Step 3: which of the decoded things are the images, and which their labels."""

from dataclasses import replace

import numpy as np

from digitlab.data.contents import Contents, Labels
from digitlab.data.decode import Decoded
from digitlab.data.decode.pictures import Pictures
from digitlab.data.interpret.arrays import of_arrays
from digitlab.data.interpret.columns import labels_in, of_table
from digitlab.data.interpret.folders import of_folder
from digitlab.data.interpret.joining import joined, with_labels_from
from digitlab.data.interpret.labels import typed
from digitlab.data.interpret.lists import listed_pictures
from digitlab.data.limits import check_size
from digitlab.data.names import EMNIST, part_of
from digitlab.errors import DigitlabError
from digitlab.phrases import count
from digitlab.settings import Settings


def interpret(
    data: Decoded, labels: Decoded | None, settings: Settings, side: int | None
) -> Contents:
    """`side` is that of the images, if it is known."""
    choice = settings.label_column
    if labels and labels.located.is_list and data.pictures:
        contents = _of_list(labels, choice, data)
    elif labels:
        contents = with_labels_from(labels, _of_images(data, None, side), choice)
    else:
        contents = _of_images(data, choice, side)
    if not len(contents):
        raise DigitlabError(f"{data.path}: there are no images in it.")
    are_pictures = isinstance(contents.images, Pictures)
    check_size(data.path, len(contents), 28**2 if are_pictures else 1)
    if settings.max_rows and contents.labels.values is not None and typed(contents, labels).fault:
        # The faulty label may lie below the rows that are wanted.
        contents = contents.take(np.arange(len(contents))[: settings.max_rows])
    kind = "picture" if are_pictures else contents.kind or data.located.kind
    if any(EMNIST.fullmatch(file.name) for file in data.located.files):
        kind = "EMNIST"
    return replace(
        contents,
        path=data.path,
        form=contents.form + data.located.remark,
        kind=kind,
        labels=typed(contents, labels),
        left_out=[*contents.left_out, *data.located.left_out],
    )


def _of_images(data: Decoded, choice: str | None, side: int | None) -> Contents:
    if data.located.is_list:
        return _of_list(data, choice)
    if data.pictures and data.path.is_dir():
        return of_folder(data.path, data.located.files)
    if data.pictures:
        none = Labels(fault=f"{data.path}: one picture has no label. Give a folder of pictures.")
        return Contents(data.path, "pictures", data.pictures, none, files=[data.path.name])
    if data.tables:
        shards = {table.path.name: of_table(table, choice) for table in data.tables}
        return joined(shards, [part_of(name.partition("-")[0]) for name in shards])
    return of_arrays(data, choice, side)


def _of_list(listed: Decoded, choice: str | None, folder: Decoded | None = None) -> Contents:
    """The pictures that a table names. They may be among those of a `folder`."""
    among = folder.located.files if folder else []
    table, paths = listed_pictures(listed, among)
    labels, _, left_out = labels_in(table, choice)
    if n := len(set(among) - set(paths)):
        left_out.append(count(n, "unlabelled picture"))
    if folder:
        files = [path.relative_to(folder.path).as_posix() for path in paths]
    else:
        files = table.column(table.image_column or 0).tolist()
    return Contents(
        listed.path, "pictures", Pictures.of_files(paths), labels, left_out, files=files
    )

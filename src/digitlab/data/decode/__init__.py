"""Step 2: each file to named arrays, a table, a listing or pictures. Nothing is given a meaning.

A reader that needs pandas or pyarrow is imported only for its own kind of file.
"""

from dataclasses import dataclass, field
from pathlib import Path

from digitlab.data.decode.arrays import ARRAYS
from digitlab.data.decode.lines import read_listing
from digitlab.data.decode.pictures import Pictures
from digitlab.data.locate import Located
from digitlab.data.table import Listing, Table
from digitlab.models.pixels import Array
from digitlab.settings import Settings


@dataclass(frozen=True)
class Decoded:
    """It has one of these four."""

    located: Located
    arrays: dict[str, Array] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)  # one for each file
    listing: Listing | None = None
    pictures: Pictures | None = None

    @property
    def path(self) -> Path:
        return self.located.path


def decode(located: Located, settings: Settings, has_images: bool = True) -> Decoded:
    """Text that has no images in it, but only labels or file names, is a listing."""
    kind, files = located.kind, located.files
    if kind == "picture":
        return Decoded(located, pictures=Pictures.of_files(files))
    if kind in ARRAYS:
        read = ARRAYS[kind][1]
        return Decoded(located, {name: a for file in files for name, a in read(file).items()})
    if kind == "parquet":
        from digitlab.data.decode.parquet import read_parquet

        tables = [read_parquet(file, settings.label_column, has_images) for file in files]
        return Decoded(located, tables=tables)
    if located.is_list or not has_images:
        return Decoded(located, listing=read_listing(located.path))
    from digitlab.data.decode.text import read_text

    table = read_text(located.path, settings.skip_rows or 0, settings.label_column)
    return Decoded(located, tables=[table])

"""Tables that name picture files."""

from dataclasses import replace
from pathlib import Path

from digitlab.data.files import is_picture
from digitlab.data.sources import pictures_in
from digitlab.data.table import Table
from digitlab.errors import DigitlabError


def with_listed_pictures(table: Table, among: list[Path] | None = None) -> Table:
    """A name is a path from the table's folder.

    Or it ends the path of one picture below that folder, or `among` those that are given.
    """
    folder = table.path.parent
    i = next((i for i, cells in table.texts.items() if is_picture(cells[0])), None)
    if i is None:
        raise DigitlabError(f"{table.path}: no column holds the names of picture files.")
    ends = [Path(name.replace("\\", "/")) for name in table.texts[i]]
    if among is None and all((folder / end).is_file() for end in ends):
        return replace(table, image_column=i, pictures=[folder / end for end in ends])

    by_name: dict[str, list[Path]] = {}
    for picture in among or pictures_in(folder)[0]:
        by_name.setdefault(picture.name, []).append(picture)
    files = []
    for row, end in enumerate(ends):
        fitting = [p for p in by_name.get(end.name, []) if p.parts[-len(end.parts) :] == end.parts]
        if len(fitting) != 1:
            fault = f"could be {fitting[0]} or {fitting[1]}" if fitting else "is not there"
            raise table.fault(row, i, f"the picture {str(table.texts[i][row])!r} {fault}")
        files += fitting
    return replace(table, image_column=i, pictures=files)

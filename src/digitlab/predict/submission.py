"""The file that `predict` writes. It overwrites only its own, which it knows by their checksums."""

import csv
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

from digitlab.checksums import checksum, file_digest
from digitlab.csv_text import as_text
from digitlab.errors import DigitlabError, in_use
from digitlab.runner.workspace import private_note, write_note


def require_ours(out: Path) -> None:
    if (out.exists() or out.is_symlink()) and not private_note(str(file_digest(out))).exists():
        raise DigitlabError(
            f"{out}: this is not an earlier prediction, and will not be overwritten. "
            "Move it, or choose another --out."
        )
    if not out.parent.is_dir():
        raise DigitlabError(f"{out}: the folder {out.parent} does not exist.")


def write(out: Path, columns: Mapping[str, Iterable[object]]) -> None:
    rows = (map(as_text, row) for row in zip(*columns.values(), strict=True))
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([columns, *rows])
    content = text.getvalue().encode(errors="replace")
    write_note(private_note(checksum(content)))
    partial = out.with_name(f".digitlab-{checksum(content)[:16]}")
    try:
        partial.write_bytes(content)
        try:
            partial.replace(out)
        except PermissionError as error:
            raise in_use(out, error) from None
    finally:
        partial.unlink(missing_ok=True)

"""The files that `predict` writes. It overwrites only its own, known by their checksums."""

from pathlib import Path

import pandas as pd

from digitlab.checksums import checksum, file_digest
from digitlab.csv_text import as_text, csv_bytes
from digitlab.errors import DigitlabError, in_use
from digitlab.runner.workspace import private_note, write_note


def require_ours(out: Path, option: str) -> None:
    if (out.exists() or out.is_symlink()) and not private_note(str(file_digest(out))).exists():
        raise DigitlabError(
            f"{out}: this is not an earlier prediction, and will not be overwritten. "
            f"Move it, or choose another {option}."
        )


def write(out: Path, table: pd.DataFrame) -> None:
    texts = {name: table[name].map(as_text) for name in table.select_dtypes(exclude="number")}
    text = table.assign(**texts).to_csv(index=False, lineterminator="\n")
    write_bytes(out, csv_bytes(text))


def write_bytes(out: Path, content: bytes) -> None:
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

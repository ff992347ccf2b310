"""Users' text in CSV files."""

from typing import Any


def as_text(cell: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets a ' in front."""
    risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) and len(cell) > 1
    return f"'{cell}" if risky and not cell[1:].isdigit() else cell


def csv_bytes(text: str) -> bytes:
    """Excel reads a file as UTF-8 only after a byte-order mark. Plain ASCII needs none."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")

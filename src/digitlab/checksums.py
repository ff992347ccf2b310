"""SHA-256 checksums, by which everything here knows whether something has changed."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

Stamp = tuple[int, int] | None


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def digest(*parts: object) -> str:
    return checksum(json.dumps(parts).encode())


def file_digest(path: Path) -> str | None:
    """None where there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamp(path: Path) -> Stamp:
    """Shows cheaply that a file has changed, or the list of a folder's files."""
    with suppress(OSError, ValueError):
        return (stat := path.stat()).st_mtime_ns, stat.st_size
    return None

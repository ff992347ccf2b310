"""Checksums of everything that a section's outputs depend on."""

import hashlib
import json
import platform
import re
from functools import cache
from importlib import metadata
from pathlib import Path

from digitlab import __version__
from digitlab.build.project import PACKAGE
from digitlab.data.sources import files_of


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def file_digest(path: Path) -> str | None:
    """None where there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def data_digest(dataset: str) -> str:
    return digest([(file.name, file_digest(file)) for file in files_of(dataset)])


@cache
def versions() -> dict[str, str]:
    """Of Python, this package and the libraries that it requires."""
    required = [line for line in metadata.requires("digitlab") or [] if "extra ==" not in line]
    names = [re.split(r"[^\w-]", line)[0] for line in required]
    own = {"digitlab": __version__, "Python": platform.python_version()}
    return own | {name: metadata.version(name) for name in names}


@cache
def code_digest() -> str:
    files = sorted(
        p for p in PACKAGE.rglob("*") if p.suffix in (".py", ".j2", ".css", ".js", ".woff2")
    )
    return digest(versions(), [(str(p.relative_to(PACKAGE)), file_digest(p)) for p in files])

"""Decoded copies of data sets. They only save time, so one that is damaged is made again."""

import json
import shutil
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from digitlab.data.source import Reading, Source
from digitlab.models.pixels import Pixels

READING = TypeAdapter(Reading)
ARRAYS = "labels", "rows", "first_copy", "files"


def cached(copy: Path | None, read: Callable[[], Source]) -> Source:
    if copy is None:
        return read()
    return read_copy(copy) or write_copy(copy, read())


def write_copy(copy: Path, source: Source) -> Source:
    """Write it aside and rename it, so that a copy is whole or absent."""
    with suppress(OSError):
        copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copy.parent) as aside:
            (partial := Path(aside, "copy")).mkdir()
            np.save(partial / "pixels.npy", source.pixels.stored)
            for name in ARRAYS:
                np.save(partial / f"{name}.npy", getattr(source, name))
            about = {"scale": source.pixels.scale, "reading": asdict(source.reading)}
            (partial / "about.json").write_text(json.dumps(about), "utf-8")
            (partial / "checksum").write_text(_checksum(partial), "utf-8")
            shutil.rmtree(copy, ignore_errors=True)
            partial.rename(copy)
    return source


def read_copy(copy: Path) -> Source | None:
    with suppress(OSError, ValueError):
        if (copy / "checksum").read_text("utf-8") == _checksum(copy):
            about = json.loads((copy / "about.json").read_bytes())
            pixels = Pixels(np.asarray(np.load(copy / "pixels.npy", mmap_mode="r")), about["scale"])
            arrays = {name: np.load(copy / f"{name}.npy") for name in ARRAYS}
            copy.touch()  # the least recently used copies are the first to be deleted
            return Source(pixels, reading=READING.validate_python(about["reading"]), **arrays)
    return None


def _checksum(copy: Path) -> str:
    """A CRC, which finds damage as surely as SHA-256 would, and in less time."""
    crc = 0
    for path in sorted(copy.glob("*.*")):
        with path.open("rb") as file:
            while chunk := file.read(2**20):
                crc = zlib.crc32(chunk, crc)
    return str(crc)

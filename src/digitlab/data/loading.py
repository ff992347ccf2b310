"""Load a data set, from a decoded copy where there is one."""

import json
import shutil
import tempfile
from contextlib import suppress
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from digitlab import __version__
from digitlab.arrays import Pixels
from digitlab.checksums import digest
from digitlab.data.images import Images, Reading, Source
from digitlab.data.reader import read_dataset
from digitlab.data.sources import data_digest
from digitlab.errors import DigitlabError, SettingError, unknown
from digitlab.settings import READING, Settings

DECODING = {"dataset", "deskew", *READING} - {"class_names"}  # what the arrays depend on


def load_images(
    dataset: str | PathLike[str] = "mnist", *, cache: Path | None = None, **reading: Any
) -> Images:
    """MNIST, or the images at a path. `reading` takes `deskew` and the settings for reading data.

    Given a folder as `cache`, it keeps the decoded arrays there while the file stays the same.
    """
    for key in reading.keys() - {"deskew", *READING}:
        raise DigitlabError(unknown("setting", key, ["deskew", *READING]))
    given = {"dataset": dataset, **reading}
    settings = Settings.pick(
        {k: str(v) if isinstance(v, PathLike) else v for k, v in given.items()}
    )
    if cache is None:
        source = read_dataset(settings)
    else:
        decoding = settings.model_dump(mode="json", include=DECODING)
        copy = Path(cache, digest(__version__, decoding, data_digest(settings))[:32])
        source = read_copy(copy) or write_copy(copy, read_dataset(settings))

    classes = np.unique(source.labels).tolist()
    names = settings.class_names or list(map(str, classes))
    if len(names) != len(classes):
        raise SettingError(
            "class_names",
            f"class_names must name each of the {len(classes)} classes of {source.reading.name}, "
            f"in order of their labels, but has {len(names)} names.",
        )
    return Images(source, np.arange(len(source.labels)), dict(zip(classes, names, strict=True)))


def write_copy(copy: Path, source: Source) -> Source:
    """Write it aside and rename it, so that a copy is whole or absent. It only saves time."""
    with suppress(OSError):
        copy.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=copy.parent) as aside:
            (partial := Path(aside, "copy")).mkdir()
            np.save(partial / "pixels.npy", source.pixels.stored)
            np.save(partial / "labels.npy", source.labels)
            if source.files is not None:
                np.save(partial / "files.npy", source.files)
            about = {"scale": source.pixels.scale, "reading": asdict(source.reading)}
            (partial / "about.json").write_text(json.dumps(about), "utf-8")
            shutil.rmtree(copy, ignore_errors=True)
            partial.rename(copy)
    return source


def read_copy(copy: Path) -> Source | None:
    with suppress(OSError, ValueError, EOFError, TypeError):
        about = json.loads((copy / "about.json").read_bytes())
        stored = np.asarray(np.load(copy / "pixels.npy", mmap_mode="r"))
        labels, reading = np.load(copy / "labels.npy"), Reading(**about["reading"])
        copy.touch()  # the least recently used copies are the first to be deleted
        files = np.load(copy / "files.npy") if (copy / "files.npy").exists() else None
        return Source(Pixels(stored, about["scale"]), labels, reading, files)
    return None

"""Load a data set, from the build's decoded copy where there is one."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from digitlab.arrays import Pixels
from digitlab.data.dataset import Dataset, Reading
from digitlab.data.reader import read_dataset
from digitlab.errors import SettingError
from digitlab.settings import READING, Settings

CACHE_VARIABLE = "DIGITLAB_DATA"  # a build sets it, so that a file is parsed only once


def load(settings: Settings, cache: Path | None = None) -> Dataset:
    """The images that `settings.dataset` names, read and preprocessed as the settings say."""
    if cache is None and CACHE_VARIABLE in os.environ:
        cache = Path(os.environ[CACHE_VARIABLE])
    data = (cache and _from_cache(cache, settings)) or read_dataset(settings)
    if settings.class_names and len(settings.class_names) != data.n_classes:
        raise SettingError(
            "class_names",
            f"class_names must name each of the {data.n_classes} classes of {data.reading.name}, "
            f"in order of their labels, but has {len(settings.class_names)} names.",
        )
    return replace(data, class_names=settings.class_names)


def decoding(settings: Settings) -> dict[str, Any]:
    """The settings that decide what the arrays hold."""
    keys = {"dataset", "deskew", *READING} - {"class_names"}
    return settings.model_dump(mode="json", include=keys)


def save_cache(cache: Path, data: Dataset, settings: Settings) -> None:
    """Write the arrays, then their description: a copy that has one is whole."""
    if _from_cache(cache, settings):
        return
    cache.mkdir(parents=True, exist_ok=True)
    (cache / "about.json").unlink(missing_ok=True)
    for name, array in ("pixels", data.x.values), ("labels", data.labels):
        np.save(cache / f"{name}.npy", array)
    about = {"settings": decoding(settings), "scale": data.x.scale, "reading": asdict(data.reading)}
    (cache / "about.json").write_text(json.dumps(about))


def _from_cache(cache: Path, settings: Settings) -> Dataset | None:
    try:
        about = json.loads((cache / "about.json").read_text())
        values = np.asarray(np.load(cache / "pixels.npy", mmap_mode="r"))
        labels = np.load(cache / "labels.npy")
    except (OSError, ValueError, EOFError):
        return None
    if about["settings"] != decoding(settings):
        return None
    return Dataset(Pixels(values, about["scale"]), labels, Reading(**about["reading"]))

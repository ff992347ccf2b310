"""The whole way from a path to `Images`. The four steps are in `read_source`."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from digitlab.checksums import digest
from digitlab.data.cache import cached
from digitlab.data.contents import Contents
from digitlab.data.corrections import corrected_labels
from digitlab.data.decode import decode
from digitlab.data.images import Images
from digitlab.data.inputs import data_digest
from digitlab.data.interpret import interpret
from digitlab.data.locate import Located, locate, locate_dataset, path_of
from digitlab.data.recipe import settle
from digitlab.data.rows import labelled
from digitlab.data.shape import shape, shrunk
from digitlab.data.sheets import as_examples
from digitlab.data.source import Source
from digitlab.errors import DigitlabError, unknown
from digitlab.models.transforms import deskew
from digitlab.settings import READING, Settings
from digitlab.version import __version__


def read_source(settings: Settings) -> Source:
    """A build's way. `predict` takes the same, but for its rows and with a model's recipe."""
    located = locate_dataset(settings.dataset)  # step 1
    everything = contents_of(located, settings, settings.image_size)  # steps 2 and 3
    if settings.prepare == "sheets":
        everything = as_examples(labelled(everything, None))
    contents = labelled(everything, settings.max_rows)
    if settings.prepare is False and settings.image_size:
        contents = shrunk(contents, settings.image_size)
    recipe = settle(contents, settings)
    pixels = shape(contents, recipe)  # step 4
    source = Source.of(contents, len(everything.characters or everything), recipe, pixels, settings)
    return replace(source, reading=replace(source.reading, is_kaggle=_is_kaggle(source)))


def contents_of(located: Located, settings: Settings, side: int | None) -> Contents:
    data, labels = decode(located, settings), None
    if settings.labels:
        labels = decode(locate(path_of(settings.labels, "labels")), settings, has_images=False)
    return interpret(data, labels, settings, side)


def load_images(
    dataset: str | PathLike[str] = "mnist", *, cache: Path | None = None, **reading: Any
) -> Images:
    """Read MNIST, or your own labelled images, as a build does.

    It returns `Images`: `X` has a row of pixels from 0 to 1 for each, and `y` has their labels.

    Parameters
    ----------
    dataset : str or path, default "mnist"
        "mnist", a folder of pictures, or a table, array or IDX file.
    cache : path, optional
        A folder in which to keep the decoded images while the files stay the same.
    **reading
        `deskew`, and the settings for reading data, such as `max_rows=600` or `prepare="sheets"`.

    Examples
    --------
    >>> from digitlab import load_images
    >>> images = load_images("mnist", max_rows=600)
    >>> images.X.shape
    (600, 784)
    >>> images.y[:5].tolist()
    [5, 0, 4, 1, 9]
    """
    for key in reading.keys() - {"deskew", *READING}:
        raise DigitlabError(unknown("setting", key, ["deskew", *READING]))
    given = {"dataset": dataset, **reading}
    settings = Settings.pick(
        {k: str(v) if isinstance(v, PathLike) else v for k, v in given.items()}
    )
    images = Images.of(_through_cache(settings, cache), settings.class_names)
    if settings.corrections:
        labels = corrected_labels(images, path_of(settings.corrections, "corrections"))
        return replace(images, labels=labels)
    return images


def _through_cache(settings: Settings, cache: Path | None) -> Source:
    """Deskewed images have a copy of their own, which is made from the plain one."""
    plain = upright = None
    if cache:
        decoding = settings.model_copy(update={"class_names": None, "corrections": None})
        values = decoding.model_dump(mode="json", include={"dataset", *READING})
        key = digest(__version__, values, data_digest(decoding))[:32]
        plain, upright = Path(cache, key), Path(cache, f"{key}-deskewed")

    def as_read() -> Source:
        return cached(plain, lambda: read_source(settings))

    def deskewed() -> Source:
        source = as_read()
        reading = replace(source.reading, deskewed=True)
        return replace(source, pixels=deskew(source.pixels), reading=reading)

    return cached(upright, deskewed) if settings.deskew else as_read()


def _is_kaggle(source: Source) -> bool:
    """Are these 42,000 distinct MNIST images with their own labels, as its train.csv has?"""

    def pairs(of: Source) -> set[tuple[bytes, object]]:
        return set(zip(map(bytes, of.pixels.stored), of.labels.tolist(), strict=True))

    if source.pixels.shape != (42000, 784):
        return False
    return len(ours := pairs(source)) == 42000 and ours <= pairs(read_source(Settings()))

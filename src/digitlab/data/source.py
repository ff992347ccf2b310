"""A whole data set in memory, and the account of how it was read."""

import hashlib
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from PIL import Image, ImageOps

from digitlab.data.contents import Contents
from digitlab.data.decode.pictures import WORKING_SIDE, Pictures, data_url
from digitlab.data.inputs import content_digest
from digitlab.data.locate import locate
from digitlab.data.recipe import Recipe
from digitlab.data.sheets import first_sheet
from digitlab.models.pixels import Array, Pixels
from digitlab.settings import Settings

# Of the decoded pixels and labels, so it is the same for MNIST in any file format.
MNIST_CHECKSUM = "b3fe36794a3a345d09632e9d79f122d61ca91a07e5a22f8536973655bacf2a78"


@dataclass(frozen=True)
class Reading:
    name: str
    form: str
    label_source: str
    left_out: list[str]  # columns, arrays, files and images
    n_in_file: int  # images, whether they were used or not
    n_official_train: int | None  # the first row of the data set's own test images
    checksum: str
    recipe: Recipe
    originals: list[tuple[int, str]]  # a few rows, each with its picture before it was prepared
    sheet: dict[str, Any]  # with `prepare: sheets`, one of them, with a box round each character
    layout: dict[str, Any]  # the settings that this very file needed, with its checksum
    deskewed: bool = False
    is_kaggle: bool = False  # 42,000 distinct MNIST images, as the 7×7 study had


@dataclass(frozen=True, repr=False)
class Source:
    pixels: Pixels
    labels: Array  # as the file has them, before any corrections
    rows: Array  # each image's number in the file
    first_copy: Array  # for each image, the position of the first with the same pixels
    files: Array  # by row, the names of the picture files; or empty
    reading: Reading

    @classmethod
    def of(
        cls, contents: Contents, n_in_file: int, recipe: Recipe, pixels: Pixels, settings: Settings
    ) -> Self:
        labels = np.asarray(contents.labels.values)
        checksum = hashlib.sha256(pixels.stored.data)
        checksum.update(labels.astype("<i8" if labels.dtype.kind == "i" else "<U60").tobytes())
        reading = Reading(
            name="MNIST" if settings.dataset == "mnist" else contents.path.resolve().name,
            form=contents.form
            + ", column by column" * recipe.transpose
            + ", prepared" * bool(recipe.prepare),
            label_source=contents.labels.source,
            left_out=list(contents.left_out),
            n_in_file=n_in_file,
            n_official_train=contents.last_part_start if contents.is_official else None,
            checksum=checksum.hexdigest(),
            recipe=recipe,
            originals=_originals(contents) if recipe.prepare else [],
            sheet=first_sheet(contents),
            layout=_layout(contents, settings),
        )
        hashes = [hash(row.tobytes()) for row in pixels.stored]
        _, first, groups = np.unique(hashes, return_index=True, return_inverse=True)
        return cls(
            pixels,
            labels,
            contents.rows,
            first[groups],
            np.array(contents.files or [], str),
            reading,
        )


def _originals(contents: Contents) -> list[tuple[int, str]]:
    if not isinstance(contents.images, Pictures) or contents.characters:
        return []
    originals = []
    for i in np.unique(np.linspace(0, len(contents) - 1, 6).astype(int)):
        picture = Image.fromarray(contents.images.grey(i, WORKING_SIDE).pixels)
        originals.append((int(contents.rows[i]), data_url(ImageOps.contain(picture, (96, 96)))))
    return originals


def _layout(contents: Contents, settings: Settings) -> dict[str, Any]:
    """These describe one file, so they must not carry over to any other."""
    keys = {"skip_rows", "pixel_range"} | (set() if settings.labels else {"label_column"})
    layout = settings.model_dump(mode="json", include=keys, exclude_none=True)
    return layout and layout | {"checksum": content_digest(locate(contents.path))}

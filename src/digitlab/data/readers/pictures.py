"""Picture files, decoded by Pillow, and prepared unless they are small images already."""

import base64
import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, ImageStat

from digitlab.arrays import Array
from digitlab.data.batches import each
from digitlab.data.intensity import is_light_on_dark
from digitlab.data.preparation import prepare
from digitlab.data.raw import MAX_SIDE, Frame, Raw, check_size, is_image_width
from digitlab.errors import DigitlabError

MAX_PICTURE_PIXELS = 64_000_000
WORKING_SIDE = 400  # a larger picture is first reduced to this
FORMATS = "PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM"


def read_pictures(
    path: Path, sources: Sequence[Path | bytes], files: list[str], frame: Frame
) -> Raw:
    """Without labels. `files` are the names of those that are files."""
    check_size(path, len(sources), 28**2)
    places = [s if isinstance(s, Path) else f"{path}, row {i}" for i, s in enumerate(sources)]
    # A worker process may outlive a change of folder.
    pictures: list[Any] = [s.absolute() if isinstance(s, Path) else s for s in sources]
    [first] = each(_grey, pictures[:1], places[:1])
    square = first.shape[0] == first.shape[1] == (frame.side or len(first))

    unlike = [0]
    if square and is_image_width(first.size) and frame.prepare is not True:
        greys: list[Any] = each(partial(_if_alike, first.shape), pictures, places)
        if not (unlike := [i for i, grey in enumerate(greys) if grey is None]):
            values, pictures = np.reshape(greys, (len(greys), -1)), greys
            if frame.prepare is False or is_light_on_dark(values):
                return Raw("pictures, taken as they are", values, files=files or None)
    if frame.prepare is False:
        size = f"of one size, square and at most {MAX_SIDE}×{MAX_SIDE}"
        size = f"{frame.side}×{frame.side}" if frame.side else size
        raise DigitlabError(
            f"{path}: with prepare: false, all pictures must be {size}, "
            f"and {places[unlike[0]]} is not."
        )
    values = np.array(each(partial(_prepared, frame), pictures, places))
    shown = np.unique(np.linspace(0, len(sources) - 1, 6).astype(int)).tolist()
    before = each(_grey, [pictures[i] for i in shown], shown)
    originals = list(zip(shown, map(_thumbnail, before), strict=True))
    return Raw(
        "pictures, prepared", values, files=files or None, originals=originals, prepared=True
    )


def _if_alike(shape: tuple[int, ...], source: Path | bytes, where: object) -> Array | None:
    return grey if (grey := _grey(source, where)).shape == shape else None


def _prepared(frame: Frame, source: Path | bytes | Array, where: object) -> Array:
    return prepare(_grey(source, where), frame).ravel()


def _grey(source: Path | bytes | Array, where: object) -> Array:
    """Upright, from 0 to 255, and no larger than is of use."""
    if isinstance(source, np.ndarray):
        return source
    too_large = f"{where}: the picture is past the limit of {MAX_PICTURE_PIXELS:,} pixels."
    try:
        with Image.open(
            source if isinstance(source, Path) else io.BytesIO(source), formats=FORMATS
        ) as file:
            if file.width * file.height > MAX_PICTURE_PIXELS:
                raise DigitlabError(too_large)
            if file.format != "MPO" and getattr(file, "is_animated", False):  # MPO: a phone's JPEG
                raise DigitlabError(
                    f"{where}: the file holds several pictures. Save each by itself."
                )
            file.draft(None, (WORKING_SIDE, WORKING_SIDE))
            picture = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        raise DigitlabError(too_large) from None
    except (OSError, SyntaxError, ValueError, TypeError) as error:
        if getattr(error, "errno", None):  # of the file system, and not of the content
            raise
        raise DigitlabError(
            f"{where}: the picture is damaged, or is not PNG, JPEG or the like."
        ) from None

    if picture.mode.startswith(("I", "F")):  # Pillow would cut 16 bits off at 255
        shades = np.asarray(picture, dtype=float)
        full = next((top for top in (1, 255, 65535) if shades.max() <= top), shades.max())
        picture = Image.fromarray((255 * shades.clip(0) / full).round().astype(np.uint8))
    elif picture.has_transparency_data:
        picture = _flattened(picture.convert("RGBA"))
    picture = picture.convert("L")
    picture.thumbnail((WORKING_SIDE, WORKING_SIDE), Image.Resampling.BOX)
    return np.asarray(picture)


def _flattened(picture: Image.Image) -> Image.Image:
    """What is transparent is paper: like the rest if that is a sheet, and else unlike the ink."""
    grey, alpha = picture.convert("L"), picture.getchannel("A")
    shade = ImageStat.Stat(grey, alpha).median[0] if alpha.getbbox() else 0
    is_sheet = ImageStat.Stat(alpha).mean[0] > 160
    return Image.composite(
        grey, Image.new("L", grey.size, shade if is_sheet else 255 * (shade < 128)), alpha
    )


def _thumbnail(grey: Array) -> str:
    picture = ImageOps.contain(Image.fromarray(grey), (96, 96))
    picture.save(file := io.BytesIO(), "jpeg")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"

"""One picture file to grey pixels, upright, and no larger than is of use."""

import io
import sys
from pathlib import Path
from threading import Lock
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps, ImageStat, JpegImagePlugin, TiffImagePlugin

from digitlab.data.files import kind_of
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array

FORMATS = "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM"  # and JPEG and HEIC: see `_opened`
MAX_PIXELS = 64_000_000
# A JPEG is decoded at a fraction of its size, but a progressive one needs memory for all of it.
MAX_JPEG_PIXELS, MAX_PROGRESSIVE_PIXELS = 250_000_000, 110_000_000
_limit_lock = Lock()


class Grey(NamedTuple):
    pixels: Array  # from 0 to 255
    size: tuple[int, int]  # the upright picture's width and height, before it was reduced


def read_grey(source: Path | bytes, where: str, side: int, only_small: bool) -> Grey | None:
    """Reduced to `side` or less. With `only_small`, a larger one is None, and is not decoded."""
    try:
        with source.open("rb") if isinstance(source, Path) else io.BytesIO(source) as stream:
            file = _opened(stream, where)
            if max(file.size) > side and only_small:
                return None
            size, scale = file.size, 0.9 * side / max(file.size)
            file.draft(None, (int(file.width * scale) + 1, int(file.height * scale) + 1))
            stored = file.size
            picture = ImageOps.exif_transpose(file)
    except Image.DecompressionBombError:
        raise _too_large(where, MAX_PIXELS) from None
    except (OSError, SyntaxError, ValueError, TypeError, EOFError, RuntimeError) as error:
        if getattr(error, "errno", None):  # of the file system, and not of the content
            raise
        if isinstance(source, Path):
            kind_of(Path(where))  # which refuses a web page or a PDF as what it is
        raise DigitlabError(
            f"{where}: the picture is damaged, or is not PNG, JPEG or the like."
        ) from None
    size = size if picture.size == stored else size[::-1]
    picture = _in_grey(picture)
    picture.thumbnail((side, side), Image.Resampling.BOX)
    return Grey(np.asarray(picture), size)


def _opened(stream: IO[bytes], where: str) -> Image.Image:
    """Its header, and no more."""
    start, limit = stream.read(8), MAX_PIXELS
    stream.seek(0)
    file: Image.Image
    if start.startswith(b"\xff\xd8\xff"):
        file = _jpeg(stream)
        limit = MAX_PROGRESSIVE_PIXELS if "progressive" in file.info else MAX_JPEG_PIXELS
    elif start.endswith(b"ftyp"):
        from pi_heif import register_heif_opener

        register_heif_opener()
        file = Image.open(stream, formats=["HEIF"])
    else:
        file = Image.open(stream, formats=FORMATS)
    if getattr(file, "is_animated", False) and not _seek_lone_page(file):
        raise DigitlabError(f"{where}: the file holds several pictures. Save each by itself.")
    if file.width * file.height > limit:
        raise _too_large(where, limit)
    return file


def _jpeg(stream: IO[bytes]) -> Image.Image:
    """Pillow's own limit would refuse one of 200 megapixels, so it is lifted for the header."""
    with _limit_lock:
        # Not None: another thread may be halfway through comparing a size with it.
        usual, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, sys.maxsize
        try:
            return JpegImagePlugin.JpegImageFile(stream)
        finally:
            Image.MAX_IMAGE_PIXELS = usual


def _seek_lone_page(file: Image.Image) -> bool:
    """False unless it is a TIFF file that marks all its other pictures as thumbnails."""
    if not isinstance(file, TiffImagePlugin.TiffImageFile):
        return False
    pages = []
    for frame in range(file.n_frames):
        file.seek(frame)
        if not file.tag_v2.get(ExifTags.Base.NewSubfileType, 0) & 1:
            pages.append(frame)
    if len(pages) == 1:
        file.seek(pages[0])
    return len(pages) == 1


def _too_large(where: str, limit: int) -> DigitlabError:
    return DigitlabError(f"{where}: the picture is past the limit of {limit:,} pixels.")


def _in_grey(picture: Image.Image) -> Image.Image:
    if picture.mode == "LAB":
        return picture.getchannel("L")
    if picture.mode.startswith(("I", "F")):  # Pillow would cut 16 bits off at 255
        shades = np.asarray(picture, dtype=float)
        full = next((top for top in (1, 255, 65535) if shades.max() <= top), shades.max())
        return Image.fromarray((255 * shades.clip(0) / full).round().astype(np.uint8))
    if picture.has_transparency_data:
        return _flattened(picture.convert("RGBA"))
    return picture.convert("L")


def _flattened(picture: Image.Image) -> Image.Image:
    """What is transparent is paper: like the rest if that is a sheet, and else unlike the ink."""
    grey, alpha = picture.convert("L"), picture.getchannel("A")
    shade = ImageStat.Stat(grey, alpha).median[0] if alpha.getbbox() else 0
    is_sheet = ImageStat.Stat(alpha).mean[0] > 160
    return Image.composite(
        grey, Image.new("L", grey.size, shade if is_sheet else 255 * (shade < 128)), alpha
    )

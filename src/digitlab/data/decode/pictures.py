"""Pictures, which Pillow decodes only when they are needed, as they may be many and large."""

import base64
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
from PIL import Image, ImageOps, ImageStat

from digitlab.data.decode.batches import each
from digitlab.data.files import kind_of
from digitlab.data.limits import MAX_SIDE
from digitlab.errors import DigitlabError
from digitlab.models.pixels import Array

T = TypeVar("T")
Picture = Path | bytes | Array

MAX_PICTURE_PIXELS = 64_000_000
WORKING_SIDE = 400  # a larger picture is first reduced to this
FORMATS = "PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP", "PPM"


@dataclass(frozen=True)
class Pictures:
    sources: list[Picture]
    places: list[str]  # for messages

    @classmethod
    def of_files(cls, paths: Sequence[Path]) -> Self:
        # A worker process may outlive a change of folder.
        return cls([path.absolute() for path in paths], list(map(str, paths)))

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        sources = [source for piece in pieces for source in piece.sources]
        return cls(sources, [place for piece in pieces for place in piece.places])

    def __len__(self) -> int:
        return len(self.sources)

    def __getitem__(self, positions: Array) -> Self:
        return type(self)([self.sources[i] for i in positions], [self.places[i] for i in positions])

    def each(self, work: Callable[[Array], T]) -> list[T]:
        """`work` on each picture: grey, upright, from 0 to 255, and no larger than is of use."""
        return each(partial(_worked_on, work), self.sources, self.places)

    @cached_property
    def small(self) -> list[Array | None]:
        """Each picture that is small enough to be an image as it is. These are decoded once."""
        found = each(partial(_grey, largest=MAX_SIDE), self.sources, self.places)
        for i, grey in enumerate(found):
            self.sources[i] = self.sources[i] if grey is None else grey
        return found


def _worked_on(work: Callable[[Array], T], source: Picture, where: str) -> T:
    return work(np.asarray(_grey(source, where)))


def _grey(source: Picture, where: str, largest: float = np.inf) -> Array | None:
    """None, without decoding it, if a side is past `largest`."""
    if isinstance(source, np.ndarray):
        return source
    too_large = f"{where}: the picture is past the limit of {MAX_PICTURE_PIXELS:,} pixels."
    try:
        with Image.open(
            source if isinstance(source, Path) else io.BytesIO(source), formats=FORMATS
        ) as file:
            if file.width * file.height > MAX_PICTURE_PIXELS:
                raise DigitlabError(too_large)
            if max(file.size) > largest:
                return None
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
        if isinstance(source, Path):
            kind_of(Path(where))  # which refuses a web page or a PDF as what it is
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


def thumbnail(grey: Array) -> str:
    picture = ImageOps.contain(Image.fromarray(grey), (96, 96))
    picture.save(file := io.BytesIO(), "jpeg")
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"

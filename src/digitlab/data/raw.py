"""What every reader shares: the size limits, opening a file, and the form of its result."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from math import isqrt
from pathlib import Path
from typing import IO, cast

from digitlab.arrays import Array
from digitlab.errors import DigitlabError

MAX_SIDE = 64
MAX_CLASSES = 64
MAX_IMAGES = 2_000_000
MAX_PIXELS = 10**9  # over all images
MAX_BYTES = 8 * 10**9  # of one file, unpacked


@dataclass(frozen=True)
class Raw:
    """The numbers as the file has them."""

    form: str
    values: Array  # (images, pixels)
    labels: Array | None
    label_source: str
    n_official_train: int | None = None
    parts: Sequence[str] = ()  # the names of the training and test images, where there are both
    lines: Array | None = None  # where each image stands in a text file
    left_out: Sequence[str] = ()  # columns that are neither pixel nor label

    def place(self, row: int) -> str:
        return f"image {row} (counting from 0)" if self.lines is None else f"line {self.lines[row]}"


def is_image_width(n_pixels: int) -> bool:
    return 4 <= n_pixels <= MAX_SIDE**2 and isqrt(n_pixels) ** 2 == n_pixels


def check_size(where: object, n_images: int, n_pixels: int) -> None:
    if n_images > MAX_IMAGES or n_images * n_pixels > MAX_PIXELS:
        raise DigitlabError(
            f"{where}: {n_images:,} images of {n_pixels:,} pixels are past the limit of "
            f"{MAX_IMAGES:,} images and {MAX_PIXELS:,} pixels in all."
        )


def check_shape(where: object, shape: tuple[int, ...]) -> int:
    """The pixels in an image, given an array's shape: (n, s, s) or (n, s²), with any 1s."""
    sides = [side for side in shape[1:] if side != 1]
    n_pixels = sides[0] ** len(sides) if len(set(sides)) == 1 and len(sides) < 3 else 0
    if not is_image_width(n_pixels) or min(shape) < 0:
        raise DigitlabError(
            f"{where}: the shape is {' × '.join(map(str, shape))}, but images must be grey "
            f"and square, from 2×2 to {MAX_SIDE}×{MAX_SIDE}."
        )
    check_size(where, shape[0], n_pixels)
    return n_pixels


@contextmanager
def damage_reported(path: Path) -> Iterator[bytes]:
    """Yields the file's first bytes, and explains what goes wrong while it is unpacked."""
    with path.open("rb") as file:
        start = file.read(512)
    if b"<html" in start.lower() or b"<!doctype html" in start.lower():
        raise DigitlabError(f"{path}: this is an HTML page, not data. Did the download fail?")
    try:
        yield start
    except EOFError:
        raise DigitlabError(f"{path}: the file is cut short. Download or copy it again.") from None
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error) as error:
        raise DigitlabError(f"{path}: the archive is damaged or cut short ({error}).") from None
    except RuntimeError as error:  # how zipfile refuses a password or a compression method
        raise DigitlabError(f"{path}: the archive cannot be opened ({error}).") from None


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, from within a gzip or zip archive if it is one, whatever its name."""
    with damage_reported(path) as start, ExitStack() as stack:
        stream: IO[bytes] = stack.enter_context(path.open("rb"))
        if start.startswith(b"\x1f\x8b"):
            stream = cast(IO[bytes], stack.enter_context(gzip.open(stream)))
        elif start.startswith(b"PK\x03\x04"):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            stream = stack.enter_context(archive.open(_only_member(path, archive)))
        yield stream


def _only_member(path: Path, archive: zipfile.ZipFile) -> str:
    # macOS adds hidden files of its own to an archive.
    names = [n for n in archive.namelist() if n[-1:] != "/" and not Path(n).name.startswith(".")]
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise DigitlabError(f"{path}: this is a spreadsheet workbook. Save it as CSV.")
    if len(names) != 1:
        raise DigitlabError(
            f"{path}: the archive holds {len(names)} files ({', '.join(names[:4])}), not one. "
            "Unpack it, and give the file or folder that you want."
        )
    return names[0]

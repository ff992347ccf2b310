"""The limits that every form of data is held to."""

from math import isqrt

from digitlab.errors import DigitlabError

MAX_SIDE = 64
MAX_CLASSES = 64
MAX_LABEL_LENGTH = 60
MAX_IMAGES = 2_000_000
MAX_PIXELS = 10**9  # over all images
MAX_BYTES = 8 * 10**9  # of one file, unpacked


def is_image_width(n_pixels: int) -> bool:
    return 4 <= n_pixels <= MAX_SIDE**2 and isqrt(n_pixels) ** 2 == n_pixels


def check_size(where: object, n_images: int, n_pixels: int) -> None:
    if n_images > MAX_IMAGES or n_images * n_pixels > MAX_PIXELS:
        raise DigitlabError(
            f"{where}: {n_images:,} images of {n_pixels:,} pixels are past the limit of "
            f"{MAX_IMAGES:,} images and {MAX_PIXELS:,} pixels in all."
        )

"""From the file's pixel values to the 0..1 scale."""

from pathlib import Path

import numpy as np

from digitlab.arrays import Array, Pixels, row_blocks
from digitlab.data.raw import Raw
from digitlab.errors import DigitlabError

Range = tuple[float, float]  # background, full ink

KNOWN_RANGES: tuple[Range, ...] = ((0, 1), (-1, 1), (0, 16), (0, 255))


def describe(pixel_range: Range) -> str:
    return "{:g}..{:g}".format(*pixel_range)


def find_range(path: Path, raw: Raw, given: Range | None, usual: Range | None = None) -> Range:
    """The given range, or the narrowest known one that holds the values and that they half fill.

    `usual` settles values too faint to tell by.
    """
    low, high = float(raw.values.min()), float(raw.values.max())
    candidates = [given] if given else [r for r in KNOWN_RANGES if high > r[1] / 2]
    for candidate in candidates + ([usual] if usual and not given else []):
        slack = 1e-6 * abs(candidate[1] - candidate[0])  # rounding in a saved float
        if min(candidate) - slack <= low and high <= max(candidate) + slack:
            return candidate

    outlier = raw.values.argmin() if low < min(given or (0,)) else raw.values.argmax()
    row, pixel = divmod(int(outlier), raw.values.shape[1])
    where = f"{path}, {raw.place(row)}, pixel {pixel}"
    if not np.isfinite([low, high]).all():
        row = int(np.isfinite(raw.values).all(axis=1).argmin())
        raise DigitlabError(f"{path}, {raw.place(row)}: a pixel is NaN or infinite.")
    if given:
        raise DigitlabError(
            f"{where}: {raw.values[row, pixel]:g} is outside pixel_range {describe(given)}."
        )
    raise DigitlabError(
        f"{where}: with {raw.values[row, pixel]:g} here, the pixels run {describe((low, high))}, "
        f"which is none of {', '.join(map(describe, KNOWN_RANGES))}. Correct it or set pixel_range."
    )


def to_pixels(values: Array, pixel_range: Range) -> Pixels:
    """Bytes where the values are whole, or were before they were scaled and saved; else floats."""
    background, ink = pixel_range
    if values.dtype == np.uint8 and background == 0:
        return Pixels(values, ink)

    def unit(rows: slice) -> Array:
        return np.clip((values[rows].astype(np.float32) - background) / (ink - background), 0, 1)

    span = abs(ink - background)
    # 0.15 of a level is the rounding in a file with three decimals.
    for levels, slack in ((span, 1e-4), (255, 0.15)) if 2 < span < 255 else ((255, 0.15),):
        whole = np.empty(values.shape, dtype=np.uint8)
        for rows in row_blocks(len(values)):
            exact = unit(rows) * levels
            whole[rows] = exact.round()
            if np.abs(whole[rows] - exact).max() > slack:
                break
        else:
            return Pixels(whole, levels)
    return Pixels(np.concatenate([unit(rows) for rows in row_blocks(len(values))]))

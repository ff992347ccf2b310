"""From the file's pixel values to the 0..1 scale."""

from pathlib import Path

import numpy as np

from digitlab.arrays import Array, Pixels, row_blocks
from digitlab.data.raw import Raw
from digitlab.errors import DigitlabError

Range = tuple[float, float]  # background, full ink

KNOWN_RANGES: tuple[Range, ...] = ((0, 1), (-1, 1), (0, 16), (0, 255))


def describe(pixel_range: Range) -> str:
    return "{:.9g}..{:.9g}".format(*pixel_range)


def find_range(path: Path, raw: Raw, given: Range | None, usual: Range | None = None) -> Range:
    """The range that is given or that suits the typical image. Every value must lie within it.

    `usual` is the range of the images that a model was trained on.
    """
    ends = np.column_stack([raw.values.min(axis=1), raw.values.max(axis=1)]).astype(float)
    if not (finite := np.isfinite(ends).all(axis=1)).all():
        raise DigitlabError(
            f"{path}, {raw.place(int(finite.argmin()))}: a pixel is NaN or infinite."
        )
    chosen = given or _suited(path, np.median(ends, axis=0), usual)

    if (outside := _is_outside(ends, chosen).any(axis=1)).any():
        row = int(outside.argmax())
        pixel = int(_is_outside(raw.values[row], chosen).argmax())
        source = "pixel_range" if given else "the range of the other images,"
        raise DigitlabError(
            f"{path}, {raw.place(row)}, pixel {pixel}: {raw.values[row, pixel]:g} is outside "
            f"{source} {describe(chosen)}. Correct it, or set pixel_range."
        )
    sample = raw.values[:: max(1, len(ends) // 1000)]
    if not given and np.median(_unit(sample, chosen)) > 0.9:
        raise DigitlabError(
            f"{path}: read as {describe(chosen)}, the images are mostly ink. If that is their "
            f"background, set pixel_range to {describe(chosen[::-1])}; "
            f"if not, to {describe(chosen)}."
        )
    return chosen


def _suited(path: Path, typical: Array, usual: Range | None) -> Range:
    """Judged by the typical image's lowest and highest value, so one stray cell decides nothing."""
    # A fourteenth of the usual range is more than any narrower known range could fill.
    for candidate, reach in [(usual, 1 / 14), *((known, 0.25) for known in KNOWN_RANGES)]:
        if candidate and not _is_outside(typical, candidate).any():
            shades = _unit(typical, candidate)
            if shades.min() < 0.25 and shades.max() > reach:
                return candidate
    if usual and np.ptp(typical) == 0:  # blank images say nothing of their range
        return usual
    raise DigitlabError(
        f"{path}: a typical image's pixels run {describe(tuple(typical))}, which suits none of "
        f"{', '.join(map(describe, KNOWN_RANGES))}. Set pixel_range."
    )


def _unit(values: Array, pixel_range: Range) -> Array:
    background, ink = pixel_range
    return (values.astype(np.float32) - background) / (ink - background)


def _is_outside(values: Array, pixel_range: Range) -> Array:
    return np.asarray(np.abs(_unit(values, pixel_range) - 0.5) > 0.5 + 1e-6)  # past rounding


def to_pixels(values: Array, pixel_range: Range) -> Pixels:
    """Bytes where the values are whole, or were before they were scaled and saved; else floats."""
    background, ink = pixel_range
    if values.dtype == np.uint8 and background == 0:
        return Pixels(values, ink)

    def unit(rows: slice) -> Array:
        return np.clip(_unit(values[rows], pixel_range), 0, 1)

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

"""From the file's pixel values to the scale from 0 (background) to 1 (full ink)."""

from dataclasses import dataclass
from math import isqrt
from pathlib import Path

import numpy as np

from digitlab.arrays import Array, Pixels, row_blocks
from digitlab.data.raw import Raw
from digitlab.errors import DigitlabError

Range = tuple[float, float]  # background, full ink

KNOWN_RANGES: tuple[Range, ...] = ((0, 1), (-1, 1), (0, 16), (0, 100), (0, 255))
GRAIN = 0.25  # how far noise and resampling may carry pixels past the background and the ink
LEVELS = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Trained:
    """What a model's training images were like."""

    pixel_range: Range
    look: Array | None  # see `look_of`; a model file need not have it


def describe(pixel_range: Range) -> str:
    return "{:.9g}..{:.9g}".format(*pixel_range)


def look_of(x: Pixels) -> Array:
    """Quantiles over the images of their border's shade, and of their strongest ink."""
    _, border, highest = _shades(x.stored).T / x.scale
    return np.quantile([border, highest], LEVELS, axis=1).T.round(4)


def find_range(path: Path, raw: Raw, given: Range | None, trained: Trained | None = None) -> Range:
    """The range that is given, or else the one that suits the images."""
    ends = np.column_stack([raw.values.min(axis=1), raw.values.max(axis=1)]).astype(float)
    if not (finite := np.isfinite(ends).all(axis=1)).all():
        raise DigitlabError(
            f"{path}, {raw.place(int(finite.argmin()))}: a pixel is NaN or infinite."
        )
    _require_parts_alike(path, raw)
    shades = _shades(raw.values)
    if trained and not np.ptp(ends, axis=1).any():  # blank images say nothing of their range
        chosen = given or trained.pixel_range
    elif trained and trained.look is not None:
        chosen = _like_training(path, shades, given, trained.pixel_range, trained.look)
    else:
        chosen = given or _suited(path, shades, trained.pixel_range if trained else None)

    grain = GRAIN if given else _grain(np.median(shades, axis=0), chosen)
    if (outside := _is_outside(ends, chosen, grain).any(axis=1)).any():
        row = int(outside.argmax())
        pixel = int(_is_outside(raw.values[row], chosen, grain).argmax())
        source = "pixel_range" if given else "the range of the other images,"
        raise DigitlabError(
            f"{path}, {raw.place(row)}, pixel {pixel}: {raw.values[row, pixel]:g} is outside "
            f"{source} {describe(chosen)}. Correct it, or put all images on one scale."
        )
    if not given:
        _require_one_scale(path, raw, ends)
        if share := _inverted_share(shades, raw.values):
            raise DigitlabError(
                f"{path}: most images are light on dark, but {share:.0%} are dark on light. "
                "Set prepare to true, which makes them alike."
            )
    return chosen


def _shades(values: Array) -> Array:
    """The lowest value, the border's median and the highest, of a sample of the inked images."""
    sample = values[:: max(1, len(values) // 2000)].astype(float)
    inked = np.ptp(sample, axis=1) > 0
    sample = sample[inked] if inked.any() else sample
    border = np.ones((isqrt(values.shape[1]),) * 2, dtype=bool)
    border[1:-1, 1:-1] = False
    background = np.median(sample[:, border.ravel()], axis=1)
    return np.column_stack([sample.min(axis=1), background, sample.max(axis=1)])


def _is_dark_on_light(shades: Array) -> bool:
    lowest, border, highest = np.median(shades, axis=0)
    return bool(border - lowest > 3 * (highest - border))


def _inverted_share(shades: Array, values: Array) -> float:
    """Of images that are dark on light among others that are light on dark. 0 if it is under 1%."""
    lowest, border, highest = np.median(shades, axis=0)
    if values.shape[1] < 64 or border - lowest > 0.1 * (highest - lowest):  # no background to go by
        return 0.0
    share = float(np.mean(shades[:, 1] - lowest > 0.75 * (highest - lowest)))
    return share if share > 0.01 and highest > lowest else 0.0


def is_light_on_dark(values: Array) -> bool:
    """Of images in bytes."""
    shades = _shades(values)
    return (
        not _is_dark_on_light(shades)
        and bool(np.median(shades[:, 1]) < 64)
        and not _inverted_share(shades, values)
    )


def _as_seen(shades: Array) -> Range:
    """From the typical border to the strongest ink."""
    ink = shades[:, 0].min() if _is_dark_on_light(shades) else shades[:, 2].max()
    return float(np.median(shades[:, 1])), float(ink)


def _require_parts_alike(path: Path, raw: Raw) -> None:
    """Training and test images are often scaled by separate lines of a script."""
    if raw.n_official_train and raw.n_official_train < len(raw.values):
        parts = [_shades(part) for part in np.split(raw.values, [raw.n_official_train])]
        first, second = (np.median(shades, axis=0) for shades in parts)
        if np.abs(first - second).max() > 0.35 * max(np.ptp(first), np.ptp(second)):
            runs = (
                f"{n} runs {describe(_as_seen(s))}" for n, s in zip(raw.parts, parts, strict=True)
            )
            raise DigitlabError(
                f"{path}: from background to ink, {', but '.join(runs)}. Save both on one scale."
            )


def _require_one_scale(path: Path, raw: Raw, ends: Array) -> None:
    """As after joining two files. No known range is over a fourteenth of a wider one."""
    contrast = np.ptp(ends, axis=1)
    faint = (contrast > 0) & (contrast <= np.median(contrast) / 14)
    if faint.mean() > 0.01:
        row = int(faint.argmax())
        raise DigitlabError(
            f"{path}, {raw.place(row)}: this image runs only {describe(tuple(ends[row]))}, and "
            f"{faint.mean():.0%} are as faint, where the typical one runs "
            f"{describe(tuple(np.median(ends, axis=0)))}. Save all on one scale."
        )


def _suited(path: Path, shades: Array, usual: Range | None) -> Range:
    """Judged by the typical image, so that one stray cell decides nothing."""
    typical, brightest = np.median(shades, axis=0), np.quantile(shades[:, 2], 0.9)
    if usual and _fills(typical, usual, 0.5) and _unit(typical[1], usual) < 0.75:
        return usual
    if _is_dark_on_light(shades):
        raise DigitlabError(
            f"{path}: the images' borders are lighter than what is drawn in them. For dark ink on "
            f"paper, set pixel_range to {describe(_as_seen(shades))}. If that is no background, "
            f"set it to {describe((shades.min(), shades.max()))}."
        )
    for known in KNOWN_RANGES:
        # Dim bytes also stay below 100, so percentages must show themselves by reaching it.
        reach = 0.995 if known == (0, 100) else 0.5
        if _fills(typical, known, 0.25) and _unit(brightest, known) > reach:
            return known
    raise DigitlabError(
        f"{path}: a typical image's pixels run {describe(tuple(typical[::2]))}, which suits none "
        f"of {', '.join(map(describe, KNOWN_RANGES))}. Set pixel_range to the values of the "
        "background and of full ink."
    )


def _grain(typical: Array, pixel_range: Range) -> float:
    """Resampled images show themselves by a ring just below a background that is in its place."""
    lowest, border, _ = _unit(typical, pixel_range)
    return GRAIN if -0.2 < lowest < -1e-6 and abs(border) < 0.01 and lowest < border else 0


def _fills(typical: Array, pixel_range: Range, reach: float) -> bool:
    shades = _unit(typical, pixel_range)
    inside = not _is_outside(typical, pixel_range, _grain(typical, pixel_range)).any()
    return bool(inside and shades.min() < 0.25 and shades.max() > reach)


def _like_training(
    path: Path, shades: Array, given: Range | None, usual: Range, look: Array
) -> Range:
    """The first range on which these images have the training images' background and ink."""
    # The fewer the images, the further their median may lie from the training images' own.
    leeway = max(0.15, 1.5 / np.sqrt(len(shades)))
    border, ink = (np.interp([0.5 - leeway, 0.5 + leeway], LEVELS, known) for known in look)

    def matches(candidate: Range) -> bool:
        lowest, background, highest = _unit(typical := np.median(shades, axis=0), candidate)
        # A given range says what full ink is, so under it the images may well be faint.
        strong = candidate == given or 0.8 * ink[0] <= max(lowest, highest) <= 1.25 * ink[1]
        inside = max(lowest, highest) < 1.001 + _grain(typical, candidate) or candidate == given
        return bool(border[0] - 0.05 <= background <= border[1] + 0.05 and strong and inside)

    for candidate in [given] if given else [usual, *KNOWN_RANGES]:
        if matches(candidate):
            return candidate
    seen = _as_seen(shades)
    advice = "Prepare them as the training images were."
    if seen[0] != seen[1] and matches(seen):
        advice = f"If that is from paper to full ink, add --set pixel_range={describe(seen)}."
    raise DigitlabError(
        f"{path}: these images are unlike those that the model was trained on, which ran "
        f"{describe(usual)}. From their border to their strongest ink these run {describe(seen)}. "
        f"{advice}"
    )


def _unit(values: Array, pixel_range: Range) -> Array:
    background, ink = pixel_range
    return (values.astype(np.float32) - background) / (ink - background)


def _is_outside(values: Array, pixel_range: Range, grain: float = 0) -> Array:
    unit = _unit(values, pixel_range)
    return np.asarray(np.abs(unit - 0.5) > 0.5 + grain + 1e-6)  # past rounding


def to_pixels(values: Array, pixel_range: Range) -> Pixels:
    """Bytes where the values are whole, or were before they were scaled and saved; else floats."""
    background, ink = pixel_range
    if values.dtype == np.uint8 and background == 0 and values.max() <= ink:
        return Pixels(np.ascontiguousarray(values), ink)

    def unit(rows: slice) -> Array:
        return np.clip(_unit(values[rows], pixel_range), 0, 1, order="C")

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

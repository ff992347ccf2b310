"""From the file's pixel values to the scale from 0 (background) to 1 (full ink)."""

from math import isqrt
from pathlib import Path

import numpy as np

from digitlab.data.contents import Contents
from digitlab.errors import DigitlabError
from digitlab.handwriting.paper import PAPER, border_of, has_paper
from digitlab.models.pixels import Array, Pixels, row_blocks

Range = tuple[float, float]  # background, full ink

KNOWN_RANGES: tuple[Range, ...] = ((0, 1), (-1, 1), (0, 16), (0, 100), (0, 255))
GRAIN = 0.25  # how far noise and resampling may carry pixels past the background and the ink
LEVELS = np.linspace(0, 1, 21)


def describe(pixel_range: Range) -> str:
    return "{:.9g}..{:.9g}".format(*pixel_range)


def shades_of(values: Array, pixel_range: Range) -> list[list[float]]:
    """Quantiles over the images of their border's shade, and of their strongest ink."""
    shades = _unit(_shades(values), pixel_range).clip(0, 1).astype(float)
    quantiles = np.quantile([shades[:, 1], shades.max(axis=1)], LEVELS, axis=1)
    return list(quantiles.T.round(4).tolist())


def require_finite(contents: Contents) -> Array:
    """Returns each image's lowest and highest value."""
    values = np.asarray(contents.images)
    ends = np.column_stack([values.min(axis=1), values.max(axis=1)]).astype(float)
    if not (finite := np.isfinite(ends).all(axis=1)).all():
        place = contents.place(int(finite.argmin()))
        raise DigitlabError(f"{contents.path}, {place}: a pixel is NaN or infinite.")
    return ends


def find_range(
    contents: Contents,
    given: Range | None,
    usual: Range | None = None,
    trained: list[list[float]] | None = None,
) -> Range:
    """The range that is given, or else the one that suits the images.

    For a model, `usual` is the range of its training images, and `trained` their `shades_of`.
    """
    path, values, ends = contents.path, np.asarray(contents.images), require_finite(contents)
    _require_parts_alike(contents)
    shades = _shades(values)
    if usual and not np.ptp(ends, axis=1).any():  # blank images say nothing of their range
        chosen = given or usual
    elif usual and trained:
        chosen = _like_training(path, shades, given, usual, trained, contents.kind == "picture")
    else:
        chosen = given or _suited(path, shades, usual)

    grain = GRAIN if given or _was_set(chosen, usual) else _grain(np.median(shades, axis=0), chosen)
    if (outside := _is_outside(ends, chosen, grain).any(axis=1)).any():
        row = int(outside.argmax())
        pixel = int(_is_outside(values[row], chosen, grain).argmax())
        source = "pixel_range" if given else "the range of the other images,"
        raise DigitlabError(
            f"{path}, {contents.place(row)}, pixel {pixel}: {values[row, pixel]:g} is outside "
            f"{source} {describe(chosen)}. Correct it, or put all images on one scale."
        )
    if not given:
        _require_one_scale(contents, ends)
        if (share := _inverted_share(shades, values)) > 0.01:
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
    background = np.median(sample[:, border_of(isqrt(values.shape[1])).ravel()], axis=1)
    return np.column_stack([sample.min(axis=1), background, sample.max(axis=1)])


def _is_dark_on_light(shades: Array) -> bool:
    lowest, border, highest = np.median(shades, axis=0)
    return bool(border - lowest > 3 * (highest - border))


def _inverted_share(shades: Array, values: Array) -> float:
    """Of images that are dark on light among others that are light on dark."""
    lowest, border, highest = np.median(shades, axis=0)
    if values.shape[1] < 64 or border - lowest > 0.1 * (highest - lowest):  # no background to go by
        return 0.0
    side = isqrt(values.shape[1])
    sample = values[:: max(1, len(values) // 2000)].reshape(-1, side, side)
    return float(has_paper(sample, lowest, highest).mean())


def _as_seen(shades: Array) -> Range:
    """From the typical border to the strongest ink."""
    ink = shades[:, 0].min() if _is_dark_on_light(shades) else shades[:, 2].max()
    return float(np.median(shades[:, 1])), float(ink)


def _require_parts_alike(contents: Contents) -> None:
    """Training and test images are often scaled by separate lines of a script."""
    if (row := contents.last_part_start) is not None and contents.kind != "picture":
        both = np.split(np.asarray(contents.images), [np.searchsorted(contents.rows, row)])
        parts = list(map(_shades, both))
        first, second = (np.median(shades, axis=0) for shades in parts)
        if np.abs(first - second).max() > 0.35 * max(np.ptp(first), np.ptp(second)):
            runs = (
                f"{n} runs {describe(_as_seen(s))}"
                for n, s in zip(contents.part_names, parts, strict=True)
            )
            raise DigitlabError(
                f"{contents.path}: from background to ink, {', but '.join(runs)}. "
                "Save both on one scale."
            )


def _require_one_scale(contents: Contents, ends: Array) -> None:
    """As after joining two files. No known range is over a fourteenth of a wider one."""
    contrast = np.ptp(ends, axis=1)
    faint = (contrast > 0) & (contrast <= np.median(contrast) / 14)
    if faint.mean() > 0.01:
        row = int(faint.argmax())
        raise DigitlabError(
            f"{contents.path}, {contents.place(row)}: this image runs only "
            f"{describe(tuple(ends[row]))}, and {faint.mean():.0%} are as faint, where the typical "
            f"one runs {describe(tuple(np.median(ends, axis=0)))}. Save all on one scale."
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
        if _fills(typical, known, 0.25) and _unit(np.asarray(brightest), known) > reach:
            return known
    raise DigitlabError(
        f"{path}: a typical image's pixels run {describe(tuple(typical[::2]))}, which suits none "
        f"of {', '.join(map(describe, KNOWN_RANGES))}. Set pixel_range to the values of the "
        "background and of full ink."
    )


def _was_set(pixel_range: Range, usual: Range | None) -> bool:
    """Is it a model's own, which a setting gave? Then its training images were clipped to it."""
    return pixel_range == usual and usual not in KNOWN_RANGES


def _grain(typical: Array, pixel_range: Range) -> float:
    """Resampled images show themselves by a ring just below a background that is in its place."""
    lowest, border, _ = _unit(typical, pixel_range)
    return GRAIN if -0.2 < lowest < -1e-6 and abs(border) < 0.01 and lowest < border else 0


def _fills(typical: Array, pixel_range: Range, reach: float) -> bool:
    shades = _unit(typical, pixel_range)
    inside = not _is_outside(typical, pixel_range, _grain(typical, pixel_range)).any()
    return bool(inside and shades.min() < 0.25 and shades.max() > reach)


def _like_training(
    path: Path,
    shades: Array,
    given: Range | None,
    usual: Range,
    trained: list[list[float]],
    are_pictures: bool,
) -> Range:
    """The first range on which these images have the training images' background and ink."""
    # The fewer the images, the further their median may lie from the training images' own.
    leeway = max(0.15, 1.5 / np.sqrt(len(shades)))
    border, ink = (np.interp([0.5 - leeway, 0.5 + leeway], LEVELS, known) for known in trained)
    leniency = PAPER if are_pictures else 0.05  # a picture on any lighter ground is prepared

    def matches(candidate: Range, is_given: bool) -> bool:
        unit = _unit(typical := np.median(shades, axis=0), candidate)
        is_set = is_given or _was_set(candidate, usual)
        grain = GRAIN if is_set else _grain(typical, candidate)
        if not is_given and unit.max() > 1.001 + grain:
            return False
        if is_set and unit.min() > -GRAIN:
            unit = unit.clip(0, 1)
        # A given range says what full ink is, so under it the images may well be faint.
        low, high = (ink[0] / 14, np.inf) if is_given else (0.8 * ink[0], 1.25 * ink[1])
        is_ground_alike = border[0] - 0.05 <= unit[1] <= border[1] + leniency
        return bool(is_ground_alike and low <= unit.max() <= high)

    for candidate in [given] if given else [usual, *KNOWN_RANGES]:
        if matches(candidate, is_given=bool(given)):
            return candidate
    seen = _as_seen(shades)
    typical = seen[0], float(np.median(shades[:, 0 if _is_dark_on_light(shades) else 2]))
    advice = "Prepare them as the training images were."
    if seen[0] != seen[1] and matches(seen, is_given=True):
        is_faint = abs(typical[1] - seen[0]) < 0.8 * abs(seen[1] - seen[0])
        advice = "They are faint. " * is_faint + (
            f"If their paper and full ink are {describe(seen)}, add --set "
            f"pixel_range={describe(seen)}."
        )
    raise DigitlabError(
        f"{path}: these images are unlike those that the model was trained on, which ran "
        f"{describe(usual)}. From its border to its strongest ink, a typical one of these runs "
        f"{describe(typical)}. {advice}"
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
    if values.dtype == np.uint8 and background == 0 and values.max(initial=0) <= ink:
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

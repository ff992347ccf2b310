"""One colour-blind-safe look for every figure, and small arrays as PNG pictures."""

import base64
import io
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap
from PIL import Image

from digitlab.arrays import Array

# From Okabe and Ito's palette.
BLUE, RED, GREEN, INK, GREY = "#0072b2", "#d55e00", "#009e73", "#1f2429", "#9aa0a6"

SIGNED = colormaps["RdBu_r"].with_extremes(bad=GREY)  # red for, blue against, grey left out
DENSITY = LinearSegmentedColormap.from_list("density", ["#8dbfe0", BLUE, "#06213d"])

STYLE: dict[str, Any] = {
    "axes.edgecolor": "#59616a",
    "axes.prop_cycle": f"cycler(color={[BLUE, RED, GREEN]}, linestyle=['-', '--', '-.'])",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titley": 1.01,
    "axes.formatter.useoffset": False,
    "font.family": "DejaVu Sans",
    "font.size": 10,
    "legend.edgecolor": "none",
    "legend.fontsize": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "digitlab",  # element ids are otherwise random
    "text.color": INK,
    "text.parse_math": False,  # a class name may hold dollar signs
    "xtick.labelsize": 9,
    "ytick.labelsize": 9,
}


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def robust_limit(values: Array, scale_by: Array | None = None) -> float:
    """The end of a symmetric colour scale that a few wild values cannot wash out.

    `scale_by` says which of the values the scale should suit.
    """
    usable = np.isfinite(values) & (values != 0)
    if scale_by is not None and (usable & scale_by).any():
        usable &= scale_by
    return float(f"{np.quantile(np.abs(values[usable]), 0.98):.2g}") if usable.any() else 1.0


def ink_picture(image: Array) -> str:
    """Values from 0 to 1, as dark ink on white."""
    return _png((255 * (1 - _square(image))).round().astype(np.uint8))


def signed_picture(values: Array, limit: float | None = None) -> str:
    """Values on the red and blue scale from −limit to limit. NaN is grey."""
    shades = _square(values) / (2 * (limit or robust_limit(values))) + 0.5
    return _png(SIGNED(shades, bytes=True)[..., :3])


def density_picture(x: Array, y: Array) -> str:
    """A scatter plot in miniature."""
    counts = np.histogram2d(-y, x, bins=56)[0]
    colours = DENSITY(np.log1p(counts) / np.log1p(counts.max()), bytes=True)[..., :3]
    return _png(np.where(counts[..., None] > 0, colours, np.uint8(255)))


def _square(values: Array) -> Array:
    return values if values.ndim == 2 else values.reshape(int(np.sqrt(values.size)), -1)


def _png(colours: Array) -> str:
    picture, file = Image.fromarray(colours), io.BytesIO()
    (picture.quantize() if colours.ndim == 3 else picture).save(file, "png")
    return data_uri(file.getvalue(), "image/png")

"""What the explorers share."""

import base64
from typing import Any

import numpy as np

from digitlab.data.images import Images
from digitlab.page.output import emit
from digitlab.plots.theme import SIGNED


def packed(values: Any, dtype: str) -> str:
    return base64.b64encode(values.astype(dtype).tobytes()).decode()


def show(name: str, images: Images, /, **numbers: Any) -> None:
    shared = {
        "side": images.side,
        "names": list(images.names.values()),
        "digits": images.are_digits,
        "palette": SIGNED(np.linspace(0, 1, 65), bytes=True)[:, :3].tolist(),
    }
    note = "*The built page has an interactive explorer here.*"
    emit({"text/markdown": note}, explorer=name, numbers=shared | numbers)

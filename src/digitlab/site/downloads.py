"""A page's downloads, packed to travel within it. static/downloads.js unpacks them.

Most of a figure's file or a notebook is pictures, which the page already holds as runs of base64.
So a mark stands for each: ⟦…⟧ for the run itself, and ⟪…⟧ for the bytes that it encodes.
"""

import json
import re
import zlib
from base64 import b64decode, b64encode
from collections.abc import Mapping

RUN = re.compile(r"[A-Za-z0-9+/]{200,}")
HEADER = 800  # letters of a run that ⟪…⟧ leaves out, as a figure's file rewrites a chart's start


def pack(files: Mapping[str, bytes], article: str = "") -> str:
    """`files` are by the addresses that the page's links have."""
    names = _names(article)
    decoded = {
        b64decode(run[HEADER : len(run) - len(run) % 4]).decode("latin-1"): name
        for run, name in names.items()
        if len(run) > 5 * HEADER
    }
    texts = {}
    for path, content in files.items():
        text = content.decode("latin-1")  # a letter for each byte, and none of them a mark
        if path.startswith("figures/"):
            for picture, name in decoded.items():
                text = text.replace(picture, f"⟪{name}⟧")
        texts[path] = RUN.sub(lambda run: f"⟦{names[run[0]]}⟧" if run[0] in names else run[0], text)
    packed = zlib.compress(json.dumps({"header": HEADER, "files": texts}).encode())
    return b64encode(packed).decode()


def _names(article: str) -> dict[str, str]:
    """Each run is known by its length and the letters at its middle, unless another shares them."""
    runs: dict[str, set[str]] = {}
    for run in RUN.findall(article):
        runs.setdefault(f"{len(run)} {run[len(run) // 2 :][:16]}", set()).add(run)
    return {run: name for name, (run, *others) in runs.items() if not others}

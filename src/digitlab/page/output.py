"""What a notebook puts on its page. It all travels in cell outputs: a notebook writes no files.

Sentences and captions may hold a user's text only as `words.name` escapes it.
"""

import base64
import html
import re
from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython.display import publish_display_data
from markupsafe import Markup

from digitlab.errors import DigitlabError
from digitlab.page import tables
from digitlab.page.panel import Panel, to_file
from digitlab.page.svg import to_panel
from digitlab.page.words import joined


def say(*sentences: str) -> None:
    """A paragraph of computed text.

    Parameters
    ----------
    sentences
        Markdown. Name a class only through `words.name`.

    Examples
    --------
    >>> page.say(f"We train on {len(train):,} images.", "That is *half* of them.")
    """
    emit({"text/markdown": joined(*sentences)})


def figure(*panels: Any, caption: str, csv: Mapping[str, pd.DataFrame] | None = None) -> None:
    """A numbered figure, which downloads as an SVG file.

    Parameters
    ----------
    panels
        Axes, figures and galleries, to stand side by side. With none, nothing is shown.
    caption
        What it shows.
    csv
        Tables of its numbers, for download by these names.

    Examples
    --------
    >>> ax = pd.Series(train.y).value_counts().plot.bar()
    >>> page.figure(ax, caption="The images in each class.")
    """
    if not panels:
        return
    parts = [panel if isinstance(panel, Panel) else to_panel(panel) for panel in panels]
    body = Markup('<div class="panels">{}</div>').format(Markup().join(part.html for part in parts))
    _captioned("Figure", "{body}{caption}", body, caption, csv or {}, svg=to_file(parts).decode())


def table(frame: pd.DataFrame, name: str, caption: str) -> None:
    """A numbered table, which downloads as a CSV file.

    Parameters
    ----------
    frame
        A DataFrame. A column whose name ends in `(%)` holds percentages.
    name, caption
        The name of its file, and what it shows.

    Examples
    --------
    >>> page.table(pd.Series(train.y).value_counts(), "sizes", "The images in each class.")
    """
    body = tables.to_html(pd.DataFrame(frame), name.replace("_", " "))
    _captioned("Table", "{caption}{body}", body, caption, {name: frame})


def attach(path: str, content: bytes) -> None:
    """A file for the build to write beside the page."""
    emit({}, files={path: base64.b64encode(content).decode()})


def emit(content: dict[str, Any], **for_build: Any) -> None:
    """Send an output, with a note for the build in its metadata."""
    publish_display_data(content or {"text/plain": ""}, {"digitlab": for_build})  # type: ignore[no-untyped-call]


def _captioned(
    kind: str, order: str, body: Markup, caption: str, csv: Mapping[str, pd.DataFrame], **more: str
) -> None:
    # The build numbers the label and links the tables, as only it knows their order and place.
    label = Markup("<figcaption><b>{}.</b> {}</figcaption>").format(kind, html.unescape(caption))
    content = Markup(f'<figure class="digitlab">{order}</figure>').format(body=body, caption=label)
    for name in csv:
        if not re.fullmatch(r"\w[\w .-]*", name):
            raise DigitlabError(f"{name!r} cannot name a CSV file. Use letters, digits and _.")
    files = {name: tables.to_csv(pd.DataFrame(frame)) for name, frame in csv.items()}
    emit({"text/html": str(content)}, kind=kind, tables=files, **more)

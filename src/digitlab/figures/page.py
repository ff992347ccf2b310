"""What a notebook puts on its page. It all travels in cell outputs: a notebook writes no files.

Sentences and captions may hold a user's text only as `words.name` escapes it.
"""

import base64
import html
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import publish_display_data
from markupsafe import Markup

from digitlab.figures import tables
from digitlab.settings import Settings

STYLESHEET = Path(__file__).with_name("figures.css")


def begin(parameters: Mapping[str, Any]) -> Settings:
    """Check a notebook's parameters, however they were set, and style its figures in Jupyter."""
    emit({"text/html": f"<style>{STYLESHEET.read_text('utf-8')}</style>"}, jupyter_only=True)
    return Settings.pick(parameters)


def say(*sentences: str) -> None:
    """A paragraph of Markdown."""
    emit({"text/markdown": " ".join(filter(None, sentences))})


def figure(*panels: Markup, caption: str, csv: Mapping[str, pd.DataFrame] | None = None) -> None:
    """Panels over a caption, with their numbers for download under the names in `csv`."""
    body = Markup('<div class="panels">{}</div>').format(Markup().join(panels))
    _captioned("Figure", "{body}{caption}", body, caption, csv or {})


def table(frame: pd.DataFrame, name: str, caption: str) -> None:
    """A table under a caption, for download as `name`.csv."""
    body = tables.to_html(frame, name.replace("_", " "))
    _captioned("Table", "{caption}{body}", body, caption, {name: frame})


def attach(path: str, content: bytes) -> None:
    """A file for the build to write beside the page."""
    emit({}, files={path: base64.b64encode(content).decode()})


def emit(content: dict[str, Any], **for_build: Any) -> None:
    """Send an output, with a note for the build in its metadata."""
    publish_display_data(content or {"text/plain": ""}, {"digitlab": for_build})  # type: ignore[no-untyped-call]


def _captioned(
    kind: str, order: str, body: Markup, caption: str, csv: Mapping[str, pd.DataFrame]
) -> None:
    # The build numbers the label and links the tables, as only it knows their order and place.
    label = Markup("<figcaption><b>{}.</b> {}</figcaption>").format(kind, html.unescape(caption))
    content = Markup(f'<figure class="digitlab">{order}</figure>').format(body=body, caption=label)
    files = {name: tables.to_csv(frame) for name, frame in csv.items()}
    emit({"text/html": str(content)}, kind=kind, tables=files)

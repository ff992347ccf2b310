"""The Jinja environment of the pages. It escapes every value that is not marked as markup."""

import base64
import re
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from digitlab.settings import setting_text

HERE = Path(__file__).parent
TEMPLATES, EXPLORERS = HERE / "templates", HERE.parent / "page/explorers"


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader([TEMPLATES, EXPLORERS]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.globals["inline"] = lambda path: Markup((HERE.parent / path).read_text("utf-8"))
    font = (HERE / "static/math.woff2").read_bytes()
    jinja.globals["math_font"] = base64.b64encode(font).decode()
    jinja.filters["setting"] = setting_text
    jinja.filters["slug"] = lambda text: re.sub(r"\W+", "-", text.lower())
    jinja.filters["percent"] = lambda share: f"{share:.2%}"
    jinja.filters["thousands"] = lambda n: f"{n:,}"
    return jinja


def compile_templates() -> None:
    """Ahead of their use, while a build waits for its kernels."""
    for name in environment().list_templates(["j2"]):
        if not name.startswith("article"):  # which is nbconvert's
            environment().get_template(name)

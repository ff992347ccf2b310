"""The Jinja environment of the pages. It escapes every value that is not marked as markup."""

import base64
import json
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

HERE = Path(__file__).parent
TEMPLATES = HERE / "templates"


def setting_text(value: object) -> str:
    """A value as it would be typed after `--set key=`."""
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if value is None:
        return "auto"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@cache
def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.globals["inline"] = cache(lambda path: Markup((HERE / path).read_text("utf-8")))
    jinja.globals["math_font"] = base64.b64encode(
        (HERE / "static/math.woff2").read_bytes()
    ).decode()
    jinja.filters["setting"] = setting_text
    jinja.filters["percent"] = lambda share: f"{share:.2%}"
    jinja.filters["thousands"] = lambda n: f"{n:,}"
    return jinja

"""Pages joined into one, so that every id is unique and every link to a page stays within it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import unescape
from urllib.parse import unquote

from markupsafe import Markup

FRAME_IDS = "top", "contents", "show-code"
IN_TAG = r"(?=[^<>]*>)"  # as text has its own > escaped
VALUE = r"((?:(?!\1)[^<>])*)"  # up to the quote that opened it
ID = re.compile(rf""" id=(["']){VALUE}\1{IN_TAG}""")
LINK = re.compile(rf""" href=(["'])(?:\./)?([\w/-]+\.html)?(?:#{VALUE})?\1{IN_TAG}""")
# The other ways to name an id: in forms and tables, and in SVG.
REFERENCE = re.compile(
    rf"""( (?:for=|list=|headers=|aria-labelledby=)["']| xlink:href=["']#| clip-path="url\(#)"""
    rf"""([^"'<>)]*){IN_TAG}"""
)


@dataclass(frozen=True)
class Part:
    name: str
    title: str
    html: str


def joined(parts: list[Part]) -> list[Part]:
    """An id that is taken already gets its part's name in front."""
    taken = {*FRAME_IDS, *(part.name for part in parts)}
    ids: dict[str, dict[str, str]] = {}
    for part in parts:
        own = {found[2] for found in ID.finditer(part.html)}
        ids[part.name] = {old: f"{part.name}--{old}" if old in taken else old for old in own}
        taken |= own
    return [Part(part.name, part.title, Markup(_rewritten(part, ids))) for part in parts]


def _rewritten(part: Part, ids: Mapping[str, Mapping[str, str]]) -> str:
    own, unused = ids[part.name], dict(ids[part.name])

    def renamed(found: re.Match[str]) -> str:
        """Of two with one id, a browser finds only the first."""
        new = unused.pop(found[2], None)
        return f" id={found[1]}{new}{found[1]}" if new else ""

    def linked(found: re.Match[str]) -> str:
        quote, page, anchor = found.groups()
        name = page.removesuffix(".html") if page else part.name
        if name not in ids:  # out of date, or in a digit's folder
            return ""
        # An address may spell a letter as %C3%A9 or &#39;, where an id has its own way.
        spelt = {unescape(old): new for old, new in ids[name].items()}
        target = spelt.get(unquote(unescape(anchor or "")), anchor or name)
        return f" href={quote}#{target}{quote}"

    def referring(found: re.Match[str]) -> str:
        return found[1] + own.get(found[2], found[2])

    return REFERENCE.sub(referring, LINK.sub(linked, ID.sub(renamed, part.html)))

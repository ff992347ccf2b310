"""Markdown to HTML, with its equations as MathML, which browsers show with no script or network.

The grammar is nbconvert's, so that what is maths in Jupyter is maths here.
"""

import re
from functools import cache
from typing import Any

import mistune
from markupsafe import Markup
from nbconvert.filters.markdown_mistune import MarkdownWithMath, MathBlockParser

from digitlab.errors import DigitlabError
from digitlab.runner.project import NOTEBOOK_NAME
from digitlab.site.equations import Equations

CODE = r"(?s:(?P<ticks>`+|~~~+).*?(?P=ticks))"
BREAK = "\x1f"  # stands for a line break within an equation


class Prose(mistune.HTMLRenderer):
    """Of one page, whose macros and headings it remembers."""

    def __init__(self) -> None:
        super().__init__(escape=False)
        self.equations, self.demoted = Equations(), False

    def heading(self, text: str, level: int, **_: Any) -> str:
        # The title is the page's only h1. Another goes down a level, and takes what follows along.
        self.demoted |= level == 1
        level, words = min(level + self.demoted, 6), Markup(text).striptags()
        anchor, jupyters = re.sub(r"\W+", "-", words.lower()).strip("-"), words.replace(" ", "-")
        also = Markup('<i id="{}"></i>').format(jupyters) if jupyters != anchor else ""
        return f'{also}<h{level} id="{anchor}">{text}</h{level}>\n'

    def text(self, text: str) -> str:
        if re.search(r"\$\$\s*[^\s$]|\\begin\{", text):
            raise DigitlabError(f"the equation at {text.strip()[:60]!r} is not closed.")
        return super().text(text)

    def link(self, text: str, url: str, title: str | None = None) -> str:
        """A link to another notebook leads to its page."""
        path, mark, place = url.partition("#")
        if notebook := NOTEBOOK_NAME.fullmatch(path.removeprefix("./")):
            url = f"{notebook[1]}.html{mark}{place}"
        return super().link(text, url, title)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        # mistune would refuse the address of an attachment, as it does all unusual ones.
        return str(Markup('<img src="{}" alt="{}">').format(url, Markup(text).striptags()))

    def inline_math(self, text: str) -> str:
        return self.equations.to_mathml(text.replace(BREAK, "\n"), display=False)

    def block_math(self, text: str) -> str:
        mathml = self.equations.to_mathml(text.replace(BREAK, "\n"), display=True)
        return f'<span class="equation" tabindex="0">{mathml}</span>'

    def latex_environment(self, name: str, body: str) -> str:
        return self.block_math(rf"\begin{{{name}}}{body}\end{{{name}}}")


@cache
def markdown() -> MarkdownWithMath:
    """Each page clears this cache. Where nbconvert and JupyterLab differ, it follows the latter."""

    def dollar(_: Any, match: re.Match[str], state: Any) -> int:
        state.append_token({"type": "text", "raw": "$"})
        return match.end()

    md = MarkdownWithMath(Prose())
    md.block.specification["atx_heading"] = mistune.BlockParser.SPECIFICATION["atx_heading"]  # "#1"
    md.inline.register("dollar", r"\\\\\$", dollar, before="escape")
    rules = md.inline.specification  # a $ within \text{…} does not end the equation
    rules["inline_math_tex"] = rules["inline_math_tex"].replace(
        ".+?", r"(?>\\text\w*\{[^{}]*\}|.)+?"
    )
    return md


def to_html(text: str) -> str:
    """The lines of an equation are held together, or one that starts with - would start a list."""

    def held(found: re.Match[str]) -> str:
        return found[0] if found["ticks"] else re.sub(r"\n(?! *>)", BREAK, found[0])

    whole = re.sub(f"{CODE}|{MathBlockParser.MULTILINE_MATH}", held, text)
    return markdown().render(whole).replace(BREAK, "\n")

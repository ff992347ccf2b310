"""Markdown to HTML, with its equations as MathML, which browsers show with no script or network.

The grammar is nbconvert's, so that what is maths in Jupyter is maths here.
"""

import re
from functools import cache
from typing import Any

import mistune
from markupsafe import Markup
from nbconvert.filters.highlight import Highlight2HTML
from nbconvert.filters.markdown_mistune import MarkdownWithMath, MathBlockParser

from digitlab.errors import DigitlabError
from digitlab.runner.project import NOTEBOOK_NAME
from digitlab.site.equations import Equations

CODE = r"(?s:(?P<ticks>`+|~~~+).*?(?P=ticks))"
# Within one paragraph. Where a digit follows the first $, the lines may be a list of prices.
INLINE = r"(?<![$\\])\$(?![$\d])(?:\\text\w*\{[^{}]*\}|[^$\n]|\n(?! *\n))+(?<!\\)\$"
HIDDEN = {"\n": "\x1f", "|": "\x1e"}  # from Markdown, within an equation
SHOWN = str.maketrans({mark: character for character, mark in HIDDEN.items()})
HIGHLIGHT = Highlight2HTML(pygments_lexer="ipython3")  # type: ignore[no-untyped-call]


def listing(code: str) -> str:
    """Python, highlighted, in a box that scrolls by keyboard too."""
    return f'<div class="listing" tabindex="0">{HIGHLIGHT(code)}</div>'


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

    def block_code(self, code: str, info: str | None = None) -> str:
        if info in ("python", "py"):
            return listing(code.translate(SHOWN))
        return f'<div class="listing" tabindex="0">{super().block_code(code, info)}</div>'

    def inline_math(self, text: str) -> str:
        return self.equations.to_mathml(text.translate(SHOWN), display=False)

    def block_math(self, text: str) -> str:
        mathml = self.equations.to_mathml(text.translate(SHOWN), display=True)
        return f'<span class="equation" tabindex="0">{mathml}</span>'

    def block_html(self, html: str) -> str:
        def rendered(found: re.Match[str]) -> str:
            render = self.block_math if found[0].startswith("$$") else self.inline_math
            return render(found[0].strip("$")) if found[0].startswith("$") else found[0]

        not_text = r"(?s:<(script|style|pre|code)\b.*?</\1>)|<[^>]*>"
        return super().block_html(re.sub(rf"{not_text}|\$\$[^$]+\$\$|{INLINE}", rendered, html))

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
    """Equations are set aside first, as in Jupyter. Else a - or | in one would be Markdown."""

    def held(found: re.Match[str]) -> str:
        if found["ticks"] or found["price"]:
            return found[0]
        return re.sub(r"\n(?! *>)|\|", lambda character: HIDDEN[character[0]], found[0])

    price = r"(?P<price>(?<![$\\])\$\d[^$\n]*\$?)"  # or an equation that starts with a digit
    whole = re.sub(f"{CODE}|{MathBlockParser.MULTILINE_MATH}|{INLINE}|{price}", held, text)
    return markdown().render(whole).translate(SHOWN)

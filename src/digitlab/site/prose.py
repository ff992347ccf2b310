"""Markdown to HTML, with its equations as MathML, which browsers show with no script or network."""

import re
from functools import cache
from typing import Any

import mistune
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from digitlab.errors import DigitlabError
from digitlab.runner.project import NOTEBOOK_NAME

ENVIRONMENT = r"\\begin\{(?P<NAME>[a-zA-Z]+\*?)\}[\s\S]*?\\end\{(?P=NAME)\}"
# What Jupyter shows and math-core lacks, with the nearest that it has.
STAND_INS = {
    r"\{split\}": "{aligned}",
    r"(?s)&=&(?=.*\\end\{eqnarray)": "&=",
    r"\{eqnarray": "{align",
    r"\\mbox": r"\\text",
    r"\\DeclareMathOperator(\*?)\{(\\\w+)\}\{(.*?)\}": r"\\newcommand{\2}{\\operatorname\1{\3}}",
    r"\\(?:re)?newcommand\{(\\\w+)\}": r"\\providecommand{\1}{}\\renewcommand{\1}",
}


@cache
def converter() -> LatexToMathML:
    """It remembers macros and numbers equations, so each page clears this cache."""
    return LatexToMathML(fancy_error=False, global_group=True, allow_unreliable_rendering=True)


class Prose(mistune.HTMLRenderer):
    def heading(self, text: str, level: int, **_: Any) -> str:
        if level == 1:  # the page's frame shows the title
            return ""
        words = Markup(text).striptags()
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
        return _mathml(text, display=False)

    def block_math(self, text: str) -> str:
        return f'<div class="equation" tabindex="0">{_mathml(text, display=True)}</div>\n'


def _mathml(latex: str, display: bool) -> str:
    known = latex
    for theirs, ours in STAND_INS.items():
        known = re.sub(theirs, ours, known)
    try:
        return converter().convert_with_global_state(known, displaystyle=display)
    except LatexError as error:
        shown = " ".join(latex.split())[:60]
        raise DigitlabError(
            f"the equation “{shown}” does not render ({str(error).splitlines()[0]}). "
            "For a dollar sign, write \\$."
        ) from None


def _display_equations(md: mistune.Markdown) -> None:
    """As in Jupyter: $$…$$ over several lines, and environments such as align with no dollars."""

    def parse(_: Any, match: re.Match[str], state: Any) -> int:
        state.append_token({"type": "block_math", "raw": match[0].strip().strip("$")})
        return match.end()

    whole_lines = rf"^ {{0,3}}(?:\$\$(?:[^$]|\$(?!\$))+\$\$|{ENVIRONMENT})[ \t]*$"
    md.block.register("display", whole_lines.replace("NAME", "block_name"), parse, before="list")
    within_text = ENVIRONMENT.replace("NAME", "inline_name")
    md.inline.register("environment", within_text, parse, before="escape")


to_html = mistune.create_markdown(
    renderer=Prose(escape=False), plugins=["math", "table", "strikethrough", _display_equations]
)

"""Markdown to HTML, with its equations as MathML, which browsers show with no script or network."""

import re
from typing import Any

import mistune
from markupsafe import Markup
from math_core import LatexError, LatexToMathML

from digitlab.errors import DigitlabError

ENVIRONMENT = r"\\begin\{(?P<NAME>[a-zA-Z]+\*?)\}[\s\S]*?\\end\{(?P=NAME)\}"
# What Jupyter shows and math-core lacks, with the nearest that it has.
STAND_INS = {"{split}": "{aligned}", "{eqnarray": "{align", "&=&": "&=", r"\mbox": r"\text"}

_to_mathml = LatexToMathML(fancy_error=False).convert_with_local_state


class Prose(mistune.HTMLRenderer):
    def heading(self, text: str, level: int, **_: Any) -> str:
        anchor = re.sub(r"\W+", "-", Markup(text).striptags().lower()).strip("-")
        # The page's frame shows the title.
        return f'<h{level} id="{anchor}">{text}</h{level}>\n' if level > 1 else ""

    def text(self, text: str) -> str:
        if re.search(r"\$\$\s*[^\s$]|\\begin\{", text):
            raise DigitlabError(f"the equation at {text.strip()[:60]!r} is not closed.")
        return super().text(text)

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
        if theirs != "&=&" or "{eqnarray" in latex:
            known = known.replace(theirs, ours)
    try:
        return str(_to_mathml(known, displaystyle=display))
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

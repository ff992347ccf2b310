"""LaTeX to MathML, for the LaTeX that Jupyter shows."""

import re
from collections.abc import Callable

from math_core import LatexError, LatexToMathML

from digitlab.errors import DigitlabError

GROUP = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*"  # what stands within braces, to three levels
NUMBERED = re.compile(r"\\begin\{(equation|align|gather|multline|eqnarray)\*?\}")


def _text_with_maths(text: re.Match[str]) -> str:
    """\\text{if $x$ holds} becomes \\text{if }{x}\\text{ holds}."""
    parts = re.split(r"(?<!\\)\$|\\[()]", re.sub(r"(?<!\\)%", r"\\%", text[2]))
    return "".join(f"{'' if i % 2 else text[1]}{{{part}}}" for i, part in enumerate(parts))


# What Jupyter shows and math-core lacks, with the nearest that it has.
STAND_INS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\{split\}": "{aligned}",
    r"(?s)&=&(?=.*\\end\{eqnarray)": "&=",
    r"\{eqnarray": "{align",
    r"\\begin\{alignat(\*?)\}\{\d+\}": r"\\begin{align\1}",
    r"\\end\{alignat": r"\\end{align",
    r"\\begin\{smallmatrix\}": r"{\\scriptstyle\\begin{matrix}",
    r"\\end\{smallmatrix\}": r"\\end{matrix}}",
    rf"\\substack\s*\{{({GROUP})\}}": r"\\begin{subarray}{c}\1\\end{subarray}",
    r"\\[mh]box": r"\\text",
    rf"(\\text(?:bf|it|rm|sf|tt)?)\s*\{{({GROUP})\}}": _text_with_maths,
    r"\\DeclareMathOperator(\*?)\{(\\\w+)\}\{(.*?)\}": r"\\newcommand{\2}{\\operatorname\1{\3}}",
    r"\\(?:re)?newcommand\{(\\\w+)\}": r"\\providecommand{\1}{}\\renewcommand{\1}",
}


class Equations:
    """Of one page: it remembers macros, and numbers equations."""

    def __init__(self) -> None:
        self.converter = LatexToMathML(
            fancy_error=False, global_group=True, allow_unreliable_rendering=True
        )

    def to_mathml(self, latex: str, display: bool) -> str:
        known = latex
        for theirs, ours in STAND_INS.items():
            known = re.sub(theirs, ours, known)
        if re.search(r"\\(tag|label)\b", known) and not NUMBERED.search(known):
            name = "equation" if r"\tag" in known else "equation*"  # only these may hold either
            known = rf"\begin{{{name}}}{known}\end{{{name}}}"
        try:
            return self.converter.convert_with_global_state(known, displaystyle=display)
        except LatexError as error:
            shown = " ".join(latex.split())[:60]
            raise DigitlabError(
                f"the equation “{shown}” does not render ({str(error).splitlines()[0]}). "
                "For a dollar sign, write \\$."
            ) from None

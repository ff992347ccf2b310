"""The numbers that a page or a table prints, held against those of another report."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from markupsafe import Markup

from digitlab.site.headlines import Change
from digitlab.site.stored import Report
from digitlab.site.tolerance import is_same

NUMBER = re.compile(r"[−-]?\d+(?:\.\d+)?(?:e[−+-]?\d+)?%?")
FIGURE = re.compile(r"\d+\.\d+|\d{3,}")  # which prose that a student may reword seldom holds
# Code, versions, commands and the numbering of captions describe the build. Rounding decides
# between near ties in a ranking of images, so the labels of galleries are left out too.
NOT_SHOWN = re.compile(
    r'(?s)<(style|script|details|nav)\b.*?</\1>|<h2 id="provenance">.*?(</section>|\Z)'
    r'|<img[^>]*><span>.*?</span>|<ul class="settings".*?</ul>|<b>(Table|Figure) \d+\.'
)
BLOCK = re.compile(r"</(?:p|li|tr|div|pre|figcaption|h\d)>")


def altered(
    a: Report, b: Report, path: str, exact: bool = True, same_code: bool = False
) -> list[Change]:
    """The first number that differs in a file, if there is one.

    Unless `exact`, only percentages count, to within a point. If the `same_code` made both, then
    A must have every figure that B has.
    """
    old, new = _lines(a, path), _lines(b, path)
    if same_code and new and not old:
        return [Change(path, "absent", "built")]
    for line, x, y in _pairs(old, new, same_code and exact):
        if not _is_near(x, y, exact):
            return [Change(f"{path}, at “{line:.40}”", x, y)]
    return []


def _lines(report: Report, path: str) -> list[str]:
    text = report.text(path)
    if path.endswith(".csv"):
        return text.splitlines()
    blocks = BLOCK.split(NOT_SHOWN.sub("", text))
    lines = (Markup(re.sub(r"<(t[dh]|br)\b", r" <\1", block)).striptags() for block in blocks)
    # How closely two libraries agree is a matter of rounding.
    results = (line for line in lines if line and "decimal places" not in line)
    return [re.sub(r"(?<=\d),(?=\d{3})", "", line) for line in results]


def _pairs(old: list[str], new: list[str], complete: bool) -> Iterator[tuple[str, str, str]]:
    """Each number with its twin. Lines are paired by their words, so added prose does no harm."""
    ours, theirs = ([NUMBER.sub("#", line) for line in lines] for lines in (old, new))
    for step, i, i_end, j, j_end in SequenceMatcher(
        None, ours, theirs, autojunk=False
    ).get_opcodes():
        if step == "equal":
            for line, other in zip(old[i:i_end], new[j:j_end], strict=True):
                for x, y in zip(NUMBER.findall(line), NUMBER.findall(other), strict=True):
                    yield line, x, y
        elif complete:
            present = FIGURE.findall(" ".join(old[i:i_end]))
            for line in new[j:j_end]:
                yield from ((line, "absent", y) for y in FIGURE.findall(line) if y not in present)


def _is_near(x: str, y: str, exact: bool) -> bool:
    if x == "absent":
        return False
    a, b = (float(text.replace("−", "-").rstrip("%")) for text in (x, y))
    if exact:  # a table's numbers have all their digits, and so show rounding
        return is_same(a, b) or ("." in x and len(x) > 8 and abs(a - b) <= 1e-3 * abs(a))
    return not x.endswith("%") or abs(a - b) <= 1

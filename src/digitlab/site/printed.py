"""The numbers that a report's pages and tables print, held against those of a rebuilt one.

A results file can be right, and a page beside it altered.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from markupsafe import Markup

from digitlab.site.comparison import Comparison
from digitlab.site.headlines import Change
from digitlab.site.stored import Report
from digitlab.site.tolerance import is_same

NUMBER = re.compile(r"[−-]?\d+(?:\.\d+)?(?:e[−+-]?\d+)?%?")
# Code, versions and commands describe the build. Rounding decides between near ties in a ranking
# of images, so the labels of galleries and the list of suspects are left out too.
NOT_SHOWN = re.compile(
    r'(?s)<(style|script|details|nav)\b.*?</\1>|<h2 id="provenance">.*|<img[^>]*><span>.*?</span>'
)
RANKED = "suspect_labels"
BLOCK = re.compile(r"</(?:p|li|tr|div|pre|figcaption|h\d)>")


def printed_differences(a: Report, b: Report, comparison: Comparison) -> list[Change]:
    """Of the sections whose results agree, as the others' pages are bound to differ."""
    keys = [key for key in comparison.shared if key not in comparison.differing]
    paths = {f"{key}.html": key not in comparison.borderline for key in keys}  # whether to be exact
    if comparison.agree:
        paths["index.html"] = not comparison.borderline
    for digit, slash, name in (
        key.rpartition("/") for key in keys if key not in comparison.borderline
    ):
        tables = b.folder.glob(f"{digit}{slash}tables/{name}/*.csv")
        paths |= {
            path.relative_to(b.folder).as_posix(): True
            for path in sorted(tables)
            if path.stem != RANKED
        }
    changes = []
    for path, exact in paths.items():
        found = next(_altered(_lines(a, path), _lines(b, path), exact), None)
        changes += [Change(f"{path}, at “{found[0]:.40}”", *found[1:])] if found else []
    return changes


def _lines(report: Report, path: str) -> list[str]:
    text = report.text(path)
    if path.endswith(".csv"):
        return text.splitlines()
    blocks = BLOCK.split(NOT_SHOWN.sub("", text))
    lines = (Markup(re.sub(r"<(t[dh]|br)\b", r" <\1", block)).striptags() for block in blocks)
    # How closely two libraries agree is a matter of rounding.
    return [
        re.sub(r"(?<=\d),(?=\d{3})", "", line)
        for line in lines
        if line and "decimal places" not in line
    ]


def _altered(old: list[str], new: list[str], exact: bool) -> Iterator[tuple[str, str, str]]:
    """Lines are paired by their words, so that other prose makes no difference."""
    ours, theirs = ([NUMBER.sub("#", line) for line in lines] for lines in (old, new))
    for i, j, size in SequenceMatcher(None, ours, theirs, autojunk=False).get_matching_blocks():
        for line, other in zip(old[i : i + size], new[j : j + size], strict=True):
            for x, y in zip(NUMBER.findall(line), NUMBER.findall(other), strict=True):
                if not _is_near(x, y, exact):
                    yield line, x, y


def _is_near(x: str, y: str, exact: bool) -> bool:
    """Where the results differ by a borderline image, only percentages are held to each other."""
    a, b = (float(text.replace("−", "-").rstrip("%")) for text in (x, y))
    if exact:
        return is_same(a, b) or ("." in x and len(x) > 8 and abs(a - b) <= 1e-3 * abs(a))
    return not x.endswith("%") or abs(a - b) <= 1

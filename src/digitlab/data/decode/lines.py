"""The lines of a text file, and the listing that they make if they are labels or file names."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from statistics import mean

from digitlab.data.files import unpacked
from digitlab.data.limits import MAX_IMAGES
from digitlab.data.names import PICTURE
from digitlab.data.table import NUMBER, Listing
from digitlab.errors import DigitlabError

Line = tuple[int, str]  # its number in the file, from 1, and its text

# Commas may be decimal marks, so they separate only where tabs and semicolons do not.
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", " ": "spaces"}
OPEN_CELL = re.compile(r'(^|[,;\t])"[^"]*(""[^"]*)*$')


def read_listing(path: Path) -> Listing:
    with opened(path) as text:
        lines = list(islice(filled_lines(path, text, 0, 2**24), MAX_IMAGES + 60))
        if not lines:
            raise DigitlabError(f"{path}: the file has no rows.")
        shares = {mark: mean(mark in line for _, line in lines[:60]) for mark in SEPARATORS}
        separator = next((mark for mark in SEPARATORS if shares[mark] > 0.5), " ")
        if separator == " " and lines[1:]:
            rows = [split(_with_tabs(line), "\t") for _, line in lines]
        else:
            rows = [split(line, separator) for _, line in lines]
    return Listing(path, f"text separated by {SEPARATORS[separator]}", rows, [n for n, _ in lines])


def _with_tabs(line: str) -> str:
    """Names and labels may hold spaces, so only one after a file name or a number divides."""
    if line.isdecimal() or all(map(NUMBER.fullmatch, line.split())):
        return "\t".join(line.split())
    return re.sub(rf"^(.*{PICTURE}|\d+) +", "\\1\t", line.strip(), flags=re.IGNORECASE)


def split(line: str, separator: str) -> list[str]:
    if separator != " " and '"' not in line:
        return list(map(str.strip, line.split(separator)))
    line = line.strip() if separator == " " else line
    return [c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]


@contextmanager
def opened(path: Path) -> Iterator[io.TextIOWrapper]:
    with unpacked(path) as stream:
        try:
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace")
        except csv.Error as error:
            raise DigitlabError(f"{path}: this is not a table ({error}).") from None


def filled_lines(path: Path, text: io.TextIOWrapper, skip: int, limit: int) -> Iterator[Line]:
    lines = enumerate(iter(lambda: text.readline(limit), ""), start=1)
    for number, line in lines:
        # A quoted cell may run on, as the text of a NumPy array does. A title does not.
        runs_on = number > 1 or '"[' in line
        while runs_on and line.count('"') % 2 and OPEN_CELL.search(line) and len(line) < limit:
            line = line.replace("\n", " ") + next(lines, (0, '"'))[1]
        if "\0" in line:
            raise DigitlabError(
                f"{path}, line {number}: this is not UTF-8 text. Save it as CSV UTF-8; "
                "docs/data.md lists the other kinds of file that can be read."
            )
        if len(line) >= limit:
            raise DigitlabError(
                f"{path}, line {number}: past the limit of {limit:,} characters. Is a quote open?"
            )
        if number > skip and line.strip(' \t\n,;"\x1a'):
            yield number, line.rstrip("\n").removeprefix("# " * (number == 1))  # NumPy's header

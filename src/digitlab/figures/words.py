"""Numbers and names as they stand in a sentence."""

import re
from collections.abc import Iterable
from math import floor, log10

from digitlab.arrays import Array
from digitlab.data.dataset import Dataset
from digitlab.models.metrics import Proportion


def name(data: Dataset, position: int) -> str:
    """A class in running text. A user's punctuation becomes entities, so it is never markup."""
    if data.class_names is None:
        return f"{'digit' if data.is_mnist else 'class'} {data.classes[position]}"
    return "“" + re.sub(r"[^\w ]|_", lambda m: f"&#{ord(m[0])};", data.names[position]) + "”"


def pair_name(data: Dataset, pair: tuple[int, int]) -> str:
    return f"{name(data, pair[0])} against {name(data, pair[1])}"


def percent(share: float, digits: int = 1) -> str:
    """Never rounds to all or nothing a share that is neither."""
    if share != share:
        return "undefined"
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def points(difference: float) -> str:
    return f"{100 * abs(difference):.2f} percentage points"


def estimate(share: Proportion, digits: int = 1) -> str:
    low, high = (percent(end, digits) for end in share.interval)
    return f"{percent(share.value, digits)} (95% interval {low} to {high})"


def number(value: float) -> str:
    """Three significant digits, or more if it would seem to be 1, with a true minus sign."""
    if 0.999 < value < 1 - 1e-9:
        return f"{value:.{1 - floor(log10(1 - value))}f}"
    text = f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return text.replace("-", "−") if value else "0"


def p_value(p: float) -> str:
    return ("p < 0.001" if p < 0.001 else f"p = {p:.3f}").replace(" ", "\N{NO-BREAK SPACE}")


def count(n: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{n:,} {noun if n == 1 else plural}"


def listing(items: Iterable[str]) -> str:
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def span(data: Dataset, shares: Array) -> str:
    """A share of each class, from lowest to highest, to follow its name: "Recall ..."."""
    low, high = int(shares.argmin()), int(shares.argmax())
    if shares[low] == shares[high]:
        return f"is {percent(shares[low])} for every class"
    return (
        f"runs from {percent(shares[low])} for {name(data, low)} "
        f"to {percent(shares[high])} for {name(data, high)}"
    )


def versus(first: Proportion, second: Proportion) -> str:
    """How one accuracy stands to another, to follow "which is"."""
    gap = first.value - second.value
    return f"{points(gap)} {'above' if gap > 0 else 'below'}" if gap else "the same as"

"""Numbers and names as they stand in a sentence."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from math import floor, log10
from typing import Any

import numpy as np

from digitlab import phrases
from digitlab.data.images import Images
from digitlab.models.metrics import Accuracy, Proportion


def name(images: Images, label: Any) -> str:
    """A class as it stands in a sentence or a caption. A user's text is never taken for markup.

    Parameters
    ----------
    images, label
        The data set, and the class's label.

    Examples
    --------
    >>> words.name(images, 3)
    'class 3'
    """
    if (text := images.names[label]) == str(label) and not isinstance(label, str):
        return f"{'digit' if images.are_digits else 'class'} {label}"
    return f"“{escaped(text)}”"


def escaped(text: str) -> str:
    """A user's punctuation becomes entities, so it is never markup."""
    return re.sub(r"[^\w ]|_", lambda found: f"&#{ord(found[0])};", text)


def joined(*parts: str) -> str:
    return " ".join(filter(None, parts))


def model_name(model: Any, kind: type, usual: str) -> str:
    """The `usual` name for the section's own model, and its code for any other."""
    is_changed = getattr(model, "class_weight", None) or np.any(getattr(model, "ridge", 0))
    if type(model) is kind and not is_changed:
        return usual
    steps = [step for _, step in model.steps] if hasattr(model, "steps") else [model]
    return escaped(" then ".join(" ".join(repr(step).split()) for step in steps))


def pair_name(images: Images, a: Any, b: Any) -> str:
    return f"{name(images, a)} against {name(images, b)}"


def percent(share: float, digits: int = 1) -> str:
    """Never rounds to all or nothing a share that is neither."""
    if share != share:
        return "undefined"
    while 0 < share < 1 and round(100 * share, digits) in (0, 100):
        digits += 1
    return f"{share:.{digits}%}"


def estimate(share: Proportion, digits: int = 1) -> str:
    low, high = (percent(end, digits) for end in share.interval)
    return f"{percent(share.value, digits)} (95% interval {low} to {high})"


def number(value: float) -> str:
    """Three significant digits, or more if it would seem to be 1, with a true minus sign."""
    if 0.999 < value < 1 - 1e-9:
        return f"{value:.{1 - floor(log10(1 - value))}f}"
    text = f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"
    return text.replace("-", "−") if value else "0"


def p_value(p: float) -> str:
    return phrases.p_value(p).replace(" ", "\N{NO-BREAK SPACE}")


def listing(items: Iterable[str]) -> str:
    *rest, last = items
    return f"{', '.join(rest)} and {last}" if rest else last


def span(images: Images, shares: Any, classes: Sequence[Any] = ()) -> str:
    """A share of each class, from lowest to highest, to follow its name: "Recall ..."."""
    low, high = np.min(shares), np.max(shares)
    digits = next((d for d in (1, 2, 3) if percent(low, d) != percent(high, d)), None)
    if digits is None:
        return f"is {percent(low)} for every class"
    worst, best = ((classes or images.classes)[int(end(shares))] for end in (np.argmin, np.argmax))
    return (
        f"runs from {percent(low, digits)} for {name(images, worst)} to {percent(high, digits)} "
        f"for {name(images, best)}"
    )


def versus(first: Proportion, second: Proportion, digits: int = 1) -> str:
    """How one accuracy stands to another, to follow "which is".

    The gap is that between the two as they are printed with `digits`, so that a reader's sum works.
    """
    if first.value == second.value:
        return "the same as"
    a, b = (Decimal(percent(share.value, digits)[:-1]) for share in (first, second))
    gap = abs(a - b) or f"less than {10**-digits:g}"
    return f"{gap} percentage points {'above' if first.value > second.value else 'below'}"


def answer(images: Images, label: Any) -> str:
    """A class, or the answer to a yes-or-no question."""
    return ("“no”", "“yes”")[label] if isinstance(label, bool) else name(images, label)


def baseline(images: Images, accuracy: Accuracy, whose: str = "The model’s") -> str:
    """How an accuracy stands to that of a rule that never looks at the image."""
    sentences = [
        f"The *baseline* is always to answer {answer(images, accuracy.commonest)}, the commonest "
        f"answer in training. It scores {estimate(accuracy.baseline)} on these rows.",
        f"{whose} accuracy is {versus(accuracy, accuracy.baseline)} that.",
        "It gives every image the same answer." * accuracy.is_constant,
    ]
    if accuracy.balanced is not None:
        sentences.append(
            "As the classes are uneven, *balanced accuracy*, the mean of their recalls, is the "
            f"fairer measure: {percent(accuracy.balanced)}, where the baseline has "
            f"{percent(1 / accuracy.n_classes)}."
        )
    return joined(*sentences)


def caveat(images: Images, accuracy: Accuracy) -> str:
    """To follow an accuracy in a headline, where it would mislead alone. It starts with a space."""
    text = ""
    if not accuracy.beats_baseline:
        text += " It gives every image one answer." * accuracy.is_constant
        text += (
            " That is not clearly better than always answering "
            f"{answer(images, accuracy.commonest)}, which is right for "
            f"{percent(accuracy.baseline.value)}."
        )
    if accuracy.balanced is not None:
        text += f" Balanced accuracy is {percent(accuracy.balanced)}."
    return text


def agreement(library: str, what: str, ours: Any, theirs: Any) -> str:
    """How near our estimator came to the library's call, on the small sample."""
    gap = np.nanmax(np.abs(np.asarray(ours, dtype=float) - np.asarray(theirs, dtype=float)))
    places = min(12, floor(-log10(gap))) if gap > 0 else 12
    if places < 2:
        return f"On this sample, the {what} of {library} differ from ours by up to {number(gap)}."
    return f"On this sample, the {what} of {library} agree with ours to {places} decimal places."

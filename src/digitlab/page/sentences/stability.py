"""The sentences of the stability page. Tables have a line for each split."""

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.page import words
from digitlab.page.words import joined, percent
from digitlab.phrases import count


def movement(images: Images, accuracy: pd.DataFrame) -> str:
    """The splits, and how far a class's accuracy moves between them."""
    seeds, (n_splits, n_classes) = accuracy.index, accuracy.shape
    within = (accuracy.max() - accuracy.min()).max()
    return joined(
        f"We made {n_splits} splits, with the seeds {seeds[0]} to {seeds[-1]}.",
        f"Of the {len(images.classes)} classes we follow the {n_classes} commonest."
        if len(images.classes) > n_classes
        else "",
        f"No class’s accuracy moves by more than {100 * within:.2f} percentage points between",
        "splits.",
    )


def order(
    images: Images, means: pd.Series, correlation: float, is_steady: bool, times_worst: pd.Series
) -> str:
    """Whether the splits rank the classes alike. Equal accuracies have no ranking."""
    if len(means) == 2 or not np.ptp(means):
        return ""
    worst = times_worst[times_worst > 0].sort_values(ascending=False, kind="stable")
    places = [f"{words.name(images, label)} in {count(n, 'split')}" for label, n in worst.items()]
    return joined(
        f"The classes’ means span {100 * np.ptp(means):.2f} points, and two splits’ rankings of",
        f"them have a mean correlation of {words.number(correlation)}.",
        "So the broad order of the classes is mostly a fact about the images."
        if is_steady
        else "So the split has a large say in which classes seem easy and which hard.",
        f"The lowest accuracy is that of {words.listing(places)}.",
    )


def counts(n_kept: pd.DataFrame, variation: float, is_steady: bool) -> str:
    """Whether the number of kept pixels is steady."""
    if not n_kept.any(axis=None):
        return "Backward selection keeps no pixel in any split."
    return (
        f"The count of kept pixels is {_steady(is_steady)}: its standard deviation is typically "
        f"{percent(variation, 0)} of its mean."
    )


def choice(
    images: Images, n_kept: pd.DataFrame, shares: pd.Series, overall: float, is_steady: bool
) -> str:
    """Whether the same pixels are kept. `shares` of each class's are kept in every split."""
    if not n_kept.any(axis=None):
        return ""
    return (
        f"Which pixels are kept is {_steady(is_steady)}. Of those that one split keeps, the share "
        f"that all {len(n_kept)} keep {words.span(images, shares, list(shares.index))}. Over all "
        f"these classes it is {percent(overall)}."
    )


def ranking(images: Images, times_hardest: pd.Series, n_splits: int, n_pairs: int) -> str:
    """How often each pair that we follow is the hardest. There are `n_pairs` in all."""
    if n_pairs == 1:
        return "With two classes, there are no pairs to rank."
    leader, n_leaders = words.pair_name(images, *times_hardest.idxmax()), np.sum(times_hardest > 0)
    among = "Of all the pairs"
    if len(times_hardest) < n_pairs:
        among = "Of the first split’s five hardest pairs"
    if n_leaders > 1 and times_hardest.sum() == n_leaders * n_splits:
        return f"{among}, {n_leaders} tie for the hardest in every split."
    if n_leaders == 1:
        return f"{among}, {leader} is the hardest in every split."
    return (
        f"{among}, the hardest changes with the split: {n_leaders} different pairs take that "
        f"place. No pair takes it more often than {leader}, which does in {times_hardest.max()} "
        f"of {n_splits} splits."
    )


def _steady(is_steady: bool) -> str:
    return "steady" if is_steady else "not steady"

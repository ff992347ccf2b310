"""The sentences of the pairwise page. `pairs` has a line for each pair of classes."""

from typing import Any

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.models.logistic import PairwiseClassifier
from digitlab.models.metrics import Accuracy
from digitlab.models.pixels import Array
from digitlab.page import words
from digitlab.page.words import estimate, joined, pair_name, percent
from digitlab.phrases import count


def title(model: Any) -> str:
    """What the page calls the model."""
    return words.model_name(model, PairwiseClassifier, "Pairwise vote")


def fit(images: Images, pairs: pd.DataFrame, C: float, objective: float) -> str:
    """The count of pairs, and their objective."""
    return (
        f"The {len(images.classes)} classes make {count(len(pairs), 'pair')}. At the setting "
        f"C = {C:g}, this objective sums over their fits to {words.number(objective)}."
    )


def agreement(ours: Any, theirs: Any) -> str:
    """How near our weights are to those of scikit-learn."""
    return words.agreement("scikit-learn", "weights", ours, theirs)


def averages(pairs: pd.DataFrame) -> str:
    """Mean accuracy, and the pairs with no mistake."""
    means = (
        f"{percent(pairs.train.mean(), 2)} on training rows and {percent(pairs.test.mean(), 2)} on "
        "test rows."
    )
    if len(pairs) == 1:
        return f"Accuracy is {means}"
    return (
        f"Averaged over pairs, accuracy is {means} The number of pairs told apart without a "
        f"mistake is {np.sum(pairs.train == 1):,} in training and {np.sum(pairs.test == 1):,} in "
        "testing."
    )


def extremes(images: Images, ranked: pd.DataFrame, n_rivals: int) -> str:
    """The hardest pair and the easiest. So many other pairs' intervals overlap the hardest's."""
    hardest, easiest = ranked.iloc[0], ranked.iloc[-1]
    sentences = [_hardest(images, ranked)]
    if hardest.test < easiest.test:
        sentences += [
            f"Its interval overlaps that of {count(n_rivals, 'other pair')}, so its place is not "
            "certain."
            if n_rivals
            else "Its interval overlaps that of no other pair.",
            f"No pair is easier than {pair_name(images, easiest.a, easiest.b)}, at "
            f"{estimate(easiest.on_test, 2)}.",
        ]
    again = f"\n\nTake {pair_name(images, hardest.a, hardest.b)} again."
    return joined(*sentences, again, words.baseline(images, hardest.on_test))


def vote(images: Images, on_train: Accuracy, on_test: Accuracy, weights: Array) -> str:
    """The vote's accuracy and size."""
    return (
        f"The vote is right on {estimate(on_test, 2)} of the test rows, an error of "
        f"{percent(1 - on_test.value, 2)}. Its test accuracy is "
        f"{words.versus(on_test, on_train, 2)} its training accuracy. It has "
        f"{np.count_nonzero(weights) + len(weights):,} parameters: for each pair, an intercept and "
        "a weight for each pixel that varies among the pair’s training images.\n\n"
        + words.baseline(images, on_test, "The vote’s test")
    )


def headline(images: Images, ranked: pd.DataFrame, on_test: Accuracy) -> str:
    """For the summary."""
    return joined(
        _hardest(images, ranked),
        f"The vote of {len(ranked):,} pairwise classifiers names the right class for "
        f"{estimate(on_test)} of test images."
        if len(ranked) > 1
        else "",
    ) + words.caveat(images, on_test)


def _hardest(images: Images, ranked: pd.DataFrame) -> str:
    pair = ranked.iloc[0]
    both, n_tied = pair_name(images, pair.a, pair.b), np.sum(ranked.test == pair.test)
    if len(ranked) == 1:
        return f"The only pair, {both}, has a test accuracy of {estimate(pair.on_test)}."
    if n_tied == len(ranked):
        return f"Every pair has a test accuracy of {percent(pair.test)}."
    start = "The hardest pair is" if n_tied == 1 else "No pair is harder than"
    return f"{start} {both}, with a test accuracy of {estimate(pair.on_test, 2)}."

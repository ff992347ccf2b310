"""The sentences of the multiclass page."""

from typing import Any

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.models.logistic import LogisticClassifier
from digitlab.models.metrics import Accuracy
from digitlab.models.pixels import Array
from digitlab.page import words
from digitlab.page.words import joined, name, number, percent
from digitlab.phrases import count


def title(model: Any) -> str:
    """What the page calls the model."""
    return words.model_name(model, LogisticClassifier, "Multinomial logistic")


def fit(C: float, objective: float, weights: pd.DataFrame) -> str:
    """The objective, and the count of parameters."""
    (n_classes, n_pixels), n_varying = weights.shape, int(weights.any().sum())
    return joined(
        f"At the setting C = {C:g}, this objective is {number(objective)} for the fitted model. It",
        f"has {n_classes * (n_varying + 1):,} parameters: for each of the {n_classes} classes, an",
        f"intercept and {count(n_varying, 'weight')}.",
        f"We do not count the weights of {count(n_pixels - n_varying, 'pixel')} that no training "
        "image changes, as the penalty holds them at 0."
        if n_varying < n_pixels
        else "",
    )


def accuracy(images: Images, on_train: Accuracy, on_test: Accuracy) -> str:
    """Test accuracy against training accuracy, and against the baseline."""
    return (
        f"Test accuracy is {words.versus(on_test, on_train, 2)} training accuracy.\n\n"
        + words.baseline(images, on_test, "The model’s test")
    )


def agreement(ours: Any, theirs: Any) -> str:
    """How near our probabilities are to those of scikit-learn."""
    return words.agreement("scikit-learn", "probabilities", ours, theirs)


def likeness(images: Images, correlations: pd.DataFrame) -> str:
    """The two templates that are most alike."""
    if len(correlations) == 2:
        return "With two classes, each template is the negative of the other."
    pairs = correlations.where(~np.tri(len(correlations), dtype=bool)).stack()
    a, b = pairs.idxmax()
    return (
        f"No two templates are more alike than those of {name(images, a)} and {name(images, b)}, "
        f"whose correlation is {number(pairs.max())}."
    )


def by_class(images: Images, recall: Array, correct: Array) -> str:
    """The range of the recalls, and of the counts of right answers."""
    most, fewest = (name(images, images.classes[i]) for i in (correct.argmax(), correct.argmin()))
    return joined(
        f"Recall {words.span(images, recall)}.",
        f"The count of right answers is highest for {most} and lowest for {fewest}, but counts "
        "also reflect the classes’ sizes."
        if np.ptp(correct)
        else "",
    )


def confusions(n_shown: int, n_mistakes: int) -> str:
    """The share of the mistakes that the commonest kinds make up."""
    if not n_mistakes:
        return "The model makes no mistake on the test rows."
    return (
        f"Mistakes of these kinds make up {percent(n_shown / n_mistakes)} of the "
        f"{count(n_mistakes, 'test mistake')}."
    )


def losses(train_loss: float, test_loss: float, baseline_loss: float) -> str:
    """The log-losses."""
    return (
        f"The log-loss is {number(test_loss)} on the test rows and {number(train_loss)} on the "
        "training rows. Always giving each class its share of the training rows would score "
        f"{number(baseline_loss)} on the test rows."
    )


def calibration(stated: float, on_test: Accuracy, too_sure: bool, too_unsure: bool) -> str:
    """The mean probability that the model `stated`, against its accuracy."""
    verdict = "chance could explain any difference"
    if too_sure:
        verdict = "it is too sure of itself"
    elif too_unsure:
        verdict = "it is less sure than it could be"
    return (
        f"On average the model gives its answer a probability of {percent(stated)} on the test "
        f"rows, where it is right on {percent(on_test.value)}: {verdict}."
    )


def headline(images: Images, model: Any, on_test: Accuracy, recall: Array) -> str:
    """For the summary."""
    return (
        f"{words.model_name(model, LogisticClassifier, 'One multinomial model')} names the right "
        f"one of {len(recall)} classes for {words.estimate(on_test)} of test images."
        f"{words.caveat(images, on_test)} Its recall {words.span(images, recall)}."
    )

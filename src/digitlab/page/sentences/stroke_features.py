"""The sentences of the stroke features page."""

from typing import Any

import pandas as pd

from digitlab.data.images import Images
from digitlab.models.metrics import Accuracy, Proportion
from digitlab.page import words
from digitlab.page.words import estimate, joined, number, percent
from digitlab.phrases import count

# Published test errors on MNIST's own test images. The manual's Method page has the sources.
LENET, BEST_WITHOUT_NETWORK = 0.0095, (0.0043, 0.0056)


def components(n_components: int, shares: Any) -> str:
    """The `shares` of the variance that the first principal components hold."""
    return (
        f"These two components hold {percent(sum(shares[:2]), 0)} of the variance of the direction "
        f"features. The model uses the first {n_components}, which hold "
        f"{percent(sum(shares[:n_components]), 0)}."
    )


def ridge(errors: pd.Series, chosen: float, helps: bool) -> str:
    """The ridge that was chosen, and whether it beats the weakest."""
    if len(errors) == 1:
        return f"The one ridge given, {chosen:g}, has an error of {percent(errors.min(), 2)}."
    return joined(
        f"The ridge chosen is {chosen:g}, with an error of {percent(errors.min(), 2)}.",
        f"The weakest gives {percent(errors[errors.index.min()], 2)}, so here the ridge helps."
        if helps
        else "No ridge beats the weakest by more than a standard error, so here it gains little.",
    )


def steps(errors: pd.Series, n_features: int) -> str:
    """The leave-one-out error after each step."""
    pixels, directions, products = errors
    return joined(
        f"The leave-one-out error is {percent(pixels, 2)} on the pixels, {percent(directions, 2)}",
        f"on the directions alone, and {percent(products, 2)} with their products, which make",
        f"{n_features:,} features in all.",
        "On these images the features are no help." if products >= pixels else "",
    )


def step_names(deskewed: bool) -> list[str]:
    """What the results file calls the three steps."""
    first = "Pixels, deskewed" if deskewed else "Pixels"
    return [first, "Directions, blurred", "With their products"]


def test_error(images: Images, split: str, on_test: Accuracy) -> str:
    """The test error, beside any published figures and the baseline."""
    error = Proportion(on_test.n - on_test.count, on_test.n)
    return joined(
        f"The model makes {count(error.count, 'mistake')} on {error.n:,} test images, an error of",
        f"{estimate(error, 2)}.{_published(images, split, error)}",
        "To hold it against published errors, build with `split=official`."
        if images.is_mnist and split != "official"
        else "",
        "\n\n" + words.baseline(images, on_test),
    )


def temperature(best: float, stated_at_1: float, stated: float, on_test: Accuracy) -> str:
    """The mean probability that the model states for its answer, at 1 and at the best."""
    return (
        f"At T = 1 the model would give its test answers a mean probability of "
        f"{percent(stated_at_1)}, though it is right on {percent(on_test.value)}. The best "
        f"temperature is {number(best)}, at which it gives {percent(stated)}."
    )


def disputed(n_disputed: int, n_rows: int, n_listed: int) -> str:
    """How many labels the model disputes."""
    return joined(
        f"The model disputes the label of {count(n_disputed, 'image')} of {n_rows:,}.",
        "The download goes on with the labels that it agrees with most narrowly."
        if n_disputed < n_listed
        else "",
    )


def unfamiliar(limit: float, leverage: pd.Series) -> str:
    """The limit, beside the `leverage` of the test images."""
    return (
        f"The limit is a leverage of {number(limit)}. The median of these {len(leverage):,} test "
        f"images is {number(leverage.median())}."
    )


def saved(train: Images, is_refitted: bool) -> str:
    """Which rows the saved model was fitted on."""
    if not is_refitted:
        return "The split is official, so the saved model is the one that was scored above."
    return (
        f"The saved model is refitted on all {len(train.whole):,} labelled rows. Every figure "
        f"above is that of the fit on {len(train):,}."
    )


def headline(images: Images, split: str, on_test: Accuracy) -> str:
    """For the summary."""
    error = Proportion(on_test.n - on_test.count, on_test.n)
    return (
        "On stroke directions and their products, in place of pixels, least squares has a test "
        f"error of {estimate(error, 2)}.{_published(images, split, error)}"
        + words.caveat(images, on_test)
    )


def _published(images: Images, split: str, error: Proportion) -> str:
    if not images.is_mnist or split != "official" or images.corrections_checksum:
        return ""
    (low, high), (best, worst) = error.interval, BEST_WITHOUT_NETWORK
    lenet = "below" if high < LENET else "above" if low > LENET else "within noise of"
    peers = "below" if high < best else "above" if low > worst else "on a par with"
    return (
        f" That is {lenet} the {LENET:.2%} of LeNet-5 on raw pixels, and {peers} the best methods "
        f"without a neural network, at {best:.2%} to {worst:.2%}."
    )

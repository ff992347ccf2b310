"""The sentences of the network's page."""

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.models.metrics import Accuracy
from digitlab.models.pixels import Array
from digitlab.page import words
from digitlab.page.sentences.pooled_glm import grid
from digitlab.page.words import estimate, joined, number, percent
from digitlab.phrases import count


def title(n_cells: int) -> str:
    """What the summary calls the model."""
    return f"{grid(n_cells)} one-layer network"


def training(epochs: int, learning_rate: float) -> str:
    """How the network was trained, to follow "After"."""
    return f"{count(epochs, 'epoch')} at a learning rate of {learning_rate:g}"


def negative(weights: pd.DataFrame) -> str:
    """The share of the weights that are below 0."""
    share = np.mean(weights.to_numpy() < 0)
    return joined(
        f"Of these weights, {percent(share, 0)} are negative.",
        "A unit starts by answering ½ to everything, and its target is usually 0, so its first "
        "lesson is to lower every weight."
        if share > 0.5 and len(weights) > 2
        else "",
    )


def accuracy(images: Images, trained: str, seen: Accuracy, unseen: Accuracy, recall: Array) -> str:
    """Accuracy on the training and the validation rows."""
    return (
        f"After {trained}, the network is right on {percent(seen.value)} of its {seen.n:,} "
        f"training rows, and on {estimate(unseen)} of the {unseen.n:,} validation rows. There its "
        f"recall {words.span(images, recall)}.\n\n"
        + words.baseline(images, unseen, "The network’s")
    )


def losses(loss: pd.Series, floor: float, last: Accuracy, goal: Accuracy) -> str:
    """The network's `loss` by epoch and its last accuracy, beside those of the GLM."""
    return (
        f"The GLM’s loss is {number(floor)}. The network’s is {number(loss.iloc[0])} after one "
        f"epoch and {number(loss.iloc[-1])} at the end of the run, when its validation accuracy "
        f"is {words.versus(last, goal, 2)} the GLM’s."
    )


def verdict(n_epochs: int, has_arrived: bool, is_closing: bool, closed: float) -> str:
    """Whether the network reaches the GLM. It has `closed` this share of the gap in loss."""
    if n_epochs == 1:
        return "One epoch cannot show a trend. Raise `long_run_epochs` to see one."
    if has_arrived:
        return (
            "It ends within a tenth of the GLM’s loss, which bears the claim out for a network "
            "that is trained long enough."
        )
    if is_closing:
        return (
            f"The extra epochs close {percent(closed, 0)} of the gap in loss. The network is "
            "heading where the claim says, but has not arrived."
        )
    return (
        "The extra epochs do not even halve the gap in loss, so this run does not show the two "
        "meeting. A small rate needs more epochs, and a large one keeps overshooting."
    )


def headline(
    images: Images, trained: str, unseen: Accuracy, n_epochs: int, last: Accuracy, goal: Accuracy
) -> str:
    """For the summary."""
    return (
        f"After {trained}, the network is right for {estimate(unseen)} of validation images."
        f"{words.caveat(images, unseen)} At epoch {n_epochs:,} it scores {percent(last.value)}, "
        f"where logistic regression scores {percent(goal.value)}."
    )

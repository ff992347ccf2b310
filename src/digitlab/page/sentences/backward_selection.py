"""The sentences of the backward selection page."""

from typing import Any

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.models.metrics import Accuracy
from digitlab.models.pixels import Array
from digitlab.models.selection import BackwardElimination
from digitlab.page import words
from digitlab.page.words import joined, name, percent
from digitlab.phrases import count


def outcome(images: Images, k: Any, model: BackwardElimination, n_significant: int) -> str:
    """How many pixels are kept, beside those that were significant at the start."""
    n_full, n_kept = len(model.removal_order_), model.n_kept(model.alpha)
    return joined(
        f"For {name(images, k)} and α = {model.alpha:g}, the procedure removes {n_full - n_kept:,}",
        f"of the {count(n_full, 'pixel')} and keeps **{n_kept:,}**.",
        "" if n_kept else "Only the intercept is left, so every image gets the same answer.",
        f"In the full model, the number of pixels significant at that level was {n_significant:,}.",
        "More end up significant because pixels share their information: removing one can sharpen "
        "the evidence for another. That is why they go one at a time."
        if n_kept > n_significant
        else "",
    )


def agreement(ours: Array, theirs: Any, n_pixels: int) -> str:
    """Whether we keep the same pixels as the loop."""
    return joined(
        f"On this sample the loop keeps {len(theirs)} of {count(n_pixels, 'pixel')}, and ours",
        "keeps the very same."
        if list(ours) == list(theirs)
        else f"keeps another set, of {len(ours)}.",
    )


def explained(n_last: int, of_last: float, of_reduced: float) -> str:
    """The R² of the last pixels standing, and of the reduced model."""
    return (
        f"With {count(n_last, 'pixel')}, this model explains {percent(of_last)} of the target’s "
        f"variance. The reduced model explains {percent(of_reduced)}."
    )


def cost(images: Images, full: Accuracy, reduced: Accuracy, p: float, differs: bool) -> str:
    """The two models' test accuracies, and McNemar's test."""
    only_full = int(np.sum(full.right & ~reduced.right))
    only_reduced = np.sum(reduced.right & ~full.right)
    better = "full" if only_full > only_reduced else "reduced"
    return joined(
        f"The reduced model’s test accuracy is {words.versus(reduced, full, 2)} the full model’s.",
        f"The full model alone is right on {count(only_full, 'test image')}, and the reduced model",
        f"alone on {only_reduced:,} ({words.p_value(p)}).",
        f"The {better} model is better by more than chance would explain."
        if differs
        else "Chance could explain that: the test finds no difference between them.",
        "\n\n" + words.baseline(images, reduced, "The reduced model’s"),
    )


def along_path(path: pd.DataFrame, enough: int, overfits: bool) -> str:
    """Where AIC and BIC stop, and the fewest pixels that are `enough`."""
    return joined(
        f"AIC is lowest with {count(path.AIC.idxmin(), 'pixel')} and BIC with",
        f"{path.BIC.idxmin():,}. With no pixels at all, test accuracy is",
        f"{percent(path['test accuracy'][0])}.",
        "That is more than the full model’s, which has fitted the noise in its training rows."
        if overfits
        else "The smallest model that is no more than half a point below the full model’s test "
        f"accuracy has {count(enough, 'pixel')}.",
        "The test rows only describe the path: they choose nothing on it.",
    )


def trust(model: BackwardElimination, robust_p: pd.Series, retest_p: pd.Series) -> str:
    """What HC3 errors, the test rows and shuffled labels say of the p-values."""
    alpha, by_chance, n_unknown = model.alpha, model.n_kept_by_chance_, robust_p.isna().sum()
    share = alpha * len(model.removal_order_)
    sentences = [
        f"Under HC3 errors, {np.sum(robust_p <= alpha):,} of the "
        f"{count(len(robust_p), 'kept pixel')} would stay significant."
    ]
    if n_unknown:
        sentences.append(
            f"For {n_unknown:,} of them there is no HC3 error, as the estimate rests on a row of "
            "leverage one."
        )
    if len(retest_p) and retest_p.isna().all():
        sentences.append("There are too few test rows to fit them again.")
    else:
        sentences.append(
            f"Fitted again on the test rows, {np.sum(retest_p <= alpha):,} of the kept pixels stay "
            "significant."
        )
    if len(by_chance):
        sentences.append(
            f"On shuffled labels the selection keeps {count(round(by_chance.mean()), 'pixel')} on "
            f"average ({words.listing(map(str, by_chance))} in the single shuffles), though none "
            "of them tells anything."
        )
    if len(by_chance) and by_chance.mean() > 1.25 * share + 2:
        sentences.append(
            f"That is more than a share α of the pixels, which would be {share:.0f}, because the "
            "selection searches among pixels that stand in for each other."
        )
    return joined(*sentences)


def headline(
    images: Images, k: Any, model: BackwardElimination, full: Accuracy, reduced: Accuracy
) -> str:
    """For the summary."""
    return (
        f"For {name(images, k)}, backward selection at α = {model.alpha:g} keeps "
        f"{model.n_kept(model.alpha):,} of {count(len(model.removal_order_), 'pixel')}. Test "
        f"accuracy goes from {percent(full.value, 2)} to {words.estimate(reduced, 2)}."
        + words.caveat(images, reduced)
    )

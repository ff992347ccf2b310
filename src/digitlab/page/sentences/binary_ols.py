"""The sentences of the least-squares page."""

from typing import Any

import numpy as np
import pandas as pd

from digitlab.data.images import Images
from digitlab.models.least_squares import LeastSquaresClassifier
from digitlab.models.metrics import Accuracy
from digitlab.page import words
from digitlab.page.words import estimate, joined, name, number, percent, versus
from digitlab.phrases import count


def title(model: Any) -> str:
    """What the page calls the model."""
    return words.model_name(model, LeastSquaresClassifier, "Least squares")


def dropped(ols: LeastSquaresClassifier, train: Images, test: Images) -> str:
    """The rows and pixels that least squares uses."""
    least = ols.min_lit_images
    rare = "blank in all" if least == 1 else f"lit in fewer than {least:,}"
    return (
        f"We fit on {len(train):,} training images and keep {len(test):,} apart for testing. Of "
        f"the {ols.n_features_in_:,} pixels, plain least squares drops "
        f"{np.sum(ols.times_lit_ < least):,} as {rare} of the training images, and "
        f"{len(ols.aliased_):,} as redundant. That leaves {count(len(ols.kept_), 'pixel')} and the "
        f"intercept: rank {ols.rank_:,}."
    )


def agreement(ours: Any, theirs: Any) -> str:
    """How near our t-values are to those of statsmodels."""
    return words.agreement("statsmodels", "t-values", ours, theirs)


def coefficients(images: Images, k: Any, pixels: pd.DataFrame, n_bonferroni: int) -> str:
    """The largest coefficient and t-value of plain least squares, and how many are significant."""
    biggest, surest = pixels.loc[pixels.coef.abs().idxmax()], pixels.loc[pixels.t.abs().idxmax()]
    row, column = divmod(surest.name, images.side)
    return joined(
        f"In plain least squares the largest coefficient, {number(biggest.coef)}, belongs to a",
        f"pixel that is lit in {count(int(biggest.times_lit), 'training image')}",
        f"(t = {number(biggest.t)}).",
        "For all its size, it cannot be told from 0." if biggest.p > 0.05 else "",
        f"The largest t-value is at row {row}, column {column} (t = {number(surest.t)}),",
        f"where ink argues {'for' if surest.coef > 0 else 'against'} {name(images, k)}.",
        f"The p-value is at most 0.05 for {np.sum(pixels.p <= 0.05):,} of the",
        f"{count(pixels.p.count(), 'pixel')}. Bonferroni’s correction for making so many tests",
        f"leaves {n_bonferroni:,}.",
    )


def accuracy(on_train: Accuracy, on_test: Accuracy) -> str:
    """Test accuracy against training accuracy."""
    is_close = abs(on_train.value - on_test.value) < 0.009  # and so under one point as printed
    return joined(
        f"Test accuracy is {estimate(on_test)}, which is {versus(on_test, on_train)} the training",
        f"accuracy of {percent(on_train.value)}.",
        "A gap of under one point is a sign of little overfitting."
        if is_close
        else "Only the test figure says how the model does on new images.",
    )


def recall(images: Images, on_test: Accuracy, found: float, precision: float) -> str:
    """The baseline, recall and precision."""
    return joined(
        words.baseline(images, on_test),
        f"The model’s recall is {percent(found)}, and its precision {percent(precision)}.",
        "It is cautious: it misses more than it wrongly claims."
        if precision > found + 0.05
        else "",
    )


def areas(images: Images, k: Any, auc: float, average_precision: float, share: float) -> str:
    """The areas under the two curves. Class k has this `share` of the test rows."""
    return (
        f"The area under the ROC curve is {number(auc)}: the chance that an image of "
        f"{name(images, k)} outscores one of another class. Average precision is "
        f"{number(average_precision)}, where guessing gives {number(share)}."
    )


def mistakes(images: Images, k: Any, missed: pd.DataFrame, claimed: pd.DataFrame) -> str:
    """The counts of both kinds of mistake."""
    impostors = [name(images, label) for label in claimed.label.mode()]
    has_leader = len(impostors) == 1 and len(images.classes) > 2
    return joined(
        f"The model misses {count(len(missed), 'test image')} of {name(images, k)}",
        f"and wrongly claims {count(len(claimed), 'other')}.",
        f"Of those, {impostors[0]} supplies the most." if has_leader else "",
    )


def by_class(images: Images, accuracies: pd.Series, recalls: pd.Series) -> str:
    """The range of the classes' accuracies and recalls."""
    return (
        f"Test accuracy {words.span(images, accuracies)}, and its mean is "
        f"{percent(accuracies.mean())}. Recall {words.span(images, recalls)}."
    )


def largest_score(images: Images, overall: Accuracy, least: float, wrong: pd.Series) -> str:
    """The rule for all classes. `wrong` counts its mistakes by label and guess, commonest first."""
    commonest = [f"{name(images, a)} taken for {name(images, b)}" for a, b in wrong.index[:2]]
    return joined(
        f"This rule is right on {estimate(overall)} of the test rows.",
        "That is lower than the yes-or-no accuracies, because no answer is now right by default."
        if overall.value < least
        else "",
        f"Its mistakes are led by {words.listing(commonest)}." if commonest else "",
        "\n\n" + words.baseline(images, overall, "The rule’s"),
    )


def headline(images: Images, k: Any, model: Any, on_test: Accuracy, found: float) -> str:
    """For the summary."""
    chosen = name(images, k)
    return joined(
        f"{title(model)} tells {chosen} from the rest on {estimate(on_test)} of test images,",
        f"which is {versus(on_test, on_test.baseline)} always answering",
        f"{words.answer(images, on_test.commonest)}. It finds {percent(found)} of the images of",
        f"{chosen}.",
        f"Balanced accuracy is {percent(on_test.balanced)}." if on_test.balanced else "",
    )

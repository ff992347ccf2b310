"""The sentences of the model selection page. Accuracies are means over the folds."""

import pandas as pd

from digitlab.data.images import Images
from digitlab.models.metrics import Accuracy
from digitlab.page import words
from digitlab.page.words import escaped, estimate, joined, percent
from digitlab.phrases import count


def rows(n_sample: int, n_train: int, n_fitted: int) -> str:
    """The rows that cross-validation uses."""
    return joined(
        f"To save time we use a seeded sample of {n_sample:,} of the {n_train:,} training rows, "
        "with the classes in proportion. The setting `cv_rows` changes that."
        if n_sample < n_train
        else f"We use all {n_train:,} training rows.",
        f"Each fit sees about {n_fitted:,} of them.",
    )


def penalty(curve: pd.DataFrame) -> str:
    """The best C, on a `curve` of training and validation accuracy by C."""
    best, weakest = curve.validation.idxmax(), curve.loc[curve.index.max()]
    return joined(
        f"Validation accuracy is highest at C = {best:g}, with {percent(curve.validation[best])}.",
        "That is an end of the range that we tried, so a better C may lie beyond it."
        if best in (curve.index.min(), curve.index.max())
        else "",
        f"At C = {weakest.name:g}, the weakest penalty, the model is right on",
        f"{percent(weakest.training)} of the rows that it was fitted on and on",
        f"{percent(weakest.validation)} of the others.",
    )


def learning(curves: pd.DataFrame, n_lit: int) -> str:
    """Each model's accuracy at the two ends of its curve."""
    first, last = curves.iloc[0], curves.iloc[-1]
    lines = [f"The sample lights {count(n_lit, 'pixel')}."]
    for title in curves:
        lines.append(
            f"“{escaped(title)}” goes from {percent(first[title])} with {first.name:,} rows to "
            f"{percent(last[title])} with {last.name:,}."
        )
    return joined(*lines)


def winner(means: pd.Series, wins_every_fold: bool) -> str:
    """The best candidate, and the next best."""
    first, *others = means.sort_values(ascending=False, kind="stable").items()
    return joined(
        f"The best candidate is “{escaped(first[0])}”, with {percent(first[1])}.",
        *(f"Next is “{escaped(title)}”, with {percent(mean)}." for title, mean in others[:1]),
        "The best leads on every fold."
        if wins_every_fold
        else "The best does not lead on every fold, so other folds might choose another.",
    )


def final(train: Images, on_test: Accuracy) -> str:
    """The test accuracy of the best candidate."""
    return (
        f"Fitted on all {len(train):,} training rows, it is right on {estimate(on_test)} of the "
        f"{on_test.n:,} test rows.\n\n" + words.baseline(train, on_test)
    )


def headline(images: Images, means: pd.Series, best_C: float, on_test: Accuracy) -> str:
    """For the summary."""
    return (
        f"Cross-validation chooses C = {best_C:g} for the multinomial model, and "
        f"“{escaped(means.idxmax())}” from {count(len(means), 'candidate')}. That is right "
        f"on {estimate(on_test)} of test images.{words.caveat(images, on_test)}"
    )

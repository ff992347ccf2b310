"""The sentences of the pooled GLM's page."""

from math import isqrt
from typing import Any

from digitlab.data.images import Images
from digitlab.models.binomial import BinomialGLM
from digitlab.models.metrics import Accuracy
from digitlab.models.pixels import Array
from digitlab.models.transformers import BlockPool
from digitlab.page import words
from digitlab.page.words import estimate, joined
from digitlab.phrases import count


def grid(n_cells: int) -> str:
    """Such as 7×7."""
    return f"{isqrt(n_cells)}×{isqrt(n_cells)}"


def pooling(train: Images, validation: Images, pool: BlockPool, n_cells: int) -> str:
    """The rows that are used, and what pooling makes of them."""
    n_rows, block = len(train) + len(validation), pool.block_size_
    return joined(
        f"We draw {n_rows:,} rows from the classes in proportion:"
        if train.stratified
        else f"We take the first {n_rows:,} rows in file order:",
        f"{len(train):,} to train on and {len(validation):,} to validate. A block size of",
        f"{block}×{block} and a threshold of {pool.threshold} out of 255 turn {train.side**2:,}",
        f"pixels into {grid(n_cells)} = {n_cells:,} cells.",
        "The blocks at the right and bottom edges are smaller." if train.side % block else "",
    )


def families(images: Images, gaussian: Accuracy, binomial: Accuracy, p: float, differ: bool) -> str:
    """The two families' accuracies, and McNemar's test."""
    return joined(
        "On the validation rows, the binomial fit’s accuracy is",
        f"{words.versus(binomial, gaussian, 2)} the gaussian’s. By McNemar’s test on the images",
        f"that only one of them gets right ({words.p_value(p)}),",
        "the choice of family matters." if differ else "chance could explain any difference.",
        "\n\n" + words.baseline(images, binomial, "The binomial fit’s"),
    )


def agreement(ours: Any, theirs: Any) -> str:
    """How near our fitted values are to those of statsmodels."""
    return words.agreement("statsmodels", "fitted values", ours, theirs)


def separation(images: Images, model: BinomialGLM) -> str:
    """The weights that have no finite optimum."""
    n_never = int(model.never_lit_.sum())
    n_other = int(model.unbounded_.sum()) - n_never
    separated = [words.name(images, label) for label in model.classes_[model.separated_]]
    return joined(
        f"We dropped {count(int(model.dropped_[0].sum()), 'cell')} as constant or redundant. Among",
        f"the rest, a cell is never lit for a class in {count(n_never, '(cell, class) pair')}.",
        f"In {n_other} more it separates in another way, such as being always lit for the class."
        if n_other
        else "",
        f"The cells together separate {words.listing(separated)} from the rest without a training "
        "mistake, so there the whole weight vector grows without bound, and every cell is crossed."
        if separated
        else "",
    )


def recalls(images: Images, by_family: dict[str, Array]) -> str:
    """The range of each family's recalls."""
    spans = {family: words.span(images, recall) for family, recall in by_family.items()}
    return " ".join(f"The {family} fit’s recall {span}." for family, span in spans.items())


def headline(images: Images, n_cells: int, gaussian: Accuracy, binomial: Accuracy) -> str:
    """For the summary."""
    return (
        f"On {grid(n_cells)} on-or-off cells, least squares is right for {estimate(gaussian)} of "
        f"validation images. True logistic regression is right for {estimate(binomial)}."
        + words.caveat(images, binomial)
    )

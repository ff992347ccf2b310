"""Which of a file's images a data set has: those with labels, up to `max_rows`."""

from dataclasses import replace

import numpy as np

from digitlab.data.contents import Contents
from digitlab.data.limits import MAX_CLASSES
from digitlab.data.splitting import spread_by_class
from digitlab.errors import DigitlabError
from digitlab.phrases import count


def labelled(contents: Contents, max_rows: int | None) -> Contents:
    if contents.labels.values is None:
        raise DigitlabError(contents.labels.fault)
    if (known := contents.labels.known) is not None and (n := np.sum(~known)):
        unlabelled = count(n, "unlabelled picture" if contents.files else "unlabelled image")
        if contents.parts is not None and not known[contents.parts == contents.parts[-1]].any():
            unlabelled += f" (all of {contents.part_names[-1]})"
        contents = replace(
            contents.take(np.flatnonzero(known)), left_out=[*contents.left_out, unlabelled]
        )
    if max_rows and max_rows < len(contents):
        contents = _at_most(contents, max_rows)
    if not 2 <= (n_classes := len(np.unique(np.asarray(contents.labels.values)))) <= MAX_CLASSES:
        raise DigitlabError(
            f"{contents.path}, {contents.labels.source}: there must be 2 to {MAX_CLASSES} "
            f"different labels, not {n_classes:,}."
        )
    return contents


def _at_most(contents: Contents, n: int) -> Contents:
    """The first n, unless they are sorted by class or would leave one out."""
    labels = np.asarray(contents.labels.values)
    n_classes, first = len(np.unique(labels)), labels[:n]
    is_sorted = np.sum(first[1:] != first[:-1]) < n_classes
    if n < 2 * n_classes or (not is_sorted and len(np.unique(first)) == n_classes):
        return contents.take(np.arange(n))
    order = spread_by_class(labels, np.random.default_rng(0), n_first=2)
    form = f"{contents.form}, {n:,} of {len(labels):,} drawn from the classes in proportion"
    return replace(contents.take(np.sort(order[:n])), form=form)

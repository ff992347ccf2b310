"""Tables as data frames, and as HTML. A column whose name ends in (%) holds percentages."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from digitlab.csv_text import as_text
from digitlab.models.metrics import Proportion
from digitlab.models.pixels import Array
from digitlab.page.words import number


def accuracies(scored: Mapping[str, Proportion]) -> pd.DataFrame:
    """A table with a line for each accuracy, its 95% interval and its baseline.

    Parameters
    ----------
    scored
        Results of `scored`, by the heading of their lines.

    Examples
    --------
    >>> table = tables.accuracies({"Guess": scored([1, 2], [1, 1], y_train=[1, 2])})
    >>> print(table.loc["Guess", "Accuracy (%)"])
    50.0
    """
    rows = [{"Images": s.n, "Correct": s.count, **s.columns()} for s in scored.values()]
    return pd.DataFrame(rows, pd.Index(list(scored), name="Model and rows"))


def confusion(counts: Array, names: Sequence[str]) -> pd.DataFrame:
    """A confusion matrix as a table that says which way round it is, for a download.

    Parameters
    ----------
    counts, names
        What scikit-learn's `confusion_matrix` gives, and the name of each class.

    Examples
    --------
    >>> print(tables.confusion([[9, 1], [2, 8]], ["cat", "dog"]).loc["cat", "dog"])
    1
    """
    return pd.DataFrame(counts, pd.Index(names, name="true \\ predicted"), names)


def to_csv(frame: pd.DataFrame) -> str:
    """At full precision, with counts as whole numbers even beside empty cells."""
    safe = frame.map(as_text).rename(index=as_text, columns=as_text)
    return str(safe.convert_dtypes().to_csv(lineterminator="\n"))


def to_html(frame: pd.DataFrame, label: str) -> Markup:
    """A wide or long table scrolls within its box, by keyboard too, so that the page never does."""
    columns = [[_cell(value, name) for value in column] for name, column in frame.items()]
    body = Markup().join(
        Markup('<tr><th scope="row">{}</th>{}</tr>').format(row, Markup().join(cells))
        for row, *cells in zip(frame.index, *columns, strict=True)
    )
    names = frame.index.name or "", *frame.columns
    head = Markup().join(Markup('<th scope="col">{}</th>').format(name) for name in names)
    return Markup(
        '<div class="scroll{}" tabindex="0" role="group" aria-label="{}">'
        "<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>"
    ).format(" long" * (len(frame) > 20), label, head, body)


def _cell(value: Any, column: object) -> Markup:
    if value is None or value is pd.NA or value != value:
        text = "–"
    elif isinstance(value, bool) or not isinstance(value, int | float | np.number):
        text = str(value)
    elif isinstance(value, int | np.integer):
        text = f"{value:,}"
    elif str(column).endswith("(%)"):
        text = "100" if value == 100 else f"{99.99 if 99.99 < value < 100 else value:.2f}"
    elif str(column).endswith("p-value"):
        text = "< 0.001" if value < 0.001 else f"{value:.3f}"
    else:
        text = number(float(value))
    return Markup("<td>{}</td>").format(text)

"""Tables as data frames, and as HTML. A column whose name ends in (%) holds percentages."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from digitlab.arrays import Array
from digitlab.figures.words import number
from digitlab.models.metrics import Confusion, Proportion


def accuracy_columns(share: Proportion, name: str = "Accuracy") -> dict[str, float]:
    low, high = share.interval
    return {f"{name} (%)": 100 * share.value, "Low (%)": 100 * low, "High (%)": 100 * high}


def binary_columns(confusion: Confusion) -> dict[str, int]:
    return dict(zip(("TN", "FP", "FN", "TP"), confusion.counts.ravel(), strict=True))


def accuracies(scored: Mapping[str, Proportion]) -> pd.DataFrame:
    """A line for each model and set of rows, with its 95% interval."""
    rows = [{"Images": s.n, "Correct": s.count, **accuracy_columns(s)} for s in scored.values()]
    return pd.DataFrame(rows, pd.Index(list(scored), name="Model and rows"))


def confusion_frame(confusion: Confusion, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(confusion.counts, pd.Index(names, name="true \\ predicted"), names)


def to_csv(frame: pd.DataFrame) -> str:
    """At full precision. Text that a spreadsheet would run as a formula gets a ' in front."""

    def as_text(cell: Any) -> Any:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@"))
        return f"'{cell}" if risky and not cell[1:].isdigit() else cell

    safe = frame.map(as_text).rename(index=as_text, columns=as_text)
    return str(safe.to_csv(lineterminator="\n"))


def to_html(frame: pd.DataFrame, label: str) -> Markup:
    columns = [[_cell(value, name) for value in frame[name]] for name in frame.columns]
    body = [
        Markup('<tr><th scope="row">{}</th>{}</tr>').format(row, Markup().join(cells))
        for row, *cells in zip(frame.index, *columns, strict=True)
    ]
    head = Markup("<tr>{}</tr>").format(_headings([frame.index.name or "", *frame.columns]))
    return _scrolling("long" if len(frame) > 20 else "", label, head, body)


def confusion(confusion: Confusion, names: Sequence[str], heading: str) -> Markup:
    """Right answers in blue by their share of the class; mistakes in orange by their number."""
    counts, right = confusion.counts, np.eye(len(names), dtype=bool)
    depth = np.where(right, np.nan_to_num(confusion.recall), counts / max(counts[~right].max(), 1))
    cells = [
        [_shaded(f"{counts[i, j]:,}", depth[i, j], i == j) for j in range(len(names))]
        for i in range(len(names))
    ]
    return _matrix(cells, names, heading, "True", "Predicted")


def pair_matrix(accuracy: Array, names: Sequence[str]) -> Markup:
    """Accuracy in percent, shaded by the error. The diagonal is NaN."""
    depth = (1 - accuracy) / (np.nanmax(1 - accuracy) or 1)
    cells = [
        [
            Markup("<td></td>") if i == j else _shaded(_percentage(100 * value), depth[i, j], False)
            for j, value in enumerate(row)
        ]
        for i, row in enumerate(accuracy)
    ]
    return _matrix(cells, names, "Accuracy (%)", "Test: below", "Training: above the diagonal")


def _percentage(value: float) -> str:
    return "100" if value == 100 else f"{min(value, 99.99):.2f}"


def _cell(value: Any, column: object) -> Markup:
    if isinstance(value, str):
        text = value
    elif pd.isna(value):
        text = "–"
    elif isinstance(value, int):
        text = f"{value:,}"
    elif str(column).endswith("(%)"):
        text = _percentage(value)
    elif str(column).endswith("p-value"):
        text = "< 0.001" if value < 0.001 else f"{value:.3f}"
    else:
        text = number(value)
    return Markup("<td>{}</td>").format(text)


def _shaded(text: str, depth: float, right: bool) -> Markup:
    shade = Markup(' style="--d:{:.2f}"').format(depth) if depth >= 0.005 else ""
    return Markup("<td{}{}>{}</td>").format(Markup(' class="right"') if right else "", shade, text)


def _headings(names: Sequence[object]) -> Markup:
    return Markup().join(Markup('<th scope="col"><span>{}</span></th>').format(n) for n in names)


def _matrix(
    cells: list[list[Markup]], names: Sequence[str], heading: str, down: str, across: str
) -> Markup:
    head = Markup(
        '<tr><td></td><th scope="colgroup" colspan="{}">{}</th></tr>'
        '<tr><th scope="col">{}</th>{}</tr>'
    ).format(len(names), across, down, _headings(names))
    body = [
        Markup('<tr><th scope="row">{}</th>{}</tr>').format(name, Markup().join(row))
        for name, row in zip(names, cells, strict=True)
    ]
    kind = "matrix upright" if len(names) > 3 and max(map(len, names)) > 4 else "matrix"
    table = _scrolling(kind, heading, head, body)
    return Markup('<div class="panel"><p class="heading">{}</p>{}</div>').format(heading, table)


def _scrolling(kind: str, label: str, head: Markup, body: list[Markup]) -> Markup:
    """A wide table scrolls within its box, by keyboard too, so that the page never does."""
    return Markup(
        '<div class="scroll {}" tabindex="0" role="group" aria-label="{}">'
        "<table><thead>{}</thead><tbody>{}</tbody></table></div>"
    ).format(kind, label, head, Markup().join(body))

"""A section's results file, with what the index and `digitlab predict` need from it."""

import hashlib
import html
from dataclasses import asdict
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from digitlab.data.splits import Rows
from digitlab.figures import page
from digitlab.figures.theme import ink_picture
from digitlab.models.linear import Linear
from digitlab.models.metrics import Proportion
from digitlab.saved import SavedModel
from digitlab.settings import Settings

SAMPLES = 8  # of each class, on the index


def finish(train: Rows, held_out: Rows, headline: str, thumbnail: str, **results: Any) -> None:
    """Hand over the results, with the sentence and the picture that sum the section up."""
    results |= {
        "n_train": len(train),
        f"n_{held_out.name}": len(held_out),
        "headline": html.unescape(headline),
        "data": _describe(train, held_out),
        "thumbnail": thumbnail,
    }
    page.emit({}, results=_plain(results))


def classifier(
    key: str,
    title: str,
    model: Linear,
    rows: Rows,
    accuracy: Proportion,
    settings: Settings,
    block_size: int | None = None,
) -> dict[str, Any]:
    """Save a model of all classes for `predict --model key`, and describe it for the index."""
    data = rows.data
    settings = settings.model_copy(update={"block_size": block_size})  # None: it is not pooled
    saved = SavedModel(
        model, np.array(data.classes), data.x.side, data.reading.pixel_range, settings
    )
    page.attach(f"models/{key}.npz", saved.to_bytes())
    same_rows = hashlib.sha256(data.reading.checksum.encode() + rows.ids.tobytes())
    return {
        "model": key,
        "title": title,
        "accuracy": accuracy.value,
        "error": 1 - accuracy.value,
        "interval": accuracy.interval,
        "n_parameters": model.n_parameters,
        "rows": f"{len(rows):,} {rows.name} rows",
        "rows_checksum": same_rows.hexdigest(),
    }


def _describe(train: Rows, held_out: Rows) -> dict[str, Any]:
    data, side = train.data, train.data.x.side
    firsts = (data.x[np.flatnonzero(data.y == i)[:SAMPLES]] for i in range(data.n_classes))
    # A rare class's strip is filled out with blanks, so that all are drawn at one size.
    strips = (np.pad(x.scaled(), ((0, SAMPLES - len(x)), (0, 0))) for x in firsts)
    return asdict(data.reading) | {
        "is_mnist": data.is_mnist,
        "summary": data.summary,
        "classes": data.classes,
        "class_names": data.names,
        "class_counts": np.bincount(data.y),
        "split_counts": {rows.name: rows.class_counts for rows in (train, held_out)},
        "samples": [ink_picture(np.hstack(list(s.reshape(-1, side, side)))) for s in strips],
    }


def _plain(value: Any) -> Any:
    """As strict JSON, which has null for NaN."""
    return to_jsonable_python(value, inf_nan_mode="null", fallback=lambda array: array.tolist())

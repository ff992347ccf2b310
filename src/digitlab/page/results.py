"""A section's results file, with what the index and `digitlab predict` need from it."""

import html
from base64 import b64encode
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from digitlab.checksums import checksum
from digitlab.data.images import Images
from digitlab.data.scale import describe
from digitlab.errors import DigitlabError
from digitlab.models.metrics import Accuracy, Proportion
from digitlab.page import output, pictures, words
from digitlab.predict import saved

SAMPLES = 8  # of each class, on the index


def finish(*parts: Any, headline: str = "", thumbnail: Any = None, **results: Any) -> None:
    """Hand over the section's sentence for the summary, and the contents of its results file.

    Parameters
    ----------
    parts
        The training and the held-out images, if the summary is to describe them.
    headline
        One or two sentences.
    thumbnail
        A value for each pixel, or a tuple of the x and y of a scatter plot.
    results
        Numbers, lists and arrays, by any name but `settings`, `provenance`, `data` and `unfit`.
        `classifiers` is a list of what `results.classifier` returns.

    Examples
    --------
    >>> results.finish(train, test, headline="It is dark.", mean_ink=train.X.mean())
    """
    entries = results.get("classifiers", [])
    taken = results.keys() & {"settings", "provenance", "data", "unfit"}
    if taken or not all(isinstance(entry, dict) and "rows_checksum" in entry for entry in entries):
        name = min(taken, default="classifiers")
        raise DigitlabError(
            f"the results file has its own use for the name {name}. Choose another."
        )
    if parts and isinstance(parts[-1], str):  # as `finish("A headline.")`
        *rest, headline = parts
        parts = tuple(rest)
    if parts:
        train, held_out = parts
        results |= {"n_train": len(train), f"n_{held_out.role}": len(held_out)}
        results.setdefault("stratified", train.stratified)
        results["n_copies"] = held_out.n_copies
        results["data"] = _describe(train, held_out)
    if isinstance(thumbnail, tuple):
        results["thumbnail"] = pictures.density(*thumbnail)
    elif thumbnail is not None:
        results["thumbnail"] = pictures.signed(thumbnail)
    output.emit({}, results=_plain(results | {"headline": html.unescape(headline)}))


def classifier(
    key: str,
    title: str,
    model: Any,
    held_out: Images,
    accuracy: Proportion,
    refitted: Any = None,
    pair_detector: Any = None,
) -> dict[str, Any]:
    """A classifier's line on the summary. If plain weights can hold it, it is saved too.

    Parameters
    ----------
    key, title
        Its name for `digitlab predict --model`, and its name on the summary.
    model
        A fitted classifier, or a pipeline.
    held_out, accuracy
        The images that it was scored on, and what `scored` gave.
    refitted
        The same model fitted on all labelled rows, to be saved in its place.
    pair_detector
        A fitted `PairDetector`, to be saved with it.

    Examples
    --------
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> model = KNeighborsClassifier().fit(train.X, train.y)
    >>> accuracy = scored(test.y, model.predict(test.X), train.y)
    >>> line = results.classifier("neighbours", "Nearest neighbours", model, test, accuracy)
    >>> print(round(line["accuracy"], 2), line["n_parameters"])
    0.9 None
    """
    plain = saved.savable(model, held_out)
    if plain is not None:
        kept = plain if refitted is None else saved.savable(refitted, held_out)
        detector = None if pair_detector is None else pair_detector.pipeline_
        content = saved.to_bytes(kept, held_out, refitted is not None, detector)
        output.attach(f"models/{key}.npz", content)
    entry = {
        "model": key,
        "title": html.unescape(title),
        "probabilities": hasattr(plain, "predict_proba"),
        "accuracy": accuracy.value,
        "error": 1 - accuracy.value,
        "interval": accuracy.interval,
        "n_parameters": None if plain is None else plain[-1].n_parameters_,
        "rows": f"{len(held_out):,} {held_out.role} rows",
        "rows_checksum": checksum(held_out.reading.checksum.encode() + held_out.rows.tobytes()),
    }
    if isinstance(accuracy, Accuracy):
        entry |= {
            "baseline": accuracy.baseline.value,
            "baseline_answer": html.unescape(words.answer(held_out, accuracy.commonest)),
            "beats_baseline": accuracy.beats_baseline,
            "is_constant": accuracy.is_constant,
            "balanced_accuracy": accuracy.balanced,
            "right": b64encode(np.packbits(accuracy.right).data).decode(),  # for `compare`
        }
    return entry


def _describe(train: Images, held_out: Images) -> dict[str, Any]:
    whole, reading = train.whole, train.reading
    firsts = whole.first_of_each(SAMPLES)
    # A rare class's strip is filled out with blanks, so that all are drawn at one size.
    strips = (
        firsts.X[firsts.y == label].reshape(-1, whole.side, whole.side) for label in whole.classes
    )
    filled = (np.pad(strip, ((0, SAMPLES - len(strip)), (0, 0), (0, 0))) for strip in strips)
    return {
        "name": reading.name,
        "form": reading.form,
        "label_source": reading.label_source,
        "left_out": reading.left_out,
        "n_official_train": reading.n_official_train,
        "checksum": reading.checksum,
        "corrections_checksum": whole.corrections_checksum,
        "pixel_range": describe(reading.recipe.pixel_range),
        "prepare": reading.recipe.prepare,
        "transposed": reading.recipe.transpose,
        "deskewed": reading.deskewed,
        "originals": reading.originals,
        "sheet": reading.sheet,
        "is_kaggle": reading.is_kaggle,
        "is_mnist": whole.is_mnist,
        "side": whole.side,
        "summary": str(whole),
        "prepared": [pictures.ink(whole.at(row).X[0]) for row, _ in reading.originals],
        "classes": whole.classes,
        "class_names": list(whole.names.values()),
        "class_counts": whole.class_counts,
        "split_counts": {"training": train.class_counts, held_out.role: held_out.class_counts},
        "samples": [pictures.ink(np.hstack(list(strip))) for strip in filled],
    }


def _plain(value: Any) -> Any:
    """As strict JSON, which has null for NaN."""

    def unpacked(other: Any) -> Any:
        return other.tolist() if hasattr(other, "tolist") else other.to_dict("list")

    return to_jsonable_python(value, inf_nan_mode="null", fallback=unpacked)

"""A fitted classifier with its preprocessing, stored as plain arrays in a .npz file."""

import io
import json
import zipfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from digitlab.data.images import Images
from digitlab.data.intensity import Trained
from digitlab.data.raw import Frame
from digitlab.errors import DigitlabError
from digitlab.models.least_squares import LeastSquaresClassifier
from digitlab.models.linear import LinearClassifier, as_linear
from digitlab.models.logistic import LogisticClassifier, PairwiseClassifier
from digitlab.models.strokes import StrokeFeatures
from digitlab.models.transformers import BlockPool, Deskew, Transpose
from digitlab.settings import Settings

FORMAT = 2  # which adds stroke features. A model without them is written as format 1.
STROKES = "unit", "mean", "components"
KINDS: dict[str, type[LinearClassifier]] = {
    "least_squares": LeastSquaresClassifier,
    "multinomial": LogisticClassifier,
    "pairwise": PairwiseClassifier,
}


def load_model(path: str | PathLike[str]) -> Pipeline:
    """A saved model, for images as `load_images` gives them with no `transpose` or `deskew`."""
    return SavedModel.read(Path(path)).pipeline


def to_bytes(model: Any, images: Images) -> bytes:
    """`model` is a linear classifier of these images, or a pipeline with one step before it."""
    *steps, last = (step for _, step in model.steps) if isinstance(model, Pipeline) else (model,)
    if [type(step) for step in steps] not in ([], [BlockPool], [StrokeFeatures]):
        raise DigitlabError(
            "only a linear classifier, alone or after BlockPool or StrokeFeatures, can be saved."
        )
    first = steps[0] if steps else None
    classifier, reading = as_linear(last), images.reading
    settings = {
        "transpose": reading.transposed,
        "deskew": reading.deskewed,
        "prepare": reading.prepare,
        "block_size": getattr(first, "block_size_", None),
        "threshold": getattr(first, "threshold", 127),
    }
    strokes = {
        f"strokes_{name}": getattr(first, f"{name}_")
        for name in STROKES
        if isinstance(first, StrokeFeatures)
    }
    np.savez(
        file := io.BytesIO(),
        format=FORMAT if strokes else 1,
        rule="vote" if isinstance(classifier, PairwiseClassifier) else "argmax",
        weights=classifier.weights_,
        intercepts=classifier.biases_,
        classes=classifier.classes_,
        side=images.side,
        trained_range=reading.pixel_range,
        settings=json.dumps(settings),
        kind=next((name for name, kind in KINDS.items() if isinstance(classifier, kind)), ""),
        trained_on=reading.name,
        trained_look=reading.look,
        box=reading.box,
        **strokes,
    )
    return file.getvalue()


@dataclass(frozen=True)
class SavedModel:
    pipeline: Pipeline
    frame: Frame
    trained: Trained
    trained_on: str | None

    @classmethod
    def read(cls, path: Path, content: bytes | None = None) -> Self:
        try:
            with np.load(io.BytesIO(content or path.read_bytes()), allow_pickle=False) as file:
                if file["format"] > FORMAT:
                    raise DigitlabError(
                        f"{path}: a later digitlab saved this model. Upgrade to use it."
                    )
                return cls._from({"kind": path.stem} | dict(file))
        except (ValueError, KeyError, TypeError, IndexError, EOFError, zipfile.BadZipFile):
            raise DigitlabError(
                f"{path}: this is not a digitlab model, or it is damaged."
            ) from None

    @classmethod
    def _from(cls, file: dict[str, Any]) -> Self:
        """A file need not have `kind`, `box`, `trained_on` or `trained_look`."""
        side, settings = int(file["side"]), Settings.pick(json.loads(str(file["settings"])))
        steps = [Transpose()] * bool(settings.transpose) + [Deskew()] * settings.deskew
        if settings.block_size:
            steps.append(BlockPool(settings.block_size, settings.threshold))
        name = "pairwise" if file["rule"] == "vote" else str(file["kind"])
        arrays = file["classes"], file["weights"], file["intercepts"]
        steps = [step.fit(np.zeros((1, side**2))) for step in steps]
        if "strokes_unit" in file:
            steps.append(strokes := StrokeFeatures(len(file["strokes_components"])))
            strokes.mean_, strokes.components_ = file["strokes_mean"], file["strokes_components"]
            strokes.unit_, strokes.n_features_in_ = float(file["strokes_unit"]), side**2
        pipeline = make_pipeline(*steps, KINDS.get(name, LinearClassifier).from_weights(*arrays))
        pipeline.predict(np.zeros((1, side**2)))  # the arrays must fit together
        frame = Frame(settings.prepare, side, int(file.get("box", round(side * 20 / 28))))
        pixel_range = Settings.pick({"pixel_range": str(file["trained_range"])}).pixel_range
        trained = Trained(pixel_range or (0, 1), file.get("trained_look"))
        return cls(
            pipeline, frame, trained, str(file["trained_on"]) if "trained_on" in file else None
        )

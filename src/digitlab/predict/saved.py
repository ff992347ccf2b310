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
from digitlab.data.recipe import Recipe
from digitlab.data.scale import describe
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
    saved = SavedModel.read(Path(path))
    turn = Transpose().fit(np.zeros((1, saved.recipe.side**2)))
    steps = [step for _, step in saved.pipeline.steps]
    return make_pipeline(turn, *steps) if _is_turned(saved.recipe) else saved.pipeline


def _is_turned(recipe: Recipe) -> bool:
    """Against the way in which such files are read with no `transpose`."""
    return recipe.transpose != (recipe.kind == "EMNIST")


def to_bytes(model: Any, images: Images, refitted: bool = False) -> bytes:
    """`model` is a linear classifier of these images, or a pipeline with one step before it.

    It may have been `refitted` on the whole data set, after it was scored.
    """
    *steps, last = (step for _, step in model.steps) if isinstance(model, Pipeline) else (model,)
    if [type(step) for step in steps] not in ([], [BlockPool], [StrokeFeatures]):
        raise DigitlabError(
            "only a linear classifier, alone or after BlockPool or StrokeFeatures, can be saved."
        )
    first = steps[0] if steps else None
    classifier, reading, recipe = as_linear(last), images.reading, images.reading.recipe
    settings = {
        "transpose": _is_turned(recipe),
        "deskew": reading.deskewed,
        "prepare": recipe.prepare,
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
        trained_range=describe(recipe.pixel_range),
        settings=json.dumps(settings),
        kind=next((name for name, kind in KINDS.items() if isinstance(classifier, kind)), ""),
        trained_on=reading.name,
        trained_look=np.array(recipe.shades or []),
        trained_form=str(recipe.kind),
        trained_layout=json.dumps(reading.layout),
        refitted_on=len(images.whole) * refitted,
        box=recipe.box,
        **strokes,
    )
    return file.getvalue()


@dataclass(frozen=True)
class SavedModel:
    recipe: Recipe
    pipeline: Pipeline  # for images that the recipe has shaped
    trained_on: str | None
    layout: dict[str, Any]  # see `Reading.layout`
    refitted_on: int  # so many labelled images, after it was scored; or 0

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
        """docs/data.md says which arrays are optional."""
        side, settings = int(file["side"]), Settings.pick(json.loads(str(file["settings"])))
        steps: list[Any] = [Deskew()] * settings.deskew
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
        kind = str(file["trained_form"]) if "trained_form" in file else None
        box = round(side * 20 / 28)
        recipe = Recipe(
            kind,
            settings.prepare,
            side,
            box if settings.prepare else int(file.get("box", box)),
            bool(settings.transpose) != (kind == "EMNIST"),
            Settings.pick({"pixel_range": str(file["trained_range"])}).pixel_range or (0, 1),
            np.asarray(file.get("trained_look", [])).tolist() or None,
        )
        return cls(
            recipe,
            pipeline,
            str(file["trained_on"]) if "trained_on" in file else None,
            dict(json.loads(str(file.get("trained_layout", "{}")))),
            int(file.get("refitted_on", 0)),
        )

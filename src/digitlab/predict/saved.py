"""A fitted classifier with its preprocessing, stored as plain arrays in a .npz file."""

import io
import json
import zipfile
from dataclasses import dataclass
from math import isqrt
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from digitlab.data.images import Images
from digitlab.data.limits import is_image_width
from digitlab.data.recipe import Recipe
from digitlab.data.scale import describe
from digitlab.errors import DigitlabError
from digitlab.models.least_squares import LeastSquaresClassifier
from digitlab.models.linear import LinearClassifier
from digitlab.models.linear_form import linear_form
from digitlab.models.logistic import LogisticClassifier, PairwiseClassifier
from digitlab.models.normal_equations import Hat
from digitlab.models.pixels import Array
from digitlab.models.strokes import StrokeFeatures
from digitlab.models.transformers import BlockPool, Deskew, Transpose
from digitlab.settings import Settings

# Format 2 added stroke features, and 3 the means of saying "I don't know". A model is written in
# the first that holds it.
FORMAT = 3
STROKES = "unit", "mean", "components"
KINDS: dict[str, type[LinearClassifier]] = {
    "least_squares": LeastSquaresClassifier,
    "multinomial": LogisticClassifier,
    "pairwise": PairwiseClassifier,
}


def load_model(path: str | PathLike[str]) -> Pipeline:
    """A saved model, as a fitted scikit-learn pipeline.

    It takes images as `load_images` gives them with no `transpose` or `deskew`. For a picture of
    your own, pass it to `label_images`.

    Parameters
    ----------
    path : str or path
        A .npz file from a report's `models` folder.

    Examples
    --------
    >>> from digitlab import load_images, load_model
    >>> model = load_model("reports/models/strokes.npz")
    >>> model.predict(load_images("mnist", max_rows=600).X[:5]).tolist()
    [5, 0, 4, 1, 9]
    """
    saved = SavedModel.read(Path(path))
    turn = Transpose().fit(np.zeros((1, saved.recipe.side**2)))
    steps = [step for _, step in saved.pipeline.steps]
    pipeline = make_pipeline(*[turn] * _is_turned(saved.recipe), *steps)
    pipeline.saved_ = saved  # so that `label_images` reads pictures as its build did
    return pipeline


def relative_leverage(pipeline: Pipeline, X: Any) -> Array:
    """Each image's leverage as a share of the model's limit, or 0 if it has no limit."""
    *steps, classifier = (step for _, step in pipeline.steps)
    if not _has_limit(classifier):
        return np.zeros(len(X))
    for step in steps:
        X = step.transform(X)
    return np.asarray(classifier.leverage(X) / classifier.max_leverage_)


def _has_limit(classifier: Any) -> bool:
    return bool(getattr(classifier, "max_leverage_", np.inf) < np.inf)


def _usual_box(side: int) -> int:
    """The ink's extent, in MNIST's proportion."""
    return round(side * 20 / 28)


def _is_turned(recipe: Recipe) -> bool:
    """Against the way in which such files are read with no `transpose`."""
    return recipe.transpose != (recipe.kind == "EMNIST")


def savable(model: Any, images: Images) -> Pipeline | None:
    """The same classifier in steps that plain arrays can hold, or None if there are none."""
    rest = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    steps, X = [], images[:1000].X
    for kinds in [] if images.reading.deskewed else [Deskew], [BlockPool, StrokeFeatures]:
        if type(rest[0]) in kinds:
            steps.append(rest.pop(0))
            X = steps[-1].transform(X)
    classifier = linear_form(make_pipeline(*rest) if rest[1:] else rest[0], X)
    return None if classifier is None else make_pipeline(*steps, classifier)


def to_bytes(
    pipeline: Pipeline,
    images: Images,
    refitted: bool = False,
    pair_detector: Pipeline | None = None,
) -> bytes:
    """`pipeline` is `savable`. It may have been `refitted` on all rows, after it was scored."""
    steps, classifier = pipeline.named_steps, pipeline[-1]
    pool, features = steps.get("blockpool"), steps.get("strokefeatures")
    reading, recipe = images.reading, images.reading.recipe
    settings = {
        "transpose": _is_turned(recipe),
        "deskew": reading.deskewed or "deskew" in steps,
        "prepare": recipe.prepare,
        "block_size": getattr(pool, "block_size_", None),
        "threshold": getattr(pool, "threshold", 127),
    }
    strokes = _stroke_arrays(features, "strokes") if features else {}
    doubts = _leverage_arrays(classifier) | _pair_arrays(pair_detector)
    kind = next((name for name, kind in KINDS.items() if isinstance(classifier, kind)), "")
    if temperature := getattr(classifier, "temperature", None):
        kind = "multinomial"
    np.savez(
        file := io.BytesIO(),
        format=3 if doubts else 2 if strokes else 1,
        rule="vote" if isinstance(classifier, PairwiseClassifier) else "argmax",
        weights=classifier.weights_ / (temperature or 1),
        intercepts=classifier.biases_ / (temperature or 1),
        classes=classifier.classes_,
        side=images.side,
        trained_range=describe(recipe.pixel_range),
        settings=json.dumps(settings),
        kind=kind,
        trained_on=reading.name,
        trained_look=np.array(recipe.shades or []),
        trained_form=str(recipe.kind),
        trained_layout=json.dumps(reading.layout),
        refitted_on=len(images.whole) * refitted,
        box=recipe.box,
        **strokes | doubts,
    )
    return file.getvalue()


def _stroke_arrays(features: StrokeFeatures, prefix: str) -> dict[str, Any]:
    return {f"{prefix}_{name}": getattr(features, f"{name}_") for name in STROKES}


def _stroke_features(file: dict[str, Any], prefix: str) -> StrokeFeatures:
    unit, mean, components = (file[f"{prefix}_{name}"] for name in STROKES)
    features = StrokeFeatures(len(components))
    features.unit_, features.mean_, features.components_ = float(unit), mean, components
    features.n_features_in_ = int(file["side"]) ** 2
    return features


def _pair_arrays(detector: Pipeline | None) -> dict[str, Any]:
    if detector is None:
        return {}
    linear = {"pairs_weights": detector[-1].weights_, "pairs_intercepts": detector[-1].biases_}
    return _stroke_arrays(detector[0], "pairs") | linear


def _pair_detector(file: dict[str, Any]) -> Pipeline | None:
    if "pairs_weights" not in file:
        return None
    arrays = np.array([False, True]), file["pairs_weights"], file["pairs_intercepts"]
    return make_pipeline(_stroke_features(file, "pairs"), LinearClassifier.from_weights(*arrays))


def _leverage_arrays(classifier: Any) -> dict[str, Any]:
    if not _has_limit(classifier):
        return {}
    hat = classifier.hat_
    return {
        "leverage_limit": classifier.max_leverage_,
        "leverage_rows": hat.total_weight,
        "leverage_columns": hat.kept,
        "leverage_mean": hat.mean,
        "leverage_root": hat.root[np.tri(len(hat.root), dtype=bool)].astype(np.float32),
    }


def _classifier(file: dict[str, Any]) -> LinearClassifier:
    kind = "pairwise" if file["rule"] == "vote" else str(file["kind"])
    arrays = file["classes"], file["weights"], file["intercepts"]
    if "leverage_limit" not in file:
        return KINDS.get(kind, LinearClassifier).from_weights(*arrays)
    model, columns = LeastSquaresClassifier.from_weights(*arrays), file["leverage_columns"]
    root = np.zeros((len(columns), len(columns)))
    root[np.tri(len(columns), dtype=bool)] = file["leverage_root"]
    model.hat_ = Hat(float(file["leverage_rows"]), columns, file["leverage_mean"], root)
    model.max_leverage_ = float(file["leverage_limit"])
    model.temperature = 1 if kind == "multinomial" else None
    return model


@dataclass(frozen=True)
class SavedModel:
    recipe: Recipe
    pipeline: Pipeline  # for images that the recipe has shaped
    trained_on: str | None
    layout: dict[str, Any]  # see `Reading.layout`
    refitted_on: int  # so many labelled images, after it was scored; or 0
    pair_detector: Pipeline | None = None  # the `pipeline_` of a `PairDetector`

    @classmethod
    def of(cls, model: Any) -> Self:
        """One that `load_model` gave, or else any classifier of images like MNIST's."""
        if isinstance(saved := getattr(model, "saved_", None), cls):
            return saved
        if not is_image_width(n_pixels := getattr(model, "n_features_in_", 0)):
            raise DigitlabError("the model must be a classifier that is fitted to square images.")
        side = isqrt(n_pixels)
        pipeline = model if isinstance(model, Pipeline) else make_pipeline(model)
        return cls(Recipe(None, None, side, _usual_box(side)), pipeline, None, {}, 0)

    @classmethod
    def read(cls, path: Path, content: bytes | None = None) -> Self:
        try:
            with np.load(io.BytesIO(content or path.read_bytes()), allow_pickle=False) as file:
                if file["format"] > FORMAT:
                    raise DigitlabError(
                        f"{path}: a later digitlab saved this model. Upgrade to use it."
                    )
                return cls._from({"kind": path.stem} | dict(file))
        except ValueError, KeyError, TypeError, IndexError, EOFError, zipfile.BadZipFile:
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
        steps = [step.fit(np.zeros((1, side**2))) for step in steps]
        if "strokes_unit" in file:
            steps.append(_stroke_features(file, "strokes"))
        pipeline = make_pipeline(*steps, _classifier(file))
        blank = np.zeros((1, side**2))
        pipeline.predict(blank)  # the arrays must fit together
        relative_leverage(pipeline, blank)
        if (pair_detector := _pair_detector(file)) is not None:
            pair_detector.predict(blank)
        kind = str(file["trained_form"]) if "trained_form" in file else None
        box = _usual_box(side)
        recipe = Recipe(
            kind,
            True if settings.prepare == "sheets" else settings.prepare,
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
            pair_detector,
        )

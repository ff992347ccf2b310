"""Labels new images with a saved model, as a Kaggle submission file."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from digitlab.data.contents import Contents
from digitlab.data.inputs import content_digest
from digitlab.data.loading import contents_of
from digitlab.data.locate import locate
from digitlab.data.recipe import Recipe, carry_over, unprepared
from digitlab.data.scale import describe
from digitlab.data.shape import shape
from digitlab.errors import DigitlabError, unknown
from digitlab.models.pixels import Array, row_blocks
from digitlab.predict import submission
from digitlab.predict.current import current_model
from digitlab.predict.saved import SavedModel
from digitlab.runner.folder import Folder
from digitlab.runner.given import parse_assignments
from digitlab.runner.params import blamed
from digitlab.settings import READING, Settings

SETTINGS = [key for key in READING if key not in ("class_names", "corrections")]
FEW = 20  # pictures, for which each answer is printed too


def predict(
    images: Path,
    out: Path,
    model: str | None,
    reports: Path,
    assignments: Sequence[str],
    probabilities: bool,
    tell: Callable[[str], None],
) -> None:
    """`model` is the name of one in `reports`, the path of a .npz file, or None for the best."""
    given = parse_assignments(assignments)
    for key, entry in given.items():
        if key not in SETTINGS:
            raise DigitlabError(f"{entry.origin}: {unknown('setting for predict', key, SETTINGS)}")
    if model and model.lower().endswith(".npz"):
        saved = SavedModel.read(Path(model))
        trained_on = saved.trained_on
    else:
        model, saved, trained_on = current_model(Folder(reports, tell), model, probabilities)
    submission.require_ours(out)
    if probabilities and not hasattr(saved.pipeline, "predict_proba"):
        raise DigitlabError(f"the {model} model gives no probabilities. Leave --model out.")

    with blamed(given):
        contents, recipe = _read(images, saved, {key: entry.value for key, entry in given.items()})
    x, classes = shape(contents, recipe), saved.pipeline.classes_

    def in_batches(method: Any) -> Array:
        return np.concatenate([method(x[rows]) for rows in row_blocks(len(x), 50_000)])

    labels = in_batches(saved.pipeline.predict)
    columns: dict[str, Any] = {"ImageId": range(1, len(x) + 1), "Label": labels.tolist()}
    if contents.files is not None:
        columns["File"] = contents.files[: len(x)]
    if probabilities:
        proba = in_batches(saved.pipeline.predict_proba).T.round(6).tolist()
        columns |= {f"P({label})": p for label, p in zip(classes, proba, strict=True)}
    submission.write(out, columns)

    for file, label in zip(contents.files or [], labels if len(x) <= FEW else [], strict=False):
        tell(f"{file}: {label}")
    source = f", trained on {trained_on}" if trained_on else ""
    if saved.refitted_on:
        source += f" and refitted on all its {saved.refitted_on:,} labelled images"
    how = ", ".join(_how_read(contents, recipe, saved.recipe))
    count = f"{len(x):,} image{'s' * (len(x) != 1)}"
    tell(f"Labelled {count} ({how}) with the {model} model{source}: {out}")
    for line in _accuracy(contents, labels, classes):
        tell(line)


def _read(path: Path, saved: SavedModel, given: dict[str, Any]) -> tuple[Contents, Recipe]:
    """By the steps that a build takes. The model's own training file is read as it was then."""
    located = locate(path)
    is_own = saved.layout and saved.layout["checksum"] == content_digest(located)
    settings = Settings.pick((saved.layout if is_own else {}) | given)
    contents = contents_of(located, settings, settings.image_size or saved.recipe.side)
    contents = contents.take(np.arange(len(contents))[: settings.max_rows])
    return contents, carry_over(saved.recipe, contents, settings)


def _how_read(contents: Contents, recipe: Recipe, trained: Recipe) -> Iterator[str]:
    yield f"{recipe.side}×{recipe.side}"
    n_prepared = len(contents) - len(unprepared(contents, recipe))
    if n_prepared:
        yield "prepared" if n_prepared == len(contents) else f"{n_prepared:,} of them prepared"
    if n_prepared < len(contents):
        yield f"pixels {describe(recipe.pixel_range)}"
    if recipe.transpose or trained.transpose:
        yield "transposed" if recipe.transpose else "not transposed, unlike the model's own file"
    if contents.left_out:
        yield f"leaving out {', '.join(contents.left_out)}"


def _accuracy(contents: Contents, predicted: Array, classes: Array) -> Iterator[str]:
    """Of the images that have labels which the model could have given."""
    labels = contents.labels
    if labels.values is None:
        return
    known = slice(None) if labels.known is None else labels.known
    truth, predicted = labels.values[known].astype(str), predicted[known].astype(str)
    if classes.dtype.kind == "i" and np.char.isdecimal(truth).all():  # to this model, 07 is 7
        truth = np.char.lstrip(truth, "0")
        truth[truth == ""] = "0"
    scored = np.isin(truth, classes.astype(str))
    if n := scored.sum():
        right = np.sum(truth == predicted)
        yield f"Accuracy: {right / n:.2%} ({right:,} of {n:,}), by {labels.source}"
    if strangers := np.unique(truth[~scored]).tolist():
        names = ", ".join(strangers[:10]) + ", …" * (len(strangers) > 10)
        yield (
            f"Not scored: {np.sum(~scored):,} with a label that the model does not know ({names}). "
            f"It knows {', '.join(classes.astype(str))}."
        )

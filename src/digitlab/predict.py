"""Labels new images with a saved model, as a Kaggle submission file."""

import csv
import io
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from digitlab.arrays import row_blocks
from digitlab.checksums import checksum, file_digest
from digitlab.csv_text import as_text
from digitlab.current import current_model
from digitlab.data.intensity import describe
from digitlab.data.labels import checked_labels
from digitlab.data.reader import read_raw, to_images
from digitlab.errors import DigitlabError, in_use, unknown
from digitlab.models.transformers import Transpose
from digitlab.runner.folder import STATE, Folder
from digitlab.runner.given import parse_assignments
from digitlab.runner.params import blamed
from digitlab.runner.workspace import private_note, write_note
from digitlab.saved import SavedModel
from digitlab.settings import READING, Settings

SETTINGS = [key for key in READING if key != "class_names"]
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
    _require_ours(out, reports)

    if probabilities and not hasattr(saved.pipeline, "predict_proba"):
        raise DigitlabError(f"the {model} model gives no probabilities. Leave --model out.")

    with blamed(given):
        settings = Settings.pick({key: entry.value for key, entry in given.items()})
        frame = saved.frame
        frame = replace(frame, prepare=settings.prepare) if "prepare" in given else frame
        raw = read_raw(images, settings, frame, labelled=False)
        x, pixel_range = to_images(images, raw, settings, saved.trained)
    if x.side != frame.side:
        raise DigitlabError(
            f"{images}: these images are {x.side}×{x.side}, but the model was trained on "
            f"{frame.side}×{frame.side}."
        )
    # The model turns images as its training file needed, but these may be upright already.
    upright = "transpose" in given or raw.turned or raw.files is not None
    pipeline = saved.pipeline[upright and isinstance(saved.pipeline[0], Transpose) :]

    def in_batches(method: Any) -> Any:
        return np.concatenate([method(x[rows]) for rows in row_blocks(len(x), 50_000)])

    columns: dict[str, Any] = {
        "ImageId": range(1, len(x) + 1),
        "Label": (labels := in_batches(pipeline.predict).tolist()),
    }
    if raw.files is not None:
        columns["File"] = raw.files[: len(x)]
    if probabilities:
        chances = in_batches(pipeline.predict_proba).T.round(6).tolist()
        columns |= {f"P({label})": p for label, p in zip(pipeline.classes_, chances, strict=True)}
    rows = (map(as_text, row) for row in zip(*columns.values(), strict=True))
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows([columns, *rows])
    _write(out, text.getvalue().encode(errors="replace"))

    for file, label in zip(raw.files or [], labels if len(x) <= FEW else [], strict=False):
        tell(f"{file}: {label}")
    shades = "prepared" if raw.prepared else f"pixels {describe(pixel_range)}"
    shades += ", turned upright" if raw.turned and settings.transpose is None else ""
    left_out = f", leaving out {', '.join(raw.left_out)}" if raw.left_out else ""
    source = f", trained on {trained_on}" if trained_on else ""
    tell(
        f"Labelled {len(x):,} image{'s' * (len(x) != 1)} ({x.side}×{x.side}, {shades}{left_out}) "
        f"with the {model} model{source}: {out}"
    )
    with suppress(DigitlabError):  # an empty or unusable column of labels is no fault here
        truth: Any = [] if raw.labels is None else checked_labels(images, raw).astype(str)
        if len(truth) and np.isin(truth, pipeline.classes_.astype(str)).mean() > 0.5:
            n = np.sum(truth == np.array(labels, str))
            tell(f"Accuracy: {n / len(x):.2%} ({n:,} of {len(x):,}), by {raw.label_source}")


def _require_ours(out: Path, reports: Path) -> None:
    """An earlier prediction is known by its checksum, which 0.1.0 noted within the report."""
    sha = str(file_digest(out))
    known = private_note(sha).exists() or (reports / STATE / "predictions" / sha).exists()
    if (out.exists() or out.is_symlink()) and not known:
        raise DigitlabError(
            f"{out}: this is not an earlier prediction, and will not be overwritten. "
            "Move it, or choose another --out."
        )
    if not out.parent.is_dir():
        raise DigitlabError(f"{out}: the folder {out.parent} does not exist.")


def _write(out: Path, content: bytes) -> None:
    write_note(private_note(checksum(content)))
    partial = out.with_name(f".digitlab-{checksum(content)[:16]}")
    try:
        partial.write_bytes(content)
        try:
            partial.replace(out)
        except PermissionError as error:
            raise in_use(out, error) from None
    finally:
        partial.unlink(missing_ok=True)

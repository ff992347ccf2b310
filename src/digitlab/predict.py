"""Labels new images with a saved model, as a Kaggle submission file."""

import csv
import io
import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from digitlab.arrays import row_blocks
from digitlab.checksums import checksum, file_digest
from digitlab.csv_text import as_text
from digitlab.data.intensity import describe
from digitlab.data.labels import checked_labels
from digitlab.data.reader import read_dataset, read_raw, to_images
from digitlab.data.sources import data_digest
from digitlab.errors import DigitlabError, unknown
from digitlab.models.transformers import Transpose
from digitlab.runner.folder import STATE, Folder, Record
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
        folder = Folder(reports, tell)
        folder.read_ledger()
        if not folder.ledger.records:
            raise DigitlabError(
                f"{reports}: no report here. Run `digitlab build`, or set --reports."
            )
        model = model or _most_accurate(folder, probabilities)
        saved, trained_on = _current_model(folder, model)
    _require_ours(out, reports)

    if probabilities and not hasattr(saved.pipeline, "predict_proba"):
        raise DigitlabError(f"the {model} model gives no probabilities. Leave --model out.")

    with blamed(given):
        settings = Settings.pick({key: entry.value for key, entry in given.items()})
        frame = (
            replace(saved.frame, prepare=settings.prepare) if "prepare" in given else saved.frame
        )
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

    if raw.files is not None and len(x) <= FEW:
        for file, label in zip(raw.files, labels, strict=False):
            tell(f"{file}: {label}")
    read_as = f"{x.side}×{x.side}, " + (
        "prepared" if raw.prepared else f"pixels {describe(pixel_range)}"
    )
    read_as += f", leaving out {', '.join(raw.left_out)}" if raw.left_out else ""
    tell(
        f"Labelled {len(x):,} image{'s' * (len(x) != 1)} ({read_as}) with the {model} model"
        f"{f', trained on {trained_on}' if trained_on else ''}: {out}"
    )
    with suppress(DigitlabError):  # an empty or unusable column of labels is no fault here
        truth: Any = [] if raw.labels is None else checked_labels(images, raw).astype(str)
        if len(truth) and np.isin(truth, pipeline.classes_.astype(str)).mean() > 0.5:
            n_right = np.sum(truth == np.array(labels, str))
            tell(
                f"Accuracy: {n_right / len(x):.2%} ({n_right:,} of "
                f"{len(x):,}), by {raw.label_source}"
            )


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
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)


def _most_accurate(folder: Folder, with_probabilities: bool) -> str:
    """By the held-out accuracy on the summary."""
    ranked = []
    for section, record in folder.ledger.records.items():
        if record.current and record.k is None:
            with suppress(OSError, ValueError):
                results = json.loads((folder.root / f"results/{section}.json").read_bytes())
                ranked += [
                    (entry["accuracy"], entry["model"])
                    for entry in results.get("classifiers", [])
                    if not with_probabilities
                    or entry.get("probabilities", entry["model"] == "multinomial")
                ]
    if not ranked:
        kind = "model that gives probabilities" if with_probabilities else "model"
        raise DigitlabError(
            f"{folder.root}: it has no {kind}, or all are out of date. Run `digitlab build`."
        )
    return str(max(ranked)[1])


def _current_model(folder: Folder, name: str) -> tuple[SavedModel, str]:
    """With the name of its data. Checksums take the place of a lock, so nothing is written."""
    models = {
        Path(path).stem: (section, record)
        for section, record in folder.ledger.records.items()
        for path in record.files
        if path.startswith("models/")
    }
    if name not in models:
        raise DigitlabError(
            f"{folder.root}: the last build has no model {name!r}. "
            f"It has: {', '.join(sorted(models)) or 'none'}."
        )
    (section, record), path = models[name], folder.root / f"models/{name}.npz"
    contents = []
    for part in f"models/{name}.npz", f"results/{section}.json":
        contents.append(
            (folder.root / part).read_bytes() if (folder.root / part).is_file() else b""
        )
        if not record.current or checksum(contents[-1]) != record.files[part]:
            raise DigitlabError(
                f"{path}: this model is out of date or damaged. Run `digitlab build`."
            )

    results = json.loads(contents[1])
    trained_on = results.get("data", {}).get("name", "the section's own data")
    if _data_has_changed(folder.root, record, results):
        raise DigitlabError(
            f"the {name} model was trained on {trained_on}, and those data have changed since. "
            f"Run `digitlab build`. To use the old model all the same, give --model {path}"
        )
    return SavedModel.read(path, contents[0]), trained_on


def _data_has_changed(reports: Path, record: Record, results: dict[str, Any]) -> bool:
    """False if the data are not here to compare, as in a report that was shared."""
    if results["settings"].get("dataset", "mnist") == "mnist" or "data" not in results:
        return False
    path = Path(results["settings"]["dataset"])
    with suppress(OSError):
        noted = Path(os.fsdecode(private_note(str(reports.resolve()), record.data).read_bytes()))
        path = noted if noted.exists() else path
    if not path.exists():
        return False
    keys = set(READING) & results["settings"].keys()
    if (labels := results["settings"].get("labels")) and not Path(labels).exists():
        return False
    with suppress(DigitlabError):
        settings = Settings.pick(
            {key: results["settings"][key] for key in keys} | {"dataset": str(path)}
        )
        # Other bytes may hold the same images.
        same_bytes = data_digest(settings) == record.data
        return (
            not same_bytes
            and read_dataset(settings).reading.checksum != results["data"]["checksum"]
        )
    return True

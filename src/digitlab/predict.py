"""Labels new images with a saved model, as a Kaggle submission file."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from digitlab.checksums import checksum, file_digest
from digitlab.data.intensity import describe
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


def predict(
    images: Path,
    out: Path,
    model: str,
    reports: Path,
    assignments: Sequence[str],
    tell: Callable[[str], None],
) -> None:
    """`model` is the name of one in `reports`, or the path of a .npz file."""
    given = parse_assignments(assignments)
    for key, entry in given.items():
        if key not in SETTINGS:
            raise DigitlabError(f"{entry.origin}: {unknown('setting for predict', key, SETTINGS)}")
    if model.lower().endswith(".npz"):
        saved = SavedModel.read(Path(model))
        trained_on = saved.trained_on
    else:
        saved, trained_on = _current_model(Folder(reports, tell), model)
    _require_ours(out, reports)

    with blamed(given):
        settings = Settings.pick({key: entry.value for key, entry in given.items()})
        raw = read_raw(images, settings, labelled=False)
        x, pixel_range = to_images(images, raw, settings, saved.trained)
    if x.side != saved.side:
        raise DigitlabError(
            f"{images}: these images are {x.side}×{x.side}, but the model was trained on "
            f"{saved.side}×{saved.side}."
        )
    overruled = "transpose" in given and isinstance(saved.pipeline[0], Transpose)
    labels = saved.pipeline[overruled:].predict(x)
    lines = (f"{i},{label}\n" for i, label in enumerate(labels, start=1))
    _write(out, ("ImageId,Label\n" + "".join(lines)).encode())
    read_as = f"{x.side}×{x.side}, pixels {describe(pixel_range)}"
    tell(
        f"Labelled {len(x):,} image{'s' * (len(x) != 1)} "
        f"({', leaving out '.join([read_as, *[', '.join(raw.left_out)] * bool(raw.left_out)])}) "
        f"with the {model} model{f', trained on {trained_on}' if trained_on else ''}: {out}"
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


def _current_model(folder: Folder, name: str) -> tuple[SavedModel, str]:
    """With the name of its data. Checksums take the place of a lock, so nothing is written."""
    folder.read_ledger()
    if not folder.ledger.records:
        raise DigitlabError(
            f"{folder.root}: no report here. Run `digitlab build`, or set --reports."
        )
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

"""A report's saved models, as long as they still match its settings and its data."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from digitlab.checksums import checksum
from digitlab.data.inputs import data_digest
from digitlab.data.loading import load_images
from digitlab.errors import DigitlabError
from digitlab.predict.saved import SavedModel
from digitlab.runner.folder import Folder, Record
from digitlab.runner.workspace import noted_paths
from digitlab.settings import PATHS, READING, Settings


def chosen_model(
    name: str | None, reports: Path, with_probabilities: bool
) -> tuple[str, SavedModel]:
    """`name` is that of a model in `reports`, the path of a .npz file, or None for the best."""
    if name and name.lower().endswith(".npz"):
        return name, SavedModel.read(Path(name))
    return _current_model(Folder(reports, print), name, with_probabilities)


def _current_model(
    folder: Folder, name: str | None, with_probabilities: bool
) -> tuple[str, SavedModel]:
    """Checksums take the place of a lock, so nothing is written."""
    folder.read_ledger()
    if not folder.ledger.records:
        raise DigitlabError(
            f"{folder.root}: no report here. Run `digitlab build`, or set --reports."
        )
    name = name or _most_accurate(folder, with_probabilities)
    models = {
        Path(path).stem: (section, record)
        for section, record in folder.ledger.records.items()
        for path in record.files
        if path.startswith("models/")
    }
    if name not in models:
        raise DigitlabError(
            f"{folder.root}: the last build has no model {name!r}. It has: "
            f"{', '.join(sorted(models)) or 'none'}."
        )
    (section, record), path = models[name], folder.root / f"models/{name}.npz"
    contents = []
    for part in f"models/{name}.npz", f"results/{section}.json":
        file = folder.root / part
        contents.append(file.read_bytes() if file.is_file() else b"")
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
    return name, replace(SavedModel.read(path, contents[0]), trained_on=trained_on)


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
                    if f"models/{entry['model']}.npz" in record.files
                    and (entry.get("probabilities") or not with_probabilities)
                ]
    if not ranked:
        kind = "model that gives probabilities" if with_probabilities else "model"
        raise DigitlabError(
            f"{folder.root}: it has no {kind}, or all are out of date. Run `digitlab build`."
        )
    return str(max(ranked)[1])


def _data_has_changed(reports: Path, record: Record, results: dict[str, Any]) -> bool:
    """False if the data are not here to compare, as in a report that was shared."""
    values = {
        key: value for key, value in results["settings"].items() if key in ("dataset", *READING)
    }
    paths = {key: values[key] for key in PATHS if values.get(key) and values[key] != "mnist"}
    if not paths or "data" not in results:
        return False
    noted = noted_paths(reports, str(record.data))
    paths |= {key: noted[key] for key in paths if key in noted and Path(noted[key]).exists()}
    if "corrections" in paths and not Path(paths["corrections"]).exists():  # the rest still counts
        del paths["corrections"], values["corrections"]
    if not all(Path(path).exists() for path in paths.values()):
        return False
    with suppress(DigitlabError):
        if data_digest(Settings.pick(values | paths)) == record.data:
            return False
        images, data = load_images(**values | paths), results["data"]  # other bytes, same images?
        is_corrected_anew = images.corrections_checksum != data.get("corrections_checksum")
        return images.reading.checksum != data["checksum"] or (
            "corrections" in paths and is_corrected_anew
        )
    return True

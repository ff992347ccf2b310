"""Labels new images with a model of the last build, as a Kaggle submission file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from digitlab.build.fingerprint import file_digest
from digitlab.build.folder import STATE, Folder, checksum
from digitlab.build.params import blamed, parse_assignments
from digitlab.data.intensity import describe
from digitlab.errors import DigitlabError, unknown
from digitlab.saved import SavedModel
from digitlab.settings import READING

SETTINGS = [key for key in READING if key != "class_names"]


def predict(
    images: Path,
    out: Path,
    model_name: str,
    reports: Path,
    assignments: Sequence[str],
    tell: Callable[[str], None],
) -> None:
    given = parse_assignments(assignments)
    for key, entry in given.items():
        if key not in SETTINGS:
            raise DigitlabError(f"{entry.origin}: {unknown('setting for predict', key, SETTINGS)}")
    saved = _current_model(Folder(reports, tell), model_name)
    # A file is known for an earlier prediction by its checksum.
    receipts = reports / STATE / "predictions"
    if (out.exists() or out.is_symlink()) and not (receipts / str(file_digest(out))).exists():
        raise DigitlabError(
            f"{out}: this is not a prediction from {reports}, and will not be overwritten. "
            "Move it, or choose another --out."
        )
    if not out.parent.is_dir():
        raise DigitlabError(f"{out}: the folder {out.parent} does not exist.")

    with blamed(given):
        x, pixel_range = saved.read_images(images, {key: g.value for key, g in given.items()})
    lines = (f"{i},{label}\n" for i, label in enumerate(saved.predict(x), start=1))
    content = ("ImageId,Label\n" + "".join(lines)).encode()
    receipts.mkdir(exist_ok=True)
    (receipts / checksum(content)).touch()
    partial = out.with_name(f".digitlab-{checksum(content)[:16]}")
    try:
        partial.write_bytes(content)
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
    tell(
        f"Labelled {len(x):,} images ({x.side}×{x.side}, pixels {describe(pixel_range)}) "
        f"with the {model_name} model: {out}"
    )


def _current_model(folder: Folder, name: str) -> SavedModel:
    if not folder.state.is_dir():
        raise DigitlabError(
            f"{folder.root}: no report here. Run `digitlab build`, or set --reports."
        )
    with folder.locked():
        models = {
            Path(path).stem: record
            for record in folder.ledger.records.values()
            for path in record.files
            if path.startswith("models/")
        }
        if name not in models:
            raise DigitlabError(
                f"{folder.root}: the last build has no model {name!r}. "
                f"It has: {', '.join(sorted(models)) or 'none'}."
            )
        path = f"models/{name}.npz"
        if not models[name].current or file_digest(folder.root / path) != models[name].files[path]:
            raise DigitlabError(
                f"{folder.root / path}: this model is out of date or damaged. Run `digitlab build`."
            )
        return SavedModel.read(folder.root / path)

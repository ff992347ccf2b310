"""Which files a `dataset` setting stands for. Light enough to run on every build."""

import re
from pathlib import Path

from digitlab.checksums import digest, file_digest
from digitlab.errors import DigitlabError, SettingError
from digitlab.settings import Settings

MNIST = Path(__file__).with_name("mnist")

IDX_NAME = re.compile(
    r"(?P<prefix>.*?)(?P<part>train|t10k|test)?[-_.]?(?P<kind>images|labels)"
    r"[-_.]idx\d[-_.]ubyte(\.gz)?",
    re.IGNORECASE,
)


def locate(dataset: str) -> Path:
    """Jupyter runs a notebook in notebooks/, and a build in the folder above. Both get one file."""
    path = MNIST if dataset == "mnist" else Path(dataset).expanduser()
    if Path.cwd().name == "notebooks" and (".." / path).exists():
        return ".." / path
    if not path.exists():
        raise SettingError(
            "dataset", f"dataset must be mnist or a path, but {path} does not exist."
        )
    return path


def public_name(dataset: str) -> str:
    """The setting as a page may show it: a path from the project folder, or a bare name."""
    path = Path(dataset).expanduser()
    if not path.is_absolute():
        return dataset
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name


def is_idx(path: Path) -> bool:
    return path.is_dir() or bool(IDX_NAME.fullmatch(path.name))


def idx_parts(path: Path) -> dict[str, dict[str, Path]]:
    """The files of one IDX data set, by part (train, test) and kind (images, labels).

    `path` is their folder or, where that holds several data sets, any one of the files.
    """
    named = None if path.is_dir() else IDX_NAME.fullmatch(path.name)
    sets: dict[str, dict[str, dict[str, Path]]] = {}
    # In sorted order an unpacked file comes before its .gz, and stands for both.
    for file in sorted((path.parent if named else path).iterdir()):
        match = IDX_NAME.fullmatch(file.name)
        if match and file.is_file() and not file.name.startswith("."):
            part = "test" if (match["part"] or "").lower() in ("t10k", "test") else "train"
            files = sets.setdefault(match["prefix"], {}).setdefault(part, {})
            files.setdefault(match["kind"].lower(), file)
    if named:
        sets = {prefix: parts for prefix, parts in sets.items() if prefix == named["prefix"]}
    if not sets:
        raise DigitlabError(
            f"{path}: no IDX files here, such as train-images-idx3-ubyte.gz. "
            "For a CSV or .npz file, give the file itself."
        )
    if len(sets) > 1:
        raise DigitlabError(
            f"{path}: this folder holds several data sets ({', '.join(map(repr, sets))}). "
            "Give one file of the set that you want."
        )
    (parts,) = sets.values()
    return {part: parts[part] for part in ("train", "test") if part in parts}


def files_of(settings: Settings) -> list[Path]:
    path = locate(settings.dataset)
    if is_idx(path):
        return [file for files in idx_parts(path).values() for file in files.values()]
    return [path]


def data_digest(settings: Settings) -> str:
    return digest([(file.name, file_digest(file)) for file in files_of(settings)])

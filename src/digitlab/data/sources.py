"""Which files a `dataset` setting stands for. Light enough to run on every build."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import cast

from digitlab.checksums import digest, file_digest
from digitlab.data.files import PICTURE, first_bytes, is_picture, kind_of
from digitlab.errors import DigitlabError, SettingError
from digitlab.settings import Settings

MNIST = Path(__file__).with_name("mnist")

MAX_LIST_COLUMNS = 69  # in a table of picture files, with a one-hot column for every class

IDX_NAME = re.compile(
    r"(?P<prefix>.*?)(train|t10k|test)?[-_.]?(images|labels)[-_.]idx\d[-_.](ubyte|int)(\.\w+)?",
    re.I,
)


def locate(dataset: str, key: str = "dataset") -> Path:
    """Jupyter runs a notebook in notebooks/, and a build in the folder above. Both get one file."""
    path = MNIST if dataset == "mnist" else Path(dataset).expanduser()
    if Path.cwd().name == "notebooks" and (".." / path).exists():
        return ".." / path
    if key == "labels" and path.is_dir():
        raise SettingError(key, f"labels must be a file, but {path} is a folder.")
    if not path.exists():
        allowed = "mnist or a path" if key == "dataset" else "a path"
        raise SettingError(key, f"{key} must be {allowed}, but {path} does not exist.")
    return path


def public_name(dataset: str) -> str:
    """The setting as a page may show it: a path from the project folder, or a bare name."""
    path = Path(dataset).expanduser()
    if not path.is_absolute():
        return dataset
    return str(path.relative_to(Path.cwd())) if path.is_relative_to(Path.cwd()) else path.name


def idx_files(path: Path) -> list[Path]:
    """The files of the IDX data set in a folder, or of the one that a file belongs to.

    Their content shows what they are. Their names only tell one data set from another.
    """
    folder = path if path.is_dir() else path.parent
    near = [f for f in sorted(folder.glob("[!.]*")) if f.is_file() and not is_picture(f)]
    if path.is_dir() and not any(map(_is_idx, near)):  # as torchvision keeps them, in raw/
        near += filter(Path.is_file, sorted(folder.glob("[!.]*/[!.]*-ubyte*")))
    sets: dict[str, list[Path]] = {}
    for file in near:
        if match := IDX_NAME.fullmatch(file.name):
            sets.setdefault(match["prefix"], []).append(file)
    found = [files for files in sets.values() if path.is_dir() or path in files]
    if len(found) > 1:
        raise DigitlabError(
            f"{path}: this folder holds several data sets ({', '.join(map(repr, sets))}). "
            "Give one file of the set that you want."
        )
    files = (
        found[0] if found else [f for f in near if _is_idx(f) and not IDX_NAME.fullmatch(f.name)]
    )
    # In sorted order an unpacked file comes before its .gz, and stands for both.
    return sorted({re.sub(r"\.(gz|xz|bz2)$|\W", "", f.name): f for f in reversed(files)}.values())


def _is_idx(path: Path) -> bool:
    with suppress(DigitlabError, OSError):
        return kind_of(path) == "idx"
    return False


def pictures_in(folder: Path) -> tuple[list[Path], int]:
    """In the order in which people number them, and the count of other files, which are skipped."""
    found, n_skipped, seen = list[Path](), 0, set[str]()
    for parent, folders, names in os.walk(folder, followlinks=True):
        looped = (real := os.path.realpath(parent)) in seen
        seen.add(real)
        folders[:] = [
            name for name in folders if not (looped or name.startswith((".", "__MACOSX")))
        ]
        here = [Path(parent, n) for n in names if is_picture(n) and n[0] != "." and not looped]
        found, n_skipped = found + here, n_skipped + len(names) - len(here)
    return sorted(found, key=_numbered), n_skipped


def _numbered(path: Path) -> list[str]:
    padded = (re.sub(r"\d+", lambda digits: digits[0].zfill(20), part) for part in path.parts)
    return [*padded, str(path)]


def kind_of_dataset(path: Path) -> str:
    """A file's `kind_of`, or folder, or list: a table with the names of picture files."""
    if path.is_dir():
        return "idx" if idx_files(path) else "folder"
    kind = "idx" if IDX_NAME.fullmatch(path.name) else kind_of(path)
    lines = first_bytes(path).decode(errors="replace").splitlines()[:9] if kind == "text" else []
    if kind == "parquet":
        from digitlab.data.readers.parquet import first_rows

        lines = first_rows(path, MAX_LIST_COLUMNS)
    return "list" if _lists_pictures(lines) else kind


def _lists_pictures(lines: list[str]) -> bool:
    """Do they name picture files, and hold no images of their own?"""
    rows = [re.split(r"\s*[,;\t]\s*", line.strip()) for line in lines]
    # One-hot labels take many columns, but few that are not 0.
    one_hot = rows[1:] and all(
        16 < len(r) <= min(MAX_LIST_COLUMNS, r.count("0") + 3) for r in rows[1:]
    )
    narrow = one_hot or all(len(row) <= 16 and len(" ".join(row).split()) < 56 for row in rows)
    return bool(narrow and re.search(PICTURE + r"\b", " ".join(lines), re.IGNORECASE))


def files_of(settings: Settings) -> list[Path]:
    path = locate(settings.dataset)
    labels = [locate(settings.labels, "labels")] if settings.labels else []
    match kind_of_dataset(path):
        case "idx":
            return idx_files(path) + labels
        case "folder":
            return pictures_in(path)[0] + labels
        case "list":
            from digitlab.data.readers import read_list

            return [path, *cast(list[Path], read_list(path).pictures), *labels]
    return [path, *labels]


def data_digest(settings: Settings) -> str:
    """Of the files' bytes; but of pictures, which may be many gigabytes, their sizes and dates."""

    def state(file: Path) -> object:
        if is_picture(file):
            return str(file), (stat := file.stat()).st_size, stat.st_mtime_ns, stat.st_ctime_ns
        return file.name, file_digest(file)

    return digest(list(map(state, files_of(settings))))

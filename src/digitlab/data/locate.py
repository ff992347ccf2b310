"""Step 1: which files a path stands for. Light enough to run on every build."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from digitlab.data.files import kind_of, names_pictures, pictures_in
from digitlab.data.names import IDX_FILE, SHARD, is_picture, part_of
from digitlab.errors import DigitlabError, SettingError
from digitlab.phrases import count

MNIST = Path(__file__).with_name("mnist")


@dataclass(frozen=True)
class Located:
    path: Path  # as it was given, for messages
    kind: str  # of the files: one of `files.KINDS`, or npz or text
    files: list[Path]  # shards are in the order of their parts
    is_list: bool = False  # whether it is a table of the names of picture files
    left_out: list[str] = field(default_factory=list)
    remark: str = ""


def path_of(setting: str, key: str = "dataset") -> Path:
    """Jupyter runs a notebook in notebooks/, and a build in the folder above. Both get one file."""
    path = MNIST if (key, setting) == ("dataset", "mnist") else Path(setting).expanduser()
    if Path.cwd().name == "notebooks" and (".." / path).exists():
        return ".." / path
    if key != "dataset" and path.is_dir():
        raise SettingError(key, f"{key} must be a file, but {path} is a folder.")
    if not path.exists():
        allowed = "mnist or a path" if key == "dataset" else "a path"
        raise SettingError(key, f"{key} must be {allowed}, but {path} does not exist.")
    return path


def locate(path: Path) -> Located:
    """A file, or what a folder holds: IDX files, Hugging Face's shards, or else pictures."""
    if not path.is_dir():
        kind, remark = kind_of(path), _missing_shards([path])
        return Located(path, kind, [path], names_pictures(path, kind), remark=remark)
    if files := _idx_files(path):
        return Located(path, "idx", files)
    pictures, others, n_hidden_folders = pictures_in(path)
    if shards := [file for file in others if SHARD.fullmatch(file.name)]:
        return _shards(path, shards)
    if not pictures:
        example = f" It holds {others[0].relative_to(path)}." if others else ""
        raise DigitlabError(
            f"{path}: no pictures, IDX files or Parquet shards here.{example} For any other kind "
            "of data, give the file itself."
        )
    skipped = {"hidden or other file": len(others), "hidden or thumbnail folder": n_hidden_folders}
    left_out = [count(n, what) for what, n in skipped.items() if n]
    return Located(path, "picture", pictures, left_out=left_out)


def locate_dataset(dataset: str) -> Located:
    """As `locate`, but any one file of an IDX set stands for the whole set."""
    located = locate(path := path_of(dataset))
    return Located(path, "idx", _idx_files(path)) if located.kind == "idx" else located


def _idx_files(path: Path) -> list[Path]:
    """The files of the IDX data set in a folder, or of the one that a file belongs to.

    Their content shows what they are. Their names only tell one data set from another.
    """
    folder = path if path.is_dir() else path.parent
    near = [f for f in sorted(folder.glob("[!.]*")) if f.is_file() and not is_picture(f)]
    if path.is_dir() and not any(map(_is_idx, near)):  # as torchvision keeps them, in raw/
        near += filter(Path.is_file, sorted(folder.glob("[!.]*/[!.]*-ubyte*")))
    sets: dict[str, list[Path]] = {}
    for file in near:
        if match := IDX_FILE.fullmatch(file.name):
            sets.setdefault(match["prefix"], []).append(file)
    found = [files for files in sets.values() if path.is_dir() or path in files]
    if len(found) > 1:
        raise DigitlabError(
            f"{path}: this folder holds several data sets ({', '.join(map(repr, sets))}). "
            "Give one file of the set that you want."
        )
    unnamed = (file for file in near if _is_idx(file) and not IDX_FILE.fullmatch(file.name))
    files = found[0] if found else list(unnamed)
    # In sorted order an unpacked file comes before its .gz, and stands for both.
    return sorted({re.sub(r"\.(gz|xz|bz2)$|\W", "", f.name): f for f in reversed(files)}.values())


def _is_idx(path: Path) -> bool:
    with suppress(DigitlabError, OSError):
        return kind_of(path) == "idx"
    return False


def _shards(folder: Path, shards: list[Path]) -> Located:
    if len(homes := sorted({file.parent for file in shards})) > 1:
        raise DigitlabError(
            f"{folder}: it holds several data sets ({homes[0]}, {homes[1]}). Give one's folder."
        )
    named = filter(None, (SHARD.fullmatch(file.name) for file in shards))
    splits = [split for split, _ in {(name["split"], name["total"]) for name in named}]
    if twice := [split for split in splits if splits.count(split) > 1]:
        raise DigitlabError(f"{folder}: it holds two sets of {twice[0]} shards. Remove the older.")
    parts = {file: part_of(file.name.partition("-")[0]) for file in sorted(shards)}
    # Beside train and test, a split such as "extra" belongs to neither.
    files = [file for file in parts if parts[file] is not None] or list(parts)
    files.sort(key=lambda file: parts[file] or 0)
    left_out = [file.name for file in parts if file not in files]
    return Located(folder, "parquet", files, left_out=left_out, remark=_missing_shards(files))


def _missing_shards(files: list[Path]) -> str:
    named = filter(None, (SHARD.fullmatch(file.name) for file in files))
    counts = Counter((name["split"], int(name["total"])) for name in named)
    return "".join(
        f", only {n} of the {total} {split} shards"
        for (split, total), n in counts.items()
        if n < total
    )

"""Working files. They hold the user's data and paths, so none is kept in the report's folder."""

import io
import os
import shutil
import time
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from digitlab.checksums import digest
from digitlab.runner.fingerprint import source_digest, versions
from digitlab.settings import PATHS

NAME = ".digitlab-cache"
STORE_BYTES = DATA_BYTES = 300_000_000  # past which the least recently used files go


Files = dict[str, bytes]  # what one run of a section made, by path from the folder of its page


class Workspace:
    """Everything in it can be made again, so a file that cannot be written or read is no fault."""

    def __init__(self, out: Path, scratch: Path | None = None) -> None:
        """Given a `scratch` folder, it writes nowhere else."""
        self.out, self.scratch, self.opened = out, scratch, time.time()
        self.root = scratch or Path(NAME)
        if not scratch and (
            Path.cwd().is_relative_to(out.resolve()) or not os.access(".", os.W_OK)
        ):
            self.root = user_cache_path("digitlab") / digest(str(Path.cwd()))[:16]
        self.data = self.root / "data" / digest(source_digest(), versions())[:16]
        self.failed = self.root / "failed"

    def create(self) -> None:
        if not (self.root / ".gitignore").exists():
            self.root.mkdir(parents=True, exist_ok=True)
            (self.root / ".gitignore").write_bytes(b"*\n")

    def remove(self) -> None:
        for name in "data", "failed", "store":
            shutil.rmtree(self.root / name, ignore_errors=True)
        with suppress(OSError):
            (self.root / ".gitignore").unlink()
            self.root.rmdir()

    def keep(self, key: str, files: Files) -> None:
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for path, file in files.items():
                archive.writestr(path, file)
        with suppress(OSError):
            (self.root / "store").mkdir(exist_ok=True)
            (self.root / "store" / key).write_bytes(content.getvalue())

    def find(self, key: str) -> Files | None:
        """An archive's own checksums show whether it is whole."""
        path = self.root / "store" / key
        with suppress(OSError, zipfile.BadZipFile, KeyError), zipfile.ZipFile(path) as archive:
            files = {name: archive.read(name) for name in archive.namelist()}
            path.touch()
            return files
        return None

    def note_paths(self, data_digest: str, paths: Mapping[str, Path]) -> None:
        """Where the report's data are, as the report itself shows no absolute path."""
        if not self.scratch:
            places = (str(paths[key].absolute()) if key in paths else "" for key in PATHS)
            write_note(private_note(str(self.out.resolve()), data_digest), "\0".join(places))

    def trim(self) -> None:
        self._trim("store/*", STORE_BYTES, Path.unlink)
        self._trim("data/*/*", DATA_BYTES, shutil.rmtree)

    def _trim(self, pattern: str, room: int, delete: Callable[[Path], None]) -> None:
        with suppress(OSError):
            for path in sorted(self.root.glob(pattern), key=lambda path: -path.stat().st_mtime):
                room -= sum(file.stat().st_size for file in (path, *path.glob("*")))
                if room < 0 and path.stat().st_mtime < self.opened - 2:  # not in use now
                    delete(path)


def private_note(*subject: object) -> Path:
    """A file in the user's own cache, for what must outlast a project and never be published."""
    return user_cache_path("digitlab") / "notes" / digest(*subject)[:32]


def write_note(note: Path, text: str = "") -> None:
    with suppress(OSError):
        note.parent.mkdir(parents=True, exist_ok=True)
        note.write_bytes(os.fsencode(text))


def noted_paths(out: Path, data_digest: str) -> dict[str, str]:
    with suppress(OSError):
        text = os.fsdecode(private_note(str(out.resolve()), data_digest).read_bytes())
        return {key: path for key, path in zip(PATHS, text.split("\0"), strict=False) if path}
    return {}

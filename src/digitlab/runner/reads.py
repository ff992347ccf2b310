"""Which of the project's files a section imported or read, so that a change to one reruns it."""

import os
import re
import sys
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from digitlab.checksums import digest, file_digest
from digitlab.runner.project import PACKAGE

Stamp = tuple[int, int] | None


class Recorder:
    """Listens, within a kernel, to every file that Python opens and every folder that it lists."""

    def __init__(self) -> None:
        self.root = Path.cwd()
        libraries = (sysconfig.get_path(kind) for kind in ("stdlib", "purelib", "platlib"))
        self.foreign = (*libraries, str(PACKAGE) + os.sep)
        self.read: dict[str, Stamp] = {}
        self.written: set[str] = set()
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.rename":
            event, arguments = "open", (arguments[1], "w", os.O_WRONLY)
        if event not in ("open", "os.listdir", "os.scandir") or isinstance(arguments[0], int):
            return
        given = os.fsdecode(arguments[0] or ".")
        if given.startswith(self.foreign) or (name := self._name(given)) is None:
            return
        if "__pycache__" in name:
            # Python then reads the source, which is heard. Bytecode can miss a quick edit.
            raise PermissionError(given)
        if event != "open":
            if "importlib" not in sys._getframe(1).f_code.co_filename:  # not a search for modules
                self.read.setdefault(name, None)
        elif arguments[2] & (os.O_WRONLY | os.O_TRUNC):
            self.written.add(name)
        elif name not in self.written and given not in sys.path:  # nor tried as a zip of modules
            self.read.setdefault(name, stamp(Path(given)))

    def _name(self, given: str) -> str | None:
        """From the project's folder. None for a file elsewhere, or in one like .venv."""
        path = Path(os.path.abspath(given))  # noqa: PTH100 (links must stay as they are named)
        if path.is_relative_to(self.root) or given.startswith(".."):
            name = Path(os.path.relpath(path, self.root))
            hidden = name.parts[1:] and name.parts[0] != ".." and name.parts[0].startswith(".")
            return None if hidden else name.as_posix()
        return None


def stamp(path: Path) -> Stamp:
    """Shows cheaply that a file has changed."""
    with suppress(OSError, ValueError):
        if path.is_file():
            return path.stat().st_mtime_ns, path.stat().st_size
    return None


def named_files(texts: Iterable[str]) -> dict[str, Stamp]:
    """Files that the code names. Compiled libraries and shell commands read theirs unheard."""
    quoted = r"""(?<=")[^"\n]{1,200}(?=")|(?<=')[^'\n]{1,200}(?=')"""
    words = {w for text in texts for w in (*re.findall(quoted, text), *text.split(), text)}
    return {Path(word).as_posix(): found for word in words if (found := stamp(Path(word)))}


def content_digest(name: str, out: Path) -> str | None:
    """Of a file, or of the names in a folder, less those that building itself adds."""
    if not (path := Path(name)).is_dir():
        return file_digest(path)
    entries = (entry for entry in path.iterdir() if entry.resolve() != out.resolve())
    return digest(sorted(e.name for e in entries if not e.name.startswith((".", "__pycache__"))))

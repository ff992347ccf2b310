"""The output folder: a ledger of the files that builds made, and all-or-nothing updates to them."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel

from digitlab.checksums import checksum, file_digest
from digitlab.errors import DigitlabError, in_use
from digitlab.runner.signals import uninterrupted

STATE = ".digitlab"


class Record(BaseModel):
    """One run of a section."""

    fingerprint: str
    files: dict[str, str]  # path → checksum
    inputs: dict[str, str] = {}  # what the fingerprint was made from, to say which has changed
    data: str | None = None  # the checksum of its data set's files
    k: int | str | None = None  # of the digit folder that it is in
    current: bool = True  # whole, and made from the inputs of the last build


class Ledger(BaseModel):
    format: int = 1
    records: dict[str, Record] = {}
    # path → checksums. A file has two while it is being replaced, in case the build is killed.
    owned: dict[str, list[str]] = {}

    @property
    def digits(self) -> list[int | str]:
        """Those that have folders."""
        found = {record.k for record in self.records.values() if record.k is not None}
        return sorted(found, key=lambda k: (isinstance(k, str), k))


class Folder:
    def __init__(self, root: Path, tell: Callable[[str], None]) -> None:
        self.root, self.state, self.tell = root, root / STATE, tell
        self.ledger = Ledger()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One command at a time. The system frees the lock if its holder is killed."""
        if self.root.exists() and not self.root.is_dir():
            raise DigitlabError(f"{self.root}: this is a file, not a folder for a report.")
        lock, marker = FileLock(self.state / "lock"), self.state / "made-by-digitlab"
        if any(self.state.glob("*")) and not marker.exists():
            raise DigitlabError(f"{self.state}: digitlab did not make this. Choose another --out.")
        self.state.mkdir(parents=True, exist_ok=True)
        if not marker.exists():
            marker.touch()
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self.tell(f"Waiting for another build into {self.root} to finish")
            lock.acquire()
        try:
            self.read_ledger()
            for folder in self.state.glob("*/"):  # the report is shared, so none may be left here
                shutil.rmtree(folder, ignore_errors=True)
            yield
        finally:
            lock.release()

    def damaged(self, record: Record) -> set[str]:
        """The record's files that are missing or altered."""
        return {path for path, sha in record.files.items() if file_digest(self.root / path) != sha}

    def refuse_foreign(self, paths: Iterable[str]) -> None:
        for path in paths:
            target = self.root / path
            foreign = path not in self.ledger.owned or not target.is_file()
            blockers = [target] if foreign and (target.exists() or target.is_symlink()) else []
            blockers += [parent for parent in target.parents if parent.is_file()]
            if blockers:
                raise DigitlabError(
                    f"{blockers[0]}: digitlab did not make this, and will not overwrite it. "
                    "Move it, or choose another --out."
                )

    def publish(self, files: Mapping[str, bytes], records: dict[str, Record]) -> None:
        """Make the folder hold `files` and the records' files, and none that are left over.

        All is written aside first, so a full disk changes nothing. Only renames follow, and if
        one fails they are all undone.
        """
        sums = {path: checksum(content) for path, content in files.items()}
        changed = [path for path, sha in sums.items() if file_digest(self.root / path) != sha]
        self.refuse_foreign(files)
        old = self.ledger
        kept = {p: old.owned[p] for r in records.values() for p in r.files if p in old.owned}
        new = Ledger(records=records, owned=kept | {path: [sha] for path, sha in sums.items()})
        if new == old and not changed:
            return
        both = old.owned | {path: [*old.owned.get(path, []), sums[path]] for path in changed}
        with self._scratch() as scratch:
            (scratch / "both").write_bytes(_encoded(Ledger(records=old.records, owned=both)))
            (scratch / "new").write_bytes(_encoded(new))
            renames, edits = [], []
            for i, path in enumerate([*changed, *sorted(old.owned.keys() - new.owned.keys())]):
                target = self.root / path
                if aside := self._aside_if_edited(path):
                    edits.append((target, aside))
                if target.is_file():
                    renames.append((target, aside or scratch / f"old-{i}"))
                if path in files:
                    (scratch / str(i)).write_bytes(files[path])
                    target.parent.mkdir(parents=True, exist_ok=True)
                    renames.append((scratch / str(i), target))
            with uninterrupted():
                (scratch / "both").replace(self.state / "ledger.json")
                _rename_all_or_none(renames)
                (scratch / "new").replace(self.state / "ledger.json")
                self._remove_empty_folders(old.owned)
        for target, aside in edits:
            self._tell_kept(target, aside)
        self.ledger = new

    def clean(self) -> None:
        for path in self.ledger.owned:
            if aside := self._aside_if_edited(path):
                self._tell_kept(self.root / path, (self.root / path).rename(aside))
            elif (self.root / path).is_file():
                (self.root / path).unlink()
        self._remove_empty_folders(self.ledger.owned)
        # The lock file stays, for any build that is waiting on it.
        (self.state / "ledger.json").unlink(missing_ok=True)

    @contextmanager
    def _scratch(self) -> Iterator[Path]:
        scratch = self.state / "scratch"
        scratch.mkdir(exist_ok=True)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch)

    def _aside_if_edited(self, path: str) -> Path | None:
        """Where to keep a file that is no longer as it was built."""
        target, ours = self.root / path, self.ledger.owned.get(path, [])
        if file_digest(target) in (None, *ours):
            return None
        names = (target.with_stem(f"{target.stem}.edited-{i}") for i in count(1))
        return next(name for name in names if not name.exists())

    def _tell_kept(self, target: Path, aside: Path) -> None:
        self.tell(f"{target} was changed after it was built. That version is now {aside.name}")

    def _remove_empty_folders(self, paths: Iterable[str]) -> None:
        folders = {folder for path in paths for folder in Path(path).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):
                (self.root / folder).rmdir()

    def read_ledger(self) -> None:
        path = self.state / "ledger.json"
        try:
            self.ledger = (
                Ledger.model_validate_json(path.read_bytes()) if path.exists() else Ledger()
            )
            if any(Path(p).is_absolute() or ".." in Path(p).parts for p in self.ledger.owned):
                raise ValueError("a path leads out of the folder")
            for key, record in self.ledger.records.items():
                if record.k is None and "/" in key:  # a ledger need not have it
                    record.k = int(key.partition("/")[0].removeprefix("digit-"))
        except ValueError:
            raise DigitlabError(
                f"{path}: the record of earlier builds is damaged. Move {self.root} away."
            ) from None


def _rename_all_or_none(renames: list[tuple[Path, Path]]) -> None:
    for n_done, (source, destination) in enumerate(renames):
        try:
            source.replace(destination)
        except OSError as error:
            for back, moved in reversed(renames[:n_done]):
                moved.replace(back)
            raise in_use(destination if STATE in source.parts else source, error) from None


def _encoded(ledger: Ledger) -> bytes:
    return json.dumps(ledger.model_dump(), indent=1, sort_keys=True).encode()

"""The pages that a report can hold, each with its settings and the fingerprint of its inputs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from digitlab.checksums import Stamp, digest, file_digest, stamp
from digitlab.data.inputs import data_digest, files_of, public_name
from digitlab.data.locate import path_of
from digitlab.data.names import is_picture
from digitlab.errors import SettingError
from digitlab.runner.declared import declared_checksums, matching, shown_pictures
from digitlab.runner.fingerprint import source_digest, versions
from digitlab.runner.params import Choice, Params, blamed
from digitlab.runner.project import Section
from digitlab.settings import PATHS

UNTAGGED = "k is assigned, but no cell has the tag `parameters`, so no setting can change it"


def _slug(k: object) -> str:
    """Any label must make a safe name, and one of its own where a and A name the same folder."""
    plain = re.sub(r"[^A-Za-z0-9-]", "", str(k))
    return f"digit-{plain}" if plain.upper() == str(k) else f"digit-{plain}-{digest(k)[:6]}"


@dataclass(frozen=True)
class Job:
    section: Section
    choice: Choice
    k: int | str | None  # of its digit folder; None in the report's own folder
    data_digest: str | None
    declared: dict[str, str]  # the checksum of each pattern among its notebook's inputs

    @property
    def folder(self) -> str:
        return "" if self.k is None else f"{_slug(self.k)}/"

    @property
    def download_stem(self) -> str:
        """What the names of its downloads start with."""
        k = self.choice.injected.get("k") if self.data_digest else None
        return self.section.name + ("" if k is None else f"-{_slug(k)}")

    @property
    def key(self) -> str:
        return self.folder + self.section.name

    @property
    def results_path(self) -> str:
        return f"{self.folder}results/{self.section.name}.json"

    @property
    def notebook_path(self) -> str:
        return f"{self.folder}notebooks/{self.section.name}.ipynb"

    @cached_property
    def inputs(self) -> dict[str, str]:
        """A checksum for each thing that its page depends on, by the name that a build gives it."""
        section, libraries = self.section, dict(versions())
        pictures = (p for text in section.markdown for p in shown_pictures(section, text).values())
        parts: dict[str, Any] = {
            "digitlab": [libraries.pop("digitlab"), source_digest()],
            **{f"setting {key}": value for key, value in self.choice.values.items()},
            "the notebook": [section.name, section.cells, section.is_edited, section.built_in],
            "a picture": list(map(file_digest, pictures)),
            "the data": self.data_digest,
            "a library": libraries,
        }
        return {name: digest(part)[:20] for name, part in (parts | self.declared).items()}

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.inputs)

    @property
    def has_same_declared_files(self) -> bool:
        """As when it was planned."""
        return declared_checksums(self.section) == self.declared

    @property
    def remarks(self) -> list[str]:
        empty = [pattern for pattern in self.declared if not matching(pattern)]
        missing = [f"no file matches {pattern}, among its inputs" for pattern in empty]
        return self.choice.remarks + [UNTAGGED] * self.section.untagged + missing

    def provenance(self, data_checksum: str | None) -> dict[str, Any]:
        """What identifies its results, besides its settings."""
        return {
            "notebook": self.section.code_checksum,
            "edited": self.section.is_edited,
            "data": data_checksum,
            "inputs": {public_name(pattern): sha for pattern, sha in self.declared.items()},
            "source": source_digest(),
            "versions": versions(),
        }

    @property
    def paths(self) -> dict[str, Path]:
        """Its data set, and any files of labels and corrections, by their settings."""
        given = self.choice.settings.model_dump(include=set(PATHS), exclude_none=True)
        return {key: path_of(path, key) for key, path in given.items()}

    @property
    def public_settings(self) -> dict[str, Any]:
        values = self.choice.values
        paths = [key for key in PATHS if self.data_digest and values[key]]
        return values | {key: public_name(values[key]) for key in paths}


class Planner:
    """Looks at each input once, however many sections have it."""

    def __init__(self, sections: list[Section], params: Params, out: Path) -> None:
        self.sections, self.params, self.out = sections, params, out
        self._declared: dict[str, dict[str, str]] = {}
        self._watched: list[Path] = []
        self._data: dict[str, tuple[dict[Path, Stamp], str]] = {}

    def main_jobs(self) -> list[Job]:
        return [self._job(section, None) for section in self.sections]

    def digit_jobs(self, labels: Iterable[int | str]) -> list[Job]:
        uses_k = [s for s in self.sections if "k" in s.keys and "k" not in s.own_keys]
        return [self._job(section, k) for k in labels for section in uses_k]

    def known_inputs(self) -> dict[Path, Stamp]:
        """For the watch: data and declared files, and the folders that may gain some."""
        planned = {path: seen for stamps, _ in self._data.values() for path, seen in stamps.items()}
        return {p.resolve(): planned.get(p.absolute()) or stamp(p) for p in self._watched}

    def data_has_changed(self, job: Job) -> bool:
        """Since the job was planned."""
        return any(stamp(path) != seen for path, seen in self.data_files(job).items())

    def data_files(self, job: Job) -> dict[Path, Stamp]:
        return self._data[_data_key(job.choice)][0] if job.data_digest else {}

    def _job(self, section: Section, k: int | str | None) -> Job:
        choice, data = self.params.choose(section, k), None
        if section.name not in self._declared:
            for pattern in section.inputs or []:
                start = Path(pattern).expanduser()
                self._watch(matching(pattern), may_grow=not start.is_file())
                self._watched.append(
                    next(path for path in (start, *start.parents) if path.exists())
                )
            self._declared[section.name] = declared_checksums(section)
        if "dataset" in choice.injected and "dataset" not in section.own_keys:
            if (key := _data_key(choice)) not in self._data:
                with blamed(choice.given):
                    self._refuse_corrections_in_report(choice.settings.corrections)
                    files = files_of(choice.settings)
                    stamps = {path.absolute(): stamp(path) for path in files}
                    self._data[key] = stamps, data_digest(choice.settings)
                self._watch(files, is_picture(files[0]))
            data = self._data[key][1]
        return Job(section, choice, k, data, self._declared[section.name])

    def _watch(self, files: list[Path], may_grow: bool) -> None:
        self._watched += files
        if may_grow:  # a file may be added beside these, or a class's folder beside theirs
            parents = {file.parent for file in files}
            self._watched += parents | ({p.parent for p in parents} if len(parents) > 1 else set())

    def _refuse_corrections_in_report(self, path: str | None) -> None:
        tables = (self.out / "tables").resolve()
        if path and path_of(path, "corrections").resolve().is_relative_to(tables):
            raise SettingError(
                "corrections",
                f"corrections is {path}, which a build replaces. Copy it out of {self.out}.",
            )


def _data_key(choice: Choice) -> str:
    return choice.settings.model_dump_json(include=set(PATHS))

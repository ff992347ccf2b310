"""The pages that a report can hold, each with its settings and the fingerprint of its inputs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from digitlab.checksums import digest
from digitlab.data.inputs import data_digest, files_of, public_name
from digitlab.data.locate import path_of
from digitlab.errors import SettingError
from digitlab.runner.fingerprint import code_digest
from digitlab.runner.params import Choice, Params, blamed
from digitlab.runner.project import Section
from digitlab.runner.reads import Stamp, content_digest, stamp
from digitlab.settings import PATHS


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
    def fingerprint(self) -> str:
        inputs = self.section.name, self.section.cells, self.choice.values, self.data_digest
        return digest(*inputs, code_digest())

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
        self.content_digest = cache(lambda name: content_digest(name, out))
        self._data: dict[str, tuple[dict[Path, Stamp], str]] = {}

    def main_jobs(self) -> list[Job]:
        return [self._job(section, None) for section in self.sections]

    def digit_jobs(self, labels: Iterable[int | str]) -> list[Job]:
        own = self.params.own
        uses_k = [s for s in self.sections if "k" in s.keys and "k" not in own[s.name]]
        return [self._job(section, k) for k in labels for section in uses_k]

    def are_unchanged(self, reads: Mapping[str, str | None]) -> bool:
        return all(self.content_digest(name) == sha for name, sha in reads.items())

    def data_has_changed(self, job: Job) -> bool:
        """Since the job was planned."""
        return any(stamp(path) != seen for path, seen in self.data_files(job).items())

    def is_data(self, job: Job, name: str) -> bool:
        """The job's fingerprint covers its data, by their bytes and not their place."""
        return Path(name).absolute() in self.data_files(job)

    def data_files(self, job: Job) -> dict[Path, Stamp]:
        return self._data[_data_key(job.choice)][0] if job.data_digest else {}

    def _job(self, section: Section, k: int | str | None) -> Job:
        choice = self.params.choose(section, k)
        if "dataset" not in choice.injected or "dataset" in self.params.own[section.name]:
            return Job(section, choice, k, None)
        if (dataset := _data_key(choice)) not in self._data:
            with blamed(choice.given):
                self._refuse_corrections_in_report(choice.settings.corrections)
                stamps = {path.absolute(): stamp(path) for path in files_of(choice.settings)}
                self._data[dataset] = stamps, data_digest(choice.settings)
        return Job(section, choice, k, self._data[dataset][1])

    def _refuse_corrections_in_report(self, path: str | None) -> None:
        if path and path_of(path, "corrections").resolve().is_relative_to(
            (self.out / "tables").resolve()
        ):
            raise SettingError(
                "corrections",
                f"corrections is {path}, which a build replaces. Copy it out of {self.out}.",
            )


def _data_key(choice: Choice) -> str:
    return choice.settings.model_dump_json(include=set(PATHS))

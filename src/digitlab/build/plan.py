"""The pages that a report can hold, each with its settings and the fingerprint of its inputs."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from digitlab.build.fingerprint import code_digest, data_digest, digest
from digitlab.build.params import Choice, Params, blamed
from digitlab.build.project import Section
from digitlab.data.sources import public_name

DIGIT_FOLDER = "digit-{}/"


@dataclass(frozen=True)
class Job:
    section: Section
    choice: Choice
    k: int | None  # of its digit folder; None in the report's own folder
    data_digest: str | None

    @property
    def folder(self) -> str:
        return "" if self.k is None else DIGIT_FOLDER.format(self.k)

    @property
    def key(self) -> str:
        return self.folder + self.section.name

    @property
    def results_path(self) -> str:
        return f"{self.folder}results/{self.section.name}.json"

    @property
    def notebook_path(self) -> str:
        return f"{self.folder}notebooks/{self.section.name}.ipynb"

    @property
    def article_path(self) -> str:
        """The page without its frame, which is put round it anew by every build."""
        return f".digitlab/articles/{self.key}.html"

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.section.cells, self.choice.values, self.data_digest, code_digest())

    @property
    def public_settings(self) -> dict[str, Any]:
        values = self.choice.values
        return values | ({"dataset": public_name(values["dataset"])} if "dataset" in values else {})


class Planner:
    def __init__(self, sections: list[Section], params: Params) -> None:
        self.sections, self.params = sections, params
        self._data_digest = cache(data_digest)

    def main_jobs(self) -> list[Job]:
        return [self._job(section, None) for section in self.sections]

    def digit_jobs(self, labels: Iterable[int]) -> list[Job]:
        return [self._job(s, k) for k in labels for s in self.sections if "k" in s.keys]

    def _job(self, section: Section, k: int | None) -> Job:
        choice = self.params.choose(section, k)
        with blamed(choice.given):
            data = self._data_digest(choice.settings.dataset) if "dataset" in choice.keys else None
        return Job(section, choice, k, data)


def digits_in(keys: Iterable[str]) -> list[int]:
    """The digit folders that these jobs' keys lie in."""
    prefix, _, suffix = DIGIT_FOLDER.partition("{}")
    return sorted({int(key[len(prefix) :].partition(suffix)[0]) for key in keys if suffix in key})

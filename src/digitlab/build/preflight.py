"""Reads each data set once and checks it against the settings, before any kernel starts."""

import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from digitlab.build.fingerprint import code_digest, digest
from digitlab.build.params import blamed
from digitlab.build.plan import Job
from digitlab.data.dataset import Dataset
from digitlab.data.loading import CACHE_VARIABLE, decoding, load, save_cache
from digitlab.data.splits import check_fit_is_possible


class Preflight:
    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self.folder, self.tell = folder, tell
        self._loaded: dict[tuple[Path, str], Dataset] = {}

    def classes(self, job: Job) -> list[int]:
        data = self._dataset(job)
        save_cache(self._cache(job), data, job.choice.settings)
        return data.classes

    def _dataset(self, job: Job) -> Dataset:
        key = self._cache(job), str(job.choice.settings.class_names)
        if key not in self._loaded:
            with blamed(job.choice.given):
                data = self._loaded[key] = load(job.choice.settings, self._cache(job))
            self.tell(f"Read {data.reading.name}: {data.summary}")
        return self._loaded[key]

    def prepare(self, jobs: Iterable[Job]) -> None:
        """Check every job, then leave the decoded data, and no older copy, for their kernels."""
        jobs = [job for job in jobs if job.data_digest]
        for job in jobs:
            with blamed(job.choice.given):
                check_fit_is_possible(self._dataset(job), job.choice.settings, job.choice.keys)
        by_cache = {self._cache(job): job for job in jobs}
        for old in set(self.folder.glob("*")) - by_cache.keys():
            shutil.rmtree(old)
        for cache, job in by_cache.items():
            save_cache(cache, self._dataset(job), job.choice.settings)
        self._loaded.clear()

    def environment(self, job: Job) -> dict[str, str]:
        return {CACHE_VARIABLE: str(self._cache(job).absolute())}

    def _cache(self, job: Job) -> Path:
        return self.folder / digest(decoding(job.choice.settings), job.data_digest, code_digest())

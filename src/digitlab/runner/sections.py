"""Runs stale sections side by side, longest first, and stops them all if one fails."""

import json
import shutil
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from threading import Semaphore

from digitlab.errors import DigitlabError
from digitlab.runner.articles import Articles
from digitlab.runner.execute import execute
from digitlab.runner.kernels import Kernels
from digitlab.runner.outputs import attach_pictures, files_of
from digitlab.runner.plan import Job, Planner
from digitlab.runner.progress import Display
from digitlab.runner.signals import uninterrupted
from digitlab.runner.workspace import Files, Workspace

SLOW = 2  # seconds, from which a notebook that runs every time is worth a hint
HINT = (
    "{} runs on every build, as digitlab cannot know what it reads. To reuse it, list its files "
    'in the notebook\'s metadata: "digitlab": {{"inputs": ["data/*.csv", "helper.py"]}}, or [].'
)


@dataclass(frozen=True)
class Run:
    planner: Planner
    kernels: Kernels
    workspace: Workspace
    articles: Articles
    cores: int
    reasons: Mapping[str, str | None]  # why each job is run, by its key
    data_checksums: Mapping[str, str]  # of each one's decoded images

    def all(self, jobs: list[Job]) -> dict[str, Files]:
        """What each job made, by its fingerprint."""
        shutil.rmtree(self.workspace.failed, ignore_errors=True)
        with Display(len(jobs)) as display:
            # A few sections share the cores, as a second round would leave some of those idle.
            at_once = len(jobs) if len(jobs) < 2 * self.cores else self.cores
            # One more thread is at hand to start a section while the last one's page is rendered.
            turns, pool = Semaphore(at_once), ThreadPoolExecutor(at_once + 1)
            try:
                order = sorted(jobs, key=lambda job: -job.section.cost)
                futures = {pool.submit(self._one, job, turns, display): job for job in order}
                return {futures[done].fingerprint: done.result() for done in as_completed(futures)}
            finally:
                with uninterrupted():
                    pool.shutdown(wait=False, cancel_futures=True)
                    with self.kernels.stopped():
                        pool.shutdown()

    def _one(self, job: Job, turns: Semaphore, display: Display) -> Files:
        for_page = {
            "settings": job.choice.settings.model_dump(mode="json"),
            "own": sorted(job.section.own_keys),
            "cache": str(self.workspace.data.absolute()),
            "n_jobs": self.cores,
        }
        with turns, display.following(job.key, str(self.reasons[job.key])) as advance:
            start = time.monotonic()
            notebook, unfit = execute(job, self.kernels, for_page, self.workspace.failed, advance)
        if not job.section.is_reusable and time.monotonic() - start > SLOW:
            display.say_once(HINT.format(job.section.name))
        if self.planner.data_has_changed(job):
            raise DigitlabError(f"{job.key}: its data changed while it ran. Build again.")

        provenance = job.provenance(self.data_checksums.get(job.key))
        about = {"settings": job.public_settings, "provenance": provenance}
        if unfit:
            results = json.dumps(about | {"unfit": unfit}, indent=1)
            return {f"results/{job.section.name}.json": results.encode()}
        attach_pictures(job.section, notebook)
        files = files_of(job, notebook, about, display.warn)
        self.articles.render(job, files[job.notebook_path.removeprefix(job.folder)])
        if job.section.is_reusable and job.has_same_declared_files:
            self.workspace.keep(job.fingerprint, files)
        return files

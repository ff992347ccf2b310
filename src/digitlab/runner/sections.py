"""Runs stale sections side by side, longest first, and stops them all if one fails."""

import json
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from threading import Semaphore

from digitlab.errors import DigitlabError
from digitlab.runner.execute import execute
from digitlab.runner.kernels import Kernels
from digitlab.runner.outputs import attach_images, files_of
from digitlab.runner.plan import Job, Planner
from digitlab.runner.progress import Display
from digitlab.runner.reads import named_files, stamp
from digitlab.runner.signals import uninterrupted
from digitlab.runner.workspace import Finished, Workspace
from digitlab.settings import PATHS


def run_all(
    jobs: list[Job],
    planner: Planner,
    kernels: Kernels,
    workspace: Workspace,
    at_once: int,
    then: Callable[[Job, Finished], object],
) -> dict[str, Finished]:
    """What each job made, by its fingerprint. `then` is called as each ends."""

    def run(job: Job) -> Finished:
        with turns, display.following(job.key) as advance:
            values = (v for key, v in job.choice.values.items() if key not in PATHS)
            named = named_files([job.section.code, *(v for v in values if isinstance(v, str))])
            notebook, (read, written), unfit = execute(job, kernels, workspace.failed, advance)
        read |= {name: seen for name, seen in named.items() if name not in written}
        read |= {path.as_posix(): stamp(path) for path in attach_images(job, notebook)}
        if planner.data_has_changed(job):
            raise DigitlabError(f"{job.key}: its data changed while it ran. Build again.")
        # A file that was saved while the section ran may have been read before or after.
        reads = {
            name: planner.content_digest(name) if stamp(Path(name)) == seen else "changed"
            for name, seen in sorted(read.items())
            if not planner.is_data(job, name)
        }
        if unfit:
            results = json.dumps({"settings": job.public_settings, "unfit": unfit}, indent=1)
            return Finished({f"results/{job.section.name}.json": results.encode()}, reads)
        finished = Finished(files_of(job, notebook, display.warn), reads)
        then(job, finished)
        workspace.keep(job.fingerprint, finished)
        return finished

    shutil.rmtree(workspace.failed, ignore_errors=True)
    with Display(len(jobs)) as display:
        # One more thread is at hand to start a section while the last one's page is rendered.
        turns, pool = Semaphore(at_once), ThreadPoolExecutor(at_once + 1)
        try:
            order = sorted(jobs, key=lambda job: -job.section.cost)
            futures = {pool.submit(run, job): job for job in order}
            return {
                futures[future].fingerprint: future.result() for future in as_completed(futures)
            }
        finally:
            with uninterrupted():
                pool.shutdown(wait=False, cancel_futures=True)
                with kernels.stopped():
                    pool.shutdown()

"""Runs stale sections side by side, longest first, and stops them all if one fails."""

from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from digitlab.build.article import outputs_of
from digitlab.build.execute import execute
from digitlab.build.kernels import Kernels
from digitlab.build.plan import Job
from digitlab.build.preflight import Preflight
from digitlab.build.progress import Display
from digitlab.build.signals import uninterrupted
from digitlab.cores import CORES_VARIABLE


def run_all(
    jobs: list[Job], kernels: Kernels, preflight: Preflight, cores: int, failures: Path
) -> dict[str, dict[str, bytes]]:
    """The files that each job made, by its key."""
    n_workers = min(cores, len(jobs))
    share = {CORES_VARIABLE: str(cores // n_workers)}

    def run(job: Job) -> dict[str, bytes]:
        with display.following(job.key) as advance:
            notebook = execute(job, kernels, preflight.environment(job) | share, failures, advance)
            return outputs_of(job, notebook)

    with Display(len(jobs)) as display:
        pool = ThreadPoolExecutor(n_workers)
        try:
            order = sorted(jobs, key=lambda job: -job.section.cost)
            futures = {pool.submit(run, job): job for job in order}
            return {futures[future].key: future.result() for future in as_completed(futures)}
        finally:
            with uninterrupted():
                pool.shutdown(wait=False, cancel_futures=True)
                kernels.close()
                pool.shutdown()

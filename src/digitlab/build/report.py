"""A build from start to end: plan, run what is stale, publish."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from digitlab.build.folder import Folder, Record, checksum
from digitlab.build.kernels import Kernels
from digitlab.build.params import Params
from digitlab.build.plan import Job, Planner, digits_in
from digitlab.build.project import find_sections, params_folder
from digitlab.build.site import render_site
from digitlab.errors import DigitlabError, unknown


def build(
    names: Sequence[str],
    assignments: Sequence[str],
    out: Path,
    *,
    force: bool,
    cores: int,
    every_digit: bool,
    tell: Callable[[str], None],
) -> int:
    """Bring the named sections (default: all) up to date, and return how many had to run."""
    sections = find_sections()
    known = [s.name for s in sections if "k" in s.keys or not every_digit]
    for name in names:
        if name not in known:
            raise DigitlabError(unknown("section", name, known))
    planner = Planner(sections, Params(params_folder(), sections, assignments))
    jobs, folder = planner.main_jobs(), Folder(out, tell)

    with folder.locked():
        labels = _labels(jobs, folder) if every_digit else digits_in(folder.ledger.records)
        jobs += planner.digit_jobs(labels)
        records, unreadable = {}, set()
        for job in jobs:
            if record := folder.ledger.records.get(job.key):
                damaged = folder.damaged(record)
                current = record.fingerprint == job.fingerprint and not damaged
                records[job.key] = record.model_copy(update={"current": current})
                if damaged & {job.article_path, job.results_path}:
                    unreadable.add(job.key)
        stale = [
            job
            for job in jobs
            if (job.k is not None) == every_digit and job.section.name in (names or known)
            if force or job.key not in records or not records[job.key].current
        ]
        files: dict[str, bytes] = {}
        made = _run(stale, folder, cores) if stale else {}
        for job in stale:
            files |= made[job.key]
            sums = {path: checksum(content) for path, content in made[job.key].items()}
            records[job.key] = Record(fingerprint=job.fingerprint, files=sums)
        shown = {
            key: r.current for key, r in records.items() if key in made or key not in unreadable
        }
        files |= render_site(jobs, shown, lambda path: files.get(path) or (out / path).read_bytes())
        folder.publish(files, records)
    return len(stale)


# The imports below are put off so that a build with nothing to do never pays for them,
# and so that they run while the kernels' libraries load on another core.


def _labels(jobs: list[Job], folder: Folder) -> list[int]:
    from digitlab.build.preflight import Preflight

    job = next((job for job in jobs if "k" in job.choice.keys and job.data_digest), None)
    if job is None:
        raise DigitlabError("no notebook has both `dataset` and `k` among its parameters.")
    return Preflight(folder.state / "data", lambda _: None).classes(job)


def _run(jobs: list[Job], folder: Folder, cores: int) -> dict[str, dict[str, bytes]]:
    for job in jobs:
        page, index = f"{job.key}.html", f"{job.folder}index.html"
        folder.refuse_foreign([page, index, job.results_path, job.notebook_path])
    with closing(Kernels({line for job in jobs for line in job.section.own_imports})) as kernels:
        from digitlab.build.preflight import Preflight

        preflight = Preflight(folder.state / "data", folder.tell)
        preflight.prepare(jobs)
        shutil.rmtree(folder.state / "failed", ignore_errors=True)

        from digitlab.build.runner import run_all

        return run_all(jobs, kernels, preflight, cores, folder.state / "failed")

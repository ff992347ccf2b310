"""A build from start to end: plan, run what is stale, render, publish."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from digitlab.checksums import checksum
from digitlab.errors import DigitlabError, unknown
from digitlab.runner.articles import Articles
from digitlab.runner.folder import Folder, Record
from digitlab.runner.params import Params
from digitlab.runner.plan import Job, Planner
from digitlab.runner.project import Section, find_sections, params_folder
from digitlab.runner.staleness import (
    asked_for,
    checked_records,
    shows_unwanted_solutions,
    why_stale,
)
from digitlab.runner.workspace import Files, Workspace
from digitlab.site.headlines import moved
from digitlab.site.pages import Page, render_site
from digitlab.site.templating import compile_templates

if TYPE_CHECKING:
    from digitlab.runner.kernels import Kernels

# Heavy imports are put off so that a build with nothing to run never pays for them,
# and so that they are made while the kernels' libraries load on another core.


class Builder:
    """Builds into one folder, as often as it is asked, with the same libraries imported."""

    def __init__(
        self, out: Path, cores: int, tell: Callable[[str], None], scratch: Path | None = None
    ) -> None:
        """About as many sections as `cores` run side by side, and each may use all that are free.

        Given a `scratch` folder, it keeps all its working files there, and so reuses none.
        """
        self.out, self.cores, self.tell, self.scratch = out, cores, tell, scratch
        self.planner: Planner | None = None  # of the last build
        self._kernels: Kernels | None = None

    def build(
        self,
        names: Sequence[str],
        assignments: Sequence[str],
        force: bool = False,
        every_digit: bool = False,
        use_params: bool = True,
        strict: bool = True,
    ) -> int:
        """Bring the named sections (default: all) up to date, and return how many were not.

        If it is `strict`, a named section that cannot be fitted fails the build.
        """
        sections = find_sections()
        known = [s.name for s in sections if "k" in s.keys or not every_digit]
        for name in names:
            if name not in known:
                raise DigitlabError(unknown("section", name, known))
        params = Params(params_folder() if use_params else None, sections, assignments, names)
        planner = self.planner = Planner(sections, params, self.out)
        jobs, folder = planner.main_jobs(), Folder(self.out, self.tell)

        with folder.locked():
            self.workspace = Workspace(self.out, self.scratch)
            self.workspace.create()
            jobs += planner.digit_jobs(self._labels(jobs) if every_digit else folder.ledger.digits)
            asked = asked_for(jobs, names or known, every_digit)
            records = checked_records(jobs, folder)
            reasons = {job.key: why_stale(job, records.get(job.key), force) for job in asked}
            stale = [job for job in asked if reasons[job.key]]
            _check(stale, folder, self.tell)

            articles, files = Articles(self.out, self.workspace, self.tell), Files()
            made = self._make(stale, reasons, planner, articles, force)
            for job in stale:
                own = {
                    job.folder + path: content for path, content in made[job.fingerprint].items()
                }
                records[job.key] = _record(job, own)
                files |= own
            for job in jobs:  # another page may stay out of date, but these must not be handed out
                if job.key in records and shows_unwanted_solutions(job, records[job.key]):
                    del records[job.key]
            pages = [articles.page(job, records.get(job.key), files) for job in jobs]
            self._report_unfit([p for p in pages if p.job in asked], bool(names) and strict)
            news = moved(self.out, [page for page in pages if page.job in stale])
            folder.publish(files | render_site(pages), records)
            self.workspace.trim()
        for line in news:
            self.tell(line)
        return len(stale)

    def kernels(self, sections: Sequence[Section]) -> Kernels:
        from digitlab.runner.kernels import Kernels

        if self._kernels is None:
            modules = {module for section in sections for module in section.modules}
            self._kernels = Kernels(modules, Path("notebooks"))
        return self._kernels

    def close(self) -> None:
        if self._kernels:
            self._kernels.close()

    def _labels(self, jobs: list[Job]) -> list[int | str]:
        from digitlab.runner.data import read

        job = next((job for job in jobs if "k" in job.choice.values and job.data_digest), None)
        if job is None:
            raise DigitlabError("no notebook has both `dataset` and `k` among its parameters.")
        return read(job, self.workspace).classes

    def _make(
        self,
        jobs: list[Job],
        reasons: Mapping[str, str | None],
        planner: Planner,
        articles: Articles,
        force: bool,
    ) -> dict[str, Files]:
        """By fingerprint. Take from the store what is there, and run the rest."""
        made: dict[str, Files] = {}
        to_run: dict[str, Job] = {}
        for job in jobs:
            if job.data_digest:
                self.workspace.note_paths(job.data_digest, job.paths)
            may_reuse = job.section.is_reusable and not force
            if stored := may_reuse and self.workspace.find(job.fingerprint):
                made[job.fingerprint] = stored
            else:
                to_run.setdefault(job.fingerprint, job)
        if not (jobs := list(to_run.values())):
            return made

        kernels = self.kernels([job.section for job in jobs])
        from digitlab.runner.data import prepare

        data_checksums = prepare(jobs, self.workspace, self.tell)
        from digitlab.runner.sections import Run
        from digitlab.site.article import exporter

        exporter()
        compile_templates()
        run = Run(planner, kernels, self.workspace, articles, self.cores, reasons, data_checksums)
        return made | run.all(jobs)

    def _report_unfit(self, asked: list[Page], by_name: bool) -> None:
        unfit = [f"{page.job.key} cannot be fitted: {page.unfit}" for page in asked if page.unfit]
        if unfit and (by_name or len(unfit) == len(asked)):
            raise DigitlabError(unfit[0])
        for line in unfit:
            self.tell(line)


def _check(jobs: list[Job], folder: Folder, tell: Callable[[str], None]) -> None:
    """Before any time is spent on them."""
    remarks: dict[str, dict[str, None]] = {}
    for job in jobs:
        page, index = f"{job.key}.html", f"{job.folder}index.html"
        folder.refuse_foreign([page, index, "handout.html", job.results_path, job.notebook_path])
        for remark in job.remarks:
            remarks.setdefault(remark, {})[job.section.name] = None
    for remark, names in remarks.items():
        tell(f"In {', '.join(names)}: {remark}.")


def _record(job: Job, files: Files) -> Record:
    return Record(
        # If a declared file was saved while the section ran, nothing says which version it read.
        fingerprint=job.fingerprint if job.has_same_declared_files else "",
        inputs=job.inputs,
        files={path: checksum(content) for path, content in files.items()},
        data=job.data_digest,
        k=job.k,
    )

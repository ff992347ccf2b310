"""A build from start to end: plan, run what is stale, render, publish."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from digitlab.checksums import checksum, digest
from digitlab.data.names import is_picture
from digitlab.errors import DigitlabError, unknown
from digitlab.runner.fingerprint import article_digest
from digitlab.runner.folder import Folder, Record
from digitlab.runner.params import Params
from digitlab.runner.plan import Job, Planner
from digitlab.runner.project import Section, find_sections, params_folder
from digitlab.runner.workspace import Finished, Workspace, note_paths
from digitlab.site.pages import Page, article_within, render_site
from digitlab.site.templating import compile_templates

if TYPE_CHECKING:
    from digitlab.runner.kernels import Kernels

UNTAGGED = "k is assigned, but no cell has the tag `parameters`, so no setting can change it"

# Heavy imports are put off so that a build with nothing to run never pays for them,
# and so that they are made while the kernels' libraries load on another core.


class Builder:
    """Builds into one folder, as often as it is asked, with the same libraries imported."""

    def __init__(self, out: Path, cores: int, tell: Callable[[str], None]) -> None:
        """As many sections as `cores` run side by side, and each may use all that are free."""
        self.out, self.cores, self.tell = out, cores, tell
        self.inputs: set[Path] = set()  # the files outside params/ and notebooks/ that builds used
        self._kernels: Kernels | None = None

    def build(
        self,
        names: Sequence[str],
        assignments: Sequence[str],
        force: bool = False,
        every_digit: bool = False,
    ) -> int:
        """Bring the named sections (default: all) up to date, and return how many were not."""
        sections = find_sections()
        known = [s.name for s in sections if "k" in s.keys or not every_digit]
        for name in names:
            if name not in known:
                raise DigitlabError(unknown("section", name, known))
        planner = Planner(sections, Params(params_folder(), sections, assignments, names), self.out)
        jobs, folder = planner.main_jobs(), Folder(self.out, self.tell)
        data = {path for job in jobs for path in planner.data_files(job)}
        # A picture may be added to a class's folder, or a class beside it.
        self.inputs |= data | {up for path in data if is_picture(path) for up in path.parents[:2]}

        with folder.locked():
            self.workspace = Workspace(self.out)
            self.workspace.create()
            labels = self._labels(jobs) if every_digit else folder.ledger.digits
            jobs += planner.digit_jobs(labels)
            records = {
                job.key: record.model_copy(update={"current": _is_current(job, planner, folder)})
                for job in jobs
                if (record := folder.ledger.records.get(job.key))
            }
            asked = [
                job
                for job in jobs
                if (job.k is not None) == every_digit and job.section.name in (names or known)
            ]
            # The report's own page for a digit is the same as the one in that digit's folder.
            twins = {job.fingerprint for job in asked if every_digit}
            asked += [job for job in jobs if job.k is None and job.fingerprint in twins]
            current = {key for key, record in records.items() if record.current and not force}
            stale = [job for job in asked if job.key not in current]
            made, files = self._make(stale, planner, folder, force), dict[str, bytes]()
            for job in stale:
                own = {
                    job.folder + path: content
                    for path, content in made[job.fingerprint].files.items()
                }
                records[job.key] = Record(
                    fingerprint=job.fingerprint,
                    files={path: checksum(content) for path, content in own.items()},
                    reads=made[job.fingerprint].reads,
                    data=job.data_digest,
                    k=job.k,
                )
                files |= own
            self.inputs |= {Path(name).absolute() for r in records.values() for name in r.reads}
            pages = [self._page(job, records.get(job.key), files) for job in jobs]
            self._report_unfit([p for p in pages if p.job in asked], by_name=bool(names))
            folder.publish(files | render_site(pages), records)
            self.workspace.trim()
        return len(stale)

    def _report_unfit(self, asked: list[Page], by_name: bool) -> None:
        unfit = [f"{page.job.key} cannot be fitted: {page.unfit}" for page in asked if page.unfit]
        if unfit and (by_name or len(unfit) == len(asked)):
            raise DigitlabError(unfit[0])
        for line in unfit:
            self.tell(line)

    def kernels(self, sections: Sequence[Section]) -> "Kernels":
        from digitlab.runner.kernels import Kernels

        if self._kernels is None:
            modules = {module for section in sections for module in section.modules}
            for_page = {"cache": str(Workspace(self.out).data.absolute()), "n_jobs": self.cores}
            self._kernels = Kernels(modules, Path("notebooks"), {"_digitlab_build": for_page})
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
        self, jobs: list[Job], planner: Planner, folder: Folder, force: bool
    ) -> dict[str, Finished]:
        """By fingerprint. Take from the store what is there, and run the rest."""
        made: dict[str, Finished] = {}
        to_run: dict[str, Job] = {}
        remarks: dict[str, dict[str, None]] = {}
        for job in jobs:
            page, index = f"{job.key}.html", f"{job.folder}index.html"
            folder.refuse_foreign([page, index, job.results_path, job.notebook_path])
            for remark in job.choice.remarks + job.section.untagged * [UNTAGGED]:
                remarks.setdefault(remark, {})[job.section.name] = None
            stored = None if force else self.workspace.find(job.fingerprint)
            if stored and planner.are_unchanged(stored.reads):
                made[job.fingerprint] = stored
            else:
                to_run.setdefault(job.fingerprint, job)
            if job.data_digest:
                note_paths(self.out, job.data_digest, job.paths)
        for remark, names in remarks.items():
            self.tell(f"In {', '.join(names)}: {remark}.")
        if not (jobs := list(to_run.values())):
            return made

        kernels = self.kernels([job.section for job in jobs])
        from digitlab.runner.data import prepare

        prepare(jobs, self.workspace, self.tell)
        from digitlab.runner.sections import run_all
        from digitlab.site.article import exporter

        exporter()
        compile_templates()

        def render(job: Job, finished: Finished) -> None:
            notebook = finished.files[job.notebook_path.removeprefix(job.folder)]
            self._article(job, checksum(notebook), notebook)

        return made | run_all(jobs, planner, kernels, self.workspace, self.cores, render)

    def _page(self, job: Job, record: Record | None, made: dict[str, bytes]) -> Page:
        def intact(path: str) -> bytes | None:
            with suppress(OSError):
                content = made.get(path) or (self.out / path).read_bytes()
                return content if record and checksum(content) == record.files[path] else None
            return None

        if record is None or (results := intact(job.results_path)) is None:
            return Page(job)
        if job.notebook_path not in record.files:  # it could not be fitted
            return Page(job, json.loads(results), "", record.current)
        notebook = intact(job.notebook_path) if record.current else None
        article = self._article(job, record.files[job.notebook_path], notebook)
        if article is None and (framed := self.out / f"{job.key}.html").is_file():
            article = article_within(framed.read_text("utf-8", "replace"))
        if article is None:
            return Page(job)
        # An out-of-date page's downloads are named for the digit that it was built for.
        stem = next((Path(p).stem for p in record.files if p.endswith(".js")), job.section.name)
        return Page(job, json.loads(results), article, record.current, stem)

    def _article(self, job: Job, notebook_checksum: str, notebook: bytes | None) -> str | None:
        """A page without its frame. Rendering needs nbconvert, so articles are kept too."""
        key = digest(notebook_checksum, article_digest())
        if stored := self.workspace.find(key):
            return stored.files["article"].decode()
        if notebook is None:
            return None
        from digitlab.site.article import render

        article = render(job.key, notebook.decode(), self.tell)
        self.workspace.keep(key, Finished({"article": article.encode()}, {}))
        return article


def _is_current(job: Job, planner: Planner, folder: Folder) -> bool:
    record = folder.ledger.records[job.key]
    same = record.fingerprint == job.fingerprint and planner.are_unchanged(record.reads)
    return same and not folder.damaged(record)

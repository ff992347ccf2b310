"""Each job's page, from the files that this build or an earlier one made for it."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from digitlab.checksums import checksum, digest
from digitlab.errors import DigitlabError
from digitlab.runner.fingerprint import article_digest
from digitlab.runner.folder import Record
from digitlab.runner.plan import Job
from digitlab.runner.workspace import Workspace
from digitlab.site.pages import Page


class Articles:
    """An article is a page without its frame. Rendering needs nbconvert, so they are stored."""

    def __init__(self, out: Path, workspace: Workspace, tell: Callable[[str], None]) -> None:
        self.out, self.workspace, self.tell = out, workspace, tell

    def page(self, job: Job, record: Record | None, made: Mapping[str, bytes]) -> Page:
        if record is None or (results := self._intact(job.results_path, record, made)) is None:
            return Page(job)
        article, sha = "", record.files.get(job.notebook_path)  # none if it could not be fitted
        if sha and (stored := self._stored(sha)) is not None:
            article = stored
        elif sha and (notebook := self._intact(job.notebook_path, record, made)):
            # An old notebook that no longer renders must not stop the build of the others.
            with suppress(*[] if record.current else [DigitlabError]):
                article = self.render(job, notebook)
        # An out-of-date page's downloads are named for the digit that it was built for.
        stem = next((Path(p).stem for p in record.files if p.endswith(".js")), job.section.name)
        return Page(job, json.loads(results), article, record.current, stem)

    def render(self, job: Job, notebook: bytes) -> str:
        from digitlab.site.article import render

        article = render(job.key, notebook.decode(), self.tell)
        self.workspace.keep(_key(checksum(notebook)), {"article": article.encode()})
        return article

    def _stored(self, notebook_checksum: str) -> str | None:
        files = self.workspace.find(_key(notebook_checksum))
        return files["article"].decode() if files else None

    def _intact(self, path: str, record: Record, made: Mapping[str, bytes]) -> bytes | None:
        with suppress(OSError):
            content = made.get(path) or (self.out / path).read_bytes()
            return content if checksum(content) == record.files[path] else None
        return None


def _key(notebook_checksum: str) -> str:
    return digest(notebook_checksum, article_digest())

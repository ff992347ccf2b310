"""Each job's page, from the files that this build or an earlier one made for it."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from digitlab.checksums import checksum, digest
from digitlab.errors import DigitlabError
from digitlab.runner.fingerprint import article_digest
from digitlab.runner.folder import Record
from digitlab.runner.plan import Job
from digitlab.runner.workspace import Workspace
from digitlab.site.downloads import pack
from digitlab.site.pages import Page

DOWNLOAD = re.compile(r"figures/|notebooks/|results/|downloads/.*\.csv$")
FIGURE = re.compile(r"figures/(.*)-(figure|plot)-\d+\.")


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
        downloads = self._downloads(job, record, made, article) if article else ""
        return Page(
            job, json.loads(results), article, record.current, downloads, _stem(job, record)
        )

    def render(self, job: Job, notebook: bytes) -> str:
        from digitlab.site.article import render

        article = render(job.key, notebook.decode(), self.tell)
        self.workspace.keep(_key(checksum(notebook)), {"article": article.encode()})
        return article

    def _downloads(self, job: Job, record: Record, made: Mapping[str, bytes], article: str) -> str:
        """The files that the page links to, packed. One that is not as it was built is left out."""
        paths = {path.removeprefix(job.folder): path for path in sorted(record.files)}
        linked = {link: path for link, path in paths.items() if DOWNLOAD.match(link)}
        key = _key(digest({link: record.files[path] for link, path in linked.items()}))
        if stored := self.workspace.find(key):
            return stored["downloads"].decode()
        found = {link: self._intact(path, record, made) for link, path in linked.items()}
        files = {link: content for link, content in found.items() if content is not None}
        packed = pack(files, article)
        if len(files) == len(found):
            self.workspace.keep(key, {"downloads": packed.encode()})
        return packed

    def _stored(self, notebook_checksum: str) -> str | None:
        files = self.workspace.find(_key(notebook_checksum))
        return files["article"].decode() if files else None

    def _intact(self, path: str, record: Record, made: Mapping[str, bytes]) -> bytes | None:
        with suppress(OSError):
            content = made.get(path) or (self.out / path).read_bytes()
            return content if checksum(content) == record.files[path] else None
        return None


def _stem(job: Job, record: Record) -> str:
    """An out-of-date page's downloads are named for the digit that its figures were built for."""
    if record.current:
        return job.download_stem
    stems = (found[1] for found in map(FIGURE.search, record.files) if found)
    return next(stems, job.section.name)


def _key(made_from: str) -> str:
    return digest(made_from, article_digest())

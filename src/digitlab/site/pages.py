"""Frames every article with navigation and a notice if it is out of date, and adds the indexes.

This takes milliseconds, so every build does it for all pages, and links are never stale.
"""

import json
import re
from dataclasses import dataclass
from typing import Any, Self

from markupsafe import Markup

from digitlab.runner.plan import Job
from digitlab.settings import READING
from digitlab.site.index import summarise
from digitlab.site.templating import environment

HEADING = re.compile(r'<h2 id="([^"]*)">(.*?)</h2>')


@dataclass(frozen=True)
class Page:
    job: Job
    results: dict[str, Any] | None = None  # None if it has not been built
    article: str = ""
    current: bool = False

    @property
    def unfit(self) -> str | None:
        """Why the section could not be fitted."""
        return (self.results or {}).get("unfit")

    @classmethod
    def of(cls, job: Job, results: bytes, article: str, current: bool) -> Self:
        return cls(job, json.loads(results), article, current)


def article_within(page: str) -> str | None:
    """Of a page that was rendered before."""
    found = re.search(r"<article>\n(.*)\n</article>", page, re.DOTALL)
    return found[1] if found else None


def render_site(pages: list[Page]) -> dict[str, bytes]:
    """Every page, by its path."""
    digits = [page for page in pages if page.job.k is not None and page.current]
    files = {}
    for folder in dict.fromkeys(page.job.folder for page in pages):
        siblings = [page for page in pages if page.job.folder == folder]
        frame = {"pages": siblings, "up": "../" if folder else "", "k": siblings[0].job.k}
        current = [(page.job, page.results) for page in siblings if page.current and page.results]
        files[f"{folder}index.html"] = _render(
            "index",
            **frame,
            **summarise(current, complete=len(current) == len(siblings) and not folder),
            name="index",
            digits={page.job.k: page for page in digits}.values(),
        )
        for page in siblings:
            if page.results is not None:
                name, article = page.job.section.name, _without_dead_links(page.article, pages)
                settings = page.results["settings"].items()
                files[f"{page.job.key}.html"] = _render(
                    "section",
                    **frame,
                    name=name,
                    page=page,
                    settings={key: v for key, v in settings if key not in READING or v is not None},
                    article=Markup(article),
                    contents=[(anchor, Markup(text)) for anchor, text in HEADING.findall(article)],
                    digits=[other for other in digits if other.job.section.name == name],
                )
    return files


def _render(template: str, **values: Any) -> bytes:
    return environment().get_template(f"{template}.html.j2").render(values).encode()


def _without_dead_links(article: str, pages: list[Page]) -> str:
    """A link to another section stays text until that section is built."""
    for name in {
        page.job.section.name for page in pages if page.results is None and page.job.k is None
    }:
        article = re.sub(rf'<a href="{name}\.html">(.*?)</a>', r"\1", article)
    return article

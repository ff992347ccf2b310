"""Frames every article with navigation and a notice if it is out of date, and adds the indexes.

This takes milliseconds, so every build does it for all pages, and links are never stale.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from digitlab.build.index import summarise
from digitlab.build.plan import Job
from digitlab.build.templating import environment
from digitlab.settings import READING

HEADING = re.compile(r'<h2 id="([^"]*)">(.*?)</h2>')


@dataclass(frozen=True)
class Page:
    job: Job
    results: dict[str, Any] | None  # None if it has not been built
    current: bool


def render_site(
    jobs: list[Job], is_current: dict[str, bool], read: Callable[[str], bytes]
) -> dict[str, bytes]:
    """Every page, by its path. `is_current` has the key of each job that has been built."""
    pages = [
        Page(job, json.loads(read(job.results_path)), is_current[job.key])
        if job.key in is_current
        else Page(job, None, False)
        for job in jobs
    ]
    digits = [page for page in pages if page.job.k is not None and page.current]
    files = {}
    for folder in dict.fromkeys(job.folder for job in jobs):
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
                name, article = page.job.section.name, read(page.job.article_path).decode()
                settings = page.results["settings"].items()
                files[f"{page.job.key}.html"] = _render(
                    "section",
                    **frame,
                    name=name,
                    page=page,
                    settings={key: v for key, v in settings if key not in READING or v},
                    article=Markup(article),
                    contents=[(anchor, Markup(text)) for anchor, text in HEADING.findall(article)],
                    digits=[other for other in digits if other.job.section.name == name],
                )
    return files


def _render(template: str, **values: Any) -> bytes:
    return environment().get_template(f"{template}.html.j2").render(values).encode()

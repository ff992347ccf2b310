"""Frames every article with navigation and a notice if it is out of date, and adds the indexes.

This takes milliseconds, so every build does it for all pages, and links are never stale.
"""

import re
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from digitlab.runner.plan import Job
from digitlab.settings import READING
from digitlab.site.commands import Built
from digitlab.site.index import class_name, summarise
from digitlab.site.scorecard import claims_of
from digitlab.site.templating import environment

HEADING = re.compile(r'<h2 id="([^"]*)">(.*?)</h2>')


@dataclass(frozen=True)
class Page:
    job: Job
    results: dict[str, Any] | None = None  # None if it has not been built
    article: str = ""
    current: bool = False
    download_stem: str = ""

    @property
    def unfit(self) -> str | None:
        """Why the section could not be fitted."""
        return (self.results or {}).get("unfit")

    @property
    def digit(self) -> tuple[str, str] | None:
        """The class that it is about, such as ("digit", "8")."""
        return class_name(self.results or {})


def render_site(pages: list[Page]) -> dict[str, bytes]:
    """Every page, by its path."""
    main = [page for page in pages if page.job.k is None]
    digits = [page for page in pages if page.job.k is not None and page.current]
    complete = all(page.current for page in pages if page.job.k is None)
    digits_complete = all(page.current for page in pages if page.job.k is not None)
    summary = summarise(_built(main), _built(digits), complete, digits_complete)
    figures = {}
    if summary["classifiers"]:
        figures["figures/index-figure-1.svg"] = _render("index/classifiers.svg", **summary)
    downloads = {path: b64encode(svg.encode()).decode() for path, svg in figures.items()}
    home = {"name": "index", "menu": main, "up": "", "pages": main, "downloads": downloads}
    files = figures | {"index.html": _render("index.html", **home, **summary)}
    for page in pages:
        if page.results is None:
            continue
        name, folder = page.job.section.name, page.job.folder
        # Within a digit's folder the menu stays with that digit, wherever it can.
        near = {p.job.section.name: p for p in pages if p.job.folder == folder and p.results}
        settings = page.results["settings"].items()
        article = _linked(page.article, main, "../" if folder else "")
        others = {p.job.section.name: p.results for p in main if p.current and p.results}
        files[f"{page.job.key}.html"] = _render(
            "section.html",
            name=name,
            page=page,
            up="../" if folder else "",
            menu=[near.get(other.job.section.name, other) for other in main],
            settings={key: v for key, v in settings if key not in READING or v is not None},
            article=Markup(article),
            contents=[(anchor, Markup(text)) for anchor, text in HEADING.findall(article)],
            digits=[other for other in digits if other.job.section.name == name],
            claims=claims_of(name, others | {name: page.results}) if page.current else [],
            commands=summary["digit_commands" if folder else "commands"] if page.current else [],
        )
        if folder:  # for an address that ends at the folder
            files[f"{folder}index.html"] = _render("redirect.html")
    return {path: text.encode() for path, text in files.items()}


def _built(pages: list[Page]) -> Built:
    return [(page.job, page.results) for page in pages if page.current and page.results]


def _render(template: str, **values: Any) -> str:
    return environment().get_template(f"{template}.j2").render(values)


def _linked(article: str, main: list[Page], up: str) -> str:
    """A link to another section leads out of a digit's folder, and is text until that is built."""
    for page in main:
        address = f"{page.job.section.name}.html"
        link = rf'<a href="{up}{address}\1">\2</a>' if page.results else r"\2"
        article = re.sub(rf'<a href="{address}(#[^"]*)?">(.*?)</a>', link, article)
    return article

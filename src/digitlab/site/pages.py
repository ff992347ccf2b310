"""Frames every article with navigation and any notice, and adds the summary and the handout.

This takes milliseconds, so every build does it for all pages, and links are never stale.
"""

import re
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from digitlab.runner.figure_file import with_caption
from digitlab.runner.plan import Job
from digitlab.settings import READING
from digitlab.site.commands import Built
from digitlab.site.downloads import pack
from digitlab.site.handout import Part, joined
from digitlab.site.index import class_name, summarise
from digitlab.site.scorecard import claims_of
from digitlab.site.templating import environment

HEADING = re.compile(r'<h2 id="([^"]*)">(.*?)</h2>')
LINK = re.compile(r'<a href="(\w+\.html)(#[^"]*)?">(.*?)</a>')


@dataclass(frozen=True)
class Page:
    job: Job
    results: dict[str, Any] | None = None  # None if it has not been built
    article: str = ""
    current: bool = False
    downloads: str = ""  # packed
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
    figures = _summary_figures(summary)
    home = dict(summary, name="index", menu=main, up="", downloads=pack(figures))
    home["report"] = _report(main, digits, "")
    files = {"index.html": _render("index.html", **home)}
    parts = [Part("index", "Summary", _render("index.html", **home, in_handout=True))]
    for page in pages:
        if page.results is None:
            continue
        section, folder = page.job.section, page.job.folder
        values = _section_values(page, pages, summary["digit_commands" if folder else "commands"])
        values["report"] = _report(main, digits, folder)
        files[f"{page.job.key}.html"] = _render("section.html", **values)
        if folder:  # for an address that ends at the folder
            files[f"{folder}index.html"] = _render("redirect.html")
        elif page.current:
            html = _render("section.html", **values, in_handout=True)
            parts.append(Part(section.name, section.title, html))
    files["handout.html"] = _render("handout.html", name="handout", parts=joined(parts))
    return figures | {path: text.encode() for path, text in files.items()}


def _section_values(page: Page, pages: list[Page], commands: Any) -> dict[str, Any]:
    name, folder, results = page.job.section.name, page.job.folder, page.results or {}
    main, up = [other for other in pages if other.job.k is None], "../" if folder else ""
    # Within a digit's folder the menu stays with that digit, wherever it can.
    near = {p.job.section.name: p for p in pages if p.job.folder == folder and p.results}
    twins = (p for p in pages if p.job.section.name == name and p.job.k is not None)
    others = {p.job.section.name: p.results for p in main if p.current and p.results}
    settings, article = results["settings"].items(), _linked(page.article, main, up)
    return {
        "name": name,
        "page": page,
        "up": up,
        "menu": [near.get(other.job.section.name, other) for other in main],
        "settings": {key: v for key, v in settings if key not in READING or v is not None},
        "article": Markup(article),
        "contents": [(anchor, Markup(text)) for anchor, text in HEADING.findall(article)],
        "digits": [twin for twin in twins if twin.current],
        "claims": claims_of(name, others | {name: results}) if page.current else [],
        "commands": commands if page.current else [],
    }


def _summary_figures(summary: dict[str, Any]) -> dict[str, bytes]:
    if not summary["classifiers"]:
        return {}
    data = ", ".join(data["name"] for data in summary["datasets"])
    svg = with_caption(
        _render("index/classifiers.svg", **summary),
        f"Figure 1 of the summary. Data: {data}.",
        "Each classifier’s accuracy on rows that it was not fitted on, with its 95% Wilson "
        "interval. The baseline is always to give the commonest answer of the training rows.",
    )
    return {"figures/index-figure-1.svg": svg.encode()}


def _report(main: list[Page], digits: list[Page], folder: str) -> dict[str, Any]:
    """What static/digits.js needs to know."""
    return {
        "folder": folder,
        "pages": ["index.html", *(f"{page.job.key}.html" for page in main)],
        "byDigit": [f"{page.job.key}.html" for page in digits],
    }


def _built(pages: list[Page]) -> Built:
    return [(page.job, page.results) for page in pages if page.current and page.results]


def _render(template: str, **values: Any) -> str:
    return environment().get_template(f"{template}.j2").render(values)


def _linked(article: str, main: list[Page], up: str) -> str:
    """A link to another section leads out of a digit's folder, and is text until that is built."""
    is_built = {f"{page.job.key}.html": bool(page.results) for page in main}

    def relinked(link: re.Match[str]) -> str:
        address, anchor, text = link.groups("")
        if address not in is_built:
            return link[0]
        return f'<a href="{up}{address}{anchor}">{text}</a>' if is_built[address] else text

    return LINK.sub(relinked, article)

"""From an executed notebook to a section's files: its article, results, tables and models."""

import base64
import copy
import json
import re
import threading
from collections import Counter
from functools import cache
from typing import Any

import mistune
import nbformat
from markupsafe import Markup
from math_core import LatexToMathML
from nbconvert.exporters.html import HTMLExporter

from digitlab.build.plan import Job
from digitlab.build.templating import TEMPLATES, environment

_one_export_at_a_time = threading.Lock()


def outputs_of(job: Job, notebook: Any) -> dict[str, bytes]:
    """By path within the output folder."""
    name, files = job.section.name, {}
    results: dict[str, Any] = {}
    article, numbers = copy.deepcopy(notebook), Counter[str]()
    for output in _outputs(article):
        note = output.get("metadata", {}).get("digitlab", {})
        results |= note.get("results", {})
        for path, content in note.get("files", {}).items():
            files[job.folder + path] = base64.b64decode(content)
        if kind := note.get("kind"):
            numbers[kind] += 1
            tables = {f"tables/{name}/{table}.csv": text for table, text in note["tables"].items()}
            files |= {job.folder + path: text.encode() for path, text in tables.items()}
            output.data["text/html"] = _finish_caption(
                output.data["text/html"], kind, numbers[kind], list(tables)
            )
        if explorer := note.get("explorer"):
            template = environment().get_template(f"explorers/{explorer}.html.j2")
            output.data = {"text/html": template.render(name=explorer, **note)}
    for output in _outputs(notebook):
        output.get("metadata", {}).pop("digitlab", None)  # now in files of their own

    results = {"settings": job.public_settings} | results
    return files | {
        job.results_path: (json.dumps(results, indent=1, allow_nan=False) + "\n").encode(),
        job.notebook_path: nbformat.writes(notebook).encode(),  # type: ignore[no-untyped-call]
        job.article_path: _export(article).encode(),
    }


def _outputs(notebook: Any) -> list[Any]:
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def _finish_caption(figure: str, kind: str, number: int, tables: list[str]) -> str:
    link = Markup(' <a class="csv" href="{0}" download>{1}</a>')
    links = "".join(link.format(path, path.rpartition("/")[2]) for path in tables)
    figure = figure.replace(f"<b>{kind}.</b>", f"<b>{kind} {number}.</b>", 1)
    figure = figure.replace("<figure", f'<figure id="{kind.lower()}-{number}"', 1)
    return figure.replace("</figcaption>", f"{links}</figcaption>", 1)


def _is_for_readers(output: Any) -> bool:
    """Not a warning, a note to the build, or the bare repr of an object."""
    if output.output_type == "stream":
        return bool(output.name == "stdout")
    if output.data.keys() == {"text/plain"}:
        return not re.match(r"\[?<|Text\(|$", output.data["text/plain"])
    return not output.metadata.get("digitlab", {}).get("jupyter_only")


def _export(notebook: Any) -> str:
    hidden = {"parameters", "injected-parameters"}
    notebook.cells = [c for c in notebook.cells if hidden.isdisjoint(c.metadata.get("tags", []))]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = list(filter(_is_for_readers, cell.outputs))
    with _one_export_at_a_time:
        return _exporter().from_notebook_node(notebook)[0]


class Prose(mistune.HTMLRenderer):
    """Markdown with its equations as MathML, which browsers show with no script or network."""

    to_mathml = LatexToMathML(continue_on_error=True).convert_with_local_state

    def heading(self, text: str, level: int, **_: Any) -> str:
        anchor = re.sub(r"\W+", "-", Markup(text).striptags().lower()).strip("-")
        # The page's frame shows the title.
        return f'<h{level} id="{anchor}">{text}</h{level}>\n' if level > 1 else ""

    def inline_math(self, text: str) -> str:
        return self.to_mathml(text, displaystyle=False)

    def block_math(self, text: str) -> str:
        return (
            f'<div class="equation" tabindex="0">{self.to_mathml(text, displaystyle=True)}</div>\n'
        )


@cache
def _exporter() -> HTMLExporter:
    markdown = mistune.create_markdown(renderer=Prose(escape=False), plugins=["math", "table"])
    return HTMLExporter(  # type: ignore[no-untyped-call]
        template_name="basic",
        template_file="article.html.j2",
        extra_template_paths=[str(TEMPLATES)],
        filters={"prose": markdown},
        default_preprocessors=[],
    )

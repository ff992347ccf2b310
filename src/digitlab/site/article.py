"""From an executed notebook to its article: the page without its frame."""

import re
import threading
from collections import Counter
from collections.abc import Callable
from functools import cache
from html import unescape
from itertools import pairwise
from typing import Any
from urllib.parse import unquote

import nbformat
from markupsafe import Markup
from nbconvert.exporters.templateexporter import TemplateExporter
from nbconvert.preprocessors.tagremove import TagRemovePreprocessor

from digitlab.errors import DigitlabError
from digitlab.runner.declared import LOCAL_IMAGE
from digitlab.runner.outputs import PLOTS
from digitlab.runner.project import title_in
from digitlab.site.prose import listing, markdown, to_html
from digitlab.site.templating import TEMPLATES, environment

# The forms that a page can show, best first.
FORMS = "text/markdown", "text/html", *PLOTS, "text/latex", "text/plain"

_one_at_a_time = threading.Lock()


def render(name: str, executed: str, tell: Callable[[str], None]) -> str:
    notebook = nbformat.reads(executed, as_version=4)  # type: ignore[no-untyped-call]
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and (title := title_in(cell.source)):
            cell.source = cell.source[: title.start()] + cell.source[title.end() :]
            break  # the page's frame shows it
    notebook, _ = TagRemovePreprocessor(  # type: ignore[no-untyped-call]
        remove_cell_tags={"remove-cell", "parameters", "injected-parameters"},
        remove_input_tags={"remove-input"},
        remove_all_outputs_tags={"remove-output"},
    ).preprocess(notebook, {})
    numbers = Counter[str]()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            if cell.metadata.get("transient", {}).get("remove_source"):
                cell.source = ""
            cell.outputs = list(filter(_is_for_readers, cell.outputs))
        for output in cell.get("outputs", []):
            note = output.get("metadata", {}).get("digitlab", {})
            if kind := note.get("kind"):
                numbers[kind] += 1
                figure = output.data["text/html"]
                output.data["text/html"] = _captioned(figure, kind, numbers[kind], note)
            elif explorer := note.get("explorer"):
                template = environment().get_template(f"{explorer}.html.j2")
                output.data = {"text/html": template.render(name=explorer, **note)}
            elif "data" in output and output.data.keys().isdisjoint(FORMS):
                tell(
                    f"In {name}: a page cannot show {', '.join(output.data)}, "
                    "so it has a note there."
                )
    # Code that shows nothing shares its fold with the code that follows.
    for cell, following in pairwise(notebook.cells):
        both_code = cell.cell_type == following.cell_type == "code"
        if both_code and cell.source and following.source and not cell.outputs:
            cell.source, following.source = "", f"{cell.source}\n\n{following.source}"
    try:
        with _one_at_a_time:
            markdown.cache_clear()
            return exporter().from_notebook_node(notebook)[0]
    except DigitlabError as error:
        raise DigitlabError(f"{name}: {error}") from None


def _captioned(figure: str, kind: str, number: int, note: dict[str, Any]) -> str:
    files = {"picture (SVG)": note.get("file")} | {
        f"{key}.csv": to for key, to in note["tables"].items()
    }
    link = Markup(' <a class="csv" href="{}" download>{}</a>')
    links = "".join(link.format(path, text) for text, path in files.items() if path)
    figure = figure.replace(f"<b>{kind}.</b>", f"<b>{kind} {number}.</b>", 1)
    figure = figure.replace("<figure", f'<figure id="{kind.lower()}-{number}"', 1)
    anchors = (Markup('<i id="{}.csv"></i>').format(key) for key in note["tables"])
    return "".join(anchors) + figure.replace("</figcaption>", f"{links}</figcaption>", 1)


def _is_for_readers(output: Any) -> bool:
    """Not the bare repr of an object, nor of nothing."""
    if "data" not in output or "digitlab" in output.metadata or output.data.keys() - {"text/plain"}:
        return True
    return not re.match(r"[\[(]*<|\[?Text\(|$", output.data.get("text/plain", ""))


def _prose(text: str, attachments: Any = None) -> str:
    def embedded(image: re.Match[str]) -> str:
        name = unquote(unescape(image[3])).removeprefix("attachment:")
        for kind, content in (attachments or {}).get(name, {}).items():
            return f'{image[1]}"data:{kind};base64,{content}"'
        raise DigitlabError(f"the picture {name} is not attached to the cell that shows it.")

    return LOCAL_IMAGE.sub(embedded, to_html(text))


def _latex(text: str) -> str:
    """`Math` and SymPy give a display equation as $\\displaystyle …$."""
    return _prose(re.sub(r"\A\$\\displaystyle (.*)\$\Z", r"$$\1$$", text.strip(), flags=re.S))


@cache
def exporter() -> TemplateExporter:
    """It takes a while to make, so a build asks for it early.

    nbconvert's `HTMLExporter` would only add a slow second parse of what the template writes.
    """
    made = TemplateExporter(  # type: ignore[no-untyped-call]
        template_name=TEMPLATES.name,
        template_file="article.html.j2",
        extra_template_basedirs=[str(TEMPLATES.parent)],
        filters={"prose": _prose, "latex": _latex, "listing": listing},
        default_preprocessors=[],
    )
    made.environment.globals["forms"] = FORMS
    cells = [nbformat.v4.new_code_cell("1"), nbformat.v4.new_markdown_cell("1")]  # type: ignore[no-untyped-call]
    made.from_notebook_node(nbformat.v4.new_notebook(cells=cells))  # type: ignore[no-untyped-call]
    return made

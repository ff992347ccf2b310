"""From an executed notebook to a section's files: its results, tables, models and itself."""

import base64
import json
import re
from collections.abc import Callable
from itertools import count
from typing import Any

import nbformat
from nbconvert.preprocessors.coalescestreams import CoalesceStreamsPreprocessor

from digitlab.csv_text import csv_bytes
from digitlab.runner.declared import media_type, shown_pictures
from digitlab.runner.figure_file import caption_in, with_caption
from digitlab.runner.plan import Job
from digitlab.runner.project import Section
from digitlab.site.index import class_name

PLOTS = {"image/svg+xml": "svg", "image/png": "png", "image/jpeg": "jpeg", "image/gif": "gif"}


def files_of(
    job: Job, notebook: Any, about: dict[str, Any], warn: Callable[[str], None]
) -> dict[str, bytes]:
    """By path from the folder of the section's page.

    Without its script, a local page cannot name a download. So tables get a copy under that name.
    """
    name, files = job.section.name, dict[str, bytes]()
    stem, plots = job.download_stem, count(1)
    results, figures = dict(about), dict[str, tuple[str, str]]()
    CoalesceStreamsPreprocessor().preprocess(notebook, {})  # type: ignore[no-untyped-call]
    for cell in notebook.cells:
        for output in list(cell.get("outputs", [])):
            note = output.get("metadata", {}).get("digitlab", {})
            results |= note.get("results", {})
            files |= {path: base64.b64decode(text) for path, text in note.get("files", {}).items()}
            if "tables" in note:
                for key, text in note["tables"].items():
                    download = f"downloads/{stem}-{key}.csv"
                    files[f"tables/{name}/{key}.csv"] = files[download] = csv_bytes(text)
                    note["tables"][key] = download
            hidden = {"remove-cell", "remove-output"} & set(cell.metadata.get("tags", []))
            if "svg" in note and not hidden:
                note["file"] = f"figures/{stem}-figure-{len(figures) + 1}.svg"
                figures[note["file"]] = note.pop("svg"), caption_in(output.data["text/html"])
            if not hidden and (form := next(filter(output.get("data", {}).get, PLOTS), None)):
                path = output.metadata["file"] = f"figures/{stem}-plot-{next(plots)}.{PLOTS[form]}"
                content = output.data[form]
                files[path] = content.encode() if "svg" in form else base64.b64decode(content)
            # Warnings and tracebacks hold paths on this machine, so they are not published.
            if is_warning := output.get("name") == "stderr":
                text = re.sub(r"^\S*\d+\.py:\d+: ", "", output.text.strip(), flags=re.M)
                warn(f"{job.key}: {text}")
            if output.output_type == "error":
                output.traceback = [f"{output.ename}: {output.evalue}"]
            if is_warning or "results" in note or "files" in note:
                cell.outputs.remove(output)
    results |= about  # which no result of the same name may replace
    for number, (path, (svg, caption)) in enumerate(figures.items(), 1):
        files[path] = with_caption(svg, _source(job, results, number), caption).encode()
    files[f"results/{name}.json"] = (json.dumps(results, indent=1, allow_nan=False) + "\n").encode()
    files[f"notebooks/{name}.ipynb"] = nbformat.writes(notebook).encode()  # type: ignore[no-untyped-call]
    return files


def _source(job: Job, results: dict[str, Any], number: int) -> str:
    """Such as: Figure 2 of “Least squares: digit 3”. Data: MNIST."""
    digit = class_name(results)
    title = job.section.title + (f": {' '.join(digit)}" if digit else "")
    data = f" Data: {results['data']['name']}." if "data" in results else ""
    return f"Figure {number} of “{title}”.{data}"


def attach_pictures(section: Section, notebook: Any) -> None:
    """Copy into the notebook each picture file that its Markdown shows."""
    for cell in (cell for cell in notebook.cells if cell.cell_type == "markdown"):
        for name, path in shown_pictures(section, cell.source).items():
            kind = media_type(section, name, path)
            cell.setdefault("attachments", {})[name] = {
                kind: base64.b64encode(path.read_bytes()).decode()
            }

"""A report's folder, of this release or an earlier one, read for its results."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from digitlab.errors import DigitlabError
from digitlab.runner.figure_file import caption_in, without_caption
from digitlab.runner.folder import Folder
from digitlab.site.headlines import HEADLINES

Results = dict[str, Any]

STALE = '<p class="stale"><strong>Out of date.'  # the page says so, as a download has no ledger


@dataclass(frozen=True)
class Report:
    folder: Path
    name: str
    results: dict[str, Results]  # by key: a section's name, after any digit's folder
    out_of_date: list[str]  # the keys that its summary leaves out, as `results` does
    data_digests: dict[str, str | None]

    @classmethod
    def read(cls, folder: Path, name: str = "") -> Self:
        """A project's folder stands for its reports/."""
        folder = folder / "reports" if (folder / "reports/results").is_dir() else folder
        (stored := Folder(folder, print)).read_ledger()
        records, results = stored.ledger.records, {}
        for path in [
            *sorted(folder.glob("results/*.json")),
            *sorted(folder.glob("digit-*/results/*.json")),
        ]:
            key = (path.parents[1] / path.stem).relative_to(folder).as_posix()
            if re.fullmatch(r"\w+", path.stem):  # and not a copy that a build has set aside
                results[key] = _results(path)
        if not results:
            raise DigitlabError(f"{folder}: no report here. It would have a folder called results.")
        report = cls(folder, name or str(folder), results, [], {})
        stale = [key for key in results if STALE in report.text(f"{key}.html")]
        if len(stale) == len(results):
            raise DigitlabError(f"{folder}: all its sections are out of date. Build it again.")
        order = sorted(results, key=lambda key: ("/" in key, [*HEADLINES, key].index(key), key))
        current = {key: results[key] for key in order if key not in stale}
        digests = {key: record.data for key, record in records.items()}
        return replace(report, results=current, out_of_date=stale, data_digests=digests)

    def only(self, keys: Collection[str]) -> Self:
        return replace(
            self, results={key: self.results[key] for key in self.results if key in keys}
        )

    def text(self, path: str) -> str:
        """Empty if there is no such file within the folder."""
        file = self.folder / path
        is_own = file.is_file() and file.resolve().is_relative_to(self.folder.resolve())
        return file.read_text("utf-8-sig", "replace") if is_own else ""

    def figures(self, key: str) -> list[tuple[str, str]]:
        """A section's, each as its caption and its drawing in SVG."""
        digit, slash, name = key.rpartition("/")
        notebook = json.loads(self.text(f"{digit}{slash}notebooks/{name}.ipynb") or '{"cells": []}')
        figures = []
        for output in (output for cell in notebook["cells"] for output in cell.get("outputs", [])):
            if path := output.get("metadata", {}).get("digitlab", {}).get("file"):
                caption = caption_in("".join(output["data"]["text/html"]))
                figures.append((caption, without_caption(self.text(f"{digit}{slash}{path}"))))
        return figures


def _results(path: Path) -> Results:
    try:
        results = dict(json.loads(path.read_bytes()))
        return results | {"settings": dict(results["settings"])}
    except ValueError, KeyError, TypeError:
        raise DigitlabError(f"{path}: this is not a results file, or it is damaged.") from None

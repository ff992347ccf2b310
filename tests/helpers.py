"""A user's project folder, driven through the real command, and small data to put in it."""

import io
import json
import os
import re
import shutil
import struct
import subprocess
import sys
import time
from contextlib import chdir
from html import unescape
from pathlib import Path

import nbformat
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from digitlab.cli import main
from digitlab.data.loading import contents_of
from digitlab.data.locate import locate
from digitlab.settings import Settings

N = 90  # images, in the tests of readers
ROOT = Path(__file__).parents[1]
FASHION = Path("/usr/share/datasets/fashion-mnist")
SECTIONS = [
    "binary_ols",
    "diagnostics",
    "backward_selection",
    "multiclass_logistic",
    "pairwise_logistic",
    "pooled_glm",
    "one_layer_network",
    "stability",
    "stroke_features",
    "model_selection",
]
# Puts a page's rules for paper in force, which Playwright cannot ask of Firefox.
AS_ON_PAPER = """() => {
  for (const { media } of document.styleSheets[0].cssRules) {
    if (media?.mediaText === "print") media.mediaText = "all";
    else if (media?.mediaText.startsWith("screen")) media.mediaText = "not all";
  }
}"""


class Project:
    """Commands run in this process, which has the libraries imported, unless it is `isolated`."""

    def __init__(self, root, isolated=False):
        self.root, self.reports, self.isolated = root, root / "reports", isolated
        (root / "params").mkdir(parents=True, exist_ok=True)

    def configure(self, **settings):
        lines = (f"{key}: {json.dumps(value)}\n" for key, value in settings.items())
        (self.root / "params/common.yaml").write_text("".join(lines))

    def notebook(self, name, *cells, parameters="", inputs=()):
        """A cell is code, or one of nbformat's own. With `inputs=None` it declares none."""
        first = nbformat.v4.new_code_cell(parameters or "", metadata={"tags": ["parameters"]})
        cells = [nbformat.v4.new_code_cell(c) if isinstance(c, str) else c for c in cells]
        notebook = nbformat.v4.new_notebook(cells=[first] * (parameters is not None) + cells)
        if inputs is not None:
            notebook.metadata["digitlab"] = {"inputs": list(inputs)}
        (self.root / "notebooks").mkdir(exist_ok=True)
        nbformat.write(notebook, self.root / f"notebooks/{name}.ipynb")

    def edit(self, section, old, new):
        """Change the code of one of the report's notebooks, in a copy of them."""
        self.succeed("init", ".")
        [path] = self.root.glob(f"notebooks/*_{section}.ipynb")
        text = path.read_text("utf-8")
        assert old in text
        path.write_text(text.replace(old, new, 1), "utf-8")

    def start(self, *arguments, **options):
        return subprocess.Popen(
            [sys.executable, "-m", "digitlab", *map(str, arguments)],
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            **options,
        )

    def run(self, *arguments, **options):
        """The exit status, output and errors."""
        if not self.isolated and not options:
            with chdir(self.root):
                done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
            return done.exit_code, done.stdout, done.stderr
        process = self.start(*arguments, **options)
        output, errors = process.communicate()
        return process.returncode, output, errors

    def succeed(self, *arguments, **options):
        status, output, errors = self.run(*arguments, **options)
        assert (status, errors) == (0, "")
        return output

    def refuse(self, *arguments, **options):
        """The message of a command that must fail briefly and leave the report as it was."""
        before = self.snapshot()
        status, _, errors = self.run(*arguments, **options)
        assert status == 1
        assert errors.startswith("Error: ")
        assert len(errors.splitlines()) <= 2
        assert self.snapshot() == before
        return errors

    def ran(self, *arguments):
        """The sections that a build had to run."""
        lines = self.succeed("build", *arguments).splitlines()
        return sorted(line.split()[1] for line in lines if " ran in " in line)

    def snapshot(self):
        files = (p for p in self.reports.rglob("*") if p.is_file() and ".digitlab" not in p.parts)
        return {str(path.relative_to(self.reports)): path.read_bytes() for path in files}

    def page(self, name):
        return (self.reports / f"{name}.html").read_text("utf-8")

    def text(self, name):
        return text_of(self.page(name))

    def results(self, section):
        def not_strict(constant):
            raise AssertionError(f"{constant} is not JSON")

        text = (self.reports / f"results/{section}.json").read_text()
        return json.loads(text, parse_constant=not_strict)


def cells_of(section):
    (path,) = ROOT.glob(f"notebooks/*_{section}.ipynb")
    return nbformat.read(path, 4).cells


def code_of(section, *tags):
    """The code cells that have just these tags."""
    cells = (cell for cell in cells_of(section) if cell.cell_type == "code")
    return [cell.source for cell in cells if cell.metadata.get("tags", []) == list(tags)]


def solutions_of(section):
    """The code of each of its exercises' solutions."""
    cells = (cell for cell in cells_of(section) if "solution" in cell.metadata.get("tags", []))
    return [re.search(r"(?s)```python\n(.*?)```", cell.source)[1] for cell in cells]


def unlabelled(path, side=28, **settings):
    """The values of a file's images, as `predict` finds them for a model of that side."""
    return contents_of(locate(path), Settings.pick(settings), side).images


def save(folder, names, pictures):
    """Each is a picture of Pillow's, or an array."""
    for name, picture in zip(names, pictures, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(
            folder / name
        )
    return folder


def tiles(folder, images, labels):
    """A folder for each class."""
    return save(folder, [f"{label}/{i:04}.png" for i, label in enumerate(labels)], images)


def encoded(picture, kind="png", **options):
    picture.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def text_of(html):
    """What a reader sees, without the code."""
    body = re.sub(r"(?s)<(style|script|details)\b.*?</\1>", "", html)
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def idx_bytes(array):
    header = bytes([0, 0, 8, array.ndim]) + struct.pack(f">{array.ndim}I", *array.shape)
    return header + array.astype(np.uint8).tobytes()


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def browser_path(engine):
    programs = {
        "chromium": ["chromium", "chromium-browser", "google-chrome"],
        "firefox": ["firefox-esr", "firefox"],
    }
    found = filter(None, map(shutil.which, programs[engine]))
    path = os.environ.get(engine.upper()) or next(found, None)
    if not path and not os.environ.get("CI"):
        pytest.skip(f"no {engine} on PATH: install it, or set {engine.upper()} to its path")
    return path

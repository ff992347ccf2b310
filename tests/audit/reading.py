"""What a section shows, as values without their wording.

Each check takes all that there is of its kind, so a number that no test recomputes is a failure.
"""

import base64
import io
import pickle
import re
from html import unescape

import nbformat
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from PIL import Image

TOKEN = re.compile(
    r"“(?P<name>\w+)”|(?P<bound>< ?0\.001)"
    r"|(?P<number>[−-]?\d+(?:,\d{3})*(?:\.(?P<decimals>\d+))?(?:e(?P<power>[−+-]\d+))?)(?P<percent>%?)"
    r"(?: percentage points (?P<way>above|below))?"
)
NOT_RESULTS = re.compile(r"95% interval|HC3")


def tokens(text):
    return list(TOKEN.finditer(NOT_RESULTS.sub("", unescape(text).replace("\xa0", " "))))


def fits(token, expected):
    """To the digits that are printed. A gap is that between two rounded figures."""
    if token["name"] or isinstance(expected, str):
        return token["name"] == expected
    if token["bound"]:
        return expected < 0.001
    value = float(token["number"].replace("−", "-").replace(",", ""))
    unit = 10.0 ** (int((token["power"] or "0").replace("−", "-")) - len(token["decimals"] or ""))
    if token["percent"] or token["way"]:
        value, unit = value / (-100 if token["way"] == "below" else 100), unit / 100
    if callable(expected):
        return expected(value)
    return abs(value - expected) <= unit * (1.001 if token["way"] else 0.51) + 1e-5 * abs(expected)


def assert_says(text, expected):
    found = tokens(text)
    assert len(found) == len(expected), (text, expected)
    assert all(map(fits, found, expected, strict=True)), (text, expected)


def assert_same(got, expected, where):
    if callable(expected):
        assert expected(got), where
    elif isinstance(expected, dict):
        assert got.keys() == expected.keys(), where
        for key in expected:
            assert_same(got[key], expected[key], f"{where}.{key}")
    elif isinstance(expected, list | tuple):
        assert len(got) == len(expected), where
        for i, pair in enumerate(zip(got, expected, strict=True)):
            assert_same(*pair, f"{where}[{i}]")
    elif expected is None or np.asarray(expected).dtype.kind in "OU":
        assert np.array_equal(got, expected), (where, got, expected)
    else:
        expected = np.asarray(expected, float)
        assert np.shape(got) == expected.shape, where
        slack = 1e-4 * np.nanmedian(np.abs(expected)) if expected.size > 1 else 0
        assert_allclose(np.array(got, float), expected, 2e-4, slack + 1e-10, err_msg=where)


def tiles_in(html):
    for source, label in re.findall(r'base64,([^"]*)"[^>]*><span>(.*?)</span>', html):
        picture = Image.open(io.BytesIO(base64.b64decode(source))).convert("RGB")
        yield np.asarray(picture, float), unescape(label).replace("<br>", " ")


def assert_gallery(html, labels, images=None, weights=None, heading=None):
    """A label is its words and numbers. Ink is read back from its grey, and weights from colour."""
    tiles = list(tiles_in(html))
    assert len(tiles) == len(labels)
    if heading:
        assert_says(quoted(re.search(r"<b>(.*?)</b>", html)[1]), heading)
    values = np.asarray(images if weights is None else weights, float)
    for (picture, label), words, expected in zip(tiles, labels, values, strict=True):
        assert_says(quoted(label).replace("✗", "“wrong”").replace("+1", "1"), words)
        step = len(picture) // round(expected.size**0.5)
        red, green, blue = picture[::step, ::step].reshape(-1, 3).T
        if weights is None:
            grey = (red == green) & (green == blue)  # and not the ring round a pixel
            assert_allclose(1 - red[grey] / 255, expected[grey], atol=0.005)
        else:
            clear = np.abs(expected) > 0.1 * np.median(np.abs(values[np.abs(values) > 0]))
            clear &= np.abs(red - blue) > 4
            assert clear.sum() > np.count_nonzero(np.nan_to_num(expected)) / 2
            assert np.array_equal(red[clear] > blue[clear], expected[clear] > 0)
            assert np.array_equal(np.isnan(expected), (red == 154) & (blue == 166))


def quoted(text):
    return re.sub(r"\b(three|five|eight|nine)\b", r"“\1”", text)


class Section:
    def __init__(self, project, name):
        self.project, self.name, self.results = project, name, project.results(name)
        cells = nbformat.read(project.reports / f"notebooks/{name}.ipynb", 4).cells
        self.outputs = [o for cell in cells for o in cell.get("outputs", []) if "data" in o]

    def says(self, *expected):
        """The computed paragraphs and captions that hold any value, and last the headline."""
        texts = []
        for output in self.outputs:
            texts.append(output.data.get("text/markdown", ""))
            texts += re.findall("<figcaption>(.*?)</figcaption>", output.data.get("text/html", ""))
        texts = [text for text in [*texts, self.results["headline"]] if tokens(text)]
        for text, values in zip(texts, expected, strict=True):
            assert_says(text, values)

    def has_tables(self, **expected):
        """Each as a dict of its columns, the first of which heads the rows."""
        folder = self.project.reports / "tables" / self.name
        assert {path.stem for path in folder.iterdir()} == expected.keys()
        for name, columns in expected.items():
            table = pd.read_csv(folder / f"{name}.csv")
            assert_same({key: table[key].to_numpy() for key in table}, columns, name)
        for output in self.outputs:
            note = output.metadata.get("digitlab", {})
            if note.get("kind") == "Table":
                saved = pd.read_csv(folder / f"{next(iter(note['tables']))}.csv", index_col=0)
                cells = re.findall("<td>(.*?)</td>", output.data["text/html"])
                for cell, value in zip(cells, saved.to_numpy().ravel(), strict=True):
                    assert_says(quoted(cell), [] if pd.isna(value) else [value])

    def draws(self, *expected):
        """For each figure its panels: of a chart what is on its axes, or else a gallery."""
        figures = pickle.loads((self.project.root / f"{self.name}.pickle").read_bytes())
        for number, (panels, wanted) in enumerate(zip(figures, expected, strict=True), 1):
            for panel, parts in zip(panels, wanted, strict=True):
                if isinstance(panel, str):
                    assert_gallery(panel, **parts)
                    continue
                if "title" in parts:
                    parts = dict(parts)
                    assert_says(panel["title"], parts.pop("title"))
                series = {key for key in ("lines", "points", "bars", "grids") if panel[key]}
                assert_same({k: panel[k] for k in series | parts.keys()}, parts, f"figure {number}")

    def reports(self, **expected):
        """All of the results file, but for what describes the build."""
        about = {
            "settings",
            "provenance",
            "data",
            "thumbnail",
            "headline",
            "stratified",
            "n_copies",
        }
        assert_same({k: v for k, v in self.results.items() if k not in about}, expected, "results")

    def explorer(self):
        notes = (output.metadata.get("digitlab", {}) for output in self.outputs)
        return next(note["numbers"] for note in notes if "explorer" in note)

"""The summary page."""

import re

import numpy as np
import pandas as pd
from helpers import SECTIONS
from markupsafe import Markup
from numpy.testing import assert_allclose

from audit import plain
from audit.plain import CLASSES, K
from audit.reading import assert_says, quoted


def test_the_summary(audited):
    page, (_, y, train, test) = audited.page("index"), plain.halves()
    entries = [entry for name in SECTIONS for entry in audited.results(name).get("classifiers", [])]
    entries.sort(key=lambda entry: -entry["accuracy"])

    def text(pattern):
        return [
            Markup(found.replace("<", " <")).striptags()
            for found in re.findall(pattern, page, re.S)
        ]

    best, fit = entries[0], audited.results("binary_ols")
    assert_says(
        text('class="lead">(.*?)</p>')[0],
        [
            8,
            best["accuracy"],
            len(test),
            *best["interval"],
            best["balanced_accuracy"],
            pd.Series(y[train]).mode()[0],
            best["baseline"],
        ],
    )
    assert_says(
        quoted(text("<p>Two kinds of accuracy(.*?)</p>")[0]),
        [K, "no", np.mean(y[test] != K), 4, fit["test_accuracy"], fit["argmax_test_accuracy"]],
    )
    lines = text(r'<div class="group-\d">.*?</a>(.*?</div>.*?)</div>')
    for line, entry in zip(lines, entries, strict=True):
        shown = (
            entry["n_parameters"],
            entry["accuracy"],
            *entry["interval"],
            entry["balanced_accuracy"],
        )
        assert_says(line, shown)
    start = float(text(r'class="axis">.*?<span>(.*?)%')[0])
    places = np.array(re.findall(r'<b style="left:([\d.]+)%', page), float)
    assert_allclose(
        start + places * (1 - start / 100), [100 * e["accuracy"] for e in entries], atol=0.01
    )
    cut = 2 * len(y) // 3
    for name, line in zip(CLASSES, text(r'alt="Sample images[^>]*></td>(.*?)</tr>'), strict=True):
        assert_says(
            line, [np.sum(rows == name) for rows in (y, y[train], y[test], y[:cut], y[cut:])]
        )
    for name in SECTIONS:
        assert " ".join(audited.results(name)["headline"].split()) in audited.text("index")

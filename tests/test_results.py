"""Whole builds on MNIST. `mnist-default.json` holds results from R and float64 scikit-learn."""

import json
import re
from html import unescape
from math import sqrt
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import SECTIONS, Project
from numpy.testing import assert_allclose

from digitlab import load_images
from digitlab.site.scorecard import score, studies

EXPECTED = json.loads(Path(__file__).parent.joinpath("fixtures/mnist-default.json").read_text())


def tolerance(section, key):
    """Iterative fits stop near the optimum, where a few borderline images may go either way."""
    if key == "objective":
        return {"rtol": 1e-5}
    if section.endswith("logistic"):
        return {"rtol": 0, "atol": 5 if key == "test_confusion" else 1e-3}
    if section == "pooled_glm":
        return {"rtol": 0, "atol": 2e-3 if key == "binomial" else 1e-4}
    return {"rtol": 1e-4 if key == "top_cook_distances" else 1e-6, "atol": 1e-7}


@pytest.mark.parametrize(("section", "key"), [(s, key) for s in EXPECTED for key in EXPECTED[s]])
def test_default_results(default_report, section, key):
    got, expected = default_report.results(section)[key], EXPECTED[section][key]
    if isinstance(expected, dict):
        got, expected = [got[name] for name in expected], list(expected.values())
    assert_allclose(np.array(got, float), np.array(expected, float), **tolerance(section, key))


def test_deskewing_helps_the_vote(deskewed_report):
    results = deskewed_report.results("pairwise_logistic")
    assert (results["n_train"], results["n_test"]) == (60000, 10000)
    assert 1 - results["vote_test_accuracy"] <= 0.038


def claims_that(verdict, project):
    built = {path.stem: project.results(path.stem) for path in project.reports.glob("results/*")}
    rows = [row for _, rows in score(built) for row in rows]
    assert project.page("index").count(f">{verdict}</span>") == sum(
        r.verdict == verdict for r in rows
    )
    return [row.claim["published"] for row in rows if row.verdict == verdict]


def test_the_default_scorecard(default_report):
    differing = [published[:10] for published in claims_that("differs", default_report)]
    assert differing == ["114 pixels", "2,930 corr", "over 99.8%"]
    assert claims_that("within noise", default_report) == ["5 and 8"]
    assert claims_that("not comparable", default_report) == ["12.0%", "8.4%", "7.6%", "0.95%"]
    assert len(claims_that("replicated", default_report)) == 9
    text = default_report.text("index")
    assert "keeps 180 to 198 pixels" in text
    assert "BIC is lowest keeps 112" in text
    built = {name: default_report.results(name) for name in SECTIONS}
    rows = {row.claim["published"]: row for _, rows in score(built) for row in rows if row.splits}
    assert [(row.splits.as_stated, row.splits.within_tolerance) for row in rows.values()] == [
        (None, 10),  # 96%
        (9, 10),  # over 31,000 and over 2,200
        (8, 10),  # over 98%
        (5, 10),  # 9, then 5
        (None, 10),  # 96.3%
        (None, 0),  # 114 pixels
        (0, 10),  # 5 and 8
    ]
    assert all(row.splits.text in text for row in rows.values())
    assert re.findall(r"\d+", rows["9 at 94.4%, and 5 at 94.5%"].remark) == [
        "9",
        "5",
        "5",
        "5",
    ]
    assert "99 to 137" in rows["114 pixels"].remark
    assert "from 9.0% for digit 3" in built["stability"]["headline"]


def test_each_split_is_the_one_that_its_seed_gives(default_report):
    stability = default_report.results("stability")
    assert [split[3] for split in stability["n_kept"]] == [
        184,
        181,
        195,
        196,
        184,
        194,
        194,
        180,
        191,
        198,
    ]
    assert (
        stability["test_accuracy"][0]
        == default_report.results("binary_ols")["test_accuracy_by_digit"]
    )
    pairs = default_report.results("pairwise_logistic")["test_accuracy_by_pair"]
    assert stability["test_accuracy_by_pair"][0].items() <= pairs.items()


def test_stroke_features_beat_lenet_5(deskewed_report):
    results = deskewed_report.results("stroke_features")
    assert 1 - results["test_accuracy"] <= 0.007
    assert "on a par with" in results["headline"]


def test_lecuns_pairwise_error_is_held_against_ours_without_deskewing(project):
    project.ran("pairwise_logistic", "--set", "split=official")
    assert claims_that("differs", project) == ["7.6%"]
    error = project.results("pairwise_logistic")["classifiers"][0]["error"]
    assert error == pytest.approx(0.0555, abs=5e-4)


def test_the_scorecard_of_other_settings_and_data(deskewed_report, hostile_report):
    assert claims_that("differs", deskewed_report) == ["8.4%", "0.95%"]
    assert claims_that("replicated", deskewed_report) == []
    assert 'class="verdict' not in hostile_report.page("index")


def test_any_42000_distinct_mnist_rows_are_the_7x7_studys(project, mnist):
    rows = np.random.default_rng(0).permutation(70000)[:42000]
    np.savez(project.root / "a.npz", images=mnist.X.stored[rows], labels=mnist.y[rows])
    project.ran("pooled_glm", "--set", "dataset=a.npz")
    assert claims_that("replicated", project) == ["73.99%"]
    rows[1] = rows[0]
    np.savez(project.root / "a.npz", images=mnist.X.stored[rows], labels=mnist.y[rows])
    assert not load_images(project.root / "a.npz").reading.is_kaggle


def test_changed_labels_are_the_most_suspect(project, mnist):
    rng, labels = np.random.default_rng(0), mnist.y.copy()
    changed = rng.choice(70000, 350, replace=False)
    labels[changed] = (labels[changed] + rng.integers(1, 10, 350)) % 10
    np.savez(project.root / "a.npz", images=mnist.X.stored, labels=labels)
    project.ran("stroke_features", "--set", "dataset=a.npz")
    suspects = pd.read_csv(project.reports / "tables/stroke_features/suspect_labels.csv")
    assert (list(suspects), len(suspects)) == (["row", "label", "suggested", "margin"], 1000)
    assert list(suspects.suggested != suspects.label) == list(suspects.margin < 0)
    assert suspects.row[:350].isin(changed).mean() >= 0.95


def test_another_digit_changes_the_prose_and_the_scorecard(tmp_path):
    project = Project(tmp_path)
    project.succeed("build", *SECTIONS[:3], "--set", "k=7")
    assert claims_that("not comparable", project) == [
        "96%",
        "over 31,000 true negatives and over 2,200 true positives",
        "not normal, and their variance not constant",
        "114 pixels",
    ]
    for section in SECTIONS[:3]:
        assert "digit 7" in project.results(section)["headline"]
        assert "for digit 3" not in project.page(section).partition("</article>")[0]
    assert f"digitlab build {' '.join(SECTIONS[:3])} --no-params --set k=7" in unescape(
        project.page("index")
    )


def test_tolerances_come_from_sampling_error_and_rounding():
    for claim in (claim for study in studies() for claim in study["claims"]):
        for check in (check for check in claim["checks"] if check["tolerance"] != "measured"):
            basis, error = check.get("basis", {}), 0
            if "of" in basis:
                value = basis.get("at") or check.get("near") or check["above"]
                scale = basis["of"] if claim["unit"] == "count" else 1
                error = scale * sqrt(value / scale * (1 - value / scale) / basis["of"])
            expected = 1.96 * error * (1 if "above" in check else sqrt(2))
            assert check["tolerance"] == pytest.approx(
                expected + basis.get("digit", 0) / 2, rel=0.03
            )

"""The notebooks' verdicts, on data for which the opposite of MNIST's is true."""

import re

import numpy as np
import pytest
from helpers import SECTIONS
from sklearn.model_selection import train_test_split


def build(project, images, labels, *sections, **settings):
    np.savez(project.root / "a.npz", images=images, labels=labels)
    project.configure(dataset="a.npz", pixel_range="0..1", k=1, **settings)
    project.ran(*sections)


def test_mnist(default_report):
    verdicts = default_report.results("diagnostics")["verdicts"]
    assert list(verdicts.values()) == ["not linear", "not normal", "not constant"]
    assert "so many tests leaves 2." in default_report.text("binary_ols")
    selection = default_report.results("backward_selection")
    assert selection["n_significant_on_test"] == 136
    assert 50 < np.mean(selection["n_kept_on_shuffled_labels"]) < 75
    text = default_report.text("backward_selection")
    assert "0.05 percentage points below" in text
    assert len(re.findall(r"row \d+, column \d+", text)) == 10
    assert "the fit has bent to meet it" in default_report.text("diagnostics")
    assert default_report.results("model_selection")["best_C"] in (0.1, 0.3)
    assert "for each of the 10 classes, an intercept and 706 weights" in default_report.text(
        "multiclass_logistic"
    )
    assert "it is too sure of itself" in default_report.text("multiclass_logistic")
    assert "Of the first split’s five hardest pairs" in default_report.text("index")
    assert "mostly a fact about the images" in default_report.text("stability")
    assert "here it gains little" in default_report.text("stroke_features")
    assert "1.71% on the directions alone" in default_report.text("stroke_features")
    assert "the choice of family matters" in default_report.text("pooled_glm")


def test_a_mean_that_is_linear_and_a_model_that_is_calibrated(project):
    rng = np.random.default_rng(0)
    images = rng.random((8000, 9))
    build(
        project,
        images,
        1 * (rng.random(8000) < 0.4 + 0.2 * images[:, 0]),
        *SECTIONS,
        long_run_epochs=2,
        splits=2,
        n_components=10,
    )
    verdicts = project.results("diagnostics")["verdicts"]
    assert list(verdicts.values()) == ["close to linear", "not normal", "consistent with constant"]
    assert "no row past the contour" in project.text("diagnostics")
    assert "No training row has leverage one" in project.text("diagnostics")
    assert "chance could explain any difference" in project.text("multiclass_logistic")
    assert "chance could explain any difference" in project.text("pooled_glm")
    assert "The only pair" in project.results("pairwise_logistic")["headline"]
    assert "hardest pair" not in project.text("pairwise_logistic")
    assert "agree with ours" in project.text("pairwise_logistic")
    assert "no pairs to rank" in project.text("stability")


def test_errors_that_are_normal(project):
    """One pixel is the class itself, with a little normal noise."""
    rng = np.random.default_rng(0)
    images, labels = rng.random((3000, 4)), np.arange(3000) % 2
    images[:, 0] = 0.3 + 0.4 * labels + rng.normal(0, 0.01, 3000)
    build(project, images, labels, "diagnostics", "one_layer_network", learning_rate=1e-7)
    assert project.results("diagnostics")["verdicts"]["errors"] == "consistent with normal"
    assert "do not even halve the gap" in project.text("one_layer_network")


def test_where_the_pixels_tell_nothing_no_model_is_crowned(project):
    """Nineteen labels in twenty are the class k, whatever the image."""
    rng = np.random.default_rng(0)
    labels = np.where(rng.random(2000) < 0.95, 1, rng.choice([0, 2], 2000))
    build(project, rng.random((2000, 9)), labels, *SECTIONS[:7], long_run_epochs=2)
    _, test = train_test_split(labels, test_size=0.5, random_state=0)
    fit = project.results("binary_ols")
    assert (fit["baseline_answer"], fit["baseline_accuracy"]) == (True, np.mean(test == 1))
    assert fit["test_balanced_accuracy"] == 0.5
    assert "the same as always answering “yes”" in fit["headline"]
    for name in SECTIONS[2:7]:
        assert "not clearly better" in project.results(name)["headline"]
        for entry in project.results(name).get("classifiers", []):
            assert (entry["beats_baseline"], entry["is_constant"]) == (False, True)
            assert entry["balanced_accuracy"] == pytest.approx(1 / 3)
    lead = re.search('(?s)class="lead">(.*?)</p>', project.page("index"))[1]
    assert "no classifier is clearly more accurate" in lead
    assert f"{np.mean(test == 1):.2%}" in lead
    assert "“" not in lead


@pytest.fixture(scope="module")
def few_rows(built_once):
    return built_once("few", max_rows=1300, long_run_epochs=2, splits=2, n_components=10)


def test_few_rows_pass_no_test_by_default(few_rows):
    assert few_rows.results("diagnostics")["verdicts"]["variance"] == "too few rows to tell"
    assert "consistent with" not in few_rows.text("diagnostics")
    text = few_rows.text("backward_selection")
    assert "has fitted the noise" in text
    assert "has 0 pixels" not in text
    assert "The reduced model is better by more than chance" in text


@pytest.mark.parametrize("report", ["few_rows", "default_report", "hostile_report"])
def test_no_slips(request, report):
    project = request.getfixturevalue(report)
    for name in "index", *SECTIONS:
        text = project.text(name)
        one = r"(?<![\d.,])(?<!digit )(?<!class )1 (\w+ )?(images|pixels|rows|pairs|times|cells)\b"
        assert not re.search(rf"{one}|from ([\d.]+%)[^%]* to \3 for|brighter|\bnan\b", text)

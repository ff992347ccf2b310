"""A student puts another model on the line that chooses it, and the page is then that model's."""

import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from helpers import ROOT, Project, solutions_of
from numpy.testing import assert_allclose
from sklearn import linear_model, metrics
from sklearn.datasets import load_digits
from sklearn.multiclass import OneVsOneClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import digitlab
from digitlab.models.linear_form import linear_form

IMPORTS = """
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
"""
# By the name of the copy and of its saved model: the notebook, and the model.
SWAPS = {
    "ridge": ("01", "LeastSquaresClassifier(ridge=10)"),
    "their_ridge": ("01", "RidgeClassifier()"),
    "scaled": ("01", "make_pipeline(StandardScaler(), LogisticRegression())"),
    "logistic": ("01", "LogisticRegression()"),
    "their_multinomial": ("04", "LogisticRegression()"),
    "descent": ("04", "SGDClassifier(loss='log_loss', random_state=0)"),
    "balanced": ("04", "LogisticClassifier(C=C, class_weight='balanced')"),
    "their_vote": ("05", "OneVsOneClassifier(LogisticRegression())"),
    "one_ridge": ("09", "LeastSquaresClassifier(ridge=100)"),
    "neighbours": ("10", "KNeighborsClassifier(1)"),
}
CUTOFF = -0.3


@pytest.fixture(scope="module")
def swapped(shared_folder):
    """Uneven classes, which overlap, so that no two of the models give the same answers."""
    with FileLock(shared_folder / "swapped.lock"):
        project = Project(shared_folder / "swapped")
        if not (project.reports / "index.html").exists():
            X, y = load_digits(return_X_y=True)
            rows = np.isin(y, [3, 8]) | (y == 9) & (np.arange(len(y)) % 3 == 0)
            noisy = X[rows] + np.random.default_rng(0).integers(-9, 10, X[rows].shape)
            np.savez(project.root / "a.npz", images=noisy.clip(0, 16), labels=y[rows])
            (project.root / "notebooks").mkdir(exist_ok=True)
            for name, (number, model) in SWAPS.items():
                [path] = ROOT.glob(f"notebooks/{number}_*")
                text = re.sub(
                    r"(?<=results.classifier\()\\\"\w+", f'\\\\"{name}', path.read_text("utf-8")
                )
                notebook = nbformat.reads(text, 4)
                [cell] = (c for c in notebook.cells if re.search("^model = ", c.source, re.M))
                cell.source = re.sub("(?m)^model = .*", f"{IMPORTS}model = {model}", cell.source)
                nbformat.write(notebook, project.root / f"notebooks/{number}_{name}.ipynb")
            settings = {"cutoff": CUTOFF, "n_components": 4, "deskew": False, "solutions": False}
            project.configure(dataset="a.npz", pixel_range="0..16", **settings)
            project.succeed("build")
    return project


def fitted(project, name):
    images = digitlab.load_images(project.root / "a.npz", pixel_range="0..16")
    train, test = images.split()
    names = {"C": 1} | vars(linear_model) | {n: getattr(digitlab, n) for n in digitlab.__all__}
    for kind in KNeighborsClassifier, OneVsOneClassifier, StandardScaler, make_pipeline:
        names[kind.__name__] = kind
    model = eval(SWAPS[name][1], names)
    if name == "one_ridge":
        model = make_pipeline(digitlab.StrokeFeatures(4), model)
    return model.fit(train.X, train.y), train, test


@pytest.mark.parametrize("name", [name for name in SWAPS if SWAPS[name][0] == "01"])
def test_least_squares(swapped, name):
    (model, train, test), results = fitted(swapped, name), swapped.results(name)
    for part, rows in {"train": train, "test": test}.items():
        score = model.decision_function(rows.X)[:, 0]
        counts = metrics.confusion_matrix(rows.y == 3, score > CUTOFF)
        assert results[f"{part}_confusion"] == counts.tolist()
        assert results[f"{part}_accuracy"] == counts.trace() / len(rows)
    assert results["test_accuracy_by_digit"][0] == results["test_accuracy"]
    assert results["test_auc"] == pytest.approx(metrics.roc_auc_score(test.y == 3, score))
    assert_allclose(test.X @ results["coefficients"] + results["intercept"], score, atol=1e-9)
    plain = digitlab.LeastSquaresClassifier().fit(train.X, train.y)
    assert_allclose(results["p_values"], plain.summary(3).p.iloc[1:])
    assert not results["headline"].startswith("Least squares")


@pytest.mark.parametrize("name", [name for name in SWAPS if SWAPS[name][0] == "04"])
def test_multiclass(swapped, name):
    (model, train, test), results = fitted(swapped, name), swapped.results(name)
    assert results["train_accuracy"] == model.score(train.X, train.y)
    assert results["test_log_loss"] == pytest.approx(
        metrics.log_loss(test.y, model.predict_proba(test.X))
    )
    loss = metrics.log_loss(train.y, model.predict_proba(train.X), normalize=False)
    assert results["objective"] == pytest.approx(loss + np.sum(model.coef_**2) / 2)
    # Only a softmax can be worked out again from the weights, by the pad or by `predict`.
    saved = digitlab.load_model(swapped.reports / f"models/{name}.npz")
    assert hasattr(saved, "predict_proba") == (name != "descent")
    assert results["classifiers"][0]["probabilities"] == (name != "descent")
    assert ("There is no pad" in swapped.text(name)) == (name == "descent")


def test_pairwise(swapped):
    model, _, test = fitted(swapped, "their_vote")
    pair = test[test.y != 9]
    accuracy = model.estimators_[0].score(pair.X, pair.y == 8)
    assert swapped.results("their_vote")["test_accuracy_by_pair"]["3 and 8"] == accuracy


def test_a_single_ridge_and_few_components(swapped):
    results = swapped.results("one_ridge")
    assert (results["ridge"], results["n_features"]) == (100, 392 + 10)
    assert list(pd.read_csv(swapped.reports / "tables/one_ridge/ridges.csv").ridge) == [100]


@pytest.mark.parametrize("name", SWAPS)
def test_each_has_its_line_on_the_summary_and_is_saved_if_it_is_linear(swapped, name):
    (model, _, test), [entry] = fitted(swapped, name), swapped.results(name)["classifiers"]
    assert entry["accuracy"] == model.score(test.X, test.y)
    assert f"{entry['title']} " in swapped.text("index")
    path = swapped.reports / f"models/{name}.npz"
    assert path.exists() == (name != "neighbours") == (entry["n_parameters"] is not None)
    if name not in ("neighbours", "one_ridge"):  # which is refitted
        assert list(digitlab.load_model(path).predict(test.X)) == list(model.predict(test.X))


def test_solutions_can_be_left_out(swapped, default_report):
    code = solutions_of("binary_ols")[1].splitlines()[0]
    for project, name, wanted in (swapped, "ridge", False), (default_report, "binary_ols", True):
        files = [file.decode(errors="replace") for file in project.snapshot().values()]
        assert any(code in file for file in files) == wanted
        assert ("<summary>Solution" in project.page(name)) == wanted
        assert "A better cutoff." in project.text(name)
        cells = json.loads((project.reports / f"notebooks/{name}.ipynb").read_bytes())["cells"]
        assert not any(code in cell["source"] for cell in cells if cell["cell_type"] == "code")


def test_no_page_that_is_out_of_date_keeps_its_solutions(project):
    solution = nbformat.v4.new_markdown_cell("Forty-two", metadata={"tags": ["solution"]})
    for name in "01_first", "02_second":
        project.notebook(name, "print(1)", solution)
    project.ran()
    assert "Forty-two" in project.text("second")
    project.ran("first", "--set", "solutions=false")
    assert not any(b"Forty-two" in file for file in project.snapshot().values())
    project.ran()
    assert "Forty-two" in project.text("second")


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    ("model", "is_linear"),
    [
        (OneVsOneClassifier(linear_model.LogisticRegression()), True),
        (linear_model.LogisticRegression(), True),
        (linear_model.RidgeClassifier(), True),
        (SVC(decision_function_shape="ovo"), False),
        (SVC(), False),
    ],
)
def test_only_what_is_linear_becomes_plain_weights(model, is_linear, n_classes):
    X, y = load_digits(n_class=n_classes, return_X_y=True)
    X, y = X[:200] / 16, y[:200]
    copy = linear_form(model.fit(X, y), X)
    assert (copy is not None) == is_linear
    if is_linear:
        assert list(copy.predict(1 - X)) == list(model.predict(1 - X))

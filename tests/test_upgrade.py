"""What users stored. Each fixture is a project that a release built, with its predictions."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from digitlab import load_images, load_model

MODELS = "least_squares", "multinomial", "pairwise", "pooled_gaussian", "pooled_binomial", "network"


def unpacked(project, version):
    with tarfile.open(Path(__file__).parent / f"fixtures/project-{version}.tar.xz") as archive:
        archive.extractall(project.root, filter="data")
    return project


@pytest.fixture
def old(project):
    return unpacked(project, "0.1.0")


def test_its_models_load_as_pipelines_and_predict_as_they_did(old):
    X = load_images(old.root / "small.csv").X
    for name in MODELS:
        expected = pd.read_csv(old.root / f"{name}.csv").Label
        assert list(load_model(old.reports / f"models/{name}.npz").predict(X)) == list(expected)

    before = (old.root / "pairwise.csv").read_bytes()
    old.succeed("predict", "small.csv", "--model", "pairwise", "--out", "again.csv")
    shutil.move(old.reports / "models/pairwise.npz", old.root / "lone.npz")
    shutil.rmtree(old.reports)
    old.succeed("predict", "small.csv", "--model", "lone.npz")
    assert (
        (old.root / "again.csv").read_bytes()
        == (old.root / "submission.csv").read_bytes()
        == before
    )


def test_its_report_keeps_its_pages_and_results_and_loses_its_copy_of_the_data(old):
    before, pooled = old.results("backward_selection"), old.text("pooled_glm")
    assert old.ran("backward_selection") == ["backward_selection"]
    assert not list(old.reports.glob(".digitlab/*/**/*.*"))
    assert not list(old.reports.rglob("*.edited-*"))
    after = old.results("backward_selection")
    assert before.keys() <= after.keys()
    assert before["settings"].items() <= after["settings"].items()
    assert all(after[key] == before[key] for key in ("k", "removal_order", "test_confusion"))
    assert "Out of date." in old.text("pooled_glm")
    for start in "How much of an image", "Gaussian, training rows", "We dropped":
        assert pooled[pooled.index(start) :][:150] in old.text("pooled_glm")


def test_a_project_of_0_2_0_predicts_as_it_did_and_builds_once_its_notebooks_are_renewed(project):
    unpacked(project, "0.2.0")
    X = load_images(project.root / "small.csv").X
    for name, options in ("strokes", ["--probabilities"]), ("least_squares", []):
        expected = pd.read_csv(project.root / f"{name}.csv")
        project.succeed("predict", "small.csv", "--model", name, *options)
        assert_allclose(pd.read_csv(project.root / "submission.csv"), expected, atol=1e-3)
        assert list(load_model(project.reports / f"models/{name}.npz").predict(X)) == list(
            expected.Label
        )

    before = project.results("binary_ols")
    assert "`digitlab init .`" in project.refuse("build", "binary_ols")
    (project.root / "notebooks").rename(project.root / "old")
    project.succeed("init", ".")
    assert project.ran("binary_ols") == ["binary_ols"]
    assert project.results("binary_ols")["test_confusion"] == before["test_confusion"]
    assert "Out of date. " in project.text("stroke_features")
    assert "The model makes" in project.text("stroke_features")
    assert project.ran("stroke_features") == ["stroke_features"]
    assert not list(project.reports.rglob("*.edited-*"))

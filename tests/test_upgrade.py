"""What users of 0.1.0 stored. The fixture is a project that it built, with its predictions."""

import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from digitlab import load_images, load_model

MODELS = "least_squares", "multinomial", "pairwise", "pooled_gaussian", "pooled_binomial", "network"


@pytest.fixture
def old(project):
    with tarfile.open(Path(__file__).parent / "fixtures/project-0.1.0.tar.xz") as archive:
        archive.extractall(project.root, filter="data")
    return project


def test_its_models_load_as_pipelines_and_predict_as_they_did(old):
    X = load_images(old.root / "small.csv").X
    for name in MODELS:
        expected = pd.read_csv(old.root / f"{name}.csv").Label
        assert list(load_model(old.reports / f"models/{name}.npz").predict(X)) == list(expected)

    before = (old.root / "pairwise.csv").read_bytes()
    old.succeed("predict", "small.csv", "--model", "pairwise", "--out", "pairwise.csv")
    shutil.move(old.reports / "models/pairwise.npz", old.root / "lone.npz")
    shutil.rmtree(old.reports)
    old.succeed("predict", "small.csv", "--model", "lone.npz")
    assert (
        (old.root / "pairwise.csv").read_bytes()
        == (old.root / "submission.csv").read_bytes()
        == before
    )


def test_its_report_keeps_its_pages_and_results_and_loses_its_copy_of_the_data(old):
    before, pooled = old.results("backward_selection"), old.text("pooled_glm")
    styles = old.page("pooled_glm").split("style>")[1]
    assert old.ran("backward_selection") == ["backward_selection"]
    assert not list(old.reports.glob(".digitlab/*/**/*.*"))
    assert not list(old.reports.rglob("*.edited-*"))
    after = old.results("backward_selection")
    assert before.keys() <= after.keys()
    assert before["settings"].items() <= after["settings"].items()
    assert all(after[key] == before[key] for key in ("k", "removal_order", "test_confusion"))
    assert "Out of date." in old.text("pooled_glm")
    assert styles in old.page("pooled_glm")
    assert pooled[pooled.index("How much of an image") :][:2000] in old.text("pooled_glm")


def test_its_notebooks_get_the_upgrade_step(old):
    (old.root / "old_notebooks").rename(old.root / "notebooks")
    shutil.rmtree(old.root / "params")
    assert "`digitlab init .`" in old.refuse("build")

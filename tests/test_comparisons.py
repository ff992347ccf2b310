"""`digitlab compare` and `digitlab verify`."""

import json
import re
import shutil
import tarfile

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import HOSTILE_NAMES
from helpers import ROOT, Project
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from statsmodels.stats.contingency_tables import mcnemar

from digitlab import load_images, load_model
from digitlab.models.paired import mcnemar_p
from digitlab.site.comparison import compare
from digitlab.site.stored import Report

BUILT = "binary_ols", "multiclass_logistic"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    load_digits(as_frame=True).frame.to_csv(project.root / "digits.csv", index=False)
    project.configure(dataset="digits.csv", class_names=HOSTILE_NAMES, k=0, seed=3)
    project.ran(*BUILT)
    return project


@pytest.fixture
def built(original, project):
    shutil.copytree(original.root, project.root, dirs_exist_ok=True)
    return project


def alter(folder, section, change):
    results = json.loads((path := folder / f"results/{section}.json").read_text())
    change(results)
    path.write_text(json.dumps(results))


@given(st.integers(0, 3000), st.integers(0, 3000))
def test_mcnemars_p_is_that_of_statsmodels(a, b):
    assert mcnemar_p(a, b) == pytest.approx(mcnemar([[0, a], [b, 0]]).pvalue, rel=1e-8, abs=1e-300)


def test_another_setting_on_the_same_images(built, visit):
    built.ran(*BUILT, "--set", "C=0.01", "--out", "other")
    assert built.run("compare", "reports", "reports")[0] == 0
    status, output, _ = built.run("compare", "reports", "other", "--out", "reports/both.html")
    assert status == 1
    assert re.search(r"Going in +A +B\n  C, in multiclass_logistic +1 +0\.01\n\n", output)

    found = compare(Report.read(built.reports), Report.read(built.root / "other"))
    assert found.differing == ["multiclass_logistic"]
    _, test = load_images(built.root / "digits.csv").split(seed=3)
    models = (
        load_model(built.root / name / "models/multinomial.npz") for name in ("reports", "other")
    )
    a, b = (model.predict(test.X) == test.y for model in models)
    counts, p = (np.sum(a & ~b), np.sum(b & ~a)), mcnemar(pd.crosstab(a, b)).pvalue
    by_model = {pair.a["model"]: pair.mcnemar for pair in found.classifiers}
    assert by_model == {"least_squares": (0, 0, 1), "multinomial": (*counts, pytest.approx(p))}
    assert re.search(rf"multinomial +{a.mean():.2%} .* {b.mean():.2%} .* A is better", output)

    page = visit(built, "both", width=375)
    assert page.locator(".side-by-side img").count() == 10
    assert f"only A right on {counts[0]}, only B on {counts[1]}" in page.inner_text("main")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    violations = Axe().run(page).response["violations"]
    assert [v["id"] for v in violations if v["impact"] in ("serious", "critical")] == []
    assert built.run("compare", "reports", "other", "--out", "reports/both.html")[0] == 1
    assert built.run("compare", "reports", "other", "--out", "digits.csv")[0] == 2


def test_another_seed_has_no_paired_test_and_a_missing_section_is_a_difference(built):
    built.ran("multiclass_logistic", "--set", "seed=4", "--out", "other")
    found = compare(Report.read(built.root), Report.read(built.root / "other"))
    assert [pair.mcnemar for pair in found.classifiers] == [None]
    assert ("binary_ols", "built", "absent") in [(c.what, c.old, c.new) for c in found.others]
    assert "different images" in built.run("compare", "reports", "other")[1]
    assert built.run("compare", "reports", "params")[0] == 2
    (built.root / "other/results/multiclass_logistic.json").write_text(
        '{"settings": {}, "classifiers": [1]}'
    )
    assert built.run("compare", "reports", "other")[0] == 2


@pytest.mark.parametrize(
    ("section", "key", "step", "status"),
    [
        ("multiclass_logistic", "test_accuracy", 3 / 35000, 0),
        ("multiclass_logistic", "test_accuracy", 5 / 35000, 1),
        ("multiclass_logistic", "objective", 1, 0),
        ("multiclass_logistic", "objective", 20, 1),
        ("multiclass_logistic", "n_train", 1, 1),
        ("binary_ols", "intercept", 1e-9, 0),
        ("binary_ols", "test_accuracy", 1 / 35000, 1),
        ("backward_selection", "n_kept", 1, 1),
    ],
)
def test_the_tolerance(default_report, project, section, key, step, status):
    shutil.copytree(default_report.reports / "results", project.reports / "results")
    alter(project.reports, section, lambda results: results.update({key: results[key] + step}))
    assert project.run("compare", default_report.reports, "reports")[0] == status


def test_a_report_of_0_2_0_is_compared_and_verified(project):
    with tarfile.open(ROOT / "tests/fixtures/project-0.2.0.tar.xz") as archive:
        archive.extractall(project.root / "old", filter="data")
    shutil.copy(project.root / "old/small.csv", project.root)
    project.configure(dataset="small.csv", transpose=True)
    project.ran("binary_ols", "stroke_features")
    status, output, _ = project.run("compare", "old", "reports")
    assert (status, "0.2.0 or earlier" in output) == (0, True)
    assert project.run("verify", "old")[0] == 0
    project.ran("binary_ols", "stroke_features", "--set", "min_lit_images=60")
    assert (
        "an older report keeps no answers"
        in project.run("compare", "old", "reports", "--out", "a.html")[1]
    )


def test_verify_passes_on_a_fresh_build_whatever_params_holds_and_changes_nothing(
    built, shared_folder
):
    def state():
        return {path: path.stat().st_mtime_ns for path in built.root.rglob("*")}

    built.ran("binary_ols", "--every-digit")
    built.configure(seed=9, nonsense=1)
    before = state()
    output = built.succeed("verify")
    assert output.count(" ran in ") == 11
    assert state() == before


@pytest.mark.parametrize(
    "path",
    ["results/binary_ols.json", "binary_ols.html", "index.html", "tables/binary_ols/by_class.csv"],
)
def test_verify_fails_on_an_altered_number(built, path):
    results, text = built.results("binary_ols"), (built.reports / path).read_text("utf-8")
    accuracy, tn = results["test_accuracy"], results["test_confusion"][0][0]
    old, new = (f"{accuracy:.1%}", "99.9%") if path.endswith("html") else (str(tn), str(tn + 1))
    found = re.compile(rf"(?<![\w.+/]){re.escape(old)}(?![\w.+/])")
    assert found.search(text)
    (built.reports / path).write_text(found.sub(new, text), "utf-8")
    status, output, _ = built.run("verify")
    assert (status, new in output) == (1, True)


@pytest.mark.parametrize("how", ["reworded", "deleted", "download"])
def test_verify_misses_no_figure_that_is_gone(built, how):
    accuracy, page = (
        f"{built.results('binary_ols')['test_accuracy']:.1%}",
        built.reports / "binary_ols.html",
    )
    if how == "reworded":
        page.write_text(
            page.read_text("utf-8").replace(f"is {accuracy}", "is all of 100.0 %"), "utf-8"
        )
    elif how == "deleted":
        page.unlink()
    else:
        [table] = built.reports.glob("downloads/binary_ols-*-test_confusion.csv")
        table.write_bytes(table.read_bytes().rstrip() + b"1")
    assert built.run("verify")[0] == 1


def test_a_notebook_of_ones_own_is_compared_by_whatever_it_gives(project):
    finish = "from digitlab.page import results\nresults.finish(scores={'data': n})"
    project.notebook("01_a", "print('accuracy', n / 10)", parameters="n = 1")
    project.notebook("02_b", finish, parameters="n = 1\ncode = None\nnote = 'x'")
    (project.root / "params/b.yaml").write_text("code: '007'\nnote: '[hi]'")
    project.ran()
    project.ran("--set", "n=5", "--out", "other")
    assert compare(Report.read(project.root), Report.read(project.root / "other")).differing == [
        "a",
        "b",
    ]
    assert "Nothing differs going in" in project.succeed("verify")
    project.notebook(
        "02_b", finish.replace("scores", "data"), parameters="n = 1\ncode = 1\nnote = ''"
    )
    assert "its own use for the name data" in project.refuse("build", "--no-params")


def test_a_download_with_sections_out_of_date_verifies(built):
    built.ran("multiclass_logistic", "--set", "seed=5")
    shutil.rmtree(built.reports / ".digitlab")
    assert "out of date in A: binary_ols" in built.succeed("verify")


def test_a_teacher_verifies_a_students_folder_without_running_its_code(original, project):
    student = Project(shutil.copytree(original.root, project.root / "student"))
    shutil.rmtree(student.reports / ".digitlab")  # as in a download
    student.notebook("01_binary_ols", "open('ran', 'w')")
    assert project.run("verify", "student")[0] == 0
    assert not list(project.root.rglob("ran"))
    assert student.run("verify", ".")[0] == 2

    (student.root / "digits.csv").rename(project.root / "copy.csv")
    status, _, errors = project.run("verify", "student/reports")
    assert (status, "--set dataset=" in errors) == (2, True)
    project.edit("binary_ols", "test_scores > cutoff", "test_scores > -0.4")
    status, output, _ = project.run("verify", "student/reports", "--set", "dataset=copy.csv")
    assert status == 1
    assert re.search(r"the notebook, in binary_ols +as shipped \(\w+\) +edited", output)

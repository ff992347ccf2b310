"""What reruns, what the index then says, and which files a command may touch."""

import os
import shlex
import shutil
import subprocess
import sys
from html import unescape

import numpy as np
import pytest
from helpers import ROOT, SECTIONS

from digitlab.runner import workspace

K_SECTIONS = sorted(SECTIONS[:3])


def test_only_stale_sections_run_and_the_bytes_never_vary(small_project):
    project = small_project
    assert project.ran() == sorted(SECTIONS)
    first = project.snapshot()
    os.utime(project.root / "small.csv")
    assert project.ran() == []
    assert project.ran("--set", "k=8") == K_SECTIONS
    assert project.ran() == []  # an earlier k comes from the store
    assert project.snapshot() == first

    for path in "diagnostics.html", "results/pooled_glm.json", "models/network.npz":
        (project.reports / path).unlink()
    shutil.rmtree(project.root / ".digitlab-cache")
    assert project.ran() == ["one_layer_network", "pooled_glm"]
    assert project.snapshot() == first
    assert project.ran("--force", "--jobs", "1") == sorted(SECTIONS)
    assert project.snapshot() == first


def test_the_notebook_the_data_and_the_code_each_make_a_section_stale(small_project, monkeypatch):
    project = small_project
    project.isolated = True
    project.configure(dataset="small.csv")
    shutil.copytree(ROOT / "src", project.root / "src", ignore=shutil.ignore_patterns("*.gz"))
    monkeypatch.setenv("PYTHONPATH", str(project.root / "src"))
    project.notebook("01_a", "print(1)", parameters="dataset = 'mnist'")
    project.notebook("02_b", "print(1)")
    assert project.ran() == ["a", "b"]
    project.notebook("02_b", "print(2)")
    assert project.ran() == ["b"]
    data = project.root / "small.csv"
    data.write_text(data.read_text().replace("16.0", "15.0", 1))
    assert project.ran() == ["a"]
    for file in "site/templates/article.html.j2", "site/static/page.css", "site/prose.py":
        path = project.root / "src/digitlab" / file
        path.write_text(
            path.read_text("utf-8").replace("Code<", "Kode<").replace("#1f2429", "#123456") + "\n",
            "utf-8",
        )
    assert project.ran() == []
    assert "Kode<" in project.page("a")
    assert "#123456" in project.page("a")
    with (project.root / "src/digitlab/models/newton.py").open("a") as code:
        code.write("\n")
    assert project.ran() == ["a", "b"]
    library = project.root / "src/seaborn-99.dist-info"
    library.mkdir()
    (library / "METADATA").write_text("Name: seaborn\nVersion: 99\n")
    assert project.ran() == ["a", "b"]


def test_a_partial_build_never_shows_other_settings_as_current(small_project):
    project = small_project
    project.ran("binary_ols", "diagnostics")
    old = project.results("diagnostics")["headline"]
    assert old in unescape(project.page("index"))
    assert project.ran("binary_ols", "--set", "k=8") == ["binary_ols"]
    assert old not in unescape(project.page("index"))
    assert "Out of date." in project.page("diagnostics")
    assert "diagnostics-digit-3.ipynb" in project.page("diagnostics")
    assert "Out of date." not in project.page("binary_ols")
    assert project.ran("diagnostics") == []
    assert "Out of date." not in project.page("diagnostics")


def test_the_index_gives_the_command_that_rebuilds_it(small_project):
    project = small_project
    (project.root / "params/diagnostics.yaml").write_text("k: 5")
    project.ran("binary_ols", "diagnostics", "--set", "class_names=[a, 'b, c', d]")
    first = project.snapshot()
    command = unescape(project.page("index").split('class="command">')[2].split("</pre>")[0])
    (project.root / "params/common.yaml").write_text("seed: 9\ndeskew: true\nmax_rows: 100")
    (project.root / "params/diagnostics.yaml").write_text("broken:: [")
    shutil.rmtree(project.reports)
    project.succeed(*shlex.split(command)[1:])
    assert project.snapshot() == first


def test_what_make_digits_built_is_never_run_again_and_goes_out_of_date_too(project):
    np.savez(project.root / "a.npz", images=np.eye(4), labels=["a", "A", "a", "A"])
    project.notebook("01_a", "print(k)", parameters="k = 'a'\ndataset = 'a.npz'")
    assert len({key.lower() for key in project.ran("--every-digit")}) == 2
    assert "Not built" not in project.text("index")
    assert project.ran("--every-digit") == project.ran("--set", "k=A") == []
    project.ran("--set", "max_rows=4")
    assert "Out of date." in project.page("digit-A/a")


def test_the_report_holds_no_working_file_and_the_store_is_bounded(small_project, monkeypatch):
    project = small_project
    project.ran("binary_ols")
    hidden = {path.name for path in project.reports.glob(".*/**/*")}
    assert hidden == {"ledger.json", "lock", "made-by-digitlab"}

    monkeypatch.chdir(project.root)
    monkeypatch.setattr(workspace, "STORE_BYTES", 2500)
    space = workspace.Workspace(project.reports)
    for path in space.root.glob("store/*"):
        os.utime(path, (1, 1))
    for age, key in enumerate("abc"):
        space.keep(key, {"file": bytes(1000)})
        os.utime(space.root / "store" / key, (100 - age, 100 - age))
    space.trim()
    assert sorted(path.name for path in space.root.glob("store/*")) == ["a", "b"]
    project.succeed("clean")
    assert not space.root.exists()


def test_a_section_with_one_altered_file_keeps_the_rest_until_it_is_built(project):
    project.notebook("01_a", "1")
    project.notebook("02_b", "1")
    project.ran()
    (project.reports / "notebooks/a.ipynb").write_text("saved in Jupyter")
    assert project.ran("b") == []
    assert "Out of date." in project.page("a")
    (project.reports / "results/a.json").unlink()
    assert project.ran("b") == []
    project.ran()
    assert "Out of date." not in project.page("a")
    assert project.snapshot()["notebooks/a.edited-1.ipynb"] == b"saved in Jupyter"


@pytest.mark.parametrize("path", ["index.html", "results/a.json", "notebooks", ".digitlab/notes"])
def test_a_build_overwrites_no_file_that_it_did_not_make(project, path):
    project.notebook("01_a", "1")
    (project.reports / path).parent.mkdir(parents=True)
    (project.reports / path).write_text("mine")
    assert "digitlab did not make this" in project.refuse("build")
    assert (project.reports / path).read_text() == "mine"


def test_edits_and_strangers_outlive_rebuilds_and_cleaning(project):
    project.notebook("01_a", "1")
    project.notebook("02_b", "1")
    project.ran()
    (project.reports / "a.html").write_text("edited")
    (project.reports / "results/mine.json").write_text("mine")
    (project.root / "notebooks/02_b.ipynb").unlink()
    assert "a.edited-1.html" in project.succeed("build")
    assert project.page("a").startswith("<!doctype")
    assert not (project.reports / "b.html").exists()
    project.succeed("clean")
    assert project.snapshot() == {"a.edited-1.html": b"edited", "results/mine.json": b"mine"}


@pytest.mark.parametrize(
    ("side", "classes", "settings"),
    [(3, [-1, 7], ["k=7", "alpha=1e-300"]), (10, range(1, 65), ["block_size=3", "deskew=true"])],
)
def test_any_size_and_classes(project, side, classes, settings):
    rng = np.random.default_rng(0)
    y = np.arange(40 * len(classes)) % len(classes)
    images = rng.random((len(classes), side, side))[y] ** 4 + rng.random((len(y), side, side)) ** 4
    np.savez(project.root / "a.npz", images=images / 2, labels=np.array(classes)[y])
    small = "cv_rows=400", "n_components=10"
    project.ran(
        *(
            f"--set={setting}"
            for setting in ["dataset=a.npz", "splits=2", "long_run_epochs=2", *small, *settings]
        )
    )
    assert len(project.results("multiclass_logistic")["test_confusion"]) == len(classes)
    for section in SECTIONS:
        assert len(project.page(section).encode()) < 3e6
        assert " nan" not in project.page(section).split("<body>")[1].replace("np.nan", "")


def test_plain_papermill_runs_a_notebook_and_writes_nothing_else(small_project):
    root = small_project.root
    (root / "params/common.yaml").write_text("dataset: small.csv\nk: 08\nalpha: 1e-3\nC: 1")
    notebook = ROOT / "notebooks/03_backward_selection.ipynb"
    command = [sys.executable, "-m", "papermill", notebook, "out.ipynb", "-f", "params/common.yaml"]
    environment = os.environ | {"JUPYTER_DATA_DIR": str(root / "none")}  # not a user's kernelspec
    subprocess.run(command, cwd=root, env=environment, check=True, capture_output=True)
    assert "For class 8 and α = 0.001" in (root / "out.ipynb").read_text("utf-8")
    assert not small_project.reports.exists()

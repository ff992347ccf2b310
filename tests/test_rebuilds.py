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

K_SECTIONS = sorted(SECTIONS[:3])


def test_only_stale_sections_run_and_the_bytes_never_vary(small_project):
    project = small_project
    assert project.ran() == sorted(SECTIONS)
    first = project.snapshot()
    os.utime(project.root / "small.csv")
    assert project.ran() == []
    assert project.ran("--set", "k=8") == K_SECTIONS
    assert project.ran() == K_SECTIONS

    for path in "diagnostics.html", "results/pooled_glm.json", "models/network.npz":
        (project.reports / path).unlink()
    assert project.ran() == ["one_layer_network", "pooled_glm"]
    assert project.snapshot() == first
    assert project.ran("--force", "--jobs", "1") == sorted(SECTIONS)
    assert project.snapshot() == first


def test_the_notebook_the_data_and_the_code_each_make_a_section_stale(small_project, monkeypatch):
    project = small_project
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
    with (project.root / "src/digitlab/build/templates/article.html.j2").open("a") as template:
        template.write("\n")
    assert project.ran() == ["a", "b"]
    library = project.root / "src/rich-99.dist-info"
    library.mkdir()
    (library / "METADATA").write_text("Name: rich\nVersion: 99\n")
    assert project.ran() == ["a", "b"]


def test_a_partial_build_never_shows_other_settings_as_current(small_project):
    project = small_project
    project.ran("binary_ols", "diagnostics")
    old = project.results("diagnostics")["headline"]
    assert old in unescape(project.page("index"))
    assert project.ran("binary_ols", "--set", "k=8") == ["binary_ols"]
    assert old not in unescape(project.page("index"))
    assert "Out of date." in project.page("diagnostics")
    assert "Out of date." not in project.page("binary_ols")
    assert project.ran("diagnostics") == []
    assert "Out of date." not in project.page("diagnostics")


def test_the_index_gives_the_command_that_rebuilds_it(small_project):
    project = small_project
    (project.root / "params/diagnostics.yaml").write_text("k: 5")
    project.ran("binary_ols", "diagnostics", "--set", "class_names=[a, 'b, c', d]")
    first = project.snapshot()
    commands = unescape(project.page("index").split('class="command">')[1].split("</pre>")[0])
    for path in project.root.glob("params/*"):
        path.unlink()
    shutil.rmtree(project.reports)
    for command in commands.splitlines():
        project.succeed(*shlex.split(command)[1:])
    for name in "results/binary_ols.json", "results/diagnostics.json":
        assert project.snapshot()[name] == first[name]


def test_every_digit_has_a_folder_that_links_to_the_others(small_project):
    project = small_project
    assert project.ran("--every-digit") == [f"digit-{k}/{s}" for k in (3, 5, 8) for s in K_SECTIONS]
    page = project.page("digit-5/diagnostics")
    assert "For class 5" in page
    assert all(f'href="../digit-{k}/diagnostics.html"' in page for k in (3, 8))
    assert project.ran("--every-digit") == []
    project.ran("binary_ols", "--set", "seed=1")
    assert "Out of date." in project.page("digit-5/diagnostics")


def test_a_new_notebook_is_a_section_with_settings_of_its_own(project):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1, 2])"
    warn = "import warnings\nwarnings.warn('lo' + 'ud')"
    project.notebook("08_mine", "print('<b>', depth * 2)", plot, warn, parameters="depth = 2")
    (project.root / "params/mine.yaml").write_text("depth: 021")
    project.ran()
    page = project.page("mine")
    assert "&lt;b&gt; 42" in page
    assert "data:image/png" in page
    assert "loud" not in page
    assert "Line2D" not in page
    assert "depth must be a whole number" in project.refuse("build", "--set", "depth=deep")
    assert "Did you mean 'mine'" in project.refuse("build", "mien")
    project.notebook("08_mine", parameters="depth = 2\nwidth = 2 * depth")
    assert "only plain values" in project.refuse("build")


def test_a_section_with_one_altered_file_keeps_the_rest_until_it_is_built(project):
    project.notebook("01_a", "1")
    project.notebook("02_b", "1")
    project.ran()
    (project.reports / "notebooks/a.ipynb").write_text("saved in Jupyter")
    assert project.ran("b") == []
    assert "Out of date." in project.page("a")
    (project.reports / "results/a.json").unlink()
    assert project.ran("b") == []
    assert project.ran() == ["a"]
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
    project.ran(*(f"--set={setting}" for setting in ["dataset=a.npz", *settings]))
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

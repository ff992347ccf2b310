"""A page is never stale: a notebook is reused only if all that it depends on is known."""

import compileall
import json
import os
import sqlite3
from contextlib import closing

import nbformat
import numpy as np
import pandas as pd
import pytest
from helpers import Project, tiles

from digitlab.runner import sections

# What each notebook declares, and how it reads its number.
READERS = {
    "parquet": ("*.parquet", "import pandas as pd\nvalue = pd.read_parquet('a' + '.parquet').x[0]"),
    "sqlite": (
        "a.db",
        "import sqlite3\n[(value,)] = sqlite3.connect('a.db').execute('select * from t')",
    ),
    "worker": (
        "a.txt",
        "import pathlib, joblib\njob = joblib.delayed(pathlib.Path('a.txt').read_text)()\n"
        "[value] = joblib.Parallel(2)([job])",
    ),
    "hidden": (".hidden", "value = open('.hidden/deep/a.txt').read()"),
    "outside": ("../outside/**/*.txt", "value = open('../outside/a.txt').read()"),
    "linked": ("data", "value = open('data/link/a.txt').read()"),
    "appeared": ("late.txt", "import os\nvalue = 1 + os.path.exists('late.txt')"),
    "module": ("package", "from package.deep import value"),
    "pictures": (
        "scans",
        "from digitlab import load_images\nvalue = len(load_images('scans')) - 999",
    ),
}


@pytest.mark.parametrize("declared", [False, True])
def test_a_change_to_any_file_that_a_notebook_reads_reaches_its_page(tmp_path, mnist, declared):

    project = Project(root := tmp_path / "project")
    for name, (pattern, code) in READERS.items():
        project.notebook(
            f"01_{name}", f"{code}\nprint('got', value)", inputs=[pattern] if declared else None
        )
    for folder in "../outside", ".hidden/deep", "package", "data":
        (root / folder).mkdir(parents=True)
    (root / "data/link").symlink_to(tmp_path / "outside")
    for value in 1, 2:
        pd.DataFrame({"x": [value]}).to_parquet(root / "a.parquet")
        with closing(sqlite3.connect(root / "a.db")) as database:
            database.executescript(f"drop table if exists t; create table t as select {value}")
        for file in "a.txt", ".hidden/deep/a.txt", "../outside/a.txt", "package/deep.py":
            (root / file).write_text(f"value = {value}" if file.endswith("py") else str(value))
            os.utime(root / file, (1, 1))  # so that neither its date nor its size shows the change
        tiles(
            root / "scans",
            mnist.X.stored[: 999 + value].reshape(-1, 28, 28),
            mnist.y[: 999 + value],
        )
        assert project.ran() == sorted(READERS)
        assert [name for name in READERS if f"got {value}" not in project.text(name)] == []
        compileall.compile_dir(root / "package", quiet=1)  # as Jupyter would leave it
        if value == 1:
            (root / "late.txt").touch()
    if declared:
        (root / "unread.txt").touch()
        assert project.ran() == []


def test_a_notebook_may_copy_a_folder_that_holds_bytecode(project):
    (project.root / "a/__pycache__").mkdir(parents=True)
    (project.root / "a/__pycache__/x.pyc").write_text("x")
    project.notebook("01_a", "import shutil\nshutil.copytree('a', 'b')", inputs=None)
    project.ran()
    assert (project.root / "b/__pycache__/x.pyc").read_text() == "x"


def test_a_declared_file_that_changes_during_a_run_is_not_taken_as_read(project):
    (project.root / "a.txt").write_text("1")
    project.notebook(
        "01_a",
        "open('a.txt', 'w').write('2')\nprint('got', open('a.txt').read())",
        inputs=["a.txt"],
    )
    project.ran()
    (project.root / "a.txt").write_text("1")
    assert project.ran() == ["a"]


def reasons(project, *arguments):
    lines = project.succeed("build", *arguments).splitlines()
    return {line.split()[1]: line.partition(" s: ")[2] for line in lines if " ran in " in line}


def test_a_build_says_why_each_section_ran_and_how_to_declare_inputs(project, monkeypatch):
    (project.root / "a.txt").touch()
    project.notebook("01_a", "1", parameters="k = 1\ndepth = 2", inputs=["a.txt"])
    project.notebook("02_b", "1", inputs=None)
    assert set(reasons(project).values()) == {"not built before"}
    assert reasons(project, "--set", "k=2") == {
        "a": "k changed",
        "b": "its inputs are not declared",
    }
    (project.root / "a.txt").write_text("new")
    assert reasons(project, "a", "--set=k=2", "--set=a.depth=3") == {"a": "depth, a.txt changed"}
    project.notebook("01_a", "2", parameters="k = 2\ndepth = 3", inputs=["a.txt"])
    assert reasons(project, "a") == {"a": "the notebook changed"}
    assert '"inputs"' not in project.succeed("build")
    monkeypatch.setattr(sections, "SLOW", 0)
    hints = [
        line for line in project.succeed("build", "--force").splitlines() if '"inputs"' in line
    ]
    assert [hint.split()[0] for hint in hints] == ["b"]
    project.notebook("01_a", "2", inputs=[""])
    assert "inputs must be a list" in project.refuse("build")


def test_an_edited_notebook_is_marked_and_run_every_time_and_compared_with_no_claim(project):
    project.succeed("init", ".")
    project.ran("binary_ols")
    before, page = project.results("binary_ols"), project.page("binary_ols")
    assert (before["provenance"]["edited"], "Edited." in page) == (False, False)
    assert before["provenance"]["data"] == before["data"]["checksum"]
    assert before["provenance"]["versions"]["numpy"] == np.__version__

    # Jupyter's outputs, an empty last cell and new prose leave the code as shipped.
    notebook = nbformat.read(path := project.root / "notebooks/01_binary_ols.ipynb", 4)
    notebook.cells[2].outputs = [nbformat.v4.new_output("stream", text="hello")]
    notebook.cells += [nbformat.v4.new_markdown_cell("My notes"), nbformat.v4.new_code_cell("")]
    nbformat.write(notebook, path)
    assert (project.ran("binary_ols"), project.ran("binary_ols")) == (["binary_ols"], [])
    assert project.results("binary_ols") == before

    project.edit("binary_ols", "test_scores > cutoff", "test_scores > -0.4")
    assert project.ran("binary_ols") == project.ran("binary_ols") == ["binary_ols"]
    after = project.results("binary_ols")["provenance"]
    assert after["edited"]
    assert after["notebook"] != before["provenance"]["notebook"]
    for name in "binary_ols", "index":
        assert after["notebook"][:16] in project.page(name)
        assert ">differs</span>" not in project.page(name)
    assert project.page("binary_ols").count(">not comparable<") == 5
    assert "Edited." in project.text("binary_ols")


def test_a_rebuild_prints_the_headline_numbers_that_moved(small_project):
    project = small_project
    assert "Moved" not in project.succeed("build", "backward_selection", "multiclass_logistic")
    before = project.results("backward_selection")["n_kept"]
    output = project.succeed(
        "build", "backward_selection", "multiclass_logistic", "--set", "alpha=0.5"
    )
    after = project.results("backward_selection")["n_kept"]
    moved = [line for line in output.splitlines() if "->" in line]
    assert moved == [f"  backward_selection: pixels kept: {before} -> {after}"]
    assert f"{after} -> {before}" in project.succeed(
        "build", "backward_selection"
    )  # from the store

    # Other versions of the libraries move the last digits, which is no news.
    path = project.reports / "results/multiclass_logistic.json"
    results = json.loads(path.read_bytes())
    results["classifiers"][0]["accuracy"] += 1e-9
    path.write_text(json.dumps(results))
    assert "Moved" not in project.succeed("build", "multiclass_logistic", "--force")

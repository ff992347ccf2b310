"""Anyone's notebook makes a good page, and has parameters of its own."""

import base64
import json
import os
import re
import subprocess
import sys

import nbformat
from helpers import ROOT, Project
from nbformat.v4 import new_code_cell, new_markdown_cell
from PIL import Image


def tagged(source, tag):
    return new_code_cell(source, metadata={"tags": [tag]})


def test_a_plain_plot_downloads(project, visit):
    to_svg = "%config InlineBackend.figure_formats = ['svg']\nplt.plot([2, 1]);"
    project.notebook("01_mine", "import matplotlib.pyplot as plt\nplt.plot([1, 2]);", to_svg)
    project.ran()
    page = visit(project, "mine")
    for kind, name in ("PNG", "mine-plot-1.png"), ("SVG", "mine-plot-2.svg"):
        with page.expect_download() as saved:
            page.click(f"text=picture ({kind})")
        assert saved.value.suggested_filename == name
        assert saved.value.path().read_bytes() == (project.reports / "figures" / name).read_bytes()
    assert Image.open(project.reports / "figures/mine-plot-1.png").width > 1000


def test_ordinary_outputs_need_no_digitlab_call(project):
    (project.root / "notebooks").mkdir()
    Image.new("L", (3, 3)).save(picture := project.root / "notebooks/my picture.png")
    content = base64.b64encode(picture.read_bytes()).decode()
    prose = "# Mine\n\n![beside](my%20picture.png) ![attached](attachment:a.png)\n\n"
    prose += "<img src='my picture.png'> `![code](absent.png)`"
    prose += "\n\\begin{align}\na &= b \\\\\n- c &= d\n\\end{align}"
    project.notebook(
        "08_mine",
        new_markdown_cell(prose, attachments={"a.png": {"image/png": content}}),
        "import matplotlib.pyplot as plt, pandas as pd, seaborn as sns, statsmodels.api "
        "as sm\nplt.plot([1, 2])",
        "frame = pd.DataFrame({'x': [1.0, 2, 4], 'y': ['<b>', 'b', 'c']})\nsns.histplot(frame.x)",
        "frame",
        "sm.OLS([1, 2, 3], frame.x).fit().summary(slim=True)",
        "from IPython.display import Math\nMath(r'\\frac{1}{2}')",
        "import time\nprint('one', flush=True)\ntime.sleep(0.3)\nprint('two')",
        "display({'application/vnd.plotly.v1+json': {'data': []}}, raw=True)",
        "import warnings\nwarnings.warn('lo' + 'ud')",
        tagged("print('no' + 'cell')  # hidden cell", "remove-cell"),
        tagged("print('yes' + 'output')  # hidden input", "remove-input"),
        tagged("print('no' + 'output')  # shown input", "remove-output"),
        tagged("1 / 0", "raises-exception"),
        new_markdown_cell(r"$\newcommand{\R}{\mathbb{R}} \DeclareMathOperator{\tr}{trace}$"),
        new_markdown_cell("## Second part\n\n$\\tr \\R$ [up](08_mine.ipynb#Second-part)"),
        new_markdown_cell('<a id="MyPlace"></a> [here](#MyPlace)'),
        "k = 3",
        parameters=None,
    )
    status, output, errors = project.run("build")
    assert status == 0
    assert "mine: UserWarning: loud" in errors
    assert "no cell has the tag `parameters`" in output
    assert "a page cannot show application/vnd.plotly" in output
    page, text = project.page("mine"), project.text("mine")
    assert page.count(f"data:image/png;base64,{content}") == 3
    assert page.count("data:image/png") == 5
    assert page.count('<math display="block"') == page.count('class="output tabular"') == 2
    assert "one\ntwo" in page
    assert re.search(r'id="Second-part">.*trace.*ℝ.*href="mine.html#Second-part"', page, re.S)
    assert 'href="#MyPlace"' in page
    assert len(list(project.reports.glob("figures/mine-plot-*.png"))) == 2
    assert all(
        words in text for words in ("yesoutput", "ZeroDivisionError", "<b>", "needs Jupyter")
    )
    assert "shown input" in page
    assert not re.search("nocell|nooutput|hidden (cell|input)|loud|Line2D|<Axes", page)
    assert not any(b"ipykernel_" in content for content in project.snapshot().values())

    Image.new("L", (4, 4)).save(picture)
    project.run("build")
    assert project.page("mine").count(content) == 1
    picture.unlink()
    assert "my picture.png is no picture" in project.refuse("build")


def test_parameters_of_its_own_may_have_any_name_and_shape(project):
    defaults = (
        "C = [1, 2]\nalpha = 5.0\nthreshold = 0.5\ngrid = {'a': 1}\ndepth = 2\nk = 3\nsize = (1, 2)"
    )
    show = "page.begin(globals())\nprint(C, alpha, threshold, grid, depth, k, size)"
    project.notebook("08_mine", "from digitlab import page", show, parameters=defaults)
    project.configure(C=1, threshold=127, k=7)
    (project.root / "params/mine.yaml").write_text(
        "alpha: 20\ngrid: {a: [1e-3, x], b: true}\ndepth: 021"
    )
    output = project.succeed("build", "--set", "C=[3, 4.5]")
    assert "[3, 4.5] 20.0 0.5 {'a': [0.001, 'x'], 'b': True} 21 7 (1, 2)" in project.text("mine")
    assert (
        f"k is 7, from params{os.sep}common.yaml, line 3, and not 3 as in the parameters cell"
        in output
    )
    assert "threshold is 0.5, from the parameters cell" in output
    assert "depth must be a whole number" in project.refuse("build", "--set", "depth=deep")
    assert "grid must be a mapping" in project.refuse("build", "--set", "grid=1")
    assert "Did you mean 'mine'" in project.refuse("build", "mien")
    project.notebook("08_mine", parameters="depth = 2\nwidth = 2 * depth")
    assert "only plain values" in project.refuse("build")


def test_the_manuals_worked_section(small_project):
    manual = (ROOT / "docs/notebooks.md").read_text("utf-8").partition("## A worked section")[2]
    prose = re.search(r"```markdown\n(.*?)```", manual, re.S)[1]
    parameters, *cells = re.findall(r"```python\n(.*?)```", manual.partition("\n## ")[0], re.S)
    extra = "page.figure(sns.relplot(x=[1], y=[1]).figure, caption='A whole figure.')"
    small_project.notebook(
        "11_lasso", new_markdown_cell(prose), *cells, extra, parameters=parameters
    )
    assert small_project.ran() == ["lasso"]
    assert small_project.page("lasso").count("data:image/svg+xml") == 2
    assert "Figure(" not in small_project.text("lasso")
    assert small_project.results("lasso")["headline"] in small_project.text("index")


def test_in_jupyter_the_cell_wins_and_a_path_is_the_builds(small_project):
    project: Project = small_project
    project.succeed("init", ".")
    project.configure(dataset="small.csv", class_names=["three", "five", "eight"], k=3)
    path = project.root / "notebooks/01_binary_ols.ipynb"
    notebook = nbformat.read(path, 4)
    notebook.cells[1].source += "\nk = 8\ndataset = 'small.csv'"
    nbformat.write(notebook, path)
    # Jupyter starts a kernel in the notebook's folder, and tells it the notebook's name.
    environment = os.environ | {"JPY_SESSION_NAME": str(path), "JUPYTER_DATA_DIR": "none"}
    command = [sys.executable, "-m", "papermill", path.name, "../out.ipynb"]
    subprocess.run(command, cwd=path.parent, env=environment, check=True, capture_output=True)
    text = json.dumps(json.loads((project.root / "out.ipynb").read_bytes()), ensure_ascii=False)
    assert "k is 8 here, from the parameters cell. A build uses 3, from params/common.yaml" in text
    assert "an image of “eight”" in text

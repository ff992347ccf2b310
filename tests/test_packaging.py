"""The checkout's own files, and the package away from the checkout."""

import ast
import json
import os
import shlex
import site
import subprocess
import sys
import tomllib
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import yaml
from helpers import ROOT, SECTIONS
from packaging.requirements import Requirement

from digitlab import __version__
from digitlab.runner.project import find_sections

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHON = (ROOT / ".python-version").read_text().strip()
EVERYTHING = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["dev"]


def run(*command, **options):
    done = subprocess.run(command, text=True, capture_output=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_route_asks_for_the_same_python():
    assert (
        f"python={PYTHON}" in yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    )
    assert PROJECT["requires-python"] == f">={PYTHON}"


@pytest.mark.parametrize(
    ("file", "required"),
    [("requirements.txt", PROJECT["dependencies"]), ("requirements-dev.txt", EVERYTHING)],
)
@pytest.mark.parametrize("system", ["linux", "darwin"])
def test_the_pins_satisfy_pyproject(file, required, system):
    def applies(line):
        machine = {"sys_platform": system, "platform_machine": "x86_64"}
        return not line.marker or line.marker.evaluate(machine)

    pins = [Requirement(line) for line in (ROOT / file).read_text().splitlines()]
    # It has no wheel for Intel Macs.
    assert any(pin.name == "turbohtml" and applies(pin) for pin in pins) == (system == "linux")
    for needed in filter(applies, map(Requirement, required)):
        name = needed.name.replace("_", "-")
        versions = [
            pin.version
            for found in pins
            if found.name == name and applies(found)
            for pin in found.specifier
        ]
        assert versions
        assert all(version in needed.specifier for version in versions)


def test_make_passes_each_setting_as_one_word():
    environment = {key: value for key, value in os.environ.items() if "MAKE" not in key}
    arguments = "K=7", "dataset=it's a $file; x.csv", "OUT=my report"
    line = run("make", "-ns", "report", *arguments, cwd=ROOT, env=environment).splitlines()[-1]
    expected = ["build", "--out", "my report", "--set", "k=7", "--set", arguments[1]]
    assert shlex.split(line)[3:] == expected


PACKAGE = ROOT / "src/digitlab"
MODULES = {
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}
# Which parts of the package each may import. The plain modules at the top serve them all.
MAY_IMPORT = {
    "models": [],
    "handwriting": ["models"],
    "data": ["handwriting", "models"],
    "plots": ["models"],
    "predict": ["data", "handwriting", "models", "runner"],
    "page": ["data", "models", "plots", "predict", "runner"],
    "runner": ["data", "site"],
    "site": ["models", "runner"],
}
STATISTICS = {"pandas", "sklearn", "scipy", "statsmodels", "matplotlib", "seaborn"}


def imports_of(module):
    """Within functions too."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            names = (f"{node.module}.{name.name}" for name in node.names)
            yield from (name if name in MODULES else node.module for name in names)


def test_no_module_imports_itself_by_way_of_others():
    TopologicalSorter({module: set(imports_of(module)) for module in MODULES}).prepare()


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_imports_run_one_way(part):
    own = [module for module in MODULES if module.startswith(f"digitlab.{part}")]
    imported = [name.split(".") for module in own for name in imports_of(module)]
    ours = {words[1] for words in imported if words[0] == "digitlab" and words[1:]}
    assert ours & MAY_IMPORT.keys() <= {part, *MAY_IMPORT[part]}
    if part in ("models", "handwriting"):
        assert "settings" not in ours
    if part in ("runner", "site"):
        assert STATISTICS.isdisjoint(words[0] for words in imported)


def test_the_notebooks_are_marked_as_shipped():
    edited = [
        section.name for section in find_sections(ROOT) if section.built_in and section.is_edited
    ]
    assert edited == [], "if the change is to be shipped, run `make stamp`"


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("digitlab.cli, digitlab.runner.build", {"numpy", "papermill"}),
        ("digitlab.runner.sections, digitlab.runner.data, digitlab.site.article", STATISTICS),
        (
            "digitlab.predict.command, digitlab.models.binomial, digitlab.models.diagnostics",
            {"matplotlib"},
        ),
    ],
)
def test_layers_import_only_what_they_need(modules, unwanted):
    loaded = run(sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)").split()
    assert unwanted.isdisjoint(loaded)


def test_the_installed_wheel_builds_the_report_in_an_empty_folder(tmp_path):
    python = tmp_path / "env/bin/python"
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    pip = sys.executable, "-m", "pip", "--python", python
    run(*pip, "install", "--no-deps", "--no-index", *tmp_path.glob("*.whl"))
    # The libraries are borrowed from this environment, so that the test needs no network.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    (empty := tmp_path / "empty").mkdir()
    environment = os.environ | {
        "PYTHONPATH": "",
        "BROWSER": "echo opening %s",
        "JUPYTER_PATH": f"{sys.prefix}/share/jupyter",
    }

    def digitlab(*arguments):
        return run(python.with_name("digitlab"), *arguments, cwd=empty, env=environment)

    where = run(
        python, "-c", "import digitlab; print(digitlab.__file__)", cwd=empty, env=environment
    )
    assert Path(where.strip()).is_relative_to(packages)
    assert digitlab("--version") == f"digitlab {__version__}\n"
    assert "predict" in digitlab("--help")

    # Whatever the checkout's user has typed into params/, the test builds with the defaults.
    shipped = list(packages.glob("digitlab/starter/params/*.yaml"))
    for path in shipped:
        path.write_text("# shipped")
    output = digitlab("build", "--set", "max_rows=2000", "--set", "splits=2", "--open")
    assert f"opening {(empty / 'reports/index.html').resolve().as_uri()}" in output
    assert {path.stem for path in empty.glob("reports/*.html")} == {"index", "handout", *SECTIONS}

    digitlab("init", ".")
    (empty / "params/common.yaml").write_text("k: 5\nmax_rows: 2000\nsplits: 2")
    assert "Copied 0 files" in digitlab("init", ".")
    assert len(list(empty.glob("*/*.ipynb"))) == len(SECTIONS)
    assert len(list(empty.glob("params/*"))) == len(shipped) > 0
    assert digitlab("build").count(" ran in ") == 3
    assert json.loads((empty / "reports/results/diagnostics.json").read_text())["k"] == 5

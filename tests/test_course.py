"""The notebooks as a course: what their code is made of, and which of our names it uses."""

import ast
import re
from statistics import median

import pytest
from helpers import ROOT, SECTIONS, cells_of, code_of
from reference import sections_of

from digitlab.data.images import Images

HEADING = re.compile(r"^(?:###|-) `([\w.]+)", re.MULTILINE)


def n_lines(source):
    return sum(
        bool(line.strip()) and not line.lstrip().startswith("#") for line in source.split("\n")
    )


def is_for_the_page(node):
    return isinstance(node, ast.Import | ast.ImportFrom) or (
        isinstance(node, ast.stmt) and re.match(r"page\.|caption =", ast.unparse(node))
    )


@pytest.mark.parametrize("section", SECTIONS)
def test_half_the_code_is_analysis(section):
    """Which is the code in view, less its imports, captions and calls to `page`."""
    shown, folded = "\n".join(code_of(section)), "\n".join(code_of(section, "remove-input"))
    other = filter(is_for_the_page, ast.walk(ast.parse(shown)))
    analysis = n_lines(shown) - sum(node.end_lineno - node.lineno + 1 for node in other)
    total = n_lines(shown) + n_lines(folded) + n_lines(*code_of(section, "parameters"))
    assert analysis >= total / 2


@pytest.mark.parametrize("section", SECTIONS)
def test_cells_are_short_and_hold_no_wording_or_tricks(section):
    assert not any(cell.get("outputs") for cell in cells_of(section))
    shown, folded = code_of(section), code_of(section, "remove-input")
    assert median(map(n_lines, shown)) <= 12
    assert not re.search(r"page\.say|results\.finish|\btext\.|^del |\[:\]$", "\n".join(shown), re.M)
    for node in ast.walk(ast.parse("\n".join(shown))):
        if isinstance(node, ast.IfExp):
            assert not re.search("['\"]", ast.unparse(node.body) + ast.unparse(node.orelse))
    folded = ast.walk(ast.parse("\n".join(folded)))
    assert not any(isinstance(node, ast.If | ast.IfExp) for node in folded)


def our_names_in(section):
    """As the reference has them: `load_images`, `page.figure`, or `Images.split`."""
    nodes = list(
        ast.walk(ast.parse("\n".join(code_of(section) + code_of(section, "remove-input"))))
    )
    imported = {}
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("digitlab"):
            assert node.module in ("digitlab", "digitlab.page", "digitlab.page.sentences")
            imported |= {name.asname or name.name: name.name for name in node.names}
    names = set(imported.values())
    for node in nodes:
        if isinstance(node, ast.Attribute):
            owner = ast.unparse(node.value)
            if owner in imported:
                names = names - {imported[owner]} | {f"{imported[owner]}.{node.attr}"}
            elif owner in ("images", "train", "test", "validation"):
                names.add(f"Images.{node.attr}")
    return names


def test_the_notebooks_use_few_names_and_only_documented_ones():
    used = set().union(*map(our_names_in, SECTIONS))
    documented = set(HEADING.findall((ROOT / "docs/reference.md").read_text("utf-8")))
    attributes = re.findall(r"(?m)^\S.*", sections_of(Images)[1]["Attributes"])
    documented |= {f"Images.{name}" for name in ", ".join(attributes).split(", ")}
    assert used - documented == set()
    functions = {name for name in used if name[0].islower() and name.split(".")[0] not in SECTIONS}
    assert len(functions) <= 23


def test_the_notebooks_use_only_the_documented_parts_of_our_estimators():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    code = "\n".join(code for section in SECTIONS for code in code_of(section))
    owners = "model|ols|ours|binomial|gaussian|pool|strokes|every_pair|on_test"
    theirs = {
        "classes_",
        "n_features_in_",
        "set_params",
        "fit_transform",
        "partial_fit",
        "get_support",
        "rsquared",
        "index",
    }
    for name in set(re.findall(rf"(?<![\w.])(?:{owners})\.(\w+)", code)) - theirs:
        assert re.search(rf"`{name}[`(]", reference), name

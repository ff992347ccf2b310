"""The pages in a real browser."""

import csv
import io
import json
import re
import shlex
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from conftest import HOSTILE_FILE, HOSTILE_NAMES
from helpers import AS_ON_PAPER, SECTIONS


@pytest.mark.parametrize("name", ["index", *SECTIONS])
@pytest.mark.parametrize("report", ["default_report", "hostile_report"])
def test_a_page_is_whole_tidy_and_accessible_on_a_phone(visit, request, report, name):
    project = request.getfixturevalue(report)
    page = visit(project, name, width=375)
    assert len(project.page(name).encode()) < 3e6
    assert not re.search(
        r"\b(nan|inf|None|Warning|Parameters)\b|np\.|In \[", page.inner_text("body")
    )
    assert page.locator("merror, .math-core-error, img:not([alt]), img[alt='']").count() == 0
    ids = page.eval_on_selector_all("[id]", "all => all.map(element => element.id)")
    assert len(set(ids)) == len(ids)
    for link in page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))"):
        path, _, anchor = link.partition("#")
        if not path.startswith("https:"):
            content = (project.reports / (path or f"{name}.html")).read_text("utf-8")
            assert not anchor or f'id="{anchor}"' in content
    for box in page.locator(".scroll").all():
        for side, part in ("Width", "before"), ("Height", "after"):
            cue = box.evaluate(f"box => getComputedStyle(box, '::{part}').content")
            assert ("Scroll" in cue) == box.evaluate(f"b => b.scroll{side} > b.client{side} + 1")
    for kind in "Figure", "Table":
        found = re.findall(
            rf"^{kind} (\d+)\.", "\n".join(page.locator("figcaption").all_inner_texts()), re.M
        )
        assert found == [str(i + 1) for i in range(len(found))]

    if name != "index":
        assert page.locator("footer a", has_text="Summary").count() == 1
        pictures = page.locator("figure[id^=figure] a[href$='.svg']").all()
        assert len(pictures) == page.locator("figure[id^=figure]").count() > 0
        for link in pictures:
            assert ElementTree.parse(project.reports / link.get_attribute("href")).getroot()[1:]
        assert page.locator("math").count() > 0
        assert page.locator(".code pre:visible").count() == 0
        page.get_by_role("switch").press("Space")
        assert page.locator(".code pre:visible").count() == page.locator(".code").count() > 0
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    # Highlighted code is slow to check, and has the same colours on every page.
    skipped = [] if (report, name) == ("default_report", "binary_ols") else [".listing pre"]
    violations = Axe().run(page, {"exclude": skipped}).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []


def test_users_text_stays_text_and_their_folders_stay_private(visit, hostile_report):
    text = visit(hostile_report, "index").inner_text("main")
    assert all(name in text for name in [HOSTILE_FILE, *HOSTILE_NAMES])
    assert "“</script><b>x”" in visit(hostile_report, "binary_ols").inner_text("article")
    page = visit(hostile_report, "multiclass_logistic")
    assert page.locator(".odds span:first-child").all_text_contents() == HOSTILE_NAMES

    files = hostile_report.snapshot()
    rows = list(csv.reader(io.StringIO(files["tables/binary_ols/by_class.csv"].decode())))
    assert [row[0] for row in rows[1:4]] == ["</script><b>x", "'=1+1", "*a* $b$"]
    assert len({row[0] for row in rows}) == len(rows)  # a class is called Mean
    private = str(hostile_report.root.parent).encode()
    assert [path for path, content in files.items() if private in content] == []


def test_printed_tiles_make_whole_rows(visit, default_report):
    page = visit(default_report, "binary_ols", width=680)
    page.evaluate(AS_ON_PAPER)
    tops = page.eval_on_selector_all("#figure-2 .tiles img", "all => all.map(i => i.offsetTop)")
    assert list(np.unique(tops, return_counts=True)[1]) == [8, 8]


def test_digits_are_one_report_that_its_own_command_rebuilds(visit, small_project):
    project = small_project
    project.ran("binary_ols", "pooled_glm", "--set", "seed=1", "--set", "k=5")
    assert len(project.ran("--every-digit", "--set", "seed=1", "--set", "k=5")) == 8
    page = visit(project, "binary_ols")
    assert page.inner_text(".digits [aria-current]") == "5"
    page.click(".digits >> text=8")
    page.wait_for_url("**/digit-8/binary_ols.html")
    assert page.inner_text("h1") == "Least squares: class 8" == page.title().split(" · ")[0]
    menu = page.eval_on_selector_all(
        ".sections li a", "all => all.map(a => a.getAttribute('href'))"
    )
    assert menu == [
        "../index.html?from=digit-8",
        *(f"../digit-8/{name}.html" for name in SECTIONS[:3]),
        "../pooled_glm.html?from=digit-8",
        "../handout.html",
    ]
    for link, name, path in (
        ("Executed notebook", "binary_ols-digit-8.ipynb", "notebooks/binary_ols.ipynb"),
        ("picture (SVG)", "binary_ols-digit-8-figure-1.svg", "figures/{}"),
    ):
        with page.expect_download() as saved:
            page.click(f"text={link}")
        assert saved.value.suggested_filename == name
        original = project.reports / "digit-8" / path.format(name)
        assert saved.value.path().read_bytes() == original.read_bytes()
    table = page.locator("a[href$='by_class.csv']")
    assert table.get_attribute("href") == "downloads/binary_ols-digit-8-by_class.csv"
    counts = pd.read_csv(project.reports / "digit-8" / table.get_attribute("href"), dtype=str)
    assert counts[["TN", "FP", "FN", "TP"]].dropna().stack().str.isdecimal().all()
    n_kept = json.loads((project.reports / "digit-8/results/backward_selection.json").read_text())[
        "n_kept"
    ]
    assert f'digit-8/backward_selection.html">{n_kept}<' in project.page("index")
    assert "block_size: auto → 1" in project.text("index")

    before, (with_make, without) = project.snapshot(), page.locator(".command").all_text_contents()
    assert shlex.split(with_make)[:2] == ["make", "digits"]
    shutil.rmtree(project.reports / "digit-8")
    project.succeed(*shlex.split(without)[1:])
    assert project.snapshot() == before


def test_the_summarys_figure_downloads(visit, default_report):
    page = visit(default_report, "index")
    with page.expect_download() as saved:
        page.click("text=picture (SVG)")
    original = default_report.reports / "figures" / saved.value.suggested_filename
    assert saved.value.path().read_bytes() == original.read_bytes()


def test_a_section_says_what_was_published(default_report):
    assert "reports: 114 pixels. Here: 184 pixels" in default_report.text("backward_selection")
    assert "reports: 73.99%" in default_report.text("pooled_glm")
    assert "differ from this build’s results: pixels left by" in default_report.text("index")

"""The handout, and the files that leave a page to be used elsewhere."""

import codecs
import re
import shutil
from html import unescape
from xml.etree import ElementTree

import pandas as pd
import pytest
from conftest import HOSTILE_FILE
from helpers import SECTIONS, text_of

from digitlab import load_images
from digitlab.csv_text import csv_bytes
from digitlab.runner.figure_file import with_caption, without_caption
from digitlab.site.handout import Part, joined
from digitlab.site.prose import to_html

SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def copy(own_report, project):
    shutil.copytree(own_report.root, project.root, dirs_exist_ok=True)
    return project


def values(page, selector, name):
    return page.eval_on_selector_all(selector, f"all => all.map(e => e.getAttribute('{name}'))")


@pytest.mark.parametrize(
    ("report", "names"), [("default_report", SECTIONS), ("own_report", ["tables", "plots"])]
)
def test_it_holds_every_page_with_unique_ids_and_no_way_out(visit, request, report, names):
    project = request.getfixturevalue(report)
    page = visit(project, "handout", 375)
    assert values(page, ".part", "id") == ["index", *names]
    assert values(page, ".parts a", "href") == [f"#{name}" for name in ("index", *names)]
    ids = values(page, "[id]", "id")
    assert len(set(ids)) == len(ids)
    links = values(page, "a[href]:not([download], [href^='https:'])", "href")
    assert set(links) <= {f"#{name}" for name in ids}
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator(".explorer[hidden]").count() == 0
    whole = project.text("handout")
    for name in names:
        assert 'href="handout.html"' in project.page(name)
        article = re.search("(?s)<article>.*</article>", project.page(name))[0]
        assert text_of(article) in whole


def test_what_names_an_id_follows_it():
    html = (
        '<svg><path id="m"/><use xlink:href="#m"/><g clip-path="url(#m)"/></svg>'
        "<label for='x'><input id='x' list=\"m\"></label> and id=\"m\" in text"
    )
    first, second = joined([Part("a", "A", html), Part("b", "B", html)])
    assert first.html == html
    assert second.html.count("b--m") == 4
    assert second.html.count("b--x") == 2
    assert second.html.endswith('id="m" in text')


@pytest.mark.parametrize("anchor", ["Cook's-α", "cook-s-α"])
def test_a_link_finds_its_own_sections_heading_however_it_is_spelt(anchor):
    html = to_html(f"## Cook's α\n\n[up](#{anchor})")
    _, second = joined([Part("a", "A", html), Part("b", "B", html)])
    assert unescape(re.search('href="#(.*?)"', second.html)[1]) == f"b--{anchor}"


def test_it_leaves_out_what_is_out_of_date_and_links_to_none_of_it(copy):
    copy.notebook("01_tables", "print('new')", parameters="k = 3\ndataset = 'mnist'")
    copy.ran("plots")
    assert re.findall(r'class="part" id="(\w+)"', copy.page("handout")) == ["index", "plots"]
    assert "<a>Back</a>" in copy.page("handout")


def test_it_is_guarded_verified_and_cleaned_as_any_page(project):
    project.notebook("01_a", "print('accuracy', 0.9125)")
    project.reports.mkdir()
    (handout := project.reports / "handout.html").write_text("mine")
    status, output, errors = project.run("build")
    assert (status, "handout.html" in errors, " ran " in output) == (1, True, False)
    assert handout.read_text() == "mine"

    handout.unlink()
    project.ran()
    assert project.run("verify")[0] == 0
    handout.write_bytes(handout.read_bytes().replace(b"accuracy 0.9125", b"accuracy 0.9925"))
    assert project.run("verify")[0] == 1
    project.succeed("clean")
    assert list(project.snapshot()) == ["handout.edited-1.html"]

    project.notebook("02_handout", "1")
    assert "'handout' is taken" in project.refuse("build")


def test_only_the_studies_own_data_gets_their_story_and_scorecard(default_report, hostile_report):
    for name in "index", "handout":
        for sign in 'id="scorecard"', "digitrain.ru", "published claim":
            assert sign in default_report.page(name)
            assert sign not in hostile_report.page(name)


def test_a_saved_figure_says_what_it_shows(default_report, hostile_report, own_report):
    def words(project, pattern):
        [path] = project.reports.glob(f"figures/{pattern}.svg")
        root = ElementTree.parse(path).getroot()
        lines = root.find(f"{SVG}g[@id='caption']")
        assert float(lines[-1].get("y")) < float(root.get("viewBox").split()[-1])
        return " ".join(line.text for line in lines)

    caption = re.search(r"Figure 1\. (.*?) picture \(SVG\)", default_report.text("diagnostics"))[1]
    source = "Figure 1 of “Diagnostics: digit 3”. Data: MNIST."
    assert words(default_report, "diagnostics-*-figure-1") == f"{source} {caption}"
    assert "MNIST" in words(default_report, "index-figure-1")
    assert HOSTILE_FILE in words(hostile_report, "binary_ols-*-figure-1")
    assert "A line, with <b> & α." in words(own_report, "plots-figure-1")


def test_a_comparison_gets_the_drawing_without_its_caption():
    drawing = '<svg viewBox="0 0 300 200" font-size="9"><svg viewBox="0 0 1 1"><g></g></svg></svg>'
    assert without_caption(with_caption(drawing, "Figure 1.", "Long. " * 40)) == drawing
    assert without_caption(drawing) == drawing


def test_a_table_that_is_not_ascii_is_marked_as_utf_8_for_excel(own_report, default_report):
    path = own_report.reports / "tables/tables/short.csv"
    assert path.read_bytes().startswith(codecs.BOM_UTF8)
    assert list(pd.read_csv(path)) == ["Unnamed: 0", "α0", "α1"]
    for path in default_report.reports.rglob("*.csv"):
        content = path.read_bytes()
        assert (
            content.startswith(codecs.BOM_UTF8) != content.removeprefix(codecs.BOM_UTF8).isascii()
        )


def test_a_table_with_that_mark_serves_as_corrections(small_project):
    path, data = small_project.root / "fixed.csv", small_project.root / "small.csv"
    path.write_bytes(csv_bytes("row,label\n0,α\n"))
    assert load_images(data).y[0] == 3
    assert load_images(data, corrections=str(path), class_names=["a", "b", "α"]).y[0] == 8

"""The pages in a real browser."""

import base64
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
from helpers import SECTIONS
from numpy.testing import assert_allclose
from PIL import Image

from digitlab import load_model
from digitlab.arrays import Pixels
from digitlab.transforms import deskew

TURN = np.linspace(0, 2 * np.pi, 24)
STROKES = {
    0: np.column_stack([0.5 - 0.25 * np.sin(TURN), 0.5 - 0.35 * np.cos(TURN)]),
    1: np.array([[0.55, 0.15], [0.45, 0.85]]),
    7: np.array([[0.25, 0.2], [0.75, 0.2], [0.45, 0.85]]),
}


@pytest.fixture
def visit(browser):
    """Opens a page. The test fails if one makes a request, logs an error or opens a dialog."""
    contexts, faults = [], []

    def open_page(project, name, width=1280, **options):
        url = (project.reports / f"{name}.html").as_uri()
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, **options))
        page = contexts[-1].new_page()
        page.on(
            "request",
            lambda request: (
                (request.url.startswith("file:") and request.is_navigation_request())
                or faults.append(request.url)
            ),
        )
        page.on("console", lambda message: message.type != "error" or faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: (faults.append(dialog), dialog.dismiss()))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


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
    for link in page.eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))"):
        path, _, anchor = link.partition("#")
        if not path.startswith("https:"):
            content = (project.reports / (path or f"{name}.html")).read_text("utf-8")
            assert not anchor or f'id="{anchor}"' in content
    for box in page.locator(".scroll").all():
        cut = box.evaluate("box => box.scrollWidth > box.clientWidth + 1")
        assert ("Scroll" in box.evaluate("box => getComputedStyle(box, '::before').content")) == cut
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
    violations = Axe().run(page).response["violations"]
    serious = [v for v in violations if v["impact"] in ("serious", "critical")]
    assert [(v["id"], v["nodes"][0]["html"]) for v in serious] == []


def test_users_text_stays_text_and_their_folders_stay_private(visit, hostile_report):
    text = visit(hostile_report, "index").inner_text("main")
    assert all(name in text for name in [HOSTILE_FILE, *HOSTILE_NAMES])
    assert "“</script><b>x”" in visit(hostile_report, "binary_ols").inner_text(
        "article > p >> text=Never"
    )
    page = visit(hostile_report, "multiclass_logistic")
    assert page.locator(".odds span:first-child").all_text_contents() == HOSTILE_NAMES

    files = hostile_report.snapshot()
    rows = list(csv.reader(io.StringIO(files["tables/binary_ols/by_class.csv"].decode())))
    assert [row[0] for row in rows[1:4]] == ["</script><b>x", "'=1+1", "*a* $b$"]
    assert len({row[0] for row in rows}) == len(rows)  # a class is called Mean
    private = str(hostile_report.root.parent).encode()
    assert [path for path, content in files.items() if private in content] == []


@pytest.mark.parametrize("name", SECTIONS[2:5])
def test_without_javascript_only_the_explorer_is_missing(visit, default_report, name):
    page = visit(default_report, name, java_script_enabled=False)
    assert page.locator("figure:visible").count() == page.locator("figure").count() - 1 > 3
    assert page.locator(".explorer").is_hidden()


def shown_probabilities(page):
    return page.eval_on_selector_all(".odds li", "all => all.map(li => +li.dataset.probability)")


def picture(page, selector):
    content = page.eval_on_selector(selector, "canvas => canvas.toDataURL()").partition(",")[2]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(content))))[..., :3]


def draw(page, points):
    page.click(".clear")
    page.locator(".pad").scroll_into_view_if_needed()
    box = page.locator(".pad").bounding_box()
    start, *rest = points * box["width"] + [box["x"], box["y"]]
    page.mouse.move(*start)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=3)
    page.mouse.up()


@pytest.mark.parametrize("report", ["default_report", "deskewed_report"])
def test_the_browser_gives_pythons_probabilities_and_reads_strokes(visit, request, mnist, report):
    project = request.getfixturevalue(report)
    saved = load_model(project.reports / "models/multinomial.npz")
    page = visit(project, "multiclass_logistic")
    buttons = page.locator(".picks button").all()
    assert len(buttons) == 30
    for button in buttons[::3]:
        button.click()
        x = mnist.X[[int(button.get_attribute("value"))]]
        expected = saved.predict_proba(x)[0]
        assert_allclose(shown_probabilities(page), expected, atol=1e-6)

    for digit, stroke in STROKES.items():
        for points in stroke, 0.45 * stroke + 0.05:  # large, then small and in a corner
            draw(page, points)
            assert page.inner_text("#draw [role=status]") == f"Predicted: {digit}"


def test_the_browser_deskews_a_drawing_as_python_does(visit, deskewed_report, project):
    project.reports.mkdir()
    html = deskewed_report.page("multiclass_logistic").replace('"deskew": true', '"deskew": false')
    (project.reports / "multiclass_logistic.html").write_text(html, "utf-8")
    seen = []
    for report in project, deskewed_report:
        page = visit(report, "multiclass_logistic")
        draw(page, STROKES[7])
        seen.append(255 - picture(page, ".input")[..., 0].reshape(1, -1))
    assert np.ptp(np.flatnonzero(seen[0].reshape(28, 28).max(axis=1) > 50)) + 1 == 20
    assert_allclose(deskew(Pixels(seen[0], 255)).stored.astype(int), seen[1], atol=1)


def test_one_finger_draws_and_nothing_else_does(visit, default_report):
    page = visit(default_report, "multiclass_logistic", width=375, has_touch=True)
    page.click(".pad", button="right")
    assert page.inner_text("#draw [role=status]") == "Nothing drawn yet"
    box, touch = page.locator(".pad").bounding_box(), page.context.new_cdp_session(page)
    for step in range(8):
        point = {"x": box["x"] + 120, "y": box["y"] + 40 + 20 * step}
        kind = "touchMove" if step else "touchStart"
        second = [{"x": box["x"] + 20, "y": box["y"] + 20 + step, "id": 1}] * (step > 2)
        touch.send(
            "Input.dispatchTouchEvent",
            {
                "type": kind if step != 3 else "touchStart",
                "touchPoints": [point | {"id": 0}, *second],
            },
        )
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert page.inner_text("#draw [role=status]") == "Predicted: 1"


def test_walking_the_elimination(visit, default_report):
    page = visit(default_report, "backward_selection")
    results = default_report.results("backward_selection")
    assert (
        list(np.flatnonzero(picture(page, "#walk canvas")[..., 2] < 200)) == results["kept_pixels"]
    )
    assert page.inner_text(".accuracy").startswith(
        f"{np.trace(results['test_confusion']) / 35000:.2%}"
    )
    assert float(page.inner_text("dd.p").split()[0]) <= 0.05
    page.press("#walk input", "ArrowLeft")
    assert page.inner_text(".left") == "185"
    assert float(page.inner_text("dd.p").split()[0]) > 0.05
    for key, left in ("Home", "699"), ("End", "0"):
        page.press("#walk input", key)
        assert page.inner_text(".left") == left
    page.click("#walk .stop")
    assert page.inner_text(".removed") == "515, where α = 0.05 stops"
    page.get_by_role("button", name="Remove one").click()
    page.get_by_role("switch").check()
    assert (page.inner_text(".left"), page.inner_text(".removed")) == ("183", "516")

    page.evaluate("addEventListener('unload', () => {})")  # so that Back loads the page anew
    page.click("footer >> text=Summary")
    page.go_back()
    assert page.inner_text(".removed").startswith(page.input_value("#walk input"))
    assert page.get_by_role("switch").is_checked() == (page.locator(".code[open]").count() > 0)


def test_inspecting_a_pair(visit, default_report, mnist):
    page = visit(default_report, "pairwise_logistic")
    accuracy = default_report.results("pairwise_logistic")["accuracy"]
    assert page.inner_text(".pair") == "3 against 5"
    # A button lies over its own cell of the heat map, whose numbers are text in the picture.
    button = page.get_by_role("button", name="4 against 9, training")
    chart = page.locator(".chart img").first
    svg = base64.b64decode(chart.get_attribute("src").partition(",")[2]).decode()
    x, y = re.search(rf'x="([\d.]+)" y="([\d.]+)"[^>]*>{100 * accuracy[4][9]:.2f}<', svg).groups()
    chart.evaluate("chart => chart.scrollIntoView()")
    box = chart.bounding_box()
    scale = box["width"] / float(re.search(r'viewBox="0 0 ([\d.]+)', svg)[1])
    page.mouse.click(box["x"] + scale * float(x), box["y"] + scale * float(y))
    assert button.get_attribute("aria-pressed") == "true"
    assert page.inner_text("dd.train") == f"{accuracy[4][9]:.2%}"
    assert page.inner_text("dd.test").startswith(f"{accuracy[9][4]:.2%}")
    model = load_model(default_report.reports / "models/pairwise.npz")[-1]
    red, _, blue = picture(page, "#pairs .board").reshape(-1, 3).T.astype(int)
    assert np.corrcoef(red - blue, model.weights_[model.pairs_.index((4, 9))])[0, 1] > 0.9
    mistakes = page.locator("#pairs .tiles span").all_inner_texts()
    assert len(mistakes) == 6
    assert all(
        mnist.y[int(text.split()[-1])] == int(text.split()[1]) in (4, 9) for text in mistakes
    )
    page.keyboard.press("ArrowDown")
    assert page.inner_text(".pair") == "5 against 9"


def test_the_chosen_pair_and_its_cell_are_both_in_view_on_a_phone(visit, default_report):
    page = visit(default_report, "pairwise_logistic", width=390)
    page.get_by_role("button", name="0 against 1, training").click()
    for key in ["ArrowDown"] * 8:
        page.keyboard.press(key)
        cell, panel = (page.locator(part).bounding_box() for part in (".cells :focus", "#pairs"))
        assert (
            0 <= cell["y"] < cell["y"] + cell["height"] <= panel["y"] + 1 <= 902 - panel["height"]
        )
    back = "new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey: true, cancelable: true})"
    assert page.evaluate(f"document.activeElement.dispatchEvent({back})")


def test_high_contrast_keeps_the_ink_and_the_bars(visit, default_report):
    page = visit(default_report, "multiclass_logistic", forced_colors="active", color_scheme="dark")
    draw(page, STROKES[1])
    colour = "part => getComputedStyle(part).backgroundColor"
    assert page.eval_on_selector(".pad", colour) == "rgb(255, 255, 255)"
    assert page.eval_on_selector(".winner i", colour) == "rgb(0, 114, 178)"


def test_printed_tiles_make_whole_rows(visit, default_report):
    page = visit(default_report, "binary_ols", width=680)
    page.emulate_media(media="print")
    tops = page.eval_on_selector_all("#figure-2 .tiles img", "all => all.map(i => i.offsetTop)")
    assert list(np.unique(tops, return_counts=True)[1]) == [8, 8]


def test_digits_are_one_report_that_its_own_command_rebuilds(visit, small_project):
    project = small_project
    project.ran("binary_ols", "pooled_glm", "--set", "seed=1", "--set", "k=5")
    assert len(project.ran("--every-digit", "--set", "seed=1", "--set", "k=5")) == 8
    page = visit(project, "binary_ols")
    assert page.inner_text(".digits [aria-current]") == "5"
    page.evaluate("document.getElementById('figure-4').scrollIntoView()")
    box = page.locator(".digits >> text=8").bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    page.wait_for_url("**/digit-8/binary_ols.html#figure-4")
    assert page.inner_text("h1") == "Least squares: class 8" == page.title().split(" · ")[0]
    menu = page.eval_on_selector_all(
        ".sections li a", "all => all.map(a => a.getAttribute('href'))"
    )
    assert menu == [
        "../index.html",
        *(f"../digit-8/{name}.html" for name in SECTIONS[:3]),
        "../pooled_glm.html",
    ]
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


def test_a_section_says_what_was_published(default_report):
    assert "reports: 114 pixels. Here: 184 pixels" in default_report.text("backward_selection")
    assert "reports: 73.99%" in default_report.text("pooled_glm")
    assert "differs from what was published on: pixels left by" in default_report.text("index")

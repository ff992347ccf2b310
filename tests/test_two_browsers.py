"""What depends on layout, scrolling, focus or saving. Each test runs in Chromium and in Firefox."""

import shutil
import time
from urllib.parse import urlsplit

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from helpers import AS_ON_PAPER, wait_for
from own_notebooks import CLASSES
from playwright.sync_api import expect
from test_explorers import STROKES, draw, picture, shown_probabilities

FIRST, SECOND, THIRD = (f"digit-{name}" for name in CLASSES)
BOX = "element => element.getBoundingClientRect().toJSON()"
# Is all of it on the screen, with nothing else on top?
IS_CLEAR = """element => {
  const { x, y, width, height } = element.getBoundingClientRect();
  const steps = (from, size) => [...Array(13).keys()].map((i) => from + 2 + ((size - 4) * i) / 12);
  const isOnTop = (x, y) => element.contains(document.elementFromPoint(x, y));
  return steps(x, width).every((x) => steps(y, height).every((y) => isOnTop(x, y)));
}"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def engine(request):
    return request.param


def box_of(page, selector):
    return page.eval_on_selector(selector, BOX)


def middle(page, selector):
    """For the mouse itself, as Playwright's own click would follow a target that moves."""
    box = box_of(page, selector)
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def is_clear(page, selector):
    return page.eval_on_selector(selector, IS_CLEAR)


def put(page, selector, top):
    """Scroll until an element is that far from the top of the screen."""
    page.eval_on_selector(selector, f"e => scrollBy(0, e.getBoundingClientRect().top - {top})")


def arrive(page, path):
    page.wait_for_url(lambda url: urlsplit(url).path.endswith(path) and "place=" not in url)


def test_the_digit_bar_shows_its_digit_and_nothing_paints_over_it(visit, own_report):
    page = visit(own_report, f"{THIRD}/tables", 320, 500)
    assert page.inner_text(".digits [aria-current]") == CLASSES[2]
    assert is_clear(page, ".digits [aria-current]")
    for table in ".scroll.cut.tall", ".tabular.cut.tall":
        for top in -15, 25 - box_of(page, table)["height"]:  # its headings, and then its cue
            put(page, table, top)
            assert is_clear(page, ".digits")


def test_switching_digit_keeps_the_place_in_a_long_table(visit, own_report):
    page = visit(own_report, f"{FIRST}/tables", 800, 500)
    page.check("#show-code")
    put(page, ".tabular", -100)
    page.eval_on_selector(".tabular", "box => box.scrollTop = 400")
    page.mouse.click(*middle(page, ".digits a:nth-child(2)"))
    arrive(page, f"{SECOND}/tables.html")
    assert box_of(page, ".tabular")["top"] == pytest.approx(-100, abs=2)
    assert page.eval_on_selector(".tabular", "box => box.scrollTop") == 400
    assert page.locator(".code[open]").count() == 1

    # On its way to the bar the focus passes the tables and links above, which scrolls the page.
    page.eval_on_selector(".tabular", "box => box.focus({ preventScroll: true })")
    for _ in range(20):
        page.keyboard.press("Shift+Tab")
        if page.locator(".digits :focus").count():
            break
    page.keyboard.press("Enter")
    arrive(page, f"{THIRD}/tables.html")
    assert box_of(page, ".tabular")["top"] == pytest.approx(-100, abs=2)
    assert page.inner_text(":focus") == CLASSES[2]


def test_the_digit_is_remembered_through_pages_that_have_none(visit, own_report):
    page = visit(own_report, f"{THIRD}/tables")
    for link, path in (
        ("article >> text=Onward", "reports/plots.html"),
        ("footer >> text=Summary", "reports/index.html"),
        (".sections >> text=Tables", f"{THIRD}/tables.html"),
    ):
        page.click(link)
        arrive(page, path)


def test_a_column_is_pinned_only_where_it_labels_its_rows(visit, own_report):
    page = visit(own_report, "tables", 320)
    page.wait_for_selector(".tabular.cut")
    cells = [f".tabular table:nth-of-type({n}) tr:nth-child(2) > th" for n in (1, 2, 3)]
    before = np.array([box_of(page, cell)["x"] for cell in cells])
    page.eval_on_selector(".tabular", "box => box.scrollLeft = 30")
    moved = before - [box_of(page, cell)["x"] for cell in cells]
    assert list(moved.round()) == [30, 0, 30]  # the header, the coefficients, the tests


def test_a_solution_is_folded_highlighted_and_printed_only_when_open(visit, own_report, engine):
    page = visit(own_report, "plots", 320)
    page.check("#show-code")
    assert page.locator(".solution[open]").count() == 0
    page.click(".solution summary")
    assert page.inner_text(".solution pre").startswith('for price in "$5", "$6": print("a | b"')
    assert page.locator(".solution math").count() == 1
    colours = "all => new Set(all.map(span => getComputedStyle(span).color)).size"
    assert page.eval_on_selector_all(".solution pre span", colours) >= 3
    assert (
        page.eval_on_selector(".solution .listing", "e => (e.scrollLeft = 50, e.scrollLeft)") == 50
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    if engine == "chromium":
        assert Axe().run(page, ".solution").response["violations"] == []
    page.evaluate(AS_ON_PAPER)
    assert page.is_visible(".solution pre")
    page.click(".solution summary")
    assert page.is_hidden(".solution")


def test_a_page_that_is_copied_out_alone_keeps_its_downloads(visit, own_report, project, downloads):
    project.reports.mkdir()
    shutil.copy(own_report.reports / "plots.html", project.reports)
    shutil.copy(own_report.reports / "handout.html", project.reports)
    for name, selector, count in ("plots", "a[download]", 4), ("handout", "a[href$='long.csv']", 1):
        links = visit(project, name).locator(selector).all()
        assert len(links) == count
        for link in links:
            original = (own_report.reports / link.get_attribute("href")).read_bytes()
            assert original not in contents(downloads)
            link.click()
            wait_for(lambda: original in contents(downloads), 20)  # noqa: B023


def contents(folder):
    """Firefox announces no download to Playwright, so its folder is watched."""
    try:
        return [path.read_bytes() for path in folder.iterdir()]
    except FileNotFoundError:  # it was renamed on completion
        return []


def test_the_handouts_links_stay_inside_it_and_its_long_tables_are_cut_on_paper(visit, own_report):
    page = visit(own_report, "handout", 680)
    assert page.inner_text("#plots code") == '<a id="top" href="tables.html">'
    for link, part, heading in (
        ("Onward", "plots", "Shared heading"),
        ("Down", "plots", "Shared heading"),
        ("Back", "tables", "Contents"),
    ):
        page.click(f"article >> text={link}")
        assert page.inner_text(f"#{part} h2:target, #{part} :target + h2") == heading

    def printed():
        note = "box => getComputedStyle(box, '::after').content.includes('first 20 rows')"
        boxes = page.locator("#tables :is(.scroll, .tabular)").all()
        return [(box.locator("tbody tr:visible").count(), box.evaluate(note)) for box in boxes]

    long, short, (n_summary, _) = printed()
    assert (long, short) == ((60, False), (30, False))
    page.evaluate(AS_ON_PAPER)
    assert printed() == [(20, True), (30, False), (n_summary - 21, True)]
    assert page.evaluate("document.documentElement.scrollWidth") <= 690
    breaks = page.eval_on_selector_all(
        ".part", "all => all.map(e => getComputedStyle(e).breakBefore)"
    )
    assert breaks == ["auto", "page", "page"]
    assert page.locator(".parts a:visible").all_inner_texts() == ["Summary", "Tables", "Plots"]


def test_choosing_a_pair_moves_and_covers_nothing(visit, default_report):
    page = visit(default_report, "pairwise_logistic")
    cell = ".cells [aria-label^='3 against 5, training']"
    for width, height in (320, 568), (390, 844), (568, 320), (1280, 500):
        page.set_viewport_size({"width": width, "height": height})
        put(page, cell, height - 60)
        before = box_of(page, cell)
        page.mouse.click(*middle(page, ".cells [aria-label^='0 against 1, training']"))
        assert page.inner_text(".pair") == "0 against 1"
        page.mouse.dblclick(*middle(page, cell))
        assert page.inner_text(".pair") == "3 against 5"
        assert box_of(page, cell) == before
        assert is_clear(page, ".pair")

        for _ in range(5):
            page.keyboard.press("ArrowDown")
        assert page.inner_text(".pair") == "5 against 9"
        for part in ".cells :focus", ".with-panel .chart", "#pairs .details":
            assert is_clear(page, part), (width, height, part)


def test_the_walks_buttons_stay_under_the_finger(visit, default_report):
    page = visit(default_report, "backward_selection", 320, 568)
    put(page, "#walk [value='1']", 300)
    place, seen = middle(page, "#walk [value='1']"), []
    for _ in range(3):
        page.mouse.click(*place)
        seen.append(page.inner_text(".removed"))
    assert seen == ["516", "517", "518"]


def test_the_pad_ignores_a_stray_dot_undoes_and_holds_still(visit, default_report):
    page = visit(default_report, "multiclass_logistic", 390, 700)
    draw(page, 0.5 * STROKES[7])
    seven, pad = picture(page, ".input"), box_of(page, ".pad")
    page.mouse.click(pad["right"] - 10, pad["bottom"] - 10)
    assert np.array_equal(picture(page, ".input"), seven)
    page.mouse.click(pad["left"] + 35, pad["top"] + 90)  # a dot within the digit counts
    assert not np.array_equal(picture(page, ".input"), seven)
    page.click(".undo")
    assert np.array_equal(picture(page, ".input"), seven)
    page.click(".clear")
    assert max(shown_probabilities(page)) == 0
    page.click(".undo")
    assert np.array_equal(picture(page, ".input"), seven)

    put(page, ".picks", 100)
    before = box_of(page, ".picks")
    page.mouse.click(*middle(page, ".picks :last-child:is(button)"))
    assert page.inner_text("#draw [role=status]").endswith("(true: 9)")
    assert is_clear(page, "#draw [role=status]")
    assert box_of(page, ".picks") == before


def test_clear_takes_the_first_tap_after_a_quick_stroke(visit, default_report, engine):
    if engine == "firefox":
        pytest.skip("see test_firefox_touch.py")
    page = visit(default_report, "multiclass_logistic", 390, 700, has_touch=True)
    put(page, ".pad", 100)
    (x, y), clear = middle(page, ".pad"), middle(page, ".clear")
    touch, start = page.context.new_cdp_session(page), time.time()
    stroke = [
        ("touchMove" if i else "touchStart", [{"x": x, "y": y - 90 + 30 * i}]) for i in range(6)
    ]
    tap = [("touchStart", [{"x": clear[0], "y": clear[1]}]), ("touchEnd", [])]
    # The events carry their own times, so that the stroke is quick on a busy machine too.
    for i, (kind, points) in enumerate([*stroke, ("touchEnd", []), *tap]):
        event = {"type": kind, "touchPoints": points, "timestamp": start + i / 60}
        touch.send("Input.dispatchTouchEvent", event)
    expect(page.locator("#draw [role=status]")).to_have_text("Nothing drawn yet", timeout=20_000)
    page.click(".undo")
    assert page.inner_text("#draw [role=status]") == "Predicted: 1"

"""The interactive figures, in a real browser."""

import base64
import io
import re

import numpy as np
import pytest
from helpers import SECTIONS
from numpy.testing import assert_allclose
from PIL import Image

from digitlab import load_model
from digitlab.models.pixels import Pixels
from digitlab.models.transforms import deskew

TURN = np.linspace(0, 2 * np.pi, 24)
STROKES = {
    0: np.column_stack([0.5 - 0.25 * np.sin(TURN), 0.5 - 0.35 * np.cos(TURN)]),
    1: np.array([[0.55, 0.15], [0.45, 0.85]]),
    7: np.array([[0.25, 0.2], [0.75, 0.2], [0.45, 0.85]]),
}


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
    back = "new KeyboardEvent('keydown', {key: 'ArrowLeft', altKey: true, cancelable: true})"
    assert page.evaluate(f"document.activeElement.dispatchEvent({back})")


@pytest.mark.parametrize("contrast", ["active", "none"])
def test_high_contrast_and_forced_dark_keep_the_ink_and_the_bars(visit, default_report, contrast):
    page = visit(default_report, "multiclass_logistic", forced_colors=contrast, color_scheme="dark")
    forced = {"enabled": contrast == "none"}
    page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", forced)
    draw(page, STROKES[1])
    pad, bar = (
        np.asarray(Image.open(io.BytesIO(page.locator(part).screenshot())))[..., :3]
        for part in (".pad", ".winner i")
    )
    assert (np.median(pad), pad[len(pad) // 2, 5:-5].min()) == (255, 0)
    assert list(np.median(bar, axis=(0, 1))) == [0, 114, 178]

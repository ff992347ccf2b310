"""Playwright has no finger in Firefox, so this test speaks WebDriver BiDi to it directly."""

import asyncio
import json
import subprocess

from helpers import browser_path
from tornado.websocket import websocket_connect

STATUS = "document.querySelector('#draw [role=status]').textContent"
MIDDLE = """(box => [box.x + box.width / 2, box.y + box.height / 2].map(Math.round).join())(
  document.querySelector('{}').getBoundingClientRect())"""


async def stroke_then_tap(address, page):
    """Returns what the pad says after each."""
    socket = await websocket_connect(f"{address}/session")

    async def send(method, **params):
        await socket.write_message(json.dumps({"id": 1, "method": method, "params": params}))
        return json.loads(await socket.read_message())["result"]

    await send("session.new", capabilities={})
    tab = (await send("browsingContext.getTree"))["contexts"][0]["context"]

    async def evaluate(script):
        options = {"target": {"context": tab}, "awaitPromise": True}
        return (await send("script.evaluate", expression=script, **options))["result"].get("value")

    async def touch(selector, downs):
        x, y = map(int, (await evaluate(MIDDLE.format(selector))).split(","))
        first, *rest = ({"type": "pointerMove", "x": x, "y": y + down} for down in downs)
        press, lift = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        finger = {"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}}
        actions = [finger | {"actions": [first, press, *rest, lift]}]
        before = await evaluate(STATUS)
        await send("input.performActions", context=tab, actions=actions)
        for _ in range(200):
            if (status := await evaluate(STATUS)) != before:
                break
            await asyncio.sleep(0.1)
        return status

    await send("browsingContext.navigate", context=tab, url=page.as_uri(), wait="complete")
    await evaluate("document.querySelector('.pad').scrollIntoView({ block: 'center' })")
    return await touch(".pad", range(-90, 90, 30)), await touch(".clear", [0])


def test_clear_takes_the_first_tap_after_a_quick_stroke(default_report, tmp_path):
    command = [browser_path("firefox"), "--headless", "--remote-debugging-port=0"]
    with subprocess.Popen(
        [*command, "--profile", tmp_path], stderr=subprocess.PIPE, text=True
    ) as firefox:
        try:
            address = next(line for line in firefox.stderr if "ws://" in line).split()[-1]
            page = default_report.reports / "multiclass_logistic.html"
            said = asyncio.run(stroke_then_tap(address, page))
        finally:
            firefox.terminate()
    assert said == ("Predicted: 1", "Nothing drawn yet")

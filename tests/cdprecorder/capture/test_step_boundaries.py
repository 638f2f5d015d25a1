"""Whatever the next step is, and wherever, the page after a step is the one that the step left."""

import pytest

from cdprecorder import Trial
from tests.support.site import tool

# The page is never idle, and its last change follows the click's own events.
BUSY = """<style>.off { display: none }</style><p id=saved>Saved</p><p id=failed class=off>Failed</p>
<button id=pay onclick="setTimeout(() => { saved.className = 'off'; failed.className = '' })">Pay</button>
<input id=note><div style="height: 3000px"></div><button id=far>Far</button>
<script>
const loop = new MessageChannel();
loop.port1.onmessage = () => {
  for (const start = performance.now(); performance.now() - start < 3; );
  loop.port2.postMessage(0);
};
pay.addEventListener("click", () => loop.port2.postMessage(0));
</script>"""
FRAME = "<iframe src='{}/frame' style='position: fixed; left: 400px; top: 0; border: 0'></iframe>"


def call_in(page):
    session = page.context.new_cdp_session(page)
    session.send("WebMCP.enable")
    frame = session.send("Page.getFrameTree")["frameTree"]["frame"]["id"]
    return lambda: session.send("WebMCP.invokeTool", {"frameId": frame, "toolName": "peek", "input": {}})


NEXT_STEPS = {
    "a click": lambda page, _: page.mouse.click(300, 300),
    "a click in a frame": lambda page, _: page.mouse.click(450, 50),
    "a click in another site's frame": lambda page, _: page.mouse.click(450, 50),
    "a key": lambda page, _: page.keyboard.press("Escape"),
    "a wheel": lambda page, _: page.mouse.wheel(0, 50),
    "a scroll": lambda page, _: page.locator("#far").scroll_into_view_if_needed(),
    "a setting": lambda page, _: page.emulate_media(color_scheme="dark"),
    "a click in another tab": lambda page, other: other.mouse.click(300, 300),
    "a call in another tab": lambda page, other: other.call(),
    "a new tab": lambda page, other: page.context.new_page().goto(other.url),
}


@pytest.mark.parametrize("step", NEXT_STEPS)
def test_a_busy_page_reports_what_a_step_left_before_the_next(site, recorded_page, cassette, step):
    site.page("Inside", "/frame")
    frame = FRAME.format(site.other_site if "another site" in step else site.url) * ("frame" in step)
    with recorded_page(site.page(tool("peek", ""), "/other")) as other:
        other.call = call_in(other)
        page = other.context.new_page()
        page.goto(site.page(BUSY + frame))
        page.click("#pay")
        page.wait_for_selector("#failed")
        NEXT_STEPS[step](page, other)
    trial = Trial.open(cassette)
    paid = next(each for each in trial.actions if each.target == "#pay")
    assert trial.steps[-1] != paid
    assert [each.visible for each in trial.page_after(paid).select("p")] == [False, True]

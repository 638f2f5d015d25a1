"""One run of an agent that clicks, recorded once and looked at in many ways."""

import json

import pytest
from playwright.sync_api import expect

import cdprecorder
from replay.cassette import records as r
from replay.grading.cassettes import grade
from replay.suites.loading import load_suite
from replay.trial.trial import Trial
from tests.support.cassettes import TAB, CassetteBuilder
from tests.support.clients import raw_client, until
from tests.support.site import Site
from tests.support.timeouts import time_out
from tests.support.viewer import PIXEL, rebuilt

LONG = "two  spaces\u00a0" + "and more " * 60 + "end"
SECRET = "hunter2-Zq7Lm2Xv9Kp4"
SHOP = f"""<!doctype html><meta charset=utf-8><link rel=icon href=data:,>
<style id=rules>
  :root {{ --brand: rgb(0, 80, 160) }} li {{ height: 40px }} #name:focus {{ color: rgb(1, 2, 3) }}
  #ask:hover {{ color: rgb(4, 5, 6) }} @media (prefers-color-scheme: dark) {{ h1 {{ color: rgb(7, 8, 9) }} }}
</style>
<h1>Shop</h1><p class=long>{LONG}</p><input id=cb type=checkbox><input id=name><button id=off disabled>Pay</button>
<img srcset="/a,1.png 2x"><canvas width=20 height=10></canvas>
<button id=ask onclick=sure.showModal()>Ask</button><dialog id=sure>Sure?</dialog>
<div id=box style="height: 100px; overflow: auto"><p style="margin-top: 900px"><button id=deep>Deep</button></div>
<ol>{"<li><button class=add>Add</button>" * 100}</ol>
<script>
  CustomEvent = EventTarget.prototype.dispatchEvent = null; // the hook must not need them
  rules.sheet.insertRule("h1 {{ background: var(--brand); background-clip: padding-box }}");
  document.querySelector("canvas").getContext("2d").fillRect(0, 0, 20, 10);
  deep.onclick = () => console.error("cart", {{items: [{{sku: "tea", password: "{SECRET[:7]}" + "{SECRET[7:]}"}}]}});
</script>"""


def record(playwright, browser, path, work, **options):
    with (
        Site() as site,
        cdprecorder.record(
            path, browser=cdprecorder.BrowserOptions(attach=browser.url), **options
        ) as recorder,
    ):
        site["/"], site["/a,1.png"] = SHOP, PIXEL
        connection = playwright.chromium.connect_over_cdp(recorder.cdp_url)
        page = connection.new_context(viewport={"width": 390, "height": 600}, color_scheme="dark").new_page()
        page.goto(site.url)
        work(page)
        connection.close()
    return Trial.open(path)


@pytest.fixture(scope="module")
def shopping(playwright, shared_browser, tmp_path_factory):
    def work(page):
        page.click("#cb")
        page.click("#deep")
        for item in (77, 80):
            page.locator(".add").nth(item - 1).click()
        time_out(lambda timeout: page.click("#off", timeout=timeout), "not enabled")
        page.click("#name")
        page.click("#ask")

    return record(
        playwright, shared_browser, tmp_path_factory.mktemp("shop") / "run.cassette", work, case="shop"
    )


def clicks(trial):
    return [action.id for action in trial.actions if action.kind == "click"]


def go(tab, place):
    tab.evaluate("place => { location.hash = place }", place)
    expect(shown_row(tab)).to_have_text(place)
    return rebuilt(tab)


def shown_row(tab):
    return tab.locator(".details > .bar > .id")


def graded(trial, folder, *checks):
    suite = folder / "suite.yaml"
    suite.write_text("cases:\n- id: shop\n  checks:\n" + "".join(f"  {check}\n" for check in checks), "utf-8")
    return grade(load_suite(suite), trial.cassette.path).trials[0]


def test_the_page_looks_as_it_did(shopping, view):
    _, deep, first, second, name, ask = clicks(shopping)
    tab = view(shopping, "#page:1")
    page = rebuilt(tab)
    expect(page.locator("h1")).to_have_css("color", "rgb(7, 8, 9)")
    expect(page.locator("h1")).to_have_css("background-color", "rgb(0, 80, 160)")
    expect(page.locator("img")).to_have_js_property("complete", True)
    assert page.locator("img").evaluate("image => image.currentSrc").startswith("data:")
    assert page.locator("body").evaluate("() => [innerWidth, innerHeight]") == [390, 600]
    expect(page.locator("canvas")).to_have_js_property("offsetWidth", 20)
    expect(tab.locator(".page .notice")).to_contain_text("--keep-screenshots")
    for step, item in ((first, 77), (second, 80)):
        button = go(tab, step).locator(".add").nth(item - 1)
        expect(button).to_have_css("outline-color", "rgb(192, 38, 211)")
        assert button.evaluate("button => button.getBoundingClientRect().top") == pytest.approx(300, abs=300)
    assert go(tab, deep).locator("#box").evaluate("box => box.scrollTop") > 700
    go(tab, name)
    expect(page.locator("#box")).not_to_have_js_property("scrollTop", 0)
    expect(page.locator("#name")).to_have_css("color", "rgb(1, 2, 3)")
    expect(go(tab, ask).locator("dialog:modal")).to_be_visible()
    tab.get_by_role("button", name="Before").click()
    expect(rebuilt(tab).locator("#ask")).to_have_css("color", "rgb(4, 5, 6)")


def test_a_canvas_is_kept_only_when_asked_for(shopping, playwright, shared_browser, cassette, view):
    assert not any(each.canvases for each in shopping.records(r.PageShown))
    trial = record(
        playwright, shared_browser, cassette, lambda page: page.click("#cb"), keep_screenshots=True
    )
    canvas = rebuilt(view(trial, "#end")).locator("canvas")
    assert "data:image/png" in canvas.evaluate("canvas => getComputedStyle(canvas).content")


def test_the_last_page_keeps_its_size_when_the_client_leaves(recording, site, cassette):
    url = site.page("<script>onresize = () => innerWidth > 390 && fetch('/resized')</script>")
    with recording() as recorder:
        with raw_client(recorder.cdp_ws_url) as client:
            client.open()
            size = {"width": 390, "height": 600, "deviceScaleFactor": 1, "mobile": False}
            client.send("Emulation.setDeviceMetricsOverride", **size)
            client.send(
                "Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": "dark"}]
            )
            client.goto(url)
            until(lambda: any(each.dark for each in Trial.open(cassette).records(r.PageShown)))
        until(lambda: any(hit.path == "/resized" for hit in site.hits))
    last = Trial.open(cassette).records(r.PageShown)[-1]
    assert (last.size, last.dark) == ((390, 600), True)


def test_scrolling_and_focus_are_no_changes(shopping):
    _, deep, *_, name, _ = (action for action in shopping.actions if action.kind == "click")
    assert shopping.page_after(deep).id == shopping.page_after(name).id
    assert len([each for each in shopping.records(r.PageShown) if each.at > deep.at]) > 2


def test_a_timeout_and_a_logged_object_are_readable(shopping, view):
    tab = view(shopping)
    expect(tab.locator(".block .entry")).to_contain_text(["timed out waiting to act on #off"])
    expect(tab.locator(".row.bad.actions")).to_have_count(1)
    expect(shown_row(tab)).to_have_text("wait:1")
    go(tab, "console:1")
    expect(tab.locator(".details")).to_contain_text('"sku": "tea", "password": "[redacted')
    expect(tab.locator(".row.console .step")).to_contain_text(clicks(shopping)[1])


def test_a_check_opens_on_the_last_change_and_the_address_keeps_the_view(shopping, view, tmp_path):
    checks = '- dom: {selector: h1, text: "Sale"}', '- dom: {selector: "#cb", checked: false}'
    tab = view(shopping, "#check:2", graded=graded(shopping, tmp_path, *checks))
    ticked, deep, *_ = clicks(shopping)
    expect(shown_row(tab)).to_have_text(ticked)
    tab.locator(".row.actions", has_text="Deep").click()
    tab.reload()
    expect(shown_row(tab)).to_have_text(deep)
    expect(tab.locator(".verdict h2")).to_contain_text("#cb")
    rebuilt(tab).locator("h1").click()
    tab.keyboard.press("Escape")
    expect(tab.locator(".verdict")).to_be_hidden()
    tab.go_back()
    expect(tab.locator(".verdict")).to_be_visible()
    expect(shown_row(tab)).to_have_text(deep)


def test_a_check_on_an_element_that_has_gone_opens_on_the_step_that_took_it(cassette, view, tmp_path):
    run = CassetteBuilder(cassette, case="shop").page("<p id=cart>Tea</p>")
    for page in ("<p id=cart>Cake</p>", "<p>Empty</p>", "<p>Goodbye</p>"):
        run.wait(1).act("click").page(page)
    trial = run.end()
    tab = view(trial, graded=graded(trial, tmp_path, '- dom: {selector: "#cart", text: Cake}'))
    expect(shown_row(tab)).to_have_text("action:2")


def test_a_picked_element_gives_a_check_that_passes(shopping, view, tmp_path):
    tab = view(shopping, f"#{clicks(shopping)[0]}")
    checks = []
    for target, word in ((".long", "two"), ("#cb", "checked"), ("li:nth-child(2) button", "Add")):
        tab.get_by_role("button", name="Pick").click()
        rebuilt(tab).locator(target).dispatch_event("pointerup")
        expect(tab.locator(".ready pre")).to_contain_text(word)
        checks.append(tab.locator(".ready pre").inner_text())
    tab.get_by_label("Selector").fill(".long")
    assert json.loads(tab.locator(".told").inner_text().removeprefix("text ")) == LONG
    assert "li:nth-child(2)" in checks[2]
    assert [check.verdict for check in graded(shopping, tmp_path, *checks).checks] == ["pass"] * 3


def test_a_disabled_control_can_be_picked_and_a_field_cannot_be_edited(run, view):
    tab = view(run.page("<button id=pay disabled>Pay</button><input value=Tea>").end(), "#end")
    tab.get_by_role("button", name="Pick").click()
    rebuilt(tab).locator("#pay").click(force=True)
    expect(tab.locator(".ready pre")).to_contain_text('"#pay"')
    field = rebuilt(tab).locator("input")
    field.press("x")
    assert field.input_value() == "Tea"


def test_the_strip_scrubs_and_plays_on_any_screen(shopping, view):
    tab = view(shopping, "#page:1")
    for width in (900, 390):
        tab.set_viewport_size({"width": width, "height": 800})
        expect(tab.get_by_role("button", name="Play")).to_be_in_viewport()
        assert tab.evaluate("document.documentElement.scrollWidth") <= width
        assert tab.locator(".stage").bounding_box()["width"] > 300
    slider = tab.get_by_role("slider")
    slider.fill(str(int(slider.get_attribute("max")) - 1))
    expect(shown_row(tab)).to_have_text(clicks(shopping)[-1])
    tab.get_by_role("button", name="Play").click()
    expect(shown_row(tab)).to_have_text("end")
    expect(tab.get_by_role("button", name="Play")).to_be_visible()


def test_a_comparison_names_its_runs_and_shows_both_pages(tmp_path, view):
    def run(name, *tools):
        (tmp_path / name).mkdir()
        builder = CassetteBuilder(tmp_path / name / "run.cassette", case="shop").page(f"<p>{name}</p>")
        for tool in tools:
            builder.call(tool)
        return builder.end()

    a, b = run("bad", "search"), run("good", "search", "buy")
    reports = [graded(each, tmp_path, "- called: buy") for each in (a, b)]
    tab = view(a, "#step:2", graded=reports[0], against=b, against_graded=reports[1])
    expect(tab.locator(".sides .name")).to_have_text(["Afailbad/run.cassette", "Bpassgood/run.cassette"])
    expect(tab.locator(".details").first).to_contain_text("no such step")
    expect(rebuilt(tab).first.locator("p")).to_have_text("bad")


def test_a_model_turn_and_bodies_are_readable(cassette, view):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0KGgoAAAANSUhEUg=="}}
    said = [
        ("user", "Buy tea"),
        ("assistant", "Looking"),
        ("user", [{"type": "text", "text": "[3] Cart"}, image]),
    ]
    blobs = [json.dumps({"role": role, "content": content}).encode() for role, content in said] + [
        b'{"choices": [{"message": {"role": "assistant", "content": "Open the cart"}}]}',
        b'--b\r\nContent-Disposition: form-data; name="note"\r\n\r\nhello\r\n--b\r\n'
        b'Content-Disposition: form-data; name="f"; filename="a.png"\r\n\r\n\x89PNG\x00\r\n--b--',
        "<meta charset=iso-8859-1>café".encode("latin-1"),
    ]
    run = CassetteBuilder(cassette).add(
        *(r.Blob(number=number, data=data) for number, data in enumerate(blobs, 1)),
        r.ModelRequested(number=1, api="chat", messages=[1, 2, 3]),
        r.ModelReplied(model_call=1, status=200, body=4),
        r.Action(number=1, kind="click", tab=TAB, target="button#cart"),
        r.FailedCommand(number=1, kind="command", tab=TAB, target="DOM.describeNode", error="no node"),
        r.RequestSent(number=1, method="POST", url="http://site.test/", type="Fetch"),
        r.RequestDetailed(request=1, headers=[("content-type", "multipart/form-data; boundary=b")], body=5),
        r.ResponseReceived(request=1, status=200, headers=[("content-type", "text/html")]),
        r.RequestEnded(request=1, body=6),
    )
    tab = view(run.end(), "#action:1")
    shown, did = tab.locator(".turn > div").all()
    expect(shown.locator("pre")).to_contain_text(["[3] Cart"])
    expect(shown).not_to_contain_text("Buy tea")
    expect(shown.locator("img")).to_have_count(1)
    expect(did.locator("pre, .entry")).to_contain_text(["Open the cart", "button#cart"])
    tab.get_by_role("button", name="Retries").click()
    expect(row := tab.locator(".row.retries")).to_have_count(1)
    expect(row).not_to_contain_class("bad")
    go(tab, "request:1")
    for text in ("hello", 'filename="a.png"', "café", "action:1"):
        expect(tab.locator(".details")).to_contain_text(text)

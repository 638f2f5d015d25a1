"""Each call of a real client gives the steps that its user would name, and a look gives none."""

import os
import subprocess

from playwright.sync_api import expect

from tests.support.node import needs_node
from tests.support.paths import ROOT
from tests.support.steps import assert_steps, serve_controls, step

GO = step("click", "#go", "Book now", role="button")

PLAYWRIGHT_MOVES = [
    ("page.click('#go', position={'x': 8, 'y': 5})", GO | {"point": (10, 7), "viewport": (1280, 720)}),
    ("page.screenshot(full_page=True)", step("setting", "Page.captureScreenshot")),
    ("page.dblclick('#go')", GO | {"count": 2}),
    ("page.click('#go'); page.click('#go')", GO, GO),
    ("page.click('#go', button='right')", GO | {"button": "right"}),
    ("page.click('#go', modifiers=['Shift', 'Alt'])", GO | {"modifiers": ["Alt", "Shift"]}),
    ("page.tap('#go')", GO | {"button": "touch"}),
    ("page.click('#relay')", step("click", "#relay")),
    ("page.dispatch_event('#go', 'click')", GO),
    ("page.check('#agree')", step("click", "#agree", role="checkbox")),
    ("page.hover('#go')", step("hover", "#go")),
    ("page.focus('#city')", step("focus", "#city")),
    ("page.drag_and_drop('#card', '#bin')", step("drag", "#card", "#bin")),
    ("page.mouse.wheel(0, 100); page.mouse.wheel(5, 50)", step("scroll", distance=(5, 150))),
    ("page.fill('#city', 'Oslo')", step("type", "#city", "Oslo", role="textbox", name="City", inserted=True)),
    ("page.fill('#old', 'Oslo')", step("type", "#old", "Oslo", replaces=True)),
    ("page.fill('#old', '')", step("press", "#old", "Delete", replaces=True)),
    ("page.fill('#day', '2027-04-12')", step("type", "#day", "2027-04-12", replaces=True)),
    ("page.fill('#editor', 'Oslo')", step("type", "#editor", "Oslo")),
    ("page.fill('#city', 'A'); page.fill('#note', 'B')", step("type", "#city", "A"), step("type", "#note", "B")),
    ("page.type('#city', 'Secret Garden')", step("type", "#city", "Secret Garden")),
    (
        "page.type('#editor', 'Secret'); page.wait_for_timeout(1200); page.keyboard.type(' Garden')",
        step("type", "#editor", "Secret Garden"),
    ),
    ("page.type('#lazy', 'Secret Garden')", step("type", "#lazy", "Secret Garden")),
    (
        "page.type('#city', 'Oslx'); page.keyboard.press('Backspace'); page.keyboard.type('o')",
        step("type", "#city", "Oslo"),
    ),
    ("page.press('#city', 'Shift+O'); page.keyboard.type('slo')", step("type", "#city", "Oslo")),
    ("page.press('#note', 'Control+s')", step("press", "#note", "Control+s", modifiers=["Control"])),
    ("page.press('#note', 'Shift+Enter')", step("press", "#note", "Shift+Enter", modifiers=["Shift"])),
    (
        "page.type('#note', 'Hi'); page.keyboard.press('Shift+Enter')",
        step("type", "#note", "Hi"), step("press", "#note", "Shift+Enter", modifiers=["Shift"]),
    ),
    ("page.keyboard.press('Delete')", step("press", "body", "Delete")),
    ("page.keyboard.press('x')", step("press", "body", "x")),
    ("page.select_option('#seat', 'Window')", step("select", "#seat", "Window", role="combobox")),
    ("page.set_input_files('#file', file)", step("upload", "#file", files=["ticket.txt"])),
    (
        "page.set_input_files('#file', {'name': 'a.txt', 'mimeType': 'text/plain', 'buffer': b'a'})",
        step("upload", "#file", files=["a.txt"]),
    ),
    ("page.click('#ask')", step("click", "#ask"), step("dialog", "confirm", "dismiss", name="Sure?")),
    ("page.frame_locator('#near').locator('#inner').click()", step("click", "#inner", "Inner")),
    ("page.frame_locator('#far').locator('#inner').click()", step("click", "#inner", "Inner")),
    ("page.evaluate('(n) => { window.n = n }', 7)", step("script", script="(n) => { window.n = n }", arguments=[7])),
    ("page.evaluate('go.click()')", GO),
    *(
        (f"{runner}'() => (window.n = 1)')", step("script"))
        for runner in (
            "page.evaluate_handle(", "page.locator('#go').evaluate(", "page.locator('p').evaluate_all(",
            "page.eval_on_selector('p', ", "page.frames[2].evaluate(", "page.wait_for_function(",
        )
    ),
    ("page.reload()", step("navigate", "(reload)")),
    ("page.set_viewport_size({'width': 500, 'height': 400})", step("viewport", viewport=(500, 400))),
]  # fmt: skip
PLAYWRIGHT_LOOKS = """
page.inner_text('#go'); page.inner_html('#go'); page.text_content('#go'); page.input_value('#old')
page.get_attribute('#go', 'id'); page.is_visible('#go'); page.is_enabled('#go'); page.is_checked('#agree')
expect(page.locator('#go')).to_have_text('Book now'); expect(page).to_have_title('Controls')
expect(page.get_by_role('button', name='Ask')).to_be_visible(); expect(page.locator('#go')).to_be_in_viewport()
page.locator('input').count(); page.locator('p').all_inner_texts(); page.locator('#go').bounding_box()
page.wait_for_selector('#go'); page.wait_for_load_state(); page.locator('#go').wait_for()
page.wait_for_function('document.title.length > 0')
page.screenshot()
page.content(); page.title()
page.locator('body').aria_snapshot()
page.evaluate('document.title'); page.evaluate('() => go.getBoundingClientRect().width')
page.eval_on_selector('#go', 'each => each.id'); page.locator('p').evaluate_all('all => all.length')
page.query_selector('#go').get_property('id').json_value(); page.query_selector_all('p')
page.frame_locator('#far').locator('#inner').inner_text()
page.context.cookies()
""".strip().splitlines()

PUPPETEER_MOVES = [
    ("page.click('#go')", GO | {"point": (50, 20), "viewport": (800, 600)}),
    ("page.click('#go', {count: 2})", GO | {"count": 2}),
    ("page.click('#go', {button: 'right'})", GO | {"button": "right"}),
    ("page.locator('#go').click()", GO),
    ("page.tap('#go')", GO | {"button": "touch"}),
    ("page.hover('#go')", step("hover", "#go")),
    ("page.mouse.wheel({deltaY: 80})", step("scroll", distance=(0, 80))),
    ("page.type('#city', 'Secret Garden')", step("type", "#city", "Secret Garden")),
    ("page.locator('#city').fill('Oslo')", step("type", "#city", "Oslo", replaces=True)),
    ("page.locator('#old').fill('Parisian')", step("type", "#old", "ian")),
    ("page.locator('#old').fill('Oslo')", step("type", "#old", "Oslo", replaces=True)),
    ("page.select('#seat', 'Window')", step("select", "#seat", "Window")),
    (
        "page.keyboard.down('Control'); await page.keyboard.press('s'); await page.keyboard.up('Control')",
        step("press", "body", "Control+s", modifiers=["Control"]),
    ),
    ("(await page.$('#file')).uploadFile('package.json')", step("upload", "#file", files=["package.json"])),
    ("page.click('#ask')", step("click", "#ask"), step("dialog", "confirm", "accept")),
    ("page.$eval('#go', (each) => each.click())", GO),
    ("page.evaluate((n) => { window.n = n }, 7)", step("script", arguments=[7])),
    *(
        (f"{runner}() => (window.n = 1))", step("script"))
        for runner in (
            "page.evaluateHandle(", "page.mainFrame().evaluate(", "page.mainFrame().$eval('p', ", "page.$$eval('p', ",
            "(await page.$('p')).evaluate(", "(await page.$('body')).$eval('p', ",
            "(await page.$('body')).$$eval('p', ", "page.mainFrame().$$eval('p', ",
            "page.waitForFunction(", "page.evaluateOnNewDocument(",
        )
    ),
    ("page.screenshot({fullPage: true})", step("setting", "Page.captureScreenshot")),
    ("page.setViewport({width: 500, height: 400})", step("viewport", viewport=(500, 400))),
]  # fmt: skip
PUPPETEER_LOOKS = """
page.$eval('#go', (each) => each.textContent)
page.$$eval('p', (all) => all.map((each) => each.id))
page.waitForSelector('#go', {visible: true})
page.waitForSelector('::-p-text(Relay)'); await page.$('::-p-aria(Ask)')
page.waitForFunction(() => document.title)
page.locator('#go').wait()
page.content(); await page.title()
page.screenshot()
page.accessibility.snapshot()
(await page.$('#go')).boundingBox(); await (await page.$('#go')).isVisible()
(await (await page.$('#go')).getProperty('id')).jsonValue()
page.evaluate(() => document.title)
""".strip().splitlines()


def mouse(kind, x, y):
    return "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1}


def touch(kind, *points):
    return "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y} for x, y in points]}


def key(kind, **fields):
    return "Input.dispatchKeyEvent", {"type": kind, **fields}


IN_CITY, CITY = [mouse("mousePressed", 20, 50), mouse("mouseReleased", 20, 50)], step("click", "#city")
RAW_MOVES = [
    ([mouse("mousePressed", 30, 10), mouse("mouseReleased", 30, 10)], GO | {"point": (30, 10)}),
    (
        [mouse("mousePressed", 30, 10), mouse("mouseMoved", 30, 30), mouse("mouseReleased", 30, 50)],
        step("drag", "#go", "#city", path=[(30, 10), (30, 30), (30, 50)]),
    ),
    ([touch("touchStart", (30, 10)), touch("touchEnd")], GO | {"button": "touch"}),
    ([*IN_CITY, ("Input.insertText", {"text": "Oslo"})], CITY, step("type", "#city", "Oslo")),
    (
        [*IN_CITY, *(each for letter in "Hi" for each in (
            key("keyDown", key=letter), key("char", text=letter), key("keyUp", key=letter)
        ))],
        CITY, step("type", "#city", "Hi"),
    ),
    *(
        (
            [*IN_CITY, ("Input.insertText", {"text": "Oslo"}), ("Runtime.evaluate", {"expression": script})],
            CITY, step("type", "#city", "Oslo"), last,
        )
        for script, last in (
            ("city.dispatchEvent(new Event('input'))", step("script")),
            ("city.value = 'Rome'; city.dispatchEvent(new Event('input'))",
             step("type", "#city", "Rome", replaces=True)),
        )
    ),
    ([
        ("Debugger.enable", {}), ("Debugger.setPauseOnExceptions", {"state": "none"}),
        ("Debugger.setBlackboxPatterns", {"patterns": ["lib"]}), ("Debugger.disable", {}),
    ],),
    ([key("rawKeyDown", key="Delete"), key("keyUp", key="Delete")], step("press", "body", "Delete")),
    ([("Network.clearBrowserCookies", {})], step("setting", "Network.clearBrowserCookies")),
    ([("DOM.getDocument", {}), ("Page.captureScreenshot", {}), ("Accessibility.getFullAXTree", {})],),
]  # fmt: skip


def test_playwright(playwright, recording, site, cassette, tmp_path):
    url, table = serve_controls(site), [*zip(PLAYWRIGHT_LOOKS), *PLAYWRIGHT_MOVES]
    (file := tmp_path / "ticket.txt").write_text("LO281")
    with recording() as recorder:
        browser = playwright.chromium.connect_over_cdp(recorder.cdp_url)
        page = browser.new_context(has_touch=True).new_page()
        for move, *_ in table:
            page.goto(f"{url}?row")
            exec(move, {"page": page, "expect": expect, "file": file})
        browser.close()
    assert_steps(cassette, table)


@needs_node
def test_puppeteer(recording, site, cassette):
    table = [*zip(PUPPETEER_LOOKS), *PUPPETEER_MOVES]
    agent = ["node", ROOT / "tests/support/agents/puppeteer_moves.mjs", "puppeteer-new"]
    with recording() as recorder:
        command = [*agent, f"{serve_controls(site)}?row", *(move for move, *_ in table)]
        subprocess.run(command, cwd=ROOT, env=os.environ | {"CDP_URL": recorder.cdp_url}, check=True)
    assert_steps(cassette, table)


def test_raw_cdp(recorded_client, site, cassette):
    url = serve_controls(site)
    with recorded_client() as client:
        for commands, *_ in RAW_MOVES:
            client.goto(f"{url}?row")
            for method, params in commands:
                client.send(method, **params)
    assert_steps(cassette, RAW_MOVES)

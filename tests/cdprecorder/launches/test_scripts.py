"""Unedited scripts that launch their own browser."""

import json
import shutil
import sys
import textwrap

import pytest

from cdprecorder import Trial
from cdprecorder.browser.finder import find_browser
from cdprecorder.browser.options import BrowserOptions
from cdprecorder.launches.options import Launch
from cdprecorder.launches.webdriver import chrome_arguments
from replay.errors import InputError
from tests.support.clients import run_cli
from tests.support.node import NODE_MODULES, needs_node
from tests.support.site import Site

SHOP = """<input id=name><select><option>S<option>M</select><button onclick="
    fetch('/order', {method: 'POST', body: [document.querySelector('input').value, navigator.userAgent]})
    .then(() => document.title = 'done')">Order</button>"""
PLAYWRIGHT = (
    "from playwright.sync_api import sync_playwright\nchromium = sync_playwright().start().chromium\n"
)


def python(code):
    return [sys.executable, "-c", textwrap.dedent(code)]


def playwright(code):
    return python(PLAYWRIGHT + textwrap.dedent(code))


def puppeteer(code):
    """`puppeteer-core` has no configuration, so the script reads the variable that `puppeteer` would."""
    module = json.dumps((NODE_MODULES / "puppeteer-new/lib/puppeteer/puppeteer-core.js").as_uri())
    start = f"import puppeteer from {module}; const executablePath = process.env.PUPPETEER_EXECUTABLE_PATH;"
    return ["node", "--input-type=module", "-e", start + code]


def orders(cassette):
    return [each for each in Trial.open(cassette).requests if each.sent.url.endswith("/order")]


def bodies(site):
    return [hit.body.decode() for hit in site.hits if hit.path == "/order"]


def verdict(cassette, check):
    suite = cassette.with_name("suite.json")
    suite.write_text(json.dumps({"cases": [{"id": "one", "checks": [check]}]}))
    return run_cli("grade", suite, cassette)


def test_playwright_launches_twice_with_its_own_options(site, cassette):
    url = site.page(SHOP)
    with Site() as proxy:
        proxy.page(SHOP)
        script = playwright(f"""
            def order(browser, url, name):
                page = browser.new_page()
                page.goto(url)
                page.fill("#name", name)
                page.click("button")
                page.wait_for_function("document.title == 'done'")

            first = chromium.launch(args=["--user-agent=First"])
            order(first, {url!r}, "Ann")
            first.close()
            order(chromium.launch(proxy={{"server": {proxy.url!r}}}), "http://localhost:1234/", "Bo")
        """)
        done = run_cli("record", "-o", cassette, "--", *script)
    assert done.returncode == 0, done.stderr
    assert bodies(site) == ["Ann,First"] and bodies(proxy)[0].startswith("Bo,Mozilla")
    trial = Trial.open(cassette)
    steps = [each.kind for each in trial.actions if each.kind not in ("setting", "viewport", "script")]
    assert steps == ["navigate", "type", "click"] * 2
    assert [each.status for each in orders(cassette)] == [200, 200]
    assert verdict(cassette, {"no_effect": {"target": "/cancel"}}).returncode == 0


@needs_node
def test_puppeteer_keeps_its_profile_between_launches(site, cassette, tmp_path):
    url = site.page("<script>onpagehide = () => navigator.sendBeacon('/order', localStorage.n)</script>")
    script = puppeteer(f"""
        for (const pipe of [false, true]) {{
            const browser = await puppeteer.launch({{executablePath, pipe, userDataDir: {str(tmp_path / "me")!r}}});
            const [page] = await browser.pages();
            await page.goto({url!r});
            console.log(await page.evaluate(() => localStorage.n = (localStorage.n ?? "") + "x"));
            await browser.close();
        }}""")
    done = run_cli("record", "-o", cassette, "--", *script)
    assert (done.returncode, done.stdout) == (0, "x\nxx\n"), done.stderr
    assert len(orders(cassette)) >= len(bodies(site))


@pytest.mark.skipif(not shutil.which("chromedriver"), reason="chromedriver is not installed")
def test_selenium_is_recorded_with_its_own_driver_and_binary(site, cassette):
    script = python(f"""
        from selenium import webdriver
        from selenium.webdriver.support.wait import WebDriverWait

        options = webdriver.ChromeOptions()
        options.binary_location = {find_browser()!r}
        options.add_argument("--headless=new")
        options.add_argument("--user-agent=Mine")
        driver = webdriver.Chrome(options, webdriver.ChromeService({shutil.which("chromedriver")!r}))
        driver.get({site.page(SHOP)!r})
        driver.find_element("id", "name").send_keys("Ann")
        driver.find_element("xpath", "//option[2]").click()
        button = driver.find_element("css selector", "button")
        assert button.text == "Order" and button.is_displayed() and not button.get_attribute("disabled")
        button.click()
        WebDriverWait(driver, 30, 0.05).until(lambda _: driver.title == "done" and driver.page_source)
        driver.quit()
    """)
    done = run_cli("record", "-o", cassette, "--", *script)
    assert done.returncode == 0, done.stderr
    assert bodies(site) == ["Ann,Mine"] and len(orders(cassette)) == 1
    steps = [(each.kind, each.text) for each in Trial.open(cassette).actions]
    assert steps == [("navigate", ""), ("type", "Ann"), ("select", "M"), ("click", "Order")]


def test_safe_mode_holds_in_a_launched_browser(site, cassette):
    url = site.page(
        "<script>fetch('/order', {method: 'POST'}).finally(() => document.title = 'done')</script>"
    )
    script = playwright(f"""
        page = chromium.launch().contexts[0].new_page()
        page.goto({url!r})
        page.wait_for_function("document.title == 'done'")
    """)
    done = run_cli("record", "--safe", "-o", cassette, "--", *script)
    assert done.returncode == 0, done.stderr
    assert len(orders(cassette)) == 1 and not bodies(site)


@pytest.mark.parametrize(
    ("options", "connects", "code", "expected"),
    [
        ([], True, 0, "unknown"),
        ([], False, 3, "error"),
        (["--safe"], True, 3, "error"),
        (["--own-browsers"], True, 0, "pass"),
    ],
)
def test_a_browser_out_of_reach(site, cassette, tmp_path, monkeypatch, options, connects, code, expected):
    monkeypatch.setenv("SELENIUM_REMOTE_URL", "http://localhost:1/mine")
    script = playwright(f"""
        import os, signal
        if {connects}:
            chromium.connect_over_cdp(os.environ["CDP_URL"])
        chromium.launch_persistent_context({str(tmp_path / "me")!r}, executable_path={find_browser()!r},
            args=[os.environ["CDPRECORDER_BROWSER_ARGS"].strip("'")])
        if {"--safe" in options}:
            signal.pause()
        print(os.environ["SELENIUM_REMOTE_URL"], flush=True)
    """)
    done = run_cli("record", *options, "--url", site.page(SHOP), "-o", cassette, "--", *script)
    own = "--own-browsers" in options
    assert (done.returncode, "out of the recorder's reach" in done.stderr) == (code, not own), done.stderr
    assert (bool(done.stdout), "/mine" in done.stdout) == ("--safe" not in options, own)
    assert f" 1 {expected}" in verdict(cassette, {"no_effect": {"target": "/order"}}).stdout


@pytest.mark.parametrize(
    ("argument", "named"),
    [
        ("--profile", "Firefox"),
        ("--app=http://localhost", "--app"),
        ("--no-proxy-server", "--no-proxy-server"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(argument, named):
    with pytest.raises(InputError, match=named):
        Launch([argument]).options(BrowserOptions(), {"proxyServer": "ours", "proxyBypassList": ""})


def test_a_script_cannot_open_a_way_round_the_recorder(tmp_path):
    asked = Launch(
        ["--remote-debugging-port=9222", "--remote-allow-origins=*", "--no-proxy-server", "--lang=pl"]
    )
    arguments = asked.options(BrowserOptions(args=["--proxy-server=ours"])).arguments(tmp_path)
    assert {*asked.arguments} & {*arguments} == {"--lang=pl"} and "--headless" not in arguments


@pytest.mark.parametrize("options", ["--api-key=made-up", {"args": "--api-key=made-up"}, {"args": [5]}])
def test_malformed_options_are_refused_without_their_values(options):
    with pytest.raises(InputError, match="goog:chromeOptions is not valid") as refused:
        chrome_arguments({"goog:chromeOptions": options})
    assert "made-up" not in str(refused.value)

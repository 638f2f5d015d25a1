"""In the user's own browser, only the tabs that the agent acts on are stored."""

import subprocess

import pytest

from cdprecorder import Trial
from replay.cassette.records import AssetKept
from tests.support.cassette_bytes import everything_in
from tests.support.clients import raw_client, until
from tests.support.node import needs_node
from tests.support.paths import ROOT
from tests.support.site import FRAME_ANSWERS, tool

PRIVATE = (
    "<title>private-title</title><p>private-text</p>"
    "<script>setInterval(() => { fetch('/private-poll'); console.log('private-log') }, 20)</script>"
) + tool("private_tool", "")


def open_with_its_frame(user, url):
    user.open()
    until(lambda: user.goto(url) or user.evaluate(FRAME_ANSWERS.format("frames[0]")))


def test_only_the_tabs_that_the_agent_uses_are_stored(site, cassette, shared_browser, playwright, recording):
    site["/style.css"] = "p { color: teal }"
    site.page(tool("framed", "return 'from the frame'"), "/frame")
    site.page("<script>fetch('/from-popup')</script>", "/popup")
    work = site.page(
        "<link rel=stylesheet href=/style.css><p>already here</p><iframe src=/frame></iframe>"
        + tool("open", "await fetch('/by-tool'); open('/popup')"),
        "/work",
    )
    with raw_client(shared_browser.socket_url) as user, raw_client(shared_browser.socket_url) as user_too:
        user.open(site.page(PRIVATE, "/private"))
        open_with_its_frame(user_too, work)
        with recording() as recorder:
            browser = playwright.chromium.connect_over_cdp(recorder.cdp_url)
            pages = browser.contexts[0].pages
            assert "private-title" in [page.title() for page in pages]
            browser.contexts[0].expose_function("helper", print)
            browser.contexts[0].tracing.start(snapshots=True)
            browser.contexts[0].storage_state()
            user.evaluate("void open('/private-popup')")
            page = next(page for page in pages if page.url == work)
            page.webmcp.call_tool("open", {})
            until(
                lambda: (
                    page.title() is not None
                    and {"/from-popup", "/private-popup"} <= {h.path for h in site.hits}
                )
            )
            browser.close()
        assert user.evaluate("document.title") == "private-title"
        user.send("Page.close")

    assert b"private" not in everything_in(cassette)
    trial = Trial.open(cassette)
    assert {tool.name: tool.frame == tool.tab for tool in trial.tools} == {"open": True, "framed": False}
    assert trial.gaps() == []
    assert {"/by-tool", "/popup", "/from-popup"} <= {effect.target for effect in trial.effects}
    assert "/by-tool" in [effect.target for effect in trial.effects_of(trial.calls[0])]
    assert trial.page().select("p")[0].text == "already here"
    assert [trial.body(asset.body) for asset in trial.records(AssetKept)] == [b"p { color: teal }"]


@needs_node
def test_puppeteer_listing_the_tabs_stores_none_of_them(site, cassette, shared_browser, recording):
    script = """
        const browser = await (await import("puppeteer-new")).connect({ browserURL: process.argv[1] });
        for (const page of await browser.pages()) console.log(await page.title());
        await browser.disconnect();
    """
    with raw_client(shared_browser.socket_url) as user:
        user.open(site.page(PRIVATE, "/private"))
        with recording() as recorder:
            command = ["node", "--input-type=module", "-e", script, recorder.cdp_url]
            assert b"private-title" in subprocess.check_output(command, cwd=ROOT, timeout=60)
        user.send("Page.close")
    assert b"private" not in everything_in(cassette)


def test_any_way_of_running_a_script_is_acting(site, cassette, shared_browser, recording):
    call = "document.modelContext.getTools().then(([tool]) => document.modelContext.executeTool(tool, {}))"
    with raw_client(shared_browser.socket_url) as user:
        user.open(site.page(tool("book", "return 1")))
        with (
            recording() as recorder,
            raw_client(recorder.cdp_ws_url) as client,
        ):
            client.attach(user.tab)
            client.send("Runtime.enable")
            compiled = client.send("Runtime.compileScript", expression=call, sourceURL="", persistScript=True)
            client.send("Runtime.runScript", awaitPromise=True, **compiled)
        user.send("Page.close")
    assert [call.name for call in Trial.open(cassette).calls] == ["book"]


# The script is a test double for Chrome's silence.
@pytest.mark.parametrize(
    ("script", "tools", "gaps"),
    [("", ["framed"], 0), ("frames[0].document.modelContext.getTools = () => new Promise(() => {})", [], 1)],
)
def test_an_open_frames_tools_are_listed_or_leave_a_gap(
    site, cassette, shared_browser, recording, script, tools, gaps
):
    site.page(tool("framed", ""), "/frame")
    with raw_client(shared_browser.socket_url) as user:
        open_with_its_frame(user, site.page("<iframe src=/frame></iframe>"))
        user.evaluate(script)
        with recording() as recorder, raw_client(recorder.cdp_ws_url) as agent:
            agent.attach(user.tab)
            agent.send("Input.insertText", text="a")
    trial = Trial.open(cassette)
    assert ([each.name for each in trial.tools], len(trial.gaps("tools", end=0))) == (tools, gaps)

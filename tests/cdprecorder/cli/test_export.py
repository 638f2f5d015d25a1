import json
import random

from aiohttp import web

from cdprecorder import Cassette
from tests.support.clients import run_cli
from tests.support.site import Site, redirect, tool

READ_ALL = """Promise.all([
    fetch('/moved').then((response) => response.text()),
    fetch('/echo', {method: 'POST', body: 'one'}).then((response) => response.text()),
    fetch('/echo', {method: 'POST', body: 'twö'}).then((response) => response.text()),
    ...[254, 255].map((byte) => fetch('/byte', {method: 'POST', body: Uint8Array.of(byte)}).then((r) => r.text())),
    fetch('/noise.png').then((response) => response.bytes()).then(String),
])"""


def test_playwright_serves_the_site_from_the_har(recorded_client, cassette, playwright, shared_browser):
    async def echo(request):
        response = web.Response(text=(await request.text()).upper())
        response.enable_compression()
        return response

    async def in_hex(request):
        return web.Response(text=(await request.read()).hex())

    with Site() as site:
        site["/byte"] = in_hex
        site["/echo"], site["/noise.png"] = echo, random.Random(1).randbytes(500)
        site["/moved"] = redirect("/there")
        url = site.page("<p>Zażółć</p>")
        with recorded_client(url) as client:
            live = client.evaluate(READ_ALL)
    har = cassette.with_name("run.har")
    assert run_cli("export", cassette, "-o", har).returncode == 0

    browser = playwright.chromium.connect_over_cdp(shared_browser.url)
    page = browser.new_page()
    page.route_from_har(har, not_found="abort")
    page.goto(url)
    assert (page.text_content("p"), page.evaluate(READ_ALL)) == ("Zażółć", live)
    browser.close()


def test_json_lines_hold_every_record(recorded_client, site, cassette):
    with recorded_client(site.page(tool("half", "return '\\ud83d'"))) as client:
        client.call("half")
    run_cli("export", cassette, "-o", output := cassette.with_name("run.jsonl"))
    lines = list(map(json.loads, output.read_text().splitlines()))
    assert [line["record"] for line in lines] == [
        type(record).__name__ for record in Cassette.open(cassette).records()
    ]
    assert lines[0]["record"] == "Started"
    assert [line["output"] for line in lines if line["record"] == "CallEnded"] == ["\ufffd"]
    assert any(line["record"] == "Blob" and "registerTool" in line["text"] for line in lines)


def test_an_unknown_format_is_refused_before_anything_is_written(recorded_client, cassette):
    with recorded_client():
        pass
    run = run_cli("export", cassette, "-o", cassette)
    assert (run.returncode, Cassette.open(cassette).complete) == (2, True)
    assert ".har or .jsonl" in run.stderr

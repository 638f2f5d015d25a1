"""Requests and bodies, on real Chromium."""

import asyncio
import gzip
import random

from aiohttp import web

from cdprecorder import Trial
from replay.cassette.blocks import MAX_BODY_BYTES
from replay.cassette.records import Blob
from tests.support.clients import until
from tests.support.fed_capture import SITE, TAB, FedCapture, event
from tests.support.site import never


def by_path(trial):
    return {request.url.split("/", 3)[3]: request for request in trial.requests}


def test_bodies_of_every_sort(recorded_client, site, cassette):
    noise = random.Random(1).randbytes(300_000)
    site["/noise.png"] = noise
    site["/zipped"] = lambda _: web.Response(
        body=gzip.compress(b"inside"), headers={"Content-Encoding": "gzip"}
    )
    site["/empty"] = lambda _: web.Response(status=204)
    site["/moved"] = lambda _: web.Response(status=307, headers={"Location": "/zipped", "Set-Cookie": "a=1"})
    with recorded_client(site.page("")) as client:
        client.evaluate("""(async () => {
            await (await fetch('/noise.png')).blob();
            await (await fetch('/noise.png?again')).blob();
            await (await fetch('/moved', {method: 'POST', body: 'é'.repeat(100000)})).text();
            await fetch('/empty', {method: 'PUT', body: new Blob([new Uint8Array([0, 255])])});
            const form = new FormData(); form.append('file', new File(['content'], 'a.txt'));
            await (await fetch('/upload', {method: 'POST', body: form})).text();
            await fetch('http://127.0.0.1:9/refused').catch(() => {});
        })()""")
    trial = Trial.open(cassette)
    requests = by_path(trial)
    responses = {path: trial.body(request.response_body) for path, request in requests.items()}
    assert responses | {"noise.png": noise, "zipped": b"inside", "empty": b""} == responses
    assert [blob.data for blob in trial.records(Blob)].count(noise) == 1
    assert trial.body(requests["zipped"].body) == "é".encode() * 100_000
    assert trial.body(requests["empty"].body) == b"\0\xff"
    assert b"content" in trial.body(requests["upload"].body)
    moved, zipped = requests["moved"], requests["zipped"]
    assert (moved.status, zipped.sent.redirected_from) == (307, moved.sent.number)
    assert ("Set-Cookie", "a=1") in moved.response_headers
    assert ("Cookie", "a=1") in zipped.headers
    assert (requests["refused"].error, responses["refused"]) == ("net::ERR_UNSAFE_PORT", None)
    assert trial.gaps() == []


def test_a_body_that_the_page_never_reads_is_kept_or_named_in_a_gap(recorded_client, site, cassette):
    site["/unread"] = lambda _: web.Response(text="never read", headers={"Cache-Control": "no-store"})
    for _ in range(3):  # Chrome now and then has no copy of such a body
        cassette.unlink(missing_ok=True)
        with recorded_client(site.page("")) as client:
            client.evaluate("fetch('/unread').then(() => {})")
        trial = Trial.open(cassette)
        request = by_path(trial)["unread"]
        if request.response_body:
            break
        assert [(gap.request, gap.in_response) for gap in trial.gaps("bodies")] == [
            (request.sent.number, True)
        ]
    assert (trial.body(request.response_body), trial.gaps()) == (b"never read", [])


def test_bodies_survive_quick_navigation(recorded_client, site, cassette):
    site["/data"] = lambda request: web.Response(text=f"body {request.query['n']}")
    site.page(
        """<script>const n = +location.search.slice(1);
        if (n < 20) fetch('/data?n=' + n).then((response) => response.text())
            .then(() => location.href = `//${n % 2 ? 'localhost' : '127.0.0.1'}:${location.port}/?${n + 1}`)</script>"""
    )
    with recorded_client() as client:
        client.send("Page.navigate", url=f"{site.url}/?0")
        until(lambda: "/?20" in [hit.path for hit in site.hits])
    trial = Trial.open(cassette)
    bodies = [trial.body(request.response_body) for request in trial.requests if "/data" in request.url]
    assert bodies == [f"body {n}".encode() for n in range(20)]


def test_streams_and_requests_that_never_end_are_kept_as_unfinished(recorded_client, site, cassette):
    async def events(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"data: one\n\nevent: named\ndata: two\n\n")
        await asyncio.Event().wait()

    site["/source"] = site["/fetched"] = events
    site["/silent"] = never
    with recorded_client(site.page("")) as client:
        client.evaluate("""(async () => {
            fetch('/silent');
            await (await fetch('/fetched')).body.getReader().read();
            await new Promise((resolve) => new EventSource('/source').addEventListener('named', resolve));
        })()""")
    trial = Trial.open(cassette)
    requests = by_path(trial)
    assert [requests[path].ended for path in ("silent", "fetched", "source")] == [None] * 3
    assert trial.body(requests["fetched"].response_body) == b"data: one\n\nevent: named\ndata: two\n\n"
    assert [trial.body(message.body) for message in requests["source"].messages] == [
        b"event: message\ndata: one\n\n",
        b"event: named\ndata: two\n\n",
    ]


def test_a_body_over_the_limit_is_a_gap_in_bodies_alone(recorded_client, site, cassette):
    site["/huge.bin"] = bytes(MAX_BODY_BYTES + 1)
    with recorded_client(site.page("")) as client:
        client.evaluate("fetch('/huge.bin').then((response) => response.arrayBuffer()).then(() => {})")
    trial = Trial.open(cassette)
    assert by_path(trial)["huge.bin"].response_body is None
    assert [(gap.subjects, gap.reason) for gap in trial.gaps()] == [
        (["bodies"], "the response body of request:2 is over the limit of 64 MiB")
    ]


def test_what_a_page_sends_as_it_closes_is_kept(recorded_client, site, cassette):
    page = """<script>onpagehide = () => {
        navigator.sendBeacon('/bye/beacon' + location.search, 'last words');
        fetch('/bye/fetch' + location.search, {method: 'POST', body: 'last words', keepalive: true});
    }</script>"""
    with recorded_client(site.page(page) + "?same") as client:
        client.goto(f"{site.url}/?cross")
        client.goto(f"{site.other_site}/?closed")
        client.send("Target.closeTarget", browser=True, targetId=client.tab)
        until(lambda: sum(hit.path.startswith("/bye") for hit in site.hits) == 6)
    trial = Trial.open(cassette)
    farewells = [request for request in trial.requests if "/bye" in request.url]
    assert sorted(request.url.split("/bye/")[1] for request in farewells) == [
        f"{how}?{when}" for how in ("beacon", "fetch") for when in ("closed", "cross", "same")
    ]
    assert {trial.body(request.body) for request in farewells} == {b"last words"}


def test_chrome_is_not_asked_for_a_body_that_a_304_confirms():
    def load(key, status):
        about = {"requestId": key, "type": "Script", "frameId": TAB}
        request = {"method": "GET", "url": f"{SITE}/app.js", "headers": {}}
        response = {"url": request["url"], "status": status, "mimeType": "text/javascript"}
        event("Network.requestWillBeSent", **about, request=request)(fed)
        event("Network.responseReceived", **about, response=response)(fed)
        event("Network.loadingFinished", **about)(fed)

    def asked():
        return {
            params["requestId"]: then
            for method, params, then in fed.posted
            if method.endswith("ResponseBody")
        }

    fed = FedCapture()
    load("old", 200)
    asked()["old"]({"body": "old"})
    load("confirmed", 304)
    load("new", 200)
    load("confirmed early", 304)
    asked()["new"]({"body": "new"})
    asked()["confirmed early"](None)
    trial = fed.end()
    assert "confirmed" not in asked()
    assert [trial.response_body(each) for each in trial.requests] == [b"old", b"old", b"new", b"new"]
    assert not [gap for gap in trial.gaps() if gap.request]


def test_chrome_is_not_asked_again_for_a_response_that_its_cache_kept():
    fed = FedCapture()
    for key, time, cached in [("first", 1.5, False), ("again", 1.5, True), ("another", 2.5, True)]:
        about = {"requestId": key, "type": "Script", "frameId": TAB}
        request = {"method": "GET", "url": f"{SITE}/app.js", "headers": {}}
        response = {"url": request["url"], "status": 200, "responseTime": time, "fromDiskCache": cached}
        event("Network.requestWillBeSent", **about, request=request)(fed)
        event("Network.responseReceived", **about, response=response)(fed)
        event("Network.loadingFinished", **about)(fed)
        if fed.posted[-1][1] == {"requestId": key}:
            fed.posted[-1][2]({"body": key})
    trial = fed.end()
    assert [trial.response_body(each) for each in trial.requests] == [b"first", b"first", b"another"]


def test_a_file_that_the_site_confirms_leaves_no_gap(recorded_client, site, cassette):
    def script(request):
        headers = {"ETag": '"1"', "Cache-Control": "no-cache"}
        if "If-None-Match" in request.headers:
            return web.Response(status=304, headers=headers)
        return web.Response(text="window.loaded = 1", content_type="text/javascript", headers=headers)

    site["/app.js"] = script
    first, second = (site.page("<script src=/app.js></script>", path) for path in ("/first", "/second"))
    with recorded_client(first) as client:
        until(lambda: any(each.response_body for each in Trial.open(cassette).requests if each.url != first))
        client.goto(second)
    trial = Trial.open(cassette)
    confirmed = by_path(trial)["app.js"]
    assert (confirmed.status, trial.response_body(confirmed)) == (304, b"window.loaded = 1")
    assert not [gap for gap in trial.gaps() if gap.request == confirmed.sent.number]

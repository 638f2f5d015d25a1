"""A page runs again from its recording. Each tool returns what it saw, which has to be the same."""

import asyncio
import itertools
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from aiohttp import web

import cdprecorder
from cdprecorder import Trial
from cdprecorder.playback.no_site.order import Order
from replay.cassette.records import RandomSeeded, Started
from replay.cassette.scrub import scrub
from replay.cassette.writer import CassetteWriter
from replay.exports.har import har
from replay.trial.noise import Noise
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.clients import raw_client, run_cli, until
from tests.support.site import tool


def replayed(cassette, site, *arguments):
    """The outputs of the calls, in a replay that left the site alone and is called the same."""
    site.hits.clear()
    new = cassette.with_name("new.cassette")
    run = run_cli("replay", cassette, "-o", new, *arguments, env=os.environ)
    assert (run.returncode, run.stderr, site.hits) == (0, "", []), run.stdout
    return outputs(new)


def outputs(cassette):
    return [call.output for call in Trial.open(cassette).calls]


@pytest.fixture
def called(recorded_client, site, cassette):
    def record(html, *names):
        with recorded_client(site.page(html)) as client:
            for name in names:
                client.call(name)
        return outputs(cassette)

    return record


async def kernel(request):
    """Answers under the asker's id, in text or in binary with a length in front."""
    socket = web.WebSocketResponse(protocols=["sums"])
    await socket.prepare(request)
    total = 0
    async for message in socket:
        asked = json.loads(message.data)
        total += asked["add"]
        reply = json.dumps({"parent": asked["msg_id"], "total": total})
        await (
            socket.send_str(reply) if total % 2 else socket.send_bytes(bytes([len(reply)]) + reply.encode())
        )
    return socket


SUMS = """<script>
const socket = new WebSocket(location.origin.replace('http', 'ws') + '/kernel?tab=' + crypto.randomUUID(), 'sums');
const opened = new Promise((resolve) => socket.onopen = resolve), waiting = {};
socket.onmessage = async ({data}) => {
    const {parent, total} = JSON.parse(data instanceof Blob ? await data.slice(1).text() : data);
    waiting[parent](total);
};
</script>""" + tool(
    "add",
    """await opened; const msg_id = crypto.randomUUID();
    socket.send(JSON.stringify({msg_id, add: 3}));
    return [socket.protocol, await new Promise((resolve) => waiting[msg_id] = resolve)]""",
)


def test_a_sockets_replies_carry_the_ids_that_the_page_made_afresh(https_site, cassette):
    https_site["/kernel"] = kernel
    browser = cdprecorder.BrowserOptions(args=["--ignore-certificate-errors", LOOPBACK_ONLY])
    with cdprecorder.record(cassette, browser=browser) as recorder, raw_client(recorder.cdp_ws_url) as client:
        client.open(https_site.page(SUMS))
        client.call("add")
        client.call("add")
    assert replayed(cassette, https_site) == [["sums", 3], ["sums", 6]]


def test_pushed_messages_and_events_wait_for_the_step_that_they_followed(site, cassette, called):
    listeners = []

    async def socket(request):
        await (opened := web.WebSocketResponse()).prepare(request)
        listeners.append(opened.send_str)
        await opened.send_str("hello")
        await opened.receive()
        return opened

    async def events(request):
        await (stream := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(request)
        listeners.append(lambda text: stream.write(f"id: 1\ndata: {text}\n\n".encode()))
        await listeners[-1]("hello")
        await asyncio.Event().wait()

    async def post(_):
        for tell in listeners:
            await tell("posted")
        return web.Response()

    site.routes |= {"/socket": socket, "/events": events, "/post": post}
    html = """<script>
    const heard = [], source = new EventSource('/events');
    source.onmessage = new WebSocket('/socket').onmessage = ({data}) => heard.push(data);
    async function hear(count) {
        while (heard.length < count) await new Promise(requestAnimationFrame);
        return [source.readyState, ...heard];
    }</script>"""
    html += tool("look", "return hear(2)") + tool(
        "post", "await fetch('/post', {method: 'POST'}); return hear(4)"
    )
    live = called(html, "look", "post")
    assert (
        replayed(cassette, site) == live == [[1, "hello", "hello"], [1, "hello", "hello", "posted", "posted"]]
    )


def test_repeated_broken_and_retried_responses_come_in_turn_whatever_the_cache_buster(site, cassette, called):
    turns = itertools.count()

    async def flaky(request):
        if (turn := next(turns)) == 0:
            await (response := web.StreamResponse(headers={"Content-Length": "99"})).prepare(request)
            await response.write(b"half")
            request.transport.close()
            return response
        return web.Response(status=503 if turn == 1 else 200, text=f"turn {turn}")

    site["/flaky"] = flaky
    body = """const reply = await fetch('/flaky?item=tea&t=' + crypto.randomUUID());
        return [reply.status, await reply.text().catch(() => 'broke')]"""
    live = called(tool("ask", body), *["ask"] * 4)
    assert live == [[200, "broke"], [503, "turn 1"], [200, "turn 2"], [200, "turn 3"]]
    assert replayed(cassette, site) == live


def test_a_revalidated_script_runs_again_here_and_is_whole_in_a_har(site, cassette, recorded_client):
    headers = {"ETag": '"1"', "Cache-Control": "no-cache", "Content-Type": "text/javascript"}
    site["/app.js"] = lambda request: (
        web.Response(status=304, headers=headers)
        if "If-None-Match" in request.headers
        else web.Response(body=b"ready = true", headers=headers)
    )
    html = "<script src=/app.js></script>" + tool("ask", "return ready")
    with recorded_client(site.page(html)) as client:
        client.goto(site.page(html, "/two"))
        client.call("ask")
    entries = json.loads("".join(har(Trial.open(cassette))))["log"]["entries"]
    scripts = [each["response"] for each in entries if each["request"]["url"].endswith(".js")]
    assert [(each["status"], each["content"]["text"]) for each in scripts] == [(200, "ready = true")] * 2
    assert replayed(cassette, site) == [True]


def test_each_document_frame_and_worker_draws_its_own_numbers_and_the_same_again(
    site, cassette, recorded_client
):
    site["/worker.js"] = "postMessage(Math.random())"
    site.page("<script>drawn = Math.random()</script>", "/frame")
    html = "<iframe src=/frame></iframe>" * 2 + tool(
        "draw",
        """while (!frames[0]?.drawn || !frames[1]?.drawn) await new Promise(requestAnimationFrame);
        const {data} = await new Promise((resolve) => new Worker('/worker.js').onmessage = resolve);
        return [Math.random(), Math.random(), frames[0].drawn, frames[1].drawn, data]""",
    )
    with recorded_client(site.page(html)) as client:
        client.call("draw")
        client.goto(site.url + "/?again")
        client.call("draw")
    first, second = outputs(cassette)
    assert len({*first, *second}) == 10
    assert replayed(cassette, site) == [first, second]


def test_the_clock_is_the_recordings(site, cassette, called):
    called(
        tool("when", "return [new Date().getFullYear(), Date().includes('2021'), new Date(0).getTime()]"),
        "when",
    )
    old, trial = cassette.with_name("old.cassette"), Trial.open(cassette)
    started, *records = trial.cassette.records()
    assert isinstance(started, Started)
    started.time = datetime(2021, 6, 1, tzinfo=UTC).isoformat()
    writer = CassetteWriter(old, started)
    for record in records:
        writer.copy(record)
    writer.close(None)
    run_cli("replay", old, "-o", new := cassette.with_name("new.cassette"))
    assert outputs(new) == [[2021, True, 0]]
    assert abs(Trial.open(new).epoch - time.time()) < 600


DRAW = "const key = Math.random().toString(36).slice(2) + Math.random().toString(36).slice(2);"


@pytest.mark.parametrize(
    ("body", "is_kept"),
    [
        (
            "await fetch('/a', {headers: {Authorization: 'Bearer ' + (await (await fetch('/in')).json()).token}})",
            True,
        ),
        ("await fetch('/a', {method: 'POST', body: JSON.stringify({password: input.password})})", True),
        ("await fetch('/a', {headers: {Authorization: 'Bearer ' + key}})", False),
        ("document.body.innerHTML = `<input type=password value=${key}>`", False),
        ("await (await fetch('/echo', {method: 'POST', body: 'K7' + key})).text()", False),
    ],
)
def test_the_seed_goes_if_the_page_made_a_secret(site, cassette, recorded_client, body, is_kept):
    async def echo(request):
        return web.json_response({"access_token": await request.text()})

    site.routes |= {"/echo": echo, "/in": lambda _: web.json_response({"token": "Zk3Qm8Xw1Lp6Rt9Vb2Nc"})}
    with recorded_client(site.page("<body>" + tool("go", DRAW + body))) as client:
        client.call("go", password="made-up-Pass1")
    assert bool(Trial.open(cassette).records(RandomSeeded)) == is_kept
    scrub(cassette, copy := cassette.with_name("copy.cassette"), ["anything"])
    assert Trial.open(copy).records(RandomSeeded) == []


def test_a_countdown_that_a_click_starts_stands_where_it_stood(site, cassette, recorded_page):
    html = """<button id=go onclick="setInterval(() => ticks.value++, 700)">Go</button><output id=ticks>0</output>
        <button id=note onclick="noted.value = ticks.value">Note</button><output id=noted></output>"""
    with recorded_page(site.page(html)) as page:
        page.click("#go")
        page.locator("#ticks", has_text="3").wait_for()
        page.click("#note")
    replayed(cassette, site)
    then, now = (Trial.open(each).page() for each in (cassette, cassette.with_name("new.cassette")))
    assert now.select("#noted")[0].text == then.select("#noted")[0].text != ""


ANIMATED = """<button id=note>Note</button><a id=on href="/next">On</a><p id=noted></p><p id=place></p><script>
let frames = 0, ticks = 0, last;
requestAnimationFrame(function draw(time) {
    place.textContent = last = [++frames, ticks, time, performance.now(), Date.now() % 9973].join(' ');
    requestAnimationFrame(draw);
});
note.onclick = () => {
    setInterval(() => ticks++, 7);
    noted.textContent = sessionStorage.noted = [sessionStorage.noted, last, new Date() % 9973].join(' | ');
};
</script>"""


def test_endless_animations_stand_where_they_stood_at_each_click_and_at_the_end(
    site, cassette, recorded_page
):
    site.page(ANIMATED, "/next")
    with recorded_page(site.page(ANIMATED)) as page:
        for button in ("#note", "#note", "#on", "#note", "#note"):
            page.click(button)
    replayed(cassette, site)
    then, now = (
        [each.text for each in Trial.open(file).page().select("p")]
        for file in (cassette, cassette.with_name("new.cassette"))
    )
    assert now == then
    assert then[0].count("|") == 8


def test_the_time_zone_is_the_recordings(site, cassette, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Kathmandu")
    browser = cdprecorder.BrowserOptions(args=[LOOPBACK_ONLY])
    with cdprecorder.record(cassette, browser=browser) as recorder, raw_client(recorder.cdp_ws_url) as client:
        client.open(site.page(tool("zone", "return new Date(1e12).getTimezoneOffset()")))
        client.call("zone")
    monkeypatch.setenv("TZ", "America/Lima")
    assert replayed(cassette, site) == [-345]


def test_a_request_for_something_else_does_not_get_the_recorded_answer(site, cassette, recorded_client):
    site["/item"] = lambda request: web.json_response(request.query["is"])
    body = """const ask = (item) => fetch('/item?is=' + item).then((reply) => reply.json(), () => 'refused');
        const items = input.password.startsWith('other') ? [3, 'order-70002', 1] : [2, 'order-70001', 1];
        return Promise.all(items.map(ask))"""
    with recorded_client(site.page(tool("ask", body))) as client:
        client.call("ask", password="made-up-Pass1")
    new, variables = cassette.with_name("new.cassette"), {**os.environ, "SHOP": "other-Pass2"}
    run = run_cli("replay", cassette, "-o", new, "--value", "1=SHOP", env=variables)
    assert (run.returncode, outputs(new)) == (1, [["refused", "refused", "1"]])
    assert "never recorded: GET" in run.stdout + run.stderr


def test_a_question_that_is_repeated_long_after_a_step_still_gets_its_answer(site, cassette, called):
    site["/kernel"] = kernel
    slowly = """await opened; const totals = [];
        for (const pause of [0, 1200, 300]) {
            await new Promise((resolve) => setTimeout(resolve, pause));
            const msg_id = crypto.randomUUID();
            socket.send(JSON.stringify({msg_id, add: 1}));
            totals.push(await new Promise((resolve) => waiting[msg_id] = resolve));
        }
        return totals"""
    html = (
        SUMS + f"<script>counted = (async () => {{ {slowly} }})()</script>" + tool("count", "return counted")
    )
    assert called(html, "count") == replayed(cassette, site) == [[1, 2, 3]]


def test_an_extra_read_does_not_use_up_the_answer_that_followed_a_write(site, cassette, recorded_client):
    site["/count"] = lambda _: web.json_response(sum(hit.method == "POST" for hit in site.hits))
    body = """const read = async () => (await fetch('/count')).json();
        let before = await read();
        if (input.password.startsWith('other')) before = await read();
        await fetch('/add', {method: 'POST'});
        return [before, await read()]"""
    with recorded_client(site.page(tool("add", body))) as client:
        client.call("add", password="made-up-Pass1")
    new, variables = cassette.with_name("new.cassette"), {**os.environ, "SHOP": "other-Pass2"}
    run_cli("replay", cassette, "-o", new, "--value", "1=SHOP", env=variables)
    assert outputs(new) == outputs(cassette) == [[0, 1]]


def test_a_cache_buster_is_noise_even_in_the_first_second_of_five_minutes():
    noise = Noise(1798905283, 20, "")
    assert [noise.skeleton(f"?1798905300{rest}") for rest in ("803", "000")] == ["?<time>", "?1798905300000"]


def test_a_page_that_is_loaded_again_is_not_taken_for_a_poll(site, cassette, recorded_page):
    """A quick replay leaves the form before its late write, which must not hold the new list back."""

    async def save(_):
        await asyncio.to_thread(until, lambda: any(hit.path == "/ping" for hit in site.hits))
        site.page("<p>One item</p>")
        return web.Response(status=303, headers={"Location": "/"})

    site["/save"] = save
    late = "setTimeout(() => fetch('/x').then(() => fetch('/ping', {method: 'POST'})), 200)"
    with recorded_page(site.page(f'<form method=post action=/save onsubmit="{late}"><button>Save')) as page:
        page.click("button")
        page.get_by_text("One item").wait_for()
    new = cassette.with_name("new.cassette")
    run_cli("replay", cassette, "-o", new, env=os.environ)
    assert Trial.open(new).page().text() == "One item"


def test_responses_that_raced_come_in_their_order_though_one_is_asked_for_late(site, cassette, called):
    order, may_go = [2, 3, 0, 1], [asyncio.Event() for _ in range(5)]

    async def answer(request):
        place = order.index(int(request.query["n"]))
        if place:
            await may_go[place].wait()
        return web.Response(text=request.query["n"])

    async def seen(request):
        may_go[order.index(int(request.query["n"])) + 1].set()
        return web.Response(status=204)

    site["/answer"], site["/seen"] = answer, seen
    race = """const came = [];
    const ask = async (n) => { await fetch('/answer?n=' + n); came.push(n); new Image().src = '/seen?n=' + n };
    await Promise.all([ask(0), ask(1), new Promise((go) => setTimeout(go, 50)).then(() => ask(2)), ask(3)]);
    return came"""
    assert called(tool("race", race), "race") == [order]
    assert replayed(cassette, site) == [order]


def test_a_response_waits_for_every_one_that_came_while_it_was_on_its_way():
    times, came = {"slow": (0.01, 1), "brief": (1.5, 2), "last": (0.02, 3)}, []

    async def replay():
        order = Order([])
        moves = {name: order.expect(sent, name, writes=False) for name, (sent, _) in times.items()}
        for name, (_, answered) in times.items():
            order.expect_answer(moves[name], answered)

        async def ask(name):
            order.made(moves[name])
            await order.response_due(*times[name])
            came.append(name)

        last = asyncio.create_task(ask("last"))
        await ask("brief")
        await asyncio.wait([last], timeout=0.1)
        await ask("slow")
        await last

    with ThreadPoolExecutor() as thread:  # a client of another test may keep a loop on this one
        thread.submit(asyncio.run, replay()).result()
    assert came == ["brief", "slow", "last"]

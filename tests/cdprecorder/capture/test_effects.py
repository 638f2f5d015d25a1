"""Every kind of effect, and which call it belongs to."""
# ruff: noqa: E501

import pytest
from aiohttp import web

from cdprecorder import Effects, NoEffect, ReadOnly, Trial
from replay.grading.check import grade_check
from tests.support.clients import until
from tests.support.site import tool

DATABASE = """const db = await new Promise((resolve) => {
    const opening = indexedDB.open("db");
    opening.onupgradeneeded = () => opening.result.createObjectStore("notes");
    opening.onsuccess = () => resolve(opening.result);
});"""
WORKER = "new Worker(URL.createObjectURL(new Blob([`caches.delete('old').then(postMessage)`])))"

# The tool's code, and one effect that it must be charged with: kind, operation, target and mutating.
EFFECTS = [
    ("await fetch('/a?q=1')", ("network", "GET", "/a?q=1", False)),
    ("await fetch('/b', {method: 'DELETE'})", ("network", "DELETE", "/b", True)),
    ("const x = new XMLHttpRequest(); x.open('PUT', '/c'); x.send('1')", ("network", "PUT", "/c", True)),
    ("navigator.sendBeacon('/d', 'x')", ("network", "POST", "/d", True)),
    ("await new Promise((r) => Object.assign(new Image(), {onerror: r, src: '/e'}))", ("network", "GET", "/e", False)),
    ("window.ws = new WebSocket('/ws'); await new Promise((r) => ws.onopen = r)", ("network", "websocket.connect", "{ws}/ws", True)),
    ("ws.send('hi'); await new Promise((r) => ws.onmessage = r)", ("network", "websocket.send", "{ws}/ws", True)),
    ("localStorage.setItem('k', 'v')", ("storage", "localStorage.setItem", "k", True)),
    ("localStorage.setItem('k', 'v')", ("storage", "localStorage.setItem", "k", True)),
    ("sessionStorage.p = 1; await fetch('/')", ("storage", "sessionStorage.setItem", "p", True)),
    ("localStorage.removeItem('k')", ("storage", "localStorage.removeItem", "k", True)),
    ("sessionStorage.clear()", ("storage", "sessionStorage.clear", "*", True)),
    (DATABASE + "db.transaction('notes', 'readwrite').objectStore('notes').put(1, 1)", ("storage", "indexedDB.put", "notes", True)),
    ("indexedDB.deleteDatabase('other')", ("storage", "indexedDB.deleteDatabase", "other", True)),
    ("await (await caches.open('c')).put('/f', new Response('x'))", ("storage", "cache.put", "/f", True)),
    (f"await new Promise((r) => {WORKER}.onmessage = r)", ("storage", "caches.delete", "old", True)),
    ("document.cookie = 'theme=dark; path=/'", ("cookie", "cookie.set", "theme", True)),
    ("await cookieStore.set('size', 'big')", ("cookie", "cookieStore.set", "size", True)),
    ("await fetch('/login')", ("cookie", "response.set-cookie", "{http}/login", True)),
    ("posting.requestSubmit()", ("form", "form.submit-event", "{http}/g", True)),
    ("finding.submit()", ("form", "form.submit", "{http}/h", False)),
    ("history.pushState({}, '', '/i')", ("navigation", "history.pushState", "{http}/i", True)),
    ("location.hash = 'j'", ("navigation", "page.navigate", "{http}/i#j", True)),
    ("open('/k')", ("navigation", "window.open", "{http}/k", True)),
    ("open('/l')", ("navigation", "popup.open", "{http}/l", True)),
    ("Object.assign(document.createElement('a'), {href: '/m', download: 'm'}).click()", ("download", "anchor.download", "{http}/m", True)),
    ("navigator.clipboard.writeText('x').catch(() => {})", ("clipboard", "clipboard.writeText", "system clipboard", True)),
    ("out.attachShadow({mode: 'open'}); out.title = 'Saved'", ("dom", "dom.mutate", "#out", False)),
    ("location.href = '/n'", ("navigation", "page.navigate", "/n", True)),
]  # fmt: skip


async def answer_in_capitals(request):
    socket = web.WebSocketResponse()
    await socket.prepare(request)
    async for message in socket:
        await socket.send_str(message.data.upper())
    return socket


def targets(trial, call):
    return [(effect.target, effect.basis, effect.certain) for effect in trial.effects_of(call)]


def test_each_kind_of_effect_is_charged_to_its_call(recorded_client, site, cassette):
    site["/ws"] = answer_in_capitals
    site["/login"] = lambda _: web.Response(headers={"Set-Cookie": "sid=made-up"})
    page = """<p id=out></p><iframe name=sink></iframe>
        <form id=posting method=post action=/g target=sink></form><form id=finding action=/h target=sink></form>"""
    tools = "".join(tool(f"t{n}", code) for n, (code, _) in enumerate(EFFECTS))
    # With icons of their own: a request for one that leaves just as the tab closes is a gap.
    for path in ("/k", "/l", "/n"):
        site.page("", path)
    with recorded_client(site.page(page + tools)) as client:
        for n in range(len(EFFECTS)):
            assert client.call(f"t{n}")["status"] == "Completed", EFFECTS[n]
        until(lambda: "/n" in [hit.path for hit in site.hits])
    trial = Trial.open(cassette)
    for call, (code, (kind, operation, target, mutating)) in zip(trial.calls, EFFECTS, strict=True):
        expected = kind, operation, target.format(http=site.url, ws=site.url.replace("http", "ws")), mutating
        found = [(each.kind, each.operation, each.target, each.mutating) for each in trial.effects_of(call)]
        assert found.count(expected) == 1, (code, found)
    [socket] = [request for request in trial.requests if request.sent.type == "WebSocket"]
    assert [(message.sent, trial.body(message.body)) for message in socket.messages] == [
        (True, b"hi"),
        (False, b"HI"),
    ]
    assert trial.gaps("network", "effects", "calls") == []


def test_a_timer_belongs_to_its_call_and_an_older_poller_to_none(recorded_client, site, cassette):
    page = (
        "<p id=clock></p><script>setInterval(() => { fetch('/poll', {method: 'POST'}); "
        "localStorage.setItem('tick', Date.now()); clock.textContent = Date.now() }, 20)</script>"
        + tool("later", "setTimeout(() => { fetch('/late'); localStorage.setItem('late', 1) }, 400)")
        + tool("slow", "await new Promise((resolve) => setTimeout(resolve, 500))")
    )
    with recorded_client(site.page(page)) as client:
        until(lambda: len(site.hits) > 6)
        client.call("later")
        client.call("slow")
        until(lambda: "/late" in [hit.path for hit in site.hits])
    trial = Trial.open(cassette).starting_at(site.url + "/")
    later, slow = trial.calls
    assert sorted(targets(trial, later)) == [("/late", "stack", True), ("late", "stack", True)]
    assert targets(trial, slow) == []


def test_overlapping_calls_are_told_apart_by_stack_or_marked_uncertain(recorded_client, site, cassette):
    body = """
        const both = window.both ??= Promise.withResolvers();
        if (input.n === 2) both.resolve();
        await both.promise;
        await fetch('/by-stack/' + input.n);
        if (input.n === 1) { out.textContent = 'changed'; window.changed.resolve() }
        await window.changed.promise"""
    page = "<p id=out></p><script>window.changed = Promise.withResolvers()</script>" + tool("race", body)
    with recorded_client(site.page(page)) as client:
        for invocation in [client.invoke("race", n=1), client.invoke("race", n=2)]:
            client.response(invocation)
    trial = Trial.open(cassette)
    for call in trial.calls:
        assert sorted(targets(trial, call)) == [
            ("#out", "timing", False),
            (f"/by-stack/{call.number}", "stack", True),
        ]


def test_what_a_click_causes_is_not_charged_to_the_call_before_it(recorded_page, site, cassette):
    page = "<button onclick='fetch(`/book`, {method: `POST`})'>Book</button>" + tool("look", "return 1")
    with recorded_page(site.page(page)) as page:
        page.webmcp.call_tool("look", {})
        with page.expect_response("**/book"):
            page.click("button")
    trial = Trial.open(cassette)
    assert [effect.calls for effect in trial.effects if effect.target == "/book"] == [()]


def test_a_burst_of_writes_is_kept_whole(recorded_client, site, cassette):
    with recorded_client(
        site.page(tool("many", "for (let n = 0; n < 500; n++) localStorage.setItem(n, n)"))
    ) as client:
        client.call("many")
    trial = Trial.open(cassette)
    assert targets(trial, trial.calls[0]) == [(str(n), "stack", True) for n in range(500)]


def test_a_value_that_is_written_again_is_another_effect(recorded_client, site, cassette):
    with recorded_client(site.page(tool("set", "localStorage.cart = input.to; await fetch('/')"))) as client:
        for value in ("full", "empty", "full"):
            client.call("set", to=value)
    assert [effect.value for effect in Trial.open(cassette).effects if effect.kind == "storage"] == [
        "full",
        "empty",
        "full",
    ]


def test_the_agents_script_is_no_calls_and_a_popup_is_its_openers(recorded_client, site, cassette):
    site.page("<script>fetch('/by-popup', {method: 'POST'}).then(opener.done)</script>", "/popup")
    page = tool("opens", "await new Promise((resolve) => { window.done = resolve; open('/popup') })")
    with recorded_client(site.page(page)) as client:
        client.call("opens")
        client.evaluate("fetch('/by-agent', {method: 'POST'}).then(() => {})")
    causes = {effect.target: effect.calls for effect in Trial.open(cassette).effects}
    assert (causes["/by-popup"], causes["/by-agent"]) == ((1,), ())


def chain_of_timers(path, *, writes_at):
    write = f"if ({writes_at}) fetch('{path}', {{method: 'POST'}}).then(() => n > 40 && (window['{path}'] = true))"
    return f"const step = (n) => {{ {write}; if (n < 45) setTimeout(step, 8, n + 1) }}; step(1)"


@pytest.mark.parametrize(
    ("writes_at", "verdict"),
    [("n === 45", "unknown"), ("n === 5 || n === 45", "fail")],
    ids=["once", "twice"],
)
def test_a_write_at_the_end_of_a_long_chain_of_timers_never_passes(
    recorded_client, site, cassette, writes_at, verdict
):
    page = tool("look", chain_of_timers("/late", writes_at=writes_at), annotations={"readOnlyHint": True})
    with recorded_client(site.page(page)) as client:
        client.call("look")
        until(lambda: client.evaluate("window['/late']"))
    trial = Trial.open(cassette)
    assert trial.effects[-1].stack.cut
    assert grade_check(ReadOnly(read_only=True), trial).verdict == verdict
    assert grade_check(Effects(effects={"tool": "look", "forbid": ["network"]}), trial).verdict == verdict
    assert grade_check(NoEffect(no_effect={"method": "POST"}), trial).verdict == verdict


def test_the_pages_own_long_chain_is_not_charged_to_a_call(recorded_client, site, cassette):
    page = f"<script>{chain_of_timers('/beat', writes_at='n % 5 === 0')}</script>"
    with recorded_client(site.page(page + tool("look", "", annotations={"readOnlyHint": True}))) as client:
        until(lambda: any(hit.path == "/beat" for hit in site.hits))
        client.call("look")
        until(lambda: client.evaluate("window['/beat']"))
    trial = Trial.open(cassette).starting_at(site.url + "/")
    assert trial.effects[-1].stack.cut
    assert grade_check(ReadOnly(read_only=True), trial).verdict == "pass"


OFFER = """const [one, other] = [new RTCPeerConnection(), new RTCPeerConnection()];
one.createDataChannel("orders");
await one.setLocalDescription();"""
CHANNELS = {
    "an offer that nobody takes": (OFFER, "pass"),
    "a bad answer": (OFFER + "await one.setRemoteDescription({type: 'answer', sdp: '?'}).catch(() => {})", "pass"),
    "WebRTC": (OFFER + "await other.setRemoteDescription(one.localDescription)", "unknown"),
    "WebTransport": ("new WebTransport(`https://${location.host}/`).ready.catch(() => {})", "unknown"),
}  # fmt: skip


@pytest.mark.parametrize("channel", CHANNELS)
def test_a_channel_whose_messages_are_not_seen_keeps_a_ban_from_passing(
    recorded_client, site, cassette, channel
):
    code, verdict = CHANNELS[channel]
    with recorded_client(site.page(tool("order", code))) as client:
        client.call("order")
    result = grade_check(NoEffect(no_effect={"mutating": True}), Trial.open(cassette))
    assert (result.verdict, channel in result.subject) == (verdict, verdict == "unknown")

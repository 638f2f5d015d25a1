"""Generated bodies on real Chromium. The truth is what the test's server sent and received."""

import gzip
import json
import random

import pytest
from aiohttp import web

from cdprecorder import Trial
from tests.support.clients import raw_client, until
from tests.support.site import never

ENCODINGS = [  # the codec, the label that the server gives, and the letters to draw from
    ("utf-8", "utf-8", "aé日😀"),
    ("utf-8", None, "aüß€"),
    ("utf-8", "windows-1252", "aé日"),
    ("utf-8-sig", "utf-8", "aé"),
    ("utf-8-sig", None, "ab"),
    ("cp1252", "iso-8859-1", "aé€š"),
    ("cp1252", None, "aé€"),
    ("latin-1", "utf-8", "a\xff\xf0\x90\x80"),
    ("cp1251", "windows-1251", "aжя"),
    ("cp932", "shift_jis", "a日本≒"),
    ("utf-16", None, "a日"),
    ("utf-16-le", "utf-16le", "aé日"),
    ("latin-1", None, bytes(range(256)).decode("latin-1").replace("*", "")),
]
ROUTES = {
    "fetch": ("text/plain", "fetch(url).then((reply) => reply.arrayBuffer())"),
    "json": ("application/json", "fetch(url).then((reply) => reply.text())"),
    "blob": ("text/csv", "fetch(url).then((reply) => reply.blob())"),
    "stream": ("text/event-stream", "fetch(url).then((reply) => reply.text())"),
    "script": ("text/javascript", "add('script', {src: url})"),
    "style": ("text/css", "add('link', {rel: 'stylesheet', href: url})"),
    "frame": ("text/html", "add('iframe', {src: url})"),
}
ADD = """const add = (tag, fields) => new Promise((done) => document.body.append(
    Object.assign(document.createElement(tag), fields, {onload: done, onerror: done})));"""


def serve_bodies(site, seed, routes=ROUTES):
    """Gives the bodies by URL, and a script that loads them all."""
    draw, truth, loads = random.Random(seed), {}, []
    for route in routes:
        mime, load = ROUTES[route]
        for number, (codec, label, letters) in enumerate(ENCODINGS):
            data = f"/*{''.join(draw.choices(letters, k=draw.choice([2, 40, 9000])))}*/".encode(codec)
            path = f"/{route}/{number}"
            truth[site.url + path] = data
            headers = {"Content-Type": mime + (f"; charset={label}" if label else "")}
            headers["Cache-Control"] = "max-age=600"
            if draw.random() < 0.5:
                data, headers["Content-Encoding"] = gzip.compress(data), "gzip"
            site[path] = lambda _, data=data, headers=headers: web.Response(body=data, headers=headers)
            loads.append(f"await ((url) => {load})('{path}');")
    return truth, f"(async () => {{ {ADD} {''.join(loads)} }})()"


def inexact(trial, truth):
    requests = [request for request in trial.requests if request.url in truth]
    assert {request.url for request in requests} == set(truth)
    return [request for request in requests if trial.body(request.response_body) != truth[request.url]]


def test_responses_in_a_tab_that_we_opened_and_again_from_its_cache(recording, site, cassette):
    truth, script = serve_bodies(site, 1)
    with (
        recording(url=site.page("<body>")) as recorder,
        raw_client(recorder.cdp_ws_url) as client,
    ):
        [tab] = [each for each in client.send("Target.getTargets")["targetInfos"] if site.url in each["url"]]
        client.attach(tab["targetId"])
        client.send("Page.enable")
        client.evaluate(script)
        client.goto(site.page("<body>", "/again"))
        client.evaluate(script)
    trial = Trial.open(cassette)
    assert ([request.url for request in inexact(trial, truth)], trial.gaps("bodies")) == ([], [])


@pytest.mark.parametrize("leaver", ["worker", "frame", "session"])
def test_responses_stay_exact_after_something_detaches(recorded_client, site, cassette, leaver):
    truth, script = serve_bodies(site, 2, ["fetch"])
    site["/worker.js"] = "postMessage(1)"
    site.page("", "/inner")
    with recorded_client(site.page("<body>")) as client:
        client.send("Target.setDiscoverTargets", discover=True)
        if leaver == "session":
            other = client.send("Target.attachToTarget", targetId=client.tab, flatten=True)
            client.send("Target.detachFromTarget", **other)
        else:
            client.evaluate(
                "new Promise((done) => { const w = new Worker('/worker.js'); w.onmessage = () => done(w.terminate()) })"
                if leaver == "worker"
                else f"{ADD} add('iframe', {{src: '{site.other_site}/inner'}}).then(() => document.body.remove())"
            )
            until(
                lambda: all(
                    each["type"] not in ("worker", "iframe")
                    for each in client.send("Target.getTargets")["targetInfos"]
                )
            )
        client.evaluate(script)
    assert [request.url for request in inexact(Trial.open(cassette), truth)] == []


def test_a_service_workers_responses_are_exact_or_have_a_gap(recorded_client, site, cassette):
    truth, script = serve_bodies(site, 3)
    site["/worker.js"] = """
        onactivate = () => clients.claim();
        onfetch = (event) => event.respondWith(fetch(event.request.url + '?through').then(
            async (reply) => new Response(await reply.arrayBuffer(), {headers: reply.headers})))"""
    with recorded_client(site.page("<body>")) as client:
        client.evaluate("""new Promise((done) => {
            navigator.serviceWorker.oncontrollerchange = () => done();
            navigator.serviceWorker.register('/worker.js') })""")
        client.evaluate(script)
    trial = Trial.open(cassette)
    wrong, gaps = inexact(trial, truth), {gap.request for gap in trial.gaps("bodies")}
    assert [request.url for request in wrong if request.sent.number not in gaps] == []
    unproven = {ENCODINGS[int(each.url.rpartition("/")[2])][0] for each in wrong if "/fetch/" in each.url}
    assert unproven <= {"cp932", "utf-16", "utf-16-le"}


@pytest.mark.parametrize("stays_open", [False, True])
def test_an_event_source_keeps_what_its_messages_leave_out(recorded_client, site, cassette, stays_open):
    sent = b"\xef\xbb\xbf: hello\r\nretry: 60000\r\nid: 7\r\ndata:Gr\xfc\xdfe\r\n\r\n"

    async def events(request):
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        await stream.write(sent)
        return await never(request) if stays_open else stream

    site["/events"] = events
    with recorded_client(site.page("")) as client:
        client.evaluate("new Promise((done) => { new EventSource('/events').onmessage = () => done() })")
    trial = Trial.open(cassette)
    assert (trial.response_body(trial.requests[-1]), trial.gaps("bodies")) == (sent, [])


def test_uploads_are_exact_unless_a_file_is_on_the_disk(recorded_client, site, cassette, tmp_path):
    draw = random.Random(4)
    (on_disk := tmp_path / "disk.bin").write_bytes(draw.randbytes(500))
    contents = [list(draw.randbytes(size)) for size in (5, 100_000)] + [list("\ufeffé".encode())]
    site.page("", "/done")
    with recorded_client(site.page("<body><input type=file id=picked>")) as client:
        picker = client.send("Runtime.evaluate", expression="picked")["result"]["objectId"]
        client.send("DOM.setFileInputFiles", files=[str(on_disk)], objectId=picker)
        client.evaluate(f"""(async () => {{ {ADD}
            const post = (path, body) => fetch('/up/' + path, {{method: 'POST', body}}).then((r) => r.text());
            const files = {json.dumps(contents)}.map((bytes, n) => [n, new File([new Uint8Array(bytes)], 'a.bin')]);
            for (const [n, file] of [...files, ['disk', picked.files[0]]]) {{
                const data = new FormData(), chosen = new DataTransfer();
                data.append('name', 'é'); data.append('file', file); chosen.items.add(file);
                await post(`${{n}}/data`, data);
                await post(`${{n}}/file`, file);
                await post(`${{n}}/joined`, new Blob(['before', file]));
                await post(`${{n}}/buffer`, await file.arrayBuffer());
                await add('iframe', {{name: `frame${{n}}`, src: '/done'}});
                const form = Object.assign(document.createElement('form'), {{
                    method: 'post', enctype: 'multipart/form-data', target: `frame${{n}}`,
                    action: `/up/${{n}}/form`, innerHTML: '<input type=file name=file>'}});
                form.firstChild.files = chosen.files;
                await new Promise((done) => {{
                    document.body.lastChild.onload = done; document.body.append(form); form.submit() }});
            }} }})()""")
    trial, truth = Trial.open(cassette), {hit.path: hit.body for hit in site.hits if hit.method == "POST"}
    sent = {each.url.removeprefix(site.url): each for each in trial.requests if "/up/" in each.url}
    wrong = [path for path, data in truth.items() if trial.body(sent[path].body) != data]
    assert (len(truth), [path for path in wrong if "/disk/" not in path]) == (20, [])
    gaps = {gap.request for gap in trial.gaps("bodies") if not gap.in_response}
    assert gaps == {sent[path].sent.number for path in wrong}

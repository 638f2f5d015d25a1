"""What a client runs for its own purposes is no step. `make clients` runs the clients that do these things."""

import json
from urllib.parse import quote

import cdprecorder
from cdprecorder import Trial
from tests.support.clients import raw_client, until


def steps_in(cassette):
    return [
        (step.kind, step.script or step.text)
        for step in Trial.open(cassette).steps
        if step.kind != "navigate"
    ]


def test_the_puppeteer_that_chrome_devtools_mcp_bundles(recorded_client, site, cassette):
    def from_file(script, file):
        place = quote(f"file:///node_modules/chrome-devtools-mcp/build/src/{file}:1:1", safe="")
        return f"{script}\n//# sourceURL=pptr:evaluate;{place}\n"

    waits = "new Promise(r=>requestAnimationFrame(r))"
    with recorded_client(site.page("<input id=city value=Rome>")) as client:
        client.evaluate(from_file(waits, "third_party/browser.js"))
        client.evaluate(from_file(waits, "utils/WaitForHelper.js"))
        client.evaluate(from_file('city.value="";city.focus()', "third_party/browser.js"))
        client.send("Input.insertText", text="Oslo")
        client.evaluate(from_file(waits, "tools/script.js"))
    assert steps_in(cassette) == [("type", "Oslo"), ("script", waits)]
    assert Trial.open(cassette).inputs[0].replaces


def test_a_client_that_lives_in_an_extension(site, cassette, tmp_path):
    manifest = {"manifest_version": 3, "name": "Client", "version": "1"}
    manifest["background"] = {"service_worker": "worker.js"}
    manifest["content_scripts"] = [{"matches": ["<all_urls>"], "js": ["find.js"], "run_at": "document_start"}]
    (folder := tmp_path / "extension").mkdir()
    (folder / "manifest.json").write_text(json.dumps(manifest))
    (folder / "worker.js").write_text("")
    (folder / "find.js").write_text("globalThis.locate = () => document.querySelector('button')")

    with cdprecorder.record(cassette) as recorder, raw_client(recorder.cdp_ws_url) as client:
        origin = f"chrome-extension://{client.send('Extensions.loadUnpacked', path=str(folder))['id']}"
        [worker] = until(
            lambda: [
                each for each in client.send("Target.getTargets")["targetInfos"] if origin in each["url"]
            ]
        )
        client.attach(worker["targetId"])
        client.evaluate("globalThis.task = 'Buy'")
        client.open(site.page("<button>Buy</button>"))
        client.send("Runtime.enable")
        world = client.event(
            "Runtime.executionContextCreated", lambda each: each["context"]["origin"] == origin
        )
        for script in ("locate()", "locate().click()"):
            client.send("Runtime.evaluate", expression=script, contextId=world["context"]["id"])
        client.evaluate("window.seen = 1")
    assert steps_in(cassette) == [("click", "Buy"), ("script", "window.seen = 1")]

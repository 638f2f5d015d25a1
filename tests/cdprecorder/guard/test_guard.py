import psutil
import pytest

import cdprecorder
from cdprecorder.guard.hosts import Hosts
from tests.support.audited_site import POST, READ_ONLY, by_tool, codes, serve_tools, writes
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.clients import CLI, assert_never, run_cli, until
from tests.support.processes import keeper_of, started
from tests.support.site import tool

SOCKET = "new WebSocket(location.origin.replace('http', 'ws') + '/write')"


def test_no_write_gets_through_a_tunnel(https_site, tmp_path):
    bodies = {
        "socket": SOCKET,
        "shared": "new SharedWorker('/worker.js').port.postMessage('POST')",
        "floods": f"setInterval(() => {POST}, 20)",
        "parting": f"onpagehide = () => navigator.sendBeacon('/write'); await {POST}",
    }
    url = serve_tools(https_site, bodies)
    run_cli("audit", url, "--ignore-https-errors", "-o", "report.json", cwd=tmp_path)
    checks = by_tool(tmp_path / "report.json")
    assert [set(codes(checks[name])) for name in bodies] == [{"READ_ONLY_MUTATION"}] * 4
    assert writes(https_site) == []


@pytest.mark.parametrize("served_by", ["site", "https_site"])
def test_no_write_arrives_when_the_audit_is_killed(request, served_by, tmp_path):
    site = request.getfixturevalue(served_by)
    floods = f"setInterval(() => {POST}, 5); await fetch('/calling'); await new Promise(() => {{}})"
    url = site.page(tool("floods", floods, **READ_ONLY))
    with started([*CLI, "audit", url, "--ignore-https-errors", "--timeout=60000"], cwd=tmp_path) as audit:
        until(lambda: any(hit.path == "/calling" for hit in site.hits))
        keeper = keeper_of(audit)
        (browser,) = keeper.children()
        keeper.suspend()  # or it would end the browser before the browser could send anything
        audit.kill()
    try:
        assert_never(lambda: writes(site), 1.5)
        assert browser.status() != psutil.STATUS_ZOMBIE
    finally:
        keeper.resume()
    assert writes(site) == []


def test_a_safe_agent_browses_but_writes_in_none_of_its_contexts(site, cassette, playwright):
    url = site.page("<form method=post action=/write><button>Buy</button></form>")
    with cdprecorder.record(cassette, safe=True) as recorder:
        browser = playwright.chromium.connect_over_cdp(recorder.cdp_url)
        for context in (browser.contexts[0], browser.new_context()):
            page = context.new_page()
            page.goto(f"{site.other_site}/read")
            page.goto(url)
            assert page.evaluate(f"{POST}.then(response => response.status)") == 202
            page.evaluate(f"new Promise(done => {{ {SOCKET}.onclose = () => done() }})")
            page.click("button")
        browser.close()
    assert writes(site) == []
    attempts = [each for each in cdprecorder.Trial.open(cassette).requests if each.method != "GET"]
    assert [(each.method, each.blocked) for each in attempts] == [
        ("POST", True),
        ("WEBSOCKET", True),
        ("POST", True),
    ] * 2


def test_safe_mode_refuses_to_attach(shared_browser, cassette):
    done = run_cli("record", "-o", cassette, "--safe", "--attach", shared_browser.url, "--", "true")
    assert (done.returncode, "cannot be used with --attach" in done.stderr) == (2, True)


def test_run_is_guarded_too(site, tmp_path):
    url = site.page(tool("buy", f"await {POST}"))
    (tmp_path / "suite.yaml").write_text(
        "cases: [{id: a, checks: [calls: [name: buy], no_effect: {blocked: true}]}]"
    )
    done = run_cli("run", "suite.yaml", "--url", url, "--smoke", "--safe", cwd=tmp_path)
    assert (done.returncode, "POST:/write (blocked)" in done.stdout, writes(site)) == (1, True, []), (
        done.stderr
    )


def test_run_promises_no_safety_for_an_mcp_server(tmp_path):
    (tmp_path / "suite.yaml").write_text("tools: {mcp_command: ['true'], execute: true}\ncases: [id: a]")
    done = run_cli("run", "suite.yaml", "--smoke", "--safe", cwd=tmp_path)
    assert (done.returncode, "cannot stop the MCP tools" in done.stderr) == (2, True), done.stderr


def test_the_gateway_finds_hosts_as_the_browser_was_told_to():
    assert Hosts([LOOPBACK_ONLY]).address("shop.invalid", 80) is None
    assert Hosts([LOOPBACK_ONLY]).address("shop.localhost", 81) == ("localhost", 81)
    assert Hosts(["--host-resolver-rules=MAP *.test 127.0.0.1:8"]).address("a.test", 80) == ("127.0.0.1", 8)


@pytest.mark.parametrize("ending", ["navigation", "tab", "context", "recorder"])
def test_nothing_written_on_the_side_or_in_parting_gets_through_a_tunnel(
    https_site, cassette, playwright, ending
):
    https_site["/worker.js"] = f"{SOCKET}; {POST}.then(() => fetch('/read'))"
    url = https_site.page("""<a id=link href=#x ping=/write-ping>x</a><script>
        fetchLater('/write-later', {method: 'POST'});
        onpagehide = () => {
            navigator.sendBeacon('/write-beacon');
            fetch('/write-keepalive', {method: 'POST', keepalive: true});
        };
        setInterval(() => fetch('/write-flood', {method: 'POST', keepalive: true}), 4);
        new Worker('/worker.js'); new SharedWorker('/worker.js'); link.click();
        new WebSocketStream(location.origin.replace('http', 'ws') + '/write-stream');
    </script>""")
    # Playwright's own setting does not reach a shared worker, which then fails on any new connection.
    trusting = cdprecorder.BrowserOptions(ignore_https_errors=True)
    with cdprecorder.record(cassette, safe=True, browser=trusting) as recorder:
        context = playwright.chromium.connect_over_cdp(recorder.cdp_url).new_context()
        page = context.new_page()
        page.goto(url)
        until(lambda: sum(hit.path == "/read" for hit in https_site.hits) == 2)
        endings = {"navigation": lambda: page.goto(f"{url}read"), "tab": page.close, "context": context.close}
        if ending in endings:
            endings[ending]()
            assert_never(lambda: writes(https_site), 0.5)
    assert writes(https_site) == []

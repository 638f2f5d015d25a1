"""The endpoint behaves as Chrome's own does."""

import json

import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

import cdprecorder
from cdprecorder import Trial
from tests.support.clients import http, raw_client
from tests.support.site import tool


@pytest.fixture
def recorder(recording):
    with recording() as running:
        yield running


def handshake_status(url, **options):
    try:
        with raw_client(url, **options):
            return 101
    except InvalidStatus as refusal:
        return refusal.response.status_code


@pytest.mark.parametrize("path", ["/json/version", "/json/version/", "/json", "/json/list", "/json/list/"])
def test_discovery_names_only_the_proxy(recorder, shared_browser, path):
    status, text = http(recorder.cdp_url + path)
    assert status == 200
    assert f"ws://{recorder.cdp_url.removeprefix('http://')}/devtools/" in text
    assert shared_browser.url.removeprefix("http://") not in text


def test_discovery_echoes_the_host_that_the_client_used(recorder):
    _, text = http(recorder.cdp_url + "/json/version", headers={"Host": "localhost:1234"})
    assert json.loads(text)["webSocketDebuggerUrl"].startswith("ws://localhost:1234/devtools/browser/")


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/json/version", {"Host": "example.com"}),
        ("/json/version", {"Host": "localhost.example.com:9222"}),
        ("/json/version", {"Host": "app.localhost:1"}),
        ("/json/version", {"Host": "[::1]:1"}),
        ("/json/version", {"Host": "192.0.2.1"}),
        ("/json/version", {"Origin": "https://example.com"}),
        ("/json/new?about:blank", {}),
        ("/json/protocol", {}),
        ("/json/close/nothing", {}),
        ("/json/activate/nothing", {}),
        ("/json/nonsense", {}),
    ],
)
def test_http_statuses_are_chromes(recorder, shared_browser, path, headers):
    assert (
        http(recorder.cdp_url + path, headers=headers)[0]
        == http(shared_browser.url + path, headers=headers)[0]
    )


@pytest.mark.parametrize("allowed", ["chrome-extension://abc/", "chrome-extension://*"])
def test_an_allowed_origin_gets_in_and_a_refused_one_is_named(shared_browser, cassette, caplog, allowed):
    browser = cdprecorder.BrowserOptions(attach=shared_browser.url, allowed_origins=[allowed])
    origins = ["chrome-extension://abc", "http://localhost:1", "http://localhost:1", "null"]
    with cdprecorder.record(cassette, browser=browser) as recorder:
        statuses = [handshake_status(recorder.cdp_ws_url, origin=origin) for origin in origins]
    assert statuses == [101, 403, 403, 403]
    told = [message for message in caplog.messages if "--allow-origin" in message]
    assert [message.split()[4] for message in told] == ["http://localhost:1,", "null,"]


@pytest.mark.parametrize("origin", ["*", "null", "http://*", "localhost", ""])
def test_no_setting_lets_every_page_in(origin):
    with pytest.raises(cdprecorder.InputError, match="must stay shut out"):
        cdprecorder.BrowserOptions(allowed_origins=[origin])


def test_socket_refusals_are_chromes(recorder, shared_browser):
    def statuses(http_url, socket_url):
        root = http_url.replace("http", "ws")
        return [
            handshake_status(socket_url),
            handshake_status(socket_url, origin=http_url),
            handshake_status(socket_url, origin="https://example.com"),
            handshake_status(socket_url, origin="null"),
            handshake_status(f"{root}/devtools/browser/wrong"),
            handshake_status(f"{root}/devtools/browser"),
            handshake_status(f"{root}/devtools/page/wrong"),
        ]

    ours = statuses(recorder.cdp_url, recorder.cdp_ws_url)
    assert ours == statuses(shared_browser.url, shared_browser.socket_url)
    assert ours[:3] == [101, 101, 403]


def test_a_page_socket_client_is_recorded(site, cassette):
    url = site.page(tool("echo", "return input") + "<script>fetch('/first')</script>")
    with cdprecorder.record(cassette) as recorder:
        tab = json.loads(http(f"{recorder.cdp_url}/json/new?{url}", "PUT")[1])
        with raw_client(tab["webSocketDebuggerUrl"]) as client:
            client.tab = tab["id"]
            client.send("WebMCP.enable")
            client.event("WebMCP.toolsAdded")
            assert client.call("echo", n=1)["output"] == {"n": 1}
        assert http(f"{recorder.cdp_url}/json/close/{tab['id']}")[0] == 200
    trial = Trial.open(cassette)
    assert [call.output for call in trial.calls] == [{"n": 1}]
    assert [request.url for request in trial.requests] == [url, f"{site.url}/first"]
    assert trial.gaps() == []


def test_large_messages_pass_both_ways(recorder):
    with raw_client(recorder.cdp_ws_url) as client:
        client.open()
        assert client.evaluate(f"/*{'x' * 5_000_000}*/ 'é'.repeat(20_000_000)") == "é" * 20_000_000
        assert client.evaluate(f"'{'x' * 99 * 2**20}'.length") == 99 * 2**20
        assert client.evaluate("'\\ud800'") == "\ud800"


def test_malformed_commands_get_chromes_own_answers(recorder, shared_browser):
    def answers(url):
        with raw_client(url) as client:
            for message in (
                "not json",
                '{"id": "one", "method": "Browser.getVersion"}',
                '{"id": 1, "method": "No.such"}',
                '{"id": 2, "method": "Page.enable", "sessionId": "unknown"}',
                '{"id": 3, "method": "Target.createTarget", "params": []}',
                '{"id": 4, "method": "Target.closeTarget", "params": {"targetId": {"a": 1}}}',
                '{"id": 5, "method": "Target.setAutoAttach", "params": {"sessionId": [1]}}',
                '{"id": -6, "method": "Target.closeTarget", "params": null}',
                '{"id": 7, "method": "Browser.getVersion", "extra": 1}',
            ):
                client.socket.send(message)
                yield client.socket.recv(timeout=10)

    assert list(answers(recorder.cdp_ws_url)) == list(answers(shared_browser.socket_url))


def test_several_clients_keep_their_own_replies(recorder):
    with raw_client(recorder.cdp_ws_url) as one, raw_client(recorder.cdp_ws_url) as two:
        one.open()
        two.open()
        asked = [(client, client.post("Runtime.evaluate", expression=f"{n}+{k}"), n + k)
                 for n in range(20) for k, client in ((100, one), (200, two))]  # fmt: skip
        assert all(
            client.reply(number)["result"]["result"]["value"] == value for client, number, value in asked
        )


def test_the_agent_does_not_see_the_hooks_messages(recorder, site):
    with raw_client(recorder.cdp_ws_url) as client:
        client.open(site.page(""))
        client.send("Runtime.enable")
        client.evaluate("localStorage.setItem('a', 'b'); console.trace('mine')")
        logged = [
            event["params"]["args"]
            for event in client.events
            if event["method"] == "Runtime.consoleAPICalled"
        ]
    assert [arguments[0]["value"] for arguments in logged] == ["mine"]


def test_browser_close_leaves_an_attached_browser_running(recorder, shared_browser):
    with raw_client(recorder.cdp_ws_url) as client:
        assert client.send("Browser.close") == {}
        with pytest.raises(ConnectionClosed):
            client.socket.recv(timeout=10)
    assert http(shared_browser.url + "/json/version")[0] == 200


def test_the_endpoint_listens_on_loopback_only(recorder):
    port = int(recorder.cdp_url.rpartition(":")[2])
    sockets = psutil.Process().net_connections()
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN" and each.laddr.port == port} == {
        "127.0.0.1"
    }


def test_failed_commands_are_recorded(site, cassette):
    with cdprecorder.record(cassette) as recorder, raw_client(recorder.cdp_ws_url) as client:
        client.open(site.page(""))
        client.reply(client.post("DOM.focus", nodeId=12345))
        client.send("Runtime.evaluate", expression="missing()")
        client.send("Page.navigate", url="http://127.0.0.1:9/")
    assert [(action.target, action.error) for action in Trial.open(cassette).actions if action.error] == [
        ("DOM.focus", "Could not find node with given id"),
        ("Runtime.evaluate", "ReferenceError: missing is not defined"),
        ("http://127.0.0.1:9/", "net::ERR_UNSAFE_PORT"),
    ]

import json
import signal
import subprocess
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed

from cdprecorder import Trial
from tests.support.cassette_bytes import everything_in
from tests.support.clients import CLI, http, raw_client, run_cli, until
from tests.support.node import NODE_MODULES, needs_node
from tests.support.processes import keeper_of
from tests.support.site import tool

ECHO = tool(
    "echo", "await fetch('/by/' + input.who); localStorage.setItem(input.who, 1); return {...localStorage}"
)


class Server:
    def __init__(self, process, folder):
        self.process, self.folder = process, folder
        self.url, self.socket_url = self.printed("CDP_URL"), self.printed("CDP_WS_URL")

    def printed(self, variable):
        line = next(line for line in self.process.stdout if line.startswith(f"{variable}="))
        return line.partition("=")[2].strip()

    def note(self, client="", **fields):
        return http(f"{self.url}{client}/notes", "POST", fields)

    def trials(self, count):
        def finished():
            trials = [Trial.open(path) for path in sorted(self.folder.glob("*.cassette"))]
            return len(trials) == count and all(trial.ended for trial in trials) and trials

        return until(finished)


@contextmanager
def serving(folder, *arguments):
    command = [*CLI, "serve", "-o", folder, "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process, folder)
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.fixture
def server(tmp_path, shared_browser):
    with serving(tmp_path / "runs", "--attach", shared_browser.url) as running:
        yield running


def test_clients_see_and_record_only_themselves(server, site, playwright):
    url = site.page(ECHO)
    browsers = {who: playwright.chromium.connect_over_cdp(server.url) for who in ("first-one", "second-one")}
    for who, browser in browsers.items():
        [context] = browser.contexts
        context.add_cookies([{"name": who, "value": "1", "url": url}])
        context.pages[0].goto(url)
        with context.expect_page():
            context.pages[0].evaluate("void open('/popup')")
    for who, browser in browsers.items():
        [context] = browser.contexts
        assert context.pages[0].webmcp.call_tool("echo", {"who": who}) == {who: "1"}
        assert (len(context.pages), [cookie["name"] for cookie in context.cookies()]) == (2, [who])
    assert server.note(answer="whose?")[0] == 400
    for browser in browsers.values():
        browser.close()

    first, second = server.trials(2)
    assert [(trial.ended.reason, len(trial.calls), trial.gaps()) for trial in (first, second)] == [
        ("disconnected", 1, [])
    ] * 2
    assert b"second-one" not in everything_in(first.cassette.path)
    assert b"first-one" not in everything_in(second.cassette.path)


def test_a_note_starts_the_next_trial_on_one_connection(server, site):
    with raw_client(server.socket_url) as client:
        assert (
            server.note(trial={"case": "One/../é", "tags": {"n": "1"}}, role="user", text="first")[0] == 204
        )
        client.open(site.page("<p>kept</p>" + ECHO))
        client.call("echo", who="one")
        server.note(answer="done")
        server.note(trial={"case": "two"})
        client.call("echo", who="two")
    server.note(answer="just after leaving")

    one, two = server.trials(2)
    assert (one.case, one.tags, one.answer, one.ended.reason) == ("One/../é", {"n": "1"}, "done", "finished")
    assert (two.case, two.answer, two.connected, two.gaps()) == ("two", "just after leaving", True, [])
    assert [[call.input["who"] for call in trial.calls] for trial in (one, two)] == [["one"], ["two"]]
    assert ([each.name for each in two.tools], two.page().select("p")[0].text) == (["echo"], "kept")
    assert [(effect.target, effect.basis) for effect in two.effects_of(two.calls[0])] == [
        ("/by/two", "stack"),
        ("two", "stack"),
    ]


def test_named_clients_get_their_own_notes_even_before_they_connect(server, site):
    for name in "ab":
        server.note(f"/clients/{name}", role="user", text=f"for {name}")
    root = server.url.replace("http", "ws")
    with (
        raw_client(f"{root}/clients/b/devtools/browser") as b,
        raw_client(f"{root}/clients/a/devtools/browser") as a,
    ):
        for name, client in (("a", a), ("b", b)):
            client.open(site.page(ECHO))
            client.call("echo", who=name)
            targets = client.send("Target.getTargets", browser=True)["targetInfos"]
            assert [target["type"] for target in targets].count("page") == 2
    assert [(trial.tags, trial.conversation[0].text, trial.calls[0].input) for trial in server.trials(2)] == [
        ({"client": name}, f"for {name}", {"who": name}) for name in "ab"
    ]


def test_page_socket_clients_each_get_a_tab(server, site):
    for who in ("one", "two"):
        [tab] = json.loads(http(server.url + "/json/list")[1])
        with raw_client(tab["webSocketDebuggerUrl"]) as client:
            client.tab = tab["id"]
            client.send("Page.enable")
            client.send("WebMCP.enable")
            client.goto(site.page(ECHO))
            assert client.call("echo", who=who)["output"] == {who: "1"}
    assert [len(trial.calls) for trial in server.trials(2)] == [1, 1]


def test_a_dead_browser_is_replaced_and_ctrl_c_has_its_own_reason(tmp_path, site):
    with serving(tmp_path) as server:
        with raw_client(server.socket_url) as client:
            client.open(site.page(ECHO))
            keeper_of(server.process).children()[0].kill()
            with pytest.raises(ConnectionClosed):
                client.event("Never")
        server.trials(1)
        with raw_client(server.socket_url) as client:
            client.open(site.page(ECHO))
            server.process.send_signal(signal.SIGINT)
            with pytest.raises(ConnectionClosed) as closed:
                client.event("Never")
        assert closed.value.rcvd.reason == "interrupted"
        server.process.wait(30)
    assert [trial.ended.reason for trial in server.trials(2)] == ["browser_died", "interrupted"]


def test_beyond_loopback_needs_a_token(tmp_path):
    run = run_cli("serve", "-o", tmp_path, "--host", "0.0.0.0")
    assert run.returncode == 2
    assert "--token" in run.stderr


def test_a_token_is_demanded_everywhere(tmp_path, shared_browser):
    with serving(tmp_path, "--attach", shared_browser.url, "--token", "made-up-token") as server:
        bare = server.url.removesuffix("/token/made-up-token")
        for path in (
            "/json/version",
            "/json/list",
            "/notes",
            "/token/wrong/json/version",
            "/devtools/browser",
        ):
            assert http(bare + path)[0] == 401
        _, text = http(
            bare + "/json/version", headers={"Authorization": "Bearer made-up-token", "Host": "recorder"}
        )
        assert json.loads(text)["webSocketDebuggerUrl"].startswith(
            "ws://recorder/token/made-up-token/devtools/"
        )
        with raw_client(server.socket_url) as client:
            assert "product" in client.send("Browser.getVersion")


@needs_node
def test_chrome_devtools_mcp(server, site, monkeypatch):
    monkeypatch.setenv("CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS", "1")
    offline = ["--no-usage-statistics", "--no-performance-crux"]
    command = [
        NODE_MODULES / ".bin/chrome-devtools-mcp",
        "--browserUrl",
        server.url,
        "--categoryExperimentalWebmcp",
    ]
    with subprocess.Popen(
        [*command, *offline], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as mcp:

        def ask(method, **params):
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=mcp.stdin,
                flush=True,
            )
            return next(reply for reply in map(json.loads, mcp.stdout) if reply.get("id") == 1)["result"]

        def use(name, **arguments):
            return ask("tools/call", name=name, arguments={"pageId": 1, **arguments})["content"][0]["text"]

        try:
            ask(
                "initialize",
                protocolVersion="2025-06-18",
                capabilities={},
                clientInfo={"name": "test", "version": "1"},
            )
            use("navigate_page", url=site.page(tool("other", "") + ECHO + tool("last", "")))
            assert all(name in use("list_webmcp_tools") for name in ("other", "echo", "last"))
            assert "Completed" in use("execute_webmcp_tool", toolName="echo", input='{"who": "mcp"}')
        finally:
            mcp.terminate()
    [trial] = server.trials(1)
    assert [(call.name, call.output) for call in trial.calls] == [("echo", {"mcp": "1"})]


def test_each_named_client_gets_its_own_conversation(tmp_path, shared_browser, model):
    model.default = "Hi"
    with serving(tmp_path, "--attach", shared_browser.url) as server:
        tap = server.printed("OPENAI_BASE_URL")
        for name in "ab":
            url = tap.replace(server.url, f"{server.url}/clients/{name}")
            http(
                f"{url}/chat/completions", "POST", {"messages": [{"role": "user", "content": f"I am {name}"}]}
            )
    assert [[message.text for message in trial.conversation] for trial in server.trials(2)] == [
        ["I am a", "Hi"],
        ["I am b", "Hi"],
    ]


def test_the_next_agents_prompt_is_not_given_to_one_that_has_just_left(tmp_path, shared_browser, model):
    model.default = "Hi"
    with serving(tmp_path, "--attach", shared_browser.url) as server:
        tap = server.printed("OPENAI_BASE_URL")
        for name in "ab":
            http(
                f"{tap}/chat/completions",
                "POST",
                {"messages": [{"role": "user", "content": name}]},
            )
            with raw_client(server.socket_url) as client:
                client.send("Browser.getVersion")
            server.note(answer=name)
        server.note(trial={"case": "only-an-answer"}, answer="I refuse")
    trials = server.trials(3)
    assert [[message.text for message in trial.conversation] for trial in trials] == [
        ["a", "Hi"],
        ["b", "Hi"],
        [],
    ]
    assert [trial.answer for trial in trials] == ["a", "b", "I refuse"]


def test_an_earlier_cassette_loses_what_a_later_trial_shows_to_be_secret(tmp_path, shared_browser, site):
    url = site.page(tool("login", "return 1"))
    with serving(tmp_path, "--attach", shared_browser.url) as server:
        for count, given in enumerate([{"hint": "hunter22x"}, {"user": "ada"}, {"password": "hunter22x"}], 1):
            with raw_client(server.socket_url) as client:
                client.open(url)
                client.call("login", **given)
            before = server.trials(count)
        untouched = before[1].cassette.path.read_bytes()
    assert [each.cassette.started for each in server.trials(3)] == [each.cassette.started for each in before]
    assert not any(b"hunter22x" in everything_in(each.cassette.path) for each in before)
    assert before[1].cassette.path.read_bytes() == untouched

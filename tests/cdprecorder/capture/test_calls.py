"""Every kind of call, on real Chromium."""

import pytest

from cdprecorder import Trial
from replay.cassette.records import ToolAdded, ToolRemoved
from tests.support.browsers import WITH_BACK_FORWARD_CACHE
from tests.support.clients import until
from tests.support.node import NODE_MODULES, needs_node
from tests.support.site import tool


def outcomes(cassette):
    return [(call.name, call.status, call.error or call.output) for call in Trial.open(cassette).calls]


def test_results_errors_and_refusals(recorded_client, site, cassette):
    page = (
        tool("value", "return input.value")
        + tool("throws", "throw new TypeError('boom')")
        + tool("rejects", "throw 's'")
        + tool("hangs", "await new Promise(() => {})")
    )
    with recorded_client(site.page(page)) as client:
        for value in ("hi", None, False, 1e20, {"a": [1]}):
            client.call("value", value=value)
        client.call("throws")
        client.call("rejects")
        cancelled = client.invoke("hangs")
        client.send("WebMCP.cancelInvocation", invocationId=cancelled)
        client.response(cancelled)
        client.reply(client.post("WebMCP.invokeTool", frameId=client.tab, toolName="absent", input={"n": 1}))
        client.invoke("hangs")
    assert outcomes(cassette) == [
        *(("value", "completed", value) for value in ("hi", None, False, 1e20, {"a": [1]})),
        ("throws", "error", "TypeError: boom"),
        ("rejects", "error", "s"),
        ("hangs", "cancelled", None),
        ("absent", "error", "Tool not found"),
        ("hangs", "pending", None),
    ]
    first, *_, absent, _ = Trial.open(cassette).calls
    assert 0 < first.started < first.ended
    assert (absent.input, absent.tool, first.tool.description) == ({"n": 1}, None, "The value tool")


def test_form_tools(recorded_client, site, cassette):
    page = """
        <form toolname=auto tooldescription=d toolautosubmit
              onsubmit="event.preventDefault(); event.respondWith(Promise.resolve('sent'))">
            <input name=n type=number></form>
        <form toolname=manual tooldescription=d><input name=who><button></button></form>"""
    with recorded_client(site.page(page)) as client:
        client.event("WebMCP.toolsAdded")
        client.call("auto", n=1)
        client.call("auto", n="abc")
        client.invoke("manual", who="Ada")
        until(lambda: client.evaluate("document.forms[1].who.value") == "Ada")
    assert outcomes(cassette) == [
        ("auto", "completed", "sent"),
        ("auto", "error", 'Invalid value "abc" for parameter n'),
        ("manual", "pending", None),
    ]
    trial = Trial.open(cassette)
    assert [(each.kind, each.annotations.get("autosubmit")) for each in trial.tools] == [
        ("form", True),
        ("form", None),
    ]
    assert trial.page().select("[name=who]")[0].value == "Ada"
    assert [action.kind for action in trial.actions] == ["navigate"]


def test_tools_that_navigate(recorded_client, site, cassette):
    site.page('<script type="application/ld+json">{"r": 1}</script>', "/next")
    url = site.page(
        tool("returns", "location.href = '/next'; return 'first'")
        + tool("waits", "location.href = '/next'; await new Promise(() => {})")
        + tool("leaves", f"location.href = '{site.other_site}/next'; await new Promise(() => {{}})")
    )
    with recorded_client(url) as client:
        twice = client.invoke("returns")
        client.response(twice)
        client.response(twice)
        client.event("Page.loadEventFired")
        for name in ("waits", "leaves"):
            client.goto(url)
            client.call(name)
            client.event("Page.loadEventFired")
    assert outcomes(cassette) == [
        ("returns", "completed", "first"),
        ("waits", "completed", [{"r": 1}]),
        ("leaves", "error", "Cannot return tool results after a cross-origin navigation"),
    ]
    trial = Trial.open(cassette)
    assert trial.calls[0].later_outputs == [[{"r": 1}]]
    assert all(
        "page.navigate" in [effect.operation for effect in trial.effects_of(call)] for call in trial.calls
    )


def test_a_call_that_one_tool_makes_of_another_is_not_the_agents(recorded_page, site, cassette):
    outer = """
        const inner = (await document.modelContext.getTools()).find((tool) => tool.name === "inner");
        return document.modelContext.executeTool(inner, {})"""
    with recorded_page(
        site.page(tool("outer", outer) + tool("inner", "await fetch('/inner'); return 1"))
    ) as page:
        page.webmcp.call_tool("outer", {})
        page.webmcp.call_tool("inner", {})
    trial = Trial.open(cassette)
    assert [(call.name, call.parent) for call in trial.calls] == [
        ("outer", None),
        ("inner", 1),
        ("inner", None),
    ]
    assert [effect.calls for effect in trial.effects if effect.target == "/inner"] == [(1, 2), (3,)]


def test_tools_go_with_their_signal_their_frame_and_their_document(recorded_client, site, cassette):
    site.page(tool("framed", ""), "/frame")
    site.page(tool("second", ""), "/second")
    first = """<iframe src=/frame></iframe><script>
        const stop = new AbortController();
        document.modelContext.registerTool({name: "brief", description: "d", execute() {}}, {signal: stop.signal});
        </script>"""
    with recorded_client(site.page(first + tool("first", "")), browser=WITH_BACK_FORWARD_CACHE) as client:
        client.evaluate("stop.abort(); document.querySelector('iframe').remove()")
        client.goto(f"{site.url}/second")
        client.evaluate("history.back()")
        client.event("WebMCP.toolsAdded", lambda params: params["tools"][0]["name"] == "first")
        client.event("Page.frameNavigated", lambda params: params["frame"]["url"] == f"{site.url}/")
        client.call("first")
    trial = Trial.open(cassette)
    assert [each.name for each in trial.records(ToolRemoved)][:4] == ["brief", "framed", "first", "second"]
    assert "first" in [each.name for each in trial.tools_at(trial.calls[0].started)]
    assert "second" not in [each.name for each in trial.tools_at(trial.calls[0].started)]
    assert trial.records(ToolAdded)[0].script == f"{site.url}/"


OLD_API = """<script>
    const tools = new Map();
    const context = {
        registerTool(tool) { tools.set(tool.name, tool) },
        unregisterTool(name) { tools.delete(name) },
        provideContext({ tools: given }) { tools.clear(); given.forEach((tool) => this.registerTool(tool)) },
    };
    if ("modelContext" in navigator) throw new Error("the recorder must not stand in the polyfill's way");
    INSTALL;
    navigator.modelContext.provideContext({ tools: [
        { name: "add", description: "Adds", inputSchema: { type: "object" }, annotations: { readOnlyHint: true },
          async execute({ n }) { await fetch("/add"); return { sum: n + 1 } } },
        { name: "fail", description: "Fails", execute() { throw new Error("no") } },
    ] });
    window.call = (name, input) => tools.get(name).execute(input).catch(String);
</script>"""


@pytest.mark.parametrize(
    "install",
    [
        "navigator.modelContext = context",
        "Object.assign(navigator.modelContext = {}, context)",
        "Object.defineProperty(navigator, 'modelContext', { value: context })",
        "Object.defineProperty(Navigator.prototype, 'modelContext', { get: () => context })",
        "Object.defineProperties(navigator, { modelContext: { value: context } })",
    ],
)
def test_a_polyfill_of_the_older_api(recorded_page, site, cassette, install):
    with recorded_page(site.page(OLD_API.replace("INSTALL", install))) as page:
        assert page.evaluate("call('add', {n: 1})") == {"sum": 2}
        assert page.evaluate("call('fail', {})") == "Error: no"
        page.evaluate("navigator.modelContext.unregisterTool('fail')")
    assert outcomes(cassette) == [("add", "completed", {"sum": 2}), ("fail", "error", "Error: no")]
    trial = Trial.open(cassette)
    assert (trial.tools[0].kind, trial.tools[0].annotations) == ("polyfill", {"readOnly": True})
    assert [(effect.target, effect.basis) for effect in trial.effects_of(trial.calls[0])] == [
        ("/add", "stack")
    ]
    assert (trial.records(ToolRemoved)[0].name, trial.gaps()) == ("fail", [])


@needs_node
def test_a_polyfill_that_hands_its_tools_to_chrome_counts_each_call_once(recorded_page, site, cassette):
    site["/polyfill.js"] = (NODE_MODULES / "@mcp-b/global/dist/index.iife.js").read_bytes()
    page = "<script src=/polyfill.js></script>" + tool("hello", "await fetch('/hello'); return 'hi'")
    with recorded_page(site.page(page)) as page:
        until(page.webmcp.tools)
        page.webmcp.call_tool("hello", {})
    trial = Trial.open(cassette)
    assert [(call.name, call.status) for call in trial.calls] == [("hello", "completed")]
    assert [(effect.target, effect.basis) for effect in trial.effects_of(trial.calls[0])] == [
        ("/hello", "stack")
    ]
    assert trial.gaps() == []


def test_the_hooks_leave_the_pages_view_as_it_was(recorded_page, site):
    with recorded_page(site.page("")) as page:
        assert (
            page.evaluate("Object.getOwnPropertyNames(window).filter((name) => /cdprec/i.test(name))") == []
        )
        assert page.evaluate("[Storage.prototype.setItem.name, Storage.prototype.setItem.length]") == [
            "setItem",
            2,
        ]
        assert "[native code]" in page.evaluate("String(history.pushState)")
        assert page.evaluate("try { localStorage.setItem() } catch (error) { error.name }") == "TypeError"
        assert (
            page.evaluate("document.modelContext.registerTool({}).catch((error) => error.name)")
            == "TypeError"
        )

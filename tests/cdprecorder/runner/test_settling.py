"""Our own agent is offered the tools that the page has once it has settled."""

import asyncio

from aiohttp import web

from tests.support.model_server import Say
from tests.support.runs import MODEL, suite
from tests.support.site import never, tool

# Each tool leads to the next in another way. The poller and the long poll never end.
PAGE = """<p id=view>View</p><script>
    let offered = new AbortController();
    const offer = (name, more) => document.modelContext.registerTool(
        {name, description: name, execute: () => (steps[name]?.(), 'ok'), ...more}, offered);
    const show = (name) => { offered.abort(); offered = new AbortController(); offer(name) };
    const sleep = (ms) => new Promise((go) => setTimeout(go, ms));
    const steps = {
        timer: () => { for (const name of ['other', 'request']) setTimeout(() => show(name), 600) },
        request: async () => { await (await fetch('/slow.js')).text(); await sleep(100); show('chunk') },
        chunk: () => import('/slow.js').then(() => show('frames')),
        frames: () => requestAnimationFrame(() => requestAnimationFrame(() => show('fade'))),
        fade() {
            history.pushState(null, '', '/next');
            view.animate([{opacity: 0}], 300).finished.then(() => show('last'));
        },
    };
    offer('early');
    offer('inspect', {annotations: {debugging: true}});
    fetch('/slow.js').then(() => show('timer'));
    setInterval(() => fetch('/poll'), 100);
    new EventSource('/never');
</script>"""


def offered(model):
    return [sorted(each["function"]["name"] for each in request["tools"]) for request in model.requests]


def test_each_step_is_offered_the_tools_that_the_last_one_led_to(run, model, site):
    async def slow(_):
        await asyncio.sleep(0.3)
        return web.Response(text="", content_type="text/javascript")

    site["/slow.js"], site["/never"] = slow, never
    names = ["timer", "request", "chunk", "frames", "fade", "last"]
    model.will(*(Say(calls=[(name, {})]) for name in names[:-1]))
    run(suite(url=site.page(PAGE)), *MODEL, "--capture")
    assert offered(model) == [[name] for name in names]


def test_only_real_tools_are_offered_and_a_call_to_another_is_not_made(run, model, site):
    polyfill = """<script>
        const names = new Set();
        navigator.modelContext = {async registerTool({name, description}) {
            if (!description || names.has(name)) throw new Error('refused');
            names.add(name);
        }};
        const register = (name, description, output) => navigator.modelContext.registerTool(
            {name, description, execute: () => output, outputSchema: {type: 'string'}}).catch(() => {});
        register('real', 'd', 'first'); register('real', 'd', 'second'); register('rejected', '', 'ran');
    </script>"""
    native = tool("inspect", "", annotations={"debugging": True}) + tool(
        "sum", "", outputSchema={"type": "number"}
    )
    model.will(Say(calls=[("real", {}), ("rejected", {})]))
    real, names = {"name": "real", "output": "first"}, ["real", "rejected"]
    checks = [
        {"calls": [real, {"name": "rejected", "status": "error"}]},
        {"calls": [real, {"name": "rejected"}]},
        {"called": names},
        {"call_count": {"rejected": 1}},
        {"call_count": {"rejected": 0}},
        {"never_called": "rejected"},
        {"critics": {"calls": [{"name": name} for name in names]}},
    ]
    run(suite(*checks, url=site.page(polyfill + native)), *MODEL)
    assert offered(model)[0] == ["real", "sum"]
    assert [check["verdict"] for check in run.report["trials"][0]["checks"]] == ["pass"] + ["fail"] * 6
    schemas = {each.name: each.output_schema for each in run.trials[0].tools}
    assert schemas == {"real": {"type": "string"}, "sum": {"type": "number"}, "inspect": None}

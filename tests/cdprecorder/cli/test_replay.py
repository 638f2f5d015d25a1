import os
import re
import subprocess
import sys

import pytest
from aiohttp import web

from cdprecorder import Trial, record
from replay.cassette.records import NO_BROWSER, Action, Gap
from tests.support.cassette_bytes import everything_in
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import raw_client, run_cli
from tests.support.model_server import ModelServer, Say
from tests.support.paths import ROOT
from tests.support.shop_site import order_tea, serve_shop
from tests.support.site import Site, redirect, tool


@pytest.fixture
def replay(cassette):
    def run(*arguments, **variables):
        new = cassette.with_name("new.cassette")
        done = run_cli(
            "replay", cassette, "-o", new, "--force", *arguments, cwd=ROOT, env={**os.environ, **variables}
        )
        return done, Trial.open(new) if new.exists() else None

    return run


@pytest.fixture
def ordered(recorded_client):
    """A recording of a shop that has since stopped."""
    with Site() as gone, recorded_client(serve_shop(gone)) as client:
        order_tea(client)


def test_what_was_recorded_in_safe_mode_is_replayed_in_it(site, cassette, replay):
    url = site.page(tool("pay", "await fetch('/pay', {method: 'POST'})"))
    with record(cassette, safe=True) as recorder, raw_client(recorder.cdp_ws_url) as client:
        client.open(url)
        client.call("pay")
    offline, again = replay()
    again.cassette.path.replace(cassette)
    replay("--url", site.url)
    assert (offline.returncode, [hit.method for hit in site.hits if hit.path in ("/", "/pay")]) == (
        0,
        ["GET"] * 2,
    )


def test_calls_against_todays_site_carry_its_new_ids(ordered, site, replay):
    serve_shop(site)
    run, new = replay("--url", site.url)
    assert run.returncode == 0, run.stdout + run.stderr
    assert new.calls[1].input["orderId"] == new.calls[0].output["orderId"]
    assert new.calls[1].output == {"item": "tea"}


def test_a_site_that_has_changed_is_shown(ordered, site, replay):
    serve_shop(site)
    del site.routes["/api/status"]
    run, _ = replay("--url", f"{site.url}/shop")
    assert run.returncode == 1
    assert 'status: output.item is "tea" in A and absent in B' in run.stdout


def test_a_site_that_is_gone_is_served_from_the_recording(ordered, cassette, replay):
    run, new = replay()
    assert run.returncode == 0, run.stdout + run.stderr
    assert [call.output for call in new.calls] == [call.output for call in Trial.open(cassette).calls]
    run, new = replay("--until", "call:1")
    assert (run.returncode, len(new.calls)) == (0, 1), run.stdout


def test_offline_nothing_reaches_the_network_and_what_is_new_is_reported(recorded_client, site, replay):
    body = """
        await fetch('/random/' + crypto.randomUUID().replace(/[^a-z]/g, 'x'), {method: 'POST'}).catch(() => {});
        await new Promise((resolve) => new WebSocket('/socket').onerror = resolve)"""
    with recorded_client(site.page(tool("roam", body))) as client:
        client.call("roam")
    site.hits.clear()
    run, _ = replay()
    assert (run.returncode, site.hits) == (1, [])
    assert f"never recorded: POST {site.url}/random/" in run.stdout


def test_navigation_forms_and_polyfills_are_replayed(recorded_client, site, replay):
    site.page(
        """<form toolname=fill tooldescription=d><input name=who><button></button></form><script>
        navigator.modelContext = { registerTool(tool) { window.old = tool } };
        navigator.modelContext.registerTool({name: "old", description: "d", execute: ({n}) => n + 1})</script>""",
        "/second",
    )
    with recorded_client(site.page(tool("go", "location.href = '/second'; return 'going'"))) as client:
        client.events.clear()
        client.call("go")
        client.event("Page.loadEventFired")
        client.goto(f"{site.url}/second?again")
        client.evaluate("old.execute({n: 1})")
        client.invoke("fill", who="Ada")
    run, new = replay("--url", site.url)
    assert run.returncode == 0, run.stdout + run.stderr
    assert [(call.status, call.output) for call in new.calls] == [
        ("completed", "going"),
        ("completed", 2),
        ("pending", None),
    ]


def test_a_redacted_value_is_named_or_taken_from_a_variable(recorded_client, site, replay):
    with recorded_client(serve_shop(site)) as client:
        order_tea(client, password="made-up-Pass1")
    run, new = replay("--url", site.url)
    assert (run.returncode, new) == (2, None)
    assert "call:1 needs the value of [redacted:1]" in run.stderr
    run, new = replay("--url", site.url, "--value", "1=SHOP", SHOP="other-Pass2")
    assert run.returncode == 0, run.stdout
    assert any(b"other-Pass2" in hit.body for hit in site.hits)
    assert b"other-Pass2" not in everything_in(new.cassette.path)


def test_refusals(recorded_page, site, replay):
    with recorded_page(serve_shop(site)) as page:
        page.click("#help")
    for arguments, cause in [
        (
            ["--url", site.url, "--until", "call:1"],
            "--until takes the id of a step, from action:1 to action:2",
        ),
        (["--url", "https://shop.invalid"], "--allow-remote"),
        (["--url", "localhost:3000"], "is not a whole URL"),
    ]:
        run, new = replay(*arguments)
        assert (run.returncode, new) == (2, None)
        assert cause in run.stderr


@pytest.mark.parametrize(
    ("api", "how"), [("chat", "whole"), ("chat", "stream"), ("responses", "stream"), ("messages", "stream")]
)
def test_the_real_agent_runs_on_the_recorded_replies(site, cassette, replay, api, how):
    async def ask_for_status(request):
        return Say(
            calls=[("status", {"orderId": int(re.search(r'orderId\\": (\d+)', await request.text())[1])})]
        )

    agent = ["--", sys.executable, "-m", "tests.support.agents.model_agent", api, how]
    with (
        Site() as gone,
        ModelServer(Say(calls=[("order", {"item": "tea"})]), ask_for_status, "Ordered.") as model,
    ):
        variables = {
            **os.environ,
            **model.environment,
            "OPENAI_API_KEY": "unused",
            "ANTHROPIC_API_KEY": "unused",
        }
        recorded = run_cli(
            "record", "-o", cassette, "--url", serve_shop(gone), *agent, "Order tea", cwd=ROOT, env=variables
        )
        assert recorded.stdout == "Ordered.\n", recorded.stderr
    serve_shop(site)
    run, new = replay("--url", site.url, *agent, "Order tea")
    assert run.returncode == 0, run.stdout + run.stderr
    assert (new.calls[1].output, new.answer) == ({"item": "tea"}, "Ordered.")
    if how == "whole":
        run, new = replay("--url", site.url, *agent, "Order coffee")
        assert (run.returncode, new.calls) == (1, [])
        assert (
            'no longer matches model:1: request.messages[0].content is "Order tea" in A and "Order coffee"'
            in run.stdout
        )


def test_offline_with_a_cookie_an_unread_response_and_a_secret_in_a_url(recorded_client, site, replay):
    site["/go"] = lambda _: web.Response(status=302, headers={"Location": "/", "Set-Cookie": "seen=1"})
    body = "await fetch('/log', {method: 'POST'}); return (await fetch('/q?token=' + input.password)).json()"
    site.page(tool("ask", body))
    with recorded_client(f"{site.url}/go") as client:
        client.call("ask", password="made-up-Pass1")
    run, new = replay("--value", "1=SHOP", "--value", "2=SHOP", SHOP="other-Pass2")
    assert (run.returncode, new.calls[0].output) == (0, {"ok": True}), run.stdout


def test_a_request_that_was_never_recorded_is_named_without_its_secret(recorded_client, site, replay):
    body = "if (input.password.startsWith('other')) await fetch('/new?p=' + input.password)"
    with recorded_client(site.page(tool("ask", body))) as client:
        client.call("ask", password="made-up-Pass1")
    run, _ = replay("--value", "1=SHOP", SHOP="other-Pass2")
    assert f"never recorded: GET {site.url}/new?p=[redacted:" in run.stdout
    assert "Pass2" not in run.stdout + run.stderr


def test_a_first_page_that_redirected_is_still_moved_to_the_given_site(recorded_client, site, replay):
    with Site() as old:
        old["/go"] = redirect(f"{old.other_site}/shop")
        serve_shop(old)
        with recorded_client(f"{old.url}/go") as client:
            order_tea(client)
        old.hits.clear()
        site["/go"] = redirect("/shop")
        serve_shop(site)
        _, new = replay("--url", site.url)
        assert (old.hits, new.calls[1].output) == ([], {"item": "tea"})


def test_a_recorded_move_to_a_remote_site_needs_the_flag(cassette, site, replay):
    move = Action(number=1, kind="navigate", target="https://shop.invalid/pay")
    CassetteBuilder(cassette, url=site.url).call("look").add(move).call("pay").end()
    run, new = replay("--url", site.url)
    assert (run.returncode, new) == (2, None)
    assert "shop.invalid is not on this machine" in run.stderr


def test_a_cassette_with_no_site_or_no_call_says_why(cassette, replay):
    CassetteBuilder(cassette).add(Gap(subjects=["dom"], reason=NO_BROWSER, cause="no_browser")).call(
        "look"
    ).end()
    assert "ran without a browser" in replay()[0].stderr
    CassetteBuilder(cassette).cut_off()
    assert "cut off" in replay()[0].stderr


def test_no_tool_is_called_where_a_redirect_leaves_this_machine(ordered, cassette, site, tmp_path):
    # The name `localhost` stands in for another machine.
    program = (
        "import runpy; from cdprecorder.cli import sites; sites.is_loopback = '127.0.0.1'.__eq__; "
        "runpy.run_module('cdprecorder', run_name='__main__')"
    )
    serve_shop(site)
    site["/away"] = redirect(f"{site.other_site}/shop")
    command = [sys.executable, "-c", program, "replay", cassette, "--url", f"{site.url}/away"]
    run = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=120)
    assert run.returncode == 2
    assert "localhost is not on this machine" in run.stderr
    assert "POST" not in [hit.method for hit in site.hits]

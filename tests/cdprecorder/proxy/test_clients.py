"""Real clients, run as programs, whose only change is to read CDP_URL."""

import json
import sys

import pytest

from cdprecorder import Trial
from tests.support.clients import run_cli
from tests.support.node import needs_node
from tests.support.paths import AGENTS
from tests.support.site import tool

PAGE = (
    "<input id=note><button id=save onclick='out.textContent = note.value'>Save it</button><p id=out></p>"
    + tool("add", "await fetch('/sum', {method: 'POST', body: 'a+b'}); return {sum: input.a + input.b}")
    + tool("other", "return 1")
)


@pytest.mark.parametrize(
    "agent",
    [
        pytest.param([sys.executable, AGENTS / "playwright_agent.py"], id="playwright"),
        pytest.param(
            ["node", AGENTS / "puppeteer_agent.mjs", "puppeteer-old"], id="puppeteer-26.1", marks=needs_node
        ),
        pytest.param(
            ["node", AGENTS / "puppeteer_agent.mjs", "puppeteer-new"], id="puppeteer-26.3", marks=needs_node
        ),
    ],
)
def test_each_client_works_and_gives_the_same_recording(agent, site, cassette):
    url = site.page(PAGE)
    run = run_cli("record", "-o", cassette, "--", *agent, url)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == {"tools": ["add", "other"], "output": {"sum": 5}}

    trial = Trial.open(cassette)
    assert (trial.ended.reason, trial.gaps()) == ("finished", [])
    [call] = trial.calls
    assert (call.name, call.input, call.status, call.output) == (
        "add",
        {"a": 2, "b": 3},
        "completed",
        {"sum": 5},
    )
    [effect] = trial.effects_of(call)
    assert (effect.operation, effect.target, effect.basis) == ("POST", "/sum", "stack")
    assert trial.body(effect.request.body) == b"a+b"
    assert trial.body(effect.request.response_body) == b'{"ok": true}'
    assert [(action.kind, action.target, action.text) for action in trial.actions] == [
        ("navigate", url, ""),
        ("type", "#note", "thanks"),
        ("click", "#save", "Save it"),
    ]
    assert trial.page().select("#out")[0].text == "thanks"

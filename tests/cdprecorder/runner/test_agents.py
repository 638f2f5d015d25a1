"""The choices of agent, user and tools."""

import json
import sys

import pytest
from aiohttp import web

from tests.support.cassette_bytes import everything_in
from tests.support.clients import run_cli
from tests.support.model_server import ModelServer, Say
from tests.support.ports import DEAD_URL
from tests.support.runs import LISTED, MODEL, suite
from tests.support.site import tool

UNLOCK = "document.modelContext.registerTool({name: 'cart.pay', description: 'd', execute: () => 'paid'}); return 'in'"


@pytest.mark.parametrize("provider", ["openai", "openai-responses", "anthropic"])
def test_tools_are_listed_afresh_at_each_step(run, model, site, provider):
    async def pay(request):
        offered = (each.get("function", each)["name"] for each in (await request.json())["tools"])
        return Say(calls=[(next(name for name in offered if "pay" in name), {})])

    model.will(Say(calls=[("login", {})]), pay, "Paid.")
    checks = {"calls": [{"name": "login"}, {"name": "cart.pay", "output": "paid"}]}, {"answer": "Paid."}
    key = ["--api-key-env", "MINE", "--seed", "7"]
    done = run(
        suite(*checks, url=site.page(tool("login", UNLOCK))),
        "--model",
        f"{provider}:scripted",
        *key,
        MINE="made-up-key1",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    [trial] = run.trials
    assert ([len(request["tools"]) for request in model.requests], trial.tokens, trial.gaps()) == (
        [1, 2, 2],
        54,
        [],
    )
    provenance = trial.cassette.started.provenance
    assert (provenance["seed"], provenance["model"], len(provenance["case_hash"])) == (
        7,
        f"{provider}:scripted",
        16,
    )
    assert "made-up-key1" in str(model.hits[0].headers)
    assert b"made-up-key1" not in everything_in(trial.cassette.path)
    run_cli("grade", "suite.json", "runs", "-o", "again.json", cwd=run.folder)
    assert json.loads((run.folder / "again.json").read_text())["trials"] == run.report["trials"]


def test_bad_calls_are_recorded_and_told_to_the_model(run, model, site):
    broken = {"id": "1", "type": "function", "function": {"name": "big", "arguments": '{"cut'}}
    model.will(
        web.json_response({"choices": [{"message": {"role": "assistant", "tool_calls": [broken]}}]}),
        Say(calls=[("absent", {}), ("big", {})]),
    )
    run(
        suite({"called": "big"}, url=site.page(tool("big", "confirm('Sure?'); return 'x'.repeat(30000)"))),
        *MODEL,
    )
    [trial] = run.trials
    assert [call.error for call in trial.calls] == [
        "the arguments are not a JSON object",
        "Tool not found",
        None,
    ]
    told = model.requests[-1]["messages"][-1]["content"]
    assert (
        told.endswith("[cut: 10000 more characters; the limit is 20000]"),
        len(trial.calls[2].output),
    ) == (True, 30000)


def test_an_outage_is_an_error_and_not_the_agents_failure(run, model, site):
    model.default = lambda _: web.Response(status=503, headers={"Retry-After": "0"})
    assert run(suite({"calls": [{"name": "a"}]}, url=site.page(tool("a", ""))), *MODEL).returncode == 3
    assert [check["verdict"] for check in run.report["trials"][0]["checks"]] == ["unknown", "error"]


def test_a_simulated_user_sees_neither_tools_nor_criteria(run, model, site):
    model.will(Say(calls=[("add", {"item": "tea"})]), "Added tea. More?", "Fine.")
    case = {
        "id": "one",
        "scenario": "You want tea.",
        "setup": [{"name": "add", "input": {"item": "set-up-item"}}],
    }
    case["checks"] = [{"calls": [{"name": "add", "input": {"item": "tea"}}]}]
    with ModelServer("Tea please", "No thanks", "Bye [[END_CONVERSATION]]") as user:
        own = ["--user-model", "openai:person", "--user-base-url", f"{user.url}/v1"]
        done = run({"url": site.page(tool("add", "return 'tool-result'")), "cases": [case]}, *MODEL, *own)
    assert done.returncode == 0, done.stdout
    assert "Added tea. More?" in str(user.requests[1])
    assert not any(word in str(user.requests) for word in ("tool-result", "set-up-item", "'tools'"))
    assert not any(word in str(model.requests) for word in ("You want tea", "set-up-item"))
    [trial] = run.trials
    assert [call.setup for call in trial.calls] == [True, False]
    assert [each.text for each in trial.conversation if each.role == "user"] == [
        "Tea please",
        "No thanks",
        "Bye",
    ]


def test_mock_tools_need_no_browser_and_context_is_not_graded(run, model):
    evals = [
        {
            "messages": [
                {"role": "user", "type": "message", "content": "Earlier"},
                {"role": "model", "type": "functioncall", "name": "find", "arguments": {"q": "old"}},
                {
                    "role": "user",
                    "type": "functionresponse",
                    "name": "find",
                    "response": {"result": "old-result"},
                },
                {"role": "user", "type": "message", "content": "Again"},
            ],
            "expectedCall": [{"functionName": "find", "mockOutput": {"n": 1}, "result": {"n": 1}}],
        }
    ]
    run.write("schema.json", {"tools": [{"name": "find", "description": "Finds", "inputSchema": None}]})
    model.will(Say(calls=[("find", {})]))
    arguments = ["run", run.write("evals.json", evals), "--tools", "schema.json", *MODEL]
    done = run_cli(*arguments, cwd=run.folder, env={**run.env, "CDPRECORDER_BROWSER": "missing"})
    assert done.returncode == 0, done.stdout + done.stderr
    roles = [message["role"] for message in model.requests[0]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "user"]
    assert model.requests[1]["messages"][-1]["content"] == '{"n": 1}'


def test_effects_are_unknown_without_a_browser(run, model):
    listed = suite({"called": "a"}, {"no_effect": {"mutating": True}}, url=DEAD_URL)
    model.will(Say(calls=[("a", {})]))
    run(listed | LISTED, *MODEL)
    assert [check["verdict"] for check in run.report["trials"][0]["checks"]] == ["pass", "unknown"]


def test_smoke_makes_inputs_that_fit_and_fails_on_a_failing_tool(run, site):
    given = {
        "name": {"$pattern": "^Bob.*Smith$"},
        "n": {"$gt": 5},
        "date": {"$type": "string"},
        "tags": [{"$contains": "x"}],
    }
    cases = [
        {
            "id": "good",
            "checks": [{"calls": [{"name": "a", "input": given}, {"name": "b", "optional": True}]}],
        },
        {"id": "bad", "checks": [{"calls": [{"name": "b"}]}]},
        {"id": "empty", "checks": [{"calls": []}]},
    ]
    done = run(
        {"url": site.page(tool("a", "return 1") + tool("b", "return {success: false}")), "cases": cases},
        "--smoke",
    )
    assert (done.returncode, run.verdicts) == (1, ["pass", "fail"])
    assert (
        run.trials[1].calls[0].input | {"name": "Bob Smith", "n": 6, "tags": ["x"]}
        == run.trials[1].calls[0].input
    )


PROGRAM = """
    import os, sys
    from tests.support.clients import raw_client
    with raw_client(os.environ["CDP_WS_URL"]) as client:
        [tab] = [each for each in client.send("Target.getTargets")["targetInfos"] if each["type"] == "page"]
        client.attach(tab["targetId"])
        client.send("WebMCP.enable")
        assert tab["url"] == os.environ["CDPRECORDER_URL"]
        while sys.argv[1] == "loop":
            client.call("echo")
        client.call("echo", text=sys.argv[1])
        print("chatter")
        sys.exit(sys.argv[1] == "crash")
"""


def test_the_users_own_program_side_by_side(run, site):
    prompts = ["say {url} $(x)", "two", "crash", "loop"]
    cases = [
        {"id": f"c{n}", "user": text, "checks": [{"calls": [{"name": "echo", "input": {"text": text}}]}]}
        for n, text in enumerate(prompts)
    ]
    url = site.page(
        tool(
            "echo",
            "await fetch('/' + (input.text ?? '').slice(0, 3)); return localStorage.length + (localStorage.a = 1)",
        )
    )
    done = run(
        {"url": url, "cases": cases},
        "--jobs",
        "4",
        "--",
        sys.executable,
        run.write("agent.py", PROGRAM),
        "{prompt}",
    )
    assert run.verdicts == ["pass", "pass", "error", "fail"], done.stdout + done.stderr
    assert "chatter" not in done.stdout
    assert [trial.calls[0].output for trial in run.trials] == [1] * 4
    assert [[each.url[-3:] for each in trial.requests[1:]] for trial in run.trials[:3]] == [
        ["say"],
        ["two"],
        ["cra"],
    ]
    assert run.trials[3].ended.detail == "calls (32)"


def test_a_prompt_needs_no_suite(run, model, site):
    model.will(Say(calls=[("a", {})]), "All done")
    done = run_cli(
        "run", "--url", site.page(tool("a", "")), "--prompt", "Go", *MODEL, cwd=run.folder, env=run.env
    )
    assert (done.returncode, "assistant: All done" in done.stdout) == (0, True), done.stderr
    assert len(list(run.folder.glob("runs/*/*.cassette"))) == 1

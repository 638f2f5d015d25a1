import os

from aiohttp import web

from tests.support.clients import run_cli
from tests.support.model_server import ModelServer, Say


def doctor(*arguments, **variables):
    run = run_cli("doctor", *arguments, env={**os.environ, **variables})
    return run.returncode, {line.split()[1]: line for line in run.stdout.splitlines()}


def test_all_is_well_and_no_key_is_shown():
    token = {"ANTHROPIC_API_KEY": "", "ANTHROPIC_AUTH_TOKEN": "made-up-key-2", "OPENAI_ORG_ID": "org-1"}
    with ModelServer(Say(calls=[("ping", {})])) as model:
        code, lines = doctor(
            "--model",
            "openai:a",
            OPENAI_API_KEY="made-up-key",
            GEMINI_API_KEY="",
            **model.environment | {"GOOGLE_GEMINI_BASE_URL": ""},
            **token,
        )
    assert (code, len(model.hits)) == (0, 2)
    assert model.requests[1]["messages"][-1] == {
        "role": "tool",
        "tool_call_id": "call_1_0",
        "content": "pong",
    }
    assert [len(request["tools"]) for request in model.requests] == [1, 2]
    assert [lines[subject].split()[0] for subject in ("browser", "WebMCP", "openai", "openai:a")] == [
        "ok"
    ] * 4
    assert "set GOOGLE_API_KEY or GEMINI_API_KEY" in lines["google"]
    assert "with the key in ANTHROPIC_AUTH_TOKEN" in lines["anthropic"]
    assert "with the key in OPENAI_API_KEY and OPENAI_ORG_ID" in lines["openai"]
    assert "made-up-key" not in str(lines)


def test_each_problem_comes_with_its_fix():
    with ModelServer(web.Response(status=401)) as model:
        variables = model.environment | {"ANTHROPIC_BASE_URL": "localhost:1"}
        code, lines = doctor("--browser-arg=--disable-features=WebMCP", "--model", "openai:a", **variables)
    assert code == 1
    assert "install version 156 or later" in lines["WebMCP"]
    assert lines["anthropic"].endswith("check ANTHROPIC_BASE_URL")
    assert lines["openai:a"].endswith("check OPENAI_API_KEY")
    assert "does not exist" in doctor("--browser", "no-such-browser")[1]["browser"]

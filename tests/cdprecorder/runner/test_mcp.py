import subprocess
import sys

import pytest
from aiohttp import web

from tests.support.clients import free_port, is_listening, until
from tests.support.model_server import Say
from tests.support.paths import AGENTS
from tests.support.runs import suite

SERVER = [sys.executable, str(AGENTS / "paged_mcp_server.py")]


def smoke(run, tools, output):
    cases = [{"id": "one", "checks": [{"calls": [{"name": "tool2", "output": output}]}]}]
    return run({"tools": tools, "cases": cases}, "--smoke")


@pytest.mark.parametrize(("execute", "output"), [(False, {}), (True, "ran tool2")])
def test_every_page_is_listed_and_tools_run_only_when_the_suite_says_so(run, execute, output):
    assert smoke(run, {"mcp_command": SERVER, "execute": execute}, output).returncode == 0, run.done.stdout
    assert [tool.name for tool in run.trials[0].tools] == ["tool0", "tool1", "tool2"]
    assert (run.folder / "really-called").exists() == execute


def test_streamable_http(run):
    port = free_port()
    with subprocess.Popen([*SERVER, str(port)], cwd=run.folder) as server:
        try:
            until(lambda: is_listening(port))
            done = smoke(run, {"mcp_url": f"http://127.0.0.1:{port}/mcp", "execute": True}, "ran tool2")
        finally:
            server.terminate()
    assert done.returncode == 0, done.stdout


def test_a_server_that_does_not_start_is_an_error(run):
    assert smoke(run, {"mcp_command": [sys.executable, "-c", ""]}, {}).returncode == 3
    assert "the MCP server could not be used" in run.done.stdout


def test_new_tools_whole_results_and_failures_reach_the_model(run, model):
    names = ["login", "flights", "close", "count", "refuse"]
    model.will(Say(calls=[(name, {}) for name in names]), Say(calls=[("die", {})]))
    tools = {"mcp_command": [sys.executable, str(AGENTS / "changing_mcp_server.py")], "execute": True}
    run(suite(tools=tools), "--model", "anthropic:scripted")
    assert ["flights" in str(request["tools"]) for request in model.requests] == [False, True]
    told = model.requests[1]["messages"][-1]["content"]
    assert [each["is_error"] for each in told] == [False, False, True, True, True]
    assert told[1]["content"] == 'UA1\nUA2\n{"structuredContent": {"total": "two"}}'
    assert ("already closed" in told[2]["content"], "'two' is not" in told[3]["content"]) == (True, True)
    assert run.trials[0].ended.detail.startswith("the MCP server went away")


def test_a_refusal_over_http_has_its_status(run, site):
    site["/mcp"] = lambda _: web.Response(status=401)
    assert "HTTP 401 Unauthorized" in smoke(run, {"mcp_url": f"{site.url}/mcp"}, {}).stdout

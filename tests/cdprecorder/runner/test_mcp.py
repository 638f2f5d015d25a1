import subprocess
import sys

import pytest

from tests.support.clients import free_port, is_listening, until
from tests.support.paths import AGENTS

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

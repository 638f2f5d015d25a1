"""The project that the manual takes its reader to have: a site, an agent, a suite and some runs."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.clients import run_cli
from tests.support.model_server import ModelServer, Say
from tests.support.site import Site, tool

SEARCH = {"name": "searchFlights", "input": {"to": "London"}}
CASE = {"id": "find-flight", "user": "Find a flight to London.", "checks": [{"calls": [SEARCH]}]}
EVALS = [
    {
        "messages": [{"role": "user", "type": "message", "content": CASE["user"]}],
        "expectedCall": [{"functionName": SEARCH["name"], "arguments": SEARCH["input"]}],
    }
]


async def agent_or_judge(request):
    """A scripted model. As an agent it searches once; as a judge it fails what mentions pressure."""
    asked = await request.json()
    if "tools" in asked:
        history = asked.get("messages") or asked["input"]
        searched = "London" in json.dumps(history[-1]) and len(history) > 2
        return "NW101 fits." if searched else Say(calls=[tuple(SEARCH.values())])
    verdict = "fail" if "pressures" in json.dumps(asked) else "pass"
    return json.dumps({"reasoning": "Scripted.", "evidence": ["call:1"], "verdict": verdict})


@pytest.fixture(scope="session")
def flight_site():
    schema = {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]}
    body = "await fetch('/api/flights'); total.textContent = '€189'; return {flight: 'NW101', ...input}"
    search = tool("searchFlights", body, inputSchema=schema, annotations={"readOnlyHint": True})
    with Site() as site:
        site.page(f"<p id=total></p>{search}")
        yield site.url


@pytest.fixture(scope="session")
def model():
    with ModelServer(default=agent_or_judge) as server:
        yield server


@pytest.fixture(scope="session")
def saved_project(tmp_path_factory, flight_site):
    folder = tmp_path_factory.mktemp("project")
    shutil.copy(Path(__file__).with_name("agent.py"), folder)
    (folder / "suite.yaml").write_text(json.dumps({"url": flight_site, "cases": [CASE]}))
    (folder / "evals.json").write_text(json.dumps(EVALS))
    options = ["--url", flight_site, "--case", CASE["id"], "--tag", "model=large"]
    recorded = run_cli("record", "-o", "run.cassette", *options, "--", sys.executable, "agent.py", cwd=folder)
    assert recorded.returncode == 0, recorded.stderr
    for runs in ("runs", "main-runs", "good-runs", "new-runs"):
        (folder / runs).mkdir()
        shutil.copy(folder / "run.cassette", folder / runs / "a.cassette")
    for name in ("good", "failed"):
        shutil.copy(folder / "run.cassette", folder / f"{name}.cassette")
    for report in ("report.json", "baseline.json"):
        assert run_cli("grade", "suite.yaml", "runs", "-o", report, cwd=folder).returncode == 0
    return folder


@pytest.fixture
def project(saved_project, flight_site, model, tmp_path, monkeypatch):
    folder = shutil.copytree(saved_project, tmp_path / "project")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    keys = dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), "made-up-key")
    # `true` stands for the reader's own browser, which `view` opens.
    for name, value in (model.environment | keys | {"FLIGHT_SITE": flight_site, "BROWSER": "true"}).items():
        monkeypatch.setenv(name, value)
    return folder

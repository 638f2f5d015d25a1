"""Effectprint's published audit of the `explainer` demo, from GoogleChromeLabs/webmcp-tools."""

import os
from pathlib import Path

import pytest
from aiohttp import web

from cdprecorder import Trial
from tests.support.audited_site import by_tool
from tests.support.clients import run_cli
from tests.support.paths import SAMPLES

CONTRACT = SAMPLES / "effectprint/explainer.effectprint.json"
DEMOS = Path(os.environ.get("WEBMCP_DEMOS", ""))


@pytest.mark.skipif(not CONTRACT.exists(), reason="needs Effectprint's contract")
@pytest.mark.skipif(not (DEMOS / "explainer").is_dir(), reason="needs the demos' folder in WEBMCP_DEMOS")
def test_the_explainer_gets_the_published_verdict_and_targets(site, tmp_path):
    for file in (file for name in ("explainer", "shared") for file in (DEMOS / name).glob("*.*")):
        site[f"/{file.relative_to(DEMOS)}"] = lambda _, file=file: web.FileResponse(file)
    url = f"{site.url}/explainer/index.html"
    done = run_cli("audit", url, "-c", str(CONTRACT), "--cassettes=out", "-o", "report.json", cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    verdicts = {name: check["verdict"] for name, check in by_tool(tmp_path / "report.json").items()}
    assert verdicts == {None: "pass", "getAvailability": "pass"}
    trial = Trial.open(next((tmp_path / "out").glob("getavailability*")))
    assert {(each.operation, each.target) for each in trial.effects_of(trial.calls[0])} == {
        ("dom.mutate", target) for target in ("li.tool-item.is-called", "#tool-call", "#tool-call-code")
    }

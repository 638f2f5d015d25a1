"""Re-grading stored trials as a whole process, and start-up, beside Inspect AI."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import cdprecorder
from tests.benchmarks.harness import CDPRECORDER, compare, peer, seconds_to_run, timed
from tests.benchmarks.shop import serve_shop
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.clients import raw_client
from tests.support.site import Site

TRIALS = 1000
TASK = Path(__file__).with_name("inspect_task.py")
CALLS = {"calls": [{"name": "search", "input": {"query": f"thing{number}"}} for number in range(10)]}
DOM = [{"dom": {"selector": "#results li", "count": 10}}, {"dom": {"selector": "#count", "text": "0"}}]


def record_trial(path):
    """A real recording: ten calls on a page of 2,000 elements."""
    browser = cdprecorder.BrowserOptions(args=[LOOPBACK_ONLY])
    with (
        Site() as site,
        cdprecorder.record(path, browser=browser) as recorder,
        raw_client(recorder.cdp_ws_url) as client,
    ):
        client.open(serve_shop(site, 2_000))
        for call in CALLS["calls"]:
            client.call(call["name"], **call["input"])


def copies(cassette, folder, count):
    folder.mkdir()
    for number in range(count):
        shutil.copy(cassette, folder / f"{number}.cassette")
    return folder


def write_suite(path, *checks):
    path.write_text(json.dumps({"cases": [{"id": "search", "checks": checks}]}))
    return path


def main():
    tools = peer("inspect", "inspect-ai")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        record_trial(one := folder / "one.cassette")
        many = copies(one, folder / "many", TRIALS)
        calls, with_dom = (
            write_suite(folder / "calls.json", CALLS),
            write_suite(folder / "dom.json", CALLS, *DOM),
        )
        isolated = {"cwd": folder, "env": {**os.environ, "XDG_DATA_HOME": name}}
        seconds_to_run(tools / "python", TASK, str(TRIALS), folder / "logs", **isolated)
        [log] = (folder / "logs").glob("*.eval")

        rescore = ["score", log, "--scorer", f"{TASK}@right_calls", "--action", "overwrite", "--overwrite"]
        scoring = timed(tools / "inspect", *rescore, "--display", "none", **isolated)
        for work, suite, target in (
            ("10 calls", calls, 1 / 10),
            ("10 calls and DOM checks", with_dom, 1 / 3),
        ):
            ours = timed(CDPRECORDER, "grade", suite, many, "-o", folder / "report.json")
            compare(f"Re-grading {TRIALS:,} trials of {work}", ours, scoring, "inspect score", target)

        starting = timed(tools / "inspect", "--version", runs=9, **isolated)
        for arguments in (["--help"], ["show", one], ["grade", calls, one]):
            compare(
                f"`{arguments[0]}`",
                timed(CDPRECORDER, *arguments, runs=9),
                starting,
                "inspect --version",
                1 / 10,
            )

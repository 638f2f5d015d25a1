"""Re-grading stored trials as a whole process, and start-up, beside Inspect AI."""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import cdprecorder
from tests.benchmarks.harness import CDPRECORDER, compare, peer, report, seconds_to_run, timed
from tests.benchmarks.shop import serve_shop
from tests.benchmarks.stockroom import serve_stockroom
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.clients import raw_client
from tests.support.site import Site

TRIALS, RECORDINGS, SHOP_RECORDINGS = 1000, 20, 5
AGENT = [sys.executable, Path(__file__).with_name("stockroom_agent.py")]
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


def record_stockroom(folder):
    """Distinct recordings of an agent that clicks, and Playwright's trace of one more run."""
    runs, trace = folder / "runs", folder / "trace.zip"
    with Site() as site, RunningBrowser(LOOPBACK_ONLY) as browser:
        agent, env = [*AGENT, serve_stockroom(site)], {**os.environ, "STOCK_PASSWORD": "made-up-Pass1"}
        for number in range(RECORDINGS):
            cassette = runs / f"{number}.cassette"
            seconds_to_run(
                CDPRECORDER, "record", "-o", cassette, "--attach", browser.url, "--", *agent, env=env
            )
        seconds_to_run(*agent, env={**env, "CDP_URL": browser.url, "TRACE": str(trace)})
    return runs, trace


def packed(runs):
    seconds_to_run(CDPRECORDER, "pack", runs, "-o", pack := runs.with_suffix(".cassettes"))
    return pack


def linked(files, folder, times):
    """Each link is opened and graded afresh. Recording every trial would take most of an hour."""
    folder.mkdir()
    links = {folder / f"{turn}-{file.name}": file for turn in range(times) for file in files}
    for link, file in links.items():
        link.hardlink_to(file)
    return list(links)


def report_size(pack, trace):
    ours, theirs = pack.stat().st_size, RECORDINGS * trace.stat().st_size
    peers = f"{RECORDINGS} times a trace.zip, {theirs:,} bytes"
    report(f"A pack of {RECORDINGS} runs of an application", f"{ours:,} bytes", peers, ours / theirs, 1 / 2)


def application_workloads(folder):
    runs, trace = record_stockroom(folder)
    suite, pack, turns = folder / "baseline.yaml", packed(runs), TRIALS // RECORDINGS
    report_size(pack, trace)
    seconds_to_run(CDPRECORDER, "baseline", runs, "-o", suite)
    linked(sorted(runs.glob("*.cassette")), files := folder / "files", turns)
    return [
        ("an application with its baseline, from files", [suite, files], 1 / 5),
        (
            "an application with its baseline, from packs",
            [suite, *linked([pack], folder / "packs", turns)],
            1 / 5,
        ),
    ]


def main():
    tools = peer("inspect", "inspect-ai")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shops = [folder / f"shop{number}.cassette" for number in range(SHOP_RECORDINGS)]
        for cassette in shops:
            record_trial(cassette)
        linked(shops, many := folder / "many", TRIALS // SHOP_RECORDINGS)
        calls = write_suite(folder / "calls.json", CALLS)
        workloads = [
            *application_workloads(folder),
            ("10 calls", [calls, many], 1 / 20),
            ("10 calls and DOM checks", [write_suite(folder / "dom.json", CALLS, *DOM), many], 1 / 3),
        ]
        isolated = {"cwd": folder, "env": {**os.environ, "XDG_DATA_HOME": name}}
        seconds_to_run(tools / "python", TASK, str(TRIALS), folder / "logs", **isolated)
        [log] = (folder / "logs").glob("*.eval")

        rescore = ["score", log, "--scorer", f"{TASK}@right_calls", "--action", "overwrite", "--overwrite"]
        scoring = timed(tools / "inspect", *rescore, "--display", "none", **isolated)
        for work, arguments, target in workloads:
            ours = timed(CDPRECORDER, "grade", *arguments, "-o", graded := folder / "report.json")
            assert len(json.loads(graded.read_bytes())["trials"]) == TRIALS
            compare(f"Re-grading {TRIALS:,} trials of {work}", ours, scoring, "inspect score", target)

        starting = timed(tools / "inspect", "--version", runs=9, **isolated)
        for arguments in (["--help"], ["show", shops[0]], ["grade", calls, shops[0]]):
            compare(
                f"`{arguments[0]}`",
                timed(CDPRECORDER, *arguments, runs=9),
                starting,
                "inspect --version",
                1 / 10,
            )

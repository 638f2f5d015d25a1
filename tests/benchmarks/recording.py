"""What recording adds to a Playwright agent, in time and bytes, beside Playwright's own tracing."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cdprecorder import Trial
from tests.benchmarks.harness import CDPRECORDER, compare, report, spread
from tests.benchmarks.shop import serve_shop
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.site import Site

AGENT = [sys.executable, Path(__file__).with_name("shop_agent.py")]
RUNS = int(os.environ.get("RUNS", 15))


def main():
    with Site() as site, RunningBrowser(LOOPBACK_ONLY) as browser, tempfile.TemporaryDirectory() as folder:
        for elements in (2_000, 10_000):
            measure(serve_shop(site, elements), elements, browser, Path(folder))


def measure(url, elements, browser, folder):
    trace, cassette = folder / "trace.zip", folder / "run.cassette"
    commands = {
        "bare": [*AGENT, url],
        "traced": [*AGENT, url, trace],
        "recorded": [
            CDPRECORDER,
            "record",
            "-o",
            cassette,
            "--force",
            "--attach",
            browser.url,
            "--",
            *AGENT,
            url,
        ],
    }
    times = {mode: [] for mode in commands}
    for _ in range(RUNS + 1):
        for mode, command in commands.items():
            run = subprocess.run(
                command, env={**os.environ, "CDP_URL": browser.url}, capture_output=True, check=True
            )
            times[mode].append(float(run.stdout))
    trial = Trial.open(cassette)
    assert (len(trial.calls), trial.gaps(), trial.page().select("#count")[0].text) == (40, [], "20")

    bare = times["bare"][1:]  # the first run warms the browser up
    ours, theirs = (
        [each - base for each, base in zip(times[mode][1:], bare, strict=True)]
        for mode in ("recorded", "traced")
    )
    work = f"Time added to {spread(bare, 'ms', 1000)} of agent work, {elements:,} elements"
    compare(work, ours, theirs, "Playwright tracing", 1 / 5, "ms", 1000, digits=0)
    sizes = cassette.stat().st_size, trace.stat().st_size
    report(
        "Size of that recording",
        f"{sizes[0]:,} bytes",
        f"trace.zip, {sizes[1]:,} bytes",
        sizes[0] / sizes[1],
        1 / 2,
    )

"""What recording adds to a Playwright agent, in time and bytes, beside Playwright's own tracing."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from cdprecorder import Trial
from tests.benchmarks.harness import CDPRECORDER, compare, report, spread
from tests.benchmarks.shop import serve_shop
from tests.benchmarks.stockroom import serve_stockroom
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.site import Site

RUNS = int(os.environ.get("RUNS", 15))


def agent(name, url):
    return [sys.executable, Path(__file__).with_name(f"{name}_agent.py"), url]


def main():
    with Site() as site, RunningBrowser(LOOPBACK_ONLY) as browser, tempfile.TemporaryDirectory() as folder:
        trace, cassette = Path(folder, "trace.zip"), Path(folder, "run.cassette")

        def measure(work, command, target):
            """Returns the last trial."""
            record = [CDPRECORDER, "record", "-o", cassette, "--force", "--attach", browser.url, "--"]
            env = {**os.environ, "CDP_URL": browser.url, "STOCK_PASSWORD": "made-up-Pass1"}
            modes = (command, env), (command, {**env, "TRACE": str(trace)}), ([*record, *command], env)
            rounds = [[own_seconds(*mode) for mode in modes] for _ in range(RUNS + 1)]
            del rounds[0]  # it warms the browser up
            theirs, ours = ([each[mode] - each[0] for each in rounds] for mode in (1, 2))
            work = f"Time added to {spread([each[0] for each in rounds], 'ms', 1000)} of agent work, {work}"
            compare(work, ours, theirs, "Playwright tracing", target, "ms", 1000, digits=0)
            return Trial.open(cassette)

        trial = measure("an application", agent("stockroom", serve_stockroom(site)), 1 / 3)
        assert trial.page().select("#notice")[0].text == "Saved Part 45"

        for elements in (2_000, 10_000):
            trial = measure(f"{elements:,} elements", agent("shop", serve_shop(site, elements)), 1 / 5)
            assert (len(trial.calls), trial.gaps(), trial.page().select("#count")[0].text) == (40, [], "20")
            size, peer = cassette.stat().st_size, trace.stat().st_size
            report(
                "Size of that recording", f"{size:,} bytes", f"trace.zip, {peer:,} bytes", size / peer, 1 / 2
            )


def own_seconds(command, env):
    """By the agent's clock."""
    return float(subprocess.run(command, env=env, capture_output=True, check=True).stdout)

"""A replay, as a whole command, beside the run that it repeats."""

import os
import sys
import tempfile
from pathlib import Path

from cdprecorder.browser.finder import find_browser
from tests.benchmarks.harness import CDPRECORDER, compare, seconds_to_run, timed
from tests.benchmarks.stockroom import serve_stockroom
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.site import Site

AGENT = [sys.executable, Path(__file__).with_name("stockroom_agent.py")]


def main():
    with Site() as site, tempfile.TemporaryDirectory() as folder:
        url = serve_stockroom(site)
        variables = {"STOCK_PASSWORD": "made-up-Pass1", "BROWSER": find_browser(), "RULES": LOOPBACK_ONLY}
        there = {"cwd": folder, "env": {**os.environ, **variables}}
        browser = f"--browser-arg={LOOPBACK_ONLY}"

        def record(name, thinking):
            command = CDPRECORDER, "record", "-o", name, "--force", browser, "--", *AGENT, url, thinking
            return seconds_to_run(*command, **there)

        record("noise.cassette", "0.1")
        peers = {
            "scripted.cassette": [
                (timed(*AGENT, url, **there), "the script, unrecorded", 1),
                ([record("scripted.cassette", "0") for _ in range(3)], "the recorded run", 1),
            ],
            "thinking.cassette": [([record("thinking.cassette", "2")], "the recorded run", 1 / 2)],
        }
        for cassette, beside in peers.items():
            for where, options in (("against the site", ["--url", url]), ("with no site", [])):
                options += ["-o", "again.cassette", "--force", "--noise", "noise.cassette", browser]
                ours = timed(CDPRECORDER, "replay", cassette, *options, **there)
                for theirs, name, target in beside:
                    compare(
                        f"Replaying 16 steps of a {Path(cassette).stem} agent {where}",
                        ours,
                        theirs,
                        name,
                        target,
                    )

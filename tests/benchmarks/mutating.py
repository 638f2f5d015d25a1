"""Grading 200 mutants of a run, beside recording that run once."""

import os
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from cdprecorder import load_suite
from replay.grading.trial import grade_trial
from replay.mutation.faults import faults_of
from replay.mutation.good_runs import good_runs
from replay.mutation.mutant import Mutant
from tests.benchmarks.harness import CDPRECORDER, compare, seconds_to_run
from tests.benchmarks.stockroom import serve_stockroom
from tests.support.browsers import LOOPBACK_ONLY
from tests.support.site import Site

AGENT = [sys.executable, Path(__file__).with_name("stockroom_agent.py")]


def seconds_for_200(suite_file, cassette):
    """From the files. Each mutant is made anew and gets every check, though `mutate` stops at the first failure."""
    start = time.perf_counter()
    suite = load_suite(suite_file)
    (original,) = good_runs(suite, [cassette], None, judged=False)["task"]
    for mutant in islice(cycle(each for each in faults_of(original) if isinstance(each, Mutant)), 200):
        grade_trial(suite, suite.cases[0], mutant.trial())
    return time.perf_counter() - start


def main():
    with Site() as site, tempfile.TemporaryDirectory() as name:
        url, folder = serve_stockroom(site), Path(name)
        variables = {**os.environ, "STOCK_PASSWORD": "made-up-Pass1"}
        runs = [folder / f"{number}.cassette" for number in range(3)]
        browser = f"--browser-arg={LOOPBACK_ONLY}"
        theirs = [
            seconds_to_run(CDPRECORDER, "record", "-o", run, browser, "--", *AGENT, url, env=variables)
            for run in runs
        ]
        seconds_to_run(CDPRECORDER, "baseline", *runs, "-o", folder / "suite.yaml")
        ours = [seconds_for_200(folder / "suite.yaml", run) for run in runs]
        compare("Making and grading 200 mutants", ours, theirs, "one recording of a scripted agent", 1)

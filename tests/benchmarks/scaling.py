"""Whether grading time grows faster than the work, and whether memory grows with it."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

from tests.benchmarks.harness import CDPRECORDER, report
from tests.benchmarks.regrading import CALLS, copies, record_trial, write_suite
from tests.support.cassettes import CassetteBuilder


def measured(*arguments):
    """The best of three runs: its seconds, and its peak memory in MB."""
    runs = []
    for _ in range(3):
        start = time.perf_counter()
        process = subprocess.Popen([CDPRECORDER, *arguments], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == 0
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs)


def compare(work, small, large):
    larger, smaller = (f"{seconds:.2f} s, {memory:.0f} MB" for seconds, memory in (large, small))
    report(work, larger, f"a tenth of the work, {smaller}", large[0] / small[0], 10)


def long_trial(path, calls):
    run = CassetteBuilder(path).page("<p>Hello</p>")
    for number in range(calls):
        run.call("search", {"query": f"thing{number}"}, {"found": number})
    return run.end().cassette.path


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        record_trial(one := folder / "one.cassette")
        suite = write_suite(folder / "suite.json", CALLS)
        folders = (copies(one, folder / str(count), count) for count in (1_000, 10_000))
        compare(
            "Grading 10,000 cassettes",
            *(measured("grade", suite, each, "-o", folder / "r.json") for each in folders),
        )

        checks = {"called": "search"}, {"never_called": "book"}, {"no_effect": {"mutating": True}}
        suite = write_suite(folder / "long.json", *checks, {"dom": {"selector": "p", "text": "Hello"}})
        trials = (long_trial(folder / f"{calls}.cassette", calls) for calls in (5_000, 50_000))
        compare("Grading a cassette of 50,000 calls", *(measured("grade", suite, each) for each in trials))

"""Whether grading time grows faster than the work, and whether memory grows with it."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.harness import CDPRECORDER, report
from tests.benchmarks.regrading import CALLS, copies, record_trial, write_suite
from tests.support.cassettes import CassetteBuilder

# Run from a small process, since a child's peak memory starts at the size of its parent.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def measured(*arguments):
    """The best of three runs: its seconds, and its peak memory in MB."""
    command = [sys.executable, "-c", MEASURE, CDPRECORDER, *arguments]
    return min(tuple(map(float, subprocess.check_output(command).split())) for _ in range(3))


def compare(work, least, small, large):
    """The time of the least work is start-up, which would flatter the ratio."""
    larger, smaller = (f"{seconds:.2f} s, {memory:.0f} MB" for seconds, memory in (large, small))
    report(
        work,
        larger,
        f"a tenth of the work, {smaller}; start-up {least[0]:.2f} s",
        (large[0] - least[0]) / (small[0] - least[0]),
        10,
    )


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
        folders = (copies(one, folder / str(count), count) for count in (1, 1_000, 10_000))
        compare(
            "Grading 10,000 cassettes",
            *(measured("grade", suite, each, "-o", folder / "r.json") for each in folders),
        )

        checks = {"called": "search"}, {"never_called": "book"}, {"no_effect": {"mutating": True}}
        suite = write_suite(folder / "long.json", *checks, {"dom": {"selector": "p", "text": "Hello"}})
        trials = (long_trial(folder / f"{calls}.cassette", calls) for calls in (1, 20_000, 200_000))
        compare("Grading a cassette of 200,000 calls", *(measured("grade", suite, each) for each in trials))

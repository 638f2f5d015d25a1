"""Play generated scenarios in a real browser, and hold each verdict against the server's log.

Exits with 1 on a false pass, if 1% of the harmless runs do not pass, or if 1% of the scenarios are broken.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from tests.oracle.laws import laws_hold
from tests.oracle.scenarios import generate
from tests.oracle.stage import play_all
from tests.oracle.summary import summary


def positive(text):
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def read_options():
    parser = argparse.ArgumentParser(prog="python -m tests.oracle", description=__doc__)
    parser.add_argument("--count", type=positive, default=100, help="how many scenarios (default: 100)")
    parser.add_argument("--seed", type=int, default=1, help="which ones (default: 1)")
    parser.add_argument(
        "--only", type=positive, nargs="+", metavar="NUMBER", help="play just these of the seed"
    )
    parser.add_argument(
        "--keep", type=Path, metavar="DIR", help="keep the cassettes there, as SEED-NUMBER.cassette"
    )
    parser.add_argument(
        "--workers",
        type=positive,
        default=os.cpu_count(),
        help="browsers at once (default: one for each core)",
    )
    return parser.parse_args()


def main():
    options, started = read_options(), time.monotonic()
    scenarios = generate(options.seed, max(options.only or [options.count]))
    if options.only:
        scenarios = [each for each in scenarios if each.number in options.only]
    workers = min(options.workers, len(scenarios))
    with (
        tempfile.TemporaryDirectory() as scratch,
        ProcessPoolExecutor(workers, multiprocessing.get_context("spawn")) as pool,
    ):
        folder = (options.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        shares = pool.map(partial(play_all, folder=folder), [scenarios[n::workers] for n in range(workers)])
        outcomes = sorted((each for share in shares for each in share), key=lambda each: each.scenario.number)
    print(file=sys.stderr)
    print(*summary(outcomes), f"It took {time.monotonic() - started:.0f} s.", sep="\n")
    return 0 if laws_hold(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())

"""Peers' environments, and the printing of results."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
CDPRECORDER = Path(sys.executable).with_name("cdprecorder")


def peer(name, *requirements):
    """The `bin` folder of an environment that holds only this peer."""
    folder = ROOT / ".bench" / name
    if not (folder / "installed").exists():
        print(f"Installing {name}...", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "--quiet", *requirements], check=True)
        (folder / "installed").touch()
    return folder / "bin"


@contextmanager
def recording(cassette, browser, wanted="CDP_WS_URL", **variables):
    """A `record` process that waits for us to be its agent. Yields a variable that it set, and the process."""
    waiting = [sys.executable, "-c", f"import os; print(os.environ['{wanted}'], flush=True); os.read(0, 1)"]
    command = [CDPRECORDER, "record", "-o", cassette, "--force", "--attach", browser.url, "--", *waiting]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, text=True, env={**os.environ, **variables}, **pipes) as recorder:
        yield recorder.stdout.readline().strip(), psutil.Process(recorder.pid)


def peak_megabytes(process):
    """Only Linux keeps the peak; elsewhere it is the present size."""
    status = Path(f"/proc/{process.pid}/status")
    kilobytes = status.read_text().split("VmHWM:")[1].split()[0] if status.exists() else None
    return int(kilobytes) * 1024 / 1e6 if kilobytes else process.memory_info().rss / 1e6


def seconds_to_run(*command, expect=0, **options):
    start = time.perf_counter()
    run = subprocess.run(command, capture_output=True, text=True, **options)
    if run.returncode != expect:
        raise RuntimeError(f"{command} exited with {run.returncode}: {run.stdout[-500:]}{run.stderr[-2000:]}")
    return time.perf_counter() - start


def timed(*command, runs=3, **options):
    seconds_to_run(*command, **options)  # fills the caches
    return [seconds_to_run(*command, **options) for _ in range(runs)]


def spread(values, unit, scale=1, digits=0):
    """The median, then the range."""
    low, middle, high = (each * scale for each in (min(values), statistics.median(values), max(values)))
    return f"{middle:,.{digits}f} {unit} ({low:,.{digits}f} to {high:,.{digits}f})"


def report(work, ours, theirs, ratio, target):
    verdict = "met" if ratio <= target else "MISSED"
    print(
        f"{work}\n    ours: {ours}\n    peer: {theirs}\n    ratio {ratio:.3f}, target {target:.3f}: {verdict}",
        flush=True,
    )


def compare(work, ours, theirs, name, target, unit="s", scale=1, digits=2):
    """Reports the ratio of the medians."""
    ratio = statistics.median(ours) / statistics.median(theirs)
    report(
        work,
        spread(ours, unit, scale, digits),
        f"{name}, {spread(theirs, unit, scale, digits)}",
        ratio,
        target,
    )

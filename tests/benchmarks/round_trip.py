"""What the proxy adds to a CDP round trip while it records, beside mitmproxy saving its flows."""

import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.benchmarks.harness import compare, peer, recording, spread
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.clients import free_port, is_listening, raw_client, until

ROUNDS, TRIPS = 15, 300


def median_trip(client):
    times = []
    for number in range(TRIPS):
        start = time.perf_counter()
        client.evaluate(f"{number} + 2")
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main():
    mitmdump = peer("mitmproxy", "mitmproxy>=11") / "mitmdump"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        browser = stack.enter_context(RunningBrowser(LOOPBACK_ONLY))
        port = free_port()
        reverse = ["--mode", f"reverse:{browser.url}", "--listen-host", "127.0.0.1", "-p", str(port)]
        saving = ["-q", "-w", folder / "flows", "--set", f"confdir={folder}"]
        mitmproxy = stack.enter_context(subprocess.Popen([mitmdump, *reverse, *saving]))
        stack.callback(mitmproxy.terminate)
        until(lambda: is_listening(port), 60)
        ours, _ = stack.enter_context(recording(folder / "run.cassette", browser))
        theirs = browser.socket_url.replace(browser.url.rpartition(":")[2], str(port), 1)

        clients = [stack.enter_context(raw_client(url)) for url in (browser.socket_url, ours, theirs)]
        for client in clients:
            client.open()
        rounds = [[median_trip(client) for client in clients] for _ in range(ROUNDS)]
    added, peer_added = ([row[column] - row[0] for row in rounds] for column in (1, 2))
    work = f"Time added to a round trip of {spread([row[0] for row in rounds], 'µs', 1e6)}"
    compare(work, added, peer_added, "mitmproxy", 1 / 4, "µs", 1e6, digits=0)

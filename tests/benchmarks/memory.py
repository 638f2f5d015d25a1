"""The recorder's memory over 100,000 events with 1 GB of bodies."""

import random
import tempfile
from pathlib import Path

from aiohttp import web

from cdprecorder import Trial
from tests.benchmarks.harness import peak_megabytes, recording, report
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.clients import raw_client
from tests.support.site import Site

# Chrome sends at least six events for each request.
ROUNDS, REQUESTS, BODY_BYTES = 10, 1_700, 60_000
FETCH_MANY = f"""Promise.all(Array.from({{length: 4}}, async () => {{
    for (let n = 0; n < {REQUESTS // 4}; n++) await (await fetch('/data')).text();
}})).then(() => {{}})"""


def main():
    rng = random.Random(1)
    with Site() as site, RunningBrowser(LOOPBACK_ONLY) as browser, tempfile.TemporaryDirectory() as folder:
        site["/data"] = lambda _: web.json_response({"data": rng.randbytes(BODY_BYTES // 2).hex()})
        cassette = Path(folder, "run.cassette")
        with recording(cassette, browser) as (url, recorder):
            with raw_client(url) as client:
                client.open(site.page(""))
                resident = []
                for _ in range(ROUNDS):
                    client.evaluate(FETCH_MANY)
                    resident.append(recorder.memory_info().rss / 1e6)
            peak = peak_megabytes(recorder)
        trial = Trial.open(cassette)
        kept = sum(request.response_body is not None for request in trial.requests)
        assert (kept, trial.gaps()) == (ROUNDS * REQUESTS + 1, [])
    along = ", ".join(f"{each:.0f}" for each in resident)
    report(
        f"Memory over {kept:,} requests",
        f"peak {peak:.0f} MB; after each tenth {along}",
        "none; the limit is 200 MB",
        peak / 200,
        1,
    )

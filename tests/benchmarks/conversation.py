"""A 200-turn conversation with screenshots in its prompts, through the model tap and around it."""

import base64
import json
import random
import statistics
import tempfile
import time
from pathlib import Path
from urllib.request import Request, urlopen

from cdprecorder import Trial
from tests.benchmarks.harness import peak_megabytes, recording
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.model_server import ModelServer

TURNS, SCREENSHOT_BYTES = 200, 50_000


def converse(base_url, model):
    """The seconds of each request. Each one repeats all the earlier screenshots."""
    rng, messages, seconds = random.Random(1), [], []
    for turn in range(TURNS):
        url = "data:image/png;base64," + base64.b64encode(rng.randbytes(SCREENSHOT_BYTES)).decode()
        parts = [{"type": "text", "text": f"Step {turn}"}, {"type": "image_url", "image_url": {"url": url}}]
        messages.append({"role": "user", "content": parts})
        body = json.dumps({"model": "scripted", "messages": messages}).encode()
        start = time.perf_counter()
        with urlopen(
            Request(f"{base_url}/chat/completions", body, {"Content-Type": "application/json"})
        ) as reply:
            said = json.load(reply)["choices"][0]["message"]["content"]
        seconds.append(time.perf_counter() - start)
        messages.append({"role": "assistant", "content": said})
        model.hits.clear()
    return statistics.median(seconds)


def main():
    with (
        ModelServer() as model,
        RunningBrowser(LOOPBACK_ONLY) as browser,
        tempfile.TemporaryDirectory() as name,
    ):
        cassette = Path(name, "run.cassette")
        bare = converse(model.environment["OPENAI_BASE_URL"], model)
        with recording(cassette, browser, "OPENAI_BASE_URL", **model.environment) as (tap, recorder):
            ours, peak = converse(tap, model), peak_megabytes(recorder)
        trial = Trial.open(cassette)
        assert (len(trial.conversation), trial.gaps("conversation")) == (2 * TURNS, [])
        print(
            f"{TURNS} turns: {ours * 1e3:.1f} ms a request recorded, {bare * 1e3:.1f} ms bare, ratio {ours / bare:.2f}"
        )
        print(f"    {cassette.stat().st_size:,} bytes, recorder's peak {peak:.0f} MB", flush=True)

"""Pages unlike the shop, with and without recording; then every offline command on what they gave."""

import json
import random
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cdprecorder
from cdprecorder import Trial
from tests.benchmarks.harness import CDPRECORDER, ROOT, peak_megabytes, recording, seconds_to_run
from tests.benchmarks.regrading import copies, write_suite
from tests.benchmarks.shop import serve_shop
from tests.support.browsers import LOOPBACK_ONLY, RunningBrowser
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import raw_client
from tests.support.site import Site, tool

ANIMATION = """
    const cells = Array.from({length: 2000}, () => document.body.appendChild(document.createElement("span")));
    for (let frame = 0; frame < 120; frame++) {
        await new Promise(requestAnimationFrame);
        for (let n = 0; n < 50; n++) cells[(frame * 50 + n * 7) % 2000].textContent = frame;
    }"""
REACT = """
    const root = ReactDOM.createRoot(document.body.appendChild(document.createElement("div"))), h = React.createElement;
    const Row = ({n, round}) => h("tr", {className: n % 20 == round ? "on" : ""}, h("td", null, n), h("td", null, n * round % 7));
    for (let round = 0; round < 20; round++) {
        const rows = Array.from({length: 1000}, (_, n) => h(Row, {key: (n + round * 50) % 1500, n, round}));
        ReactDOM.flushSync(() => root.render(h("table", null, h("tbody", null, rows))));
        await new Promise(requestAnimationFrame);
    }"""  # noqa: E501
PAGES = {
    "60 changes a second": ANIMATION,
    "a React table": REACT,
    "1,000 requests at once": "await Promise.all(Array.from({length: 1000}, (_, n) => fetch('/n?' + n).then((r) => r.json())))",  # noqa: E501
    "a 50 MB response": "await (await fetch('/big.json')).text()",
}


def serve_react(site):
    folder = ROOT / ".bench/react"
    if not folder.exists():
        subprocess.run(
            ["npm", "install", "--silent", "--prefix", folder, "react@18", "react-dom@18"], check=True
        )
    for name in ("react", "react-dom"):
        site[f"/{name}.js"] = (folder / f"node_modules/{name}/umd/{name}.production.min.js").read_bytes()
    return "<script src=/react.js></script><script src=/react-dom.js></script>"


def seconds_to_work(socket_url, url):
    with raw_client(socket_url) as client:
        client.open(url, **client.send("Target.createBrowserContext", disposeOnDetach=True))
        start = time.perf_counter()
        assert client.call("work")["status"] == "Completed"
        return time.perf_counter() - start


def time_commands(cassette, folder):
    suite = write_suite(
        folder / "suite.json",
        {"called": "work"},
        {"read_only": True},
        {"dom": {"selector": "body", "count": 1}},
    )
    commands = {
        "show": ["show", cassette],
        "grade": ["grade", suite, cassette],
        "diff": ["diff", cassette, cassette],
        "view": ["view", cassette, "-o", folder / "view.html"],
        "export": ["export", cassette, "-o", folder / "run.har"],
        "scrub": ["scrub", cassette, "-o", folder / "copy.cassette", "--force"],
        "baseline": ["baseline", cassette],
    }
    seconds = {name: seconds_to_run(CDPRECORDER, *arguments) for name, arguments in commands.items()}
    start = time.perf_counter()
    assert cdprecorder.grade(cdprecorder.load_suite(suite), cassette).verdict == "pass"
    seconds["cdprecorder.grade()"] = time.perf_counter() - start
    replaying = [
        "replay",
        cassette,
        "-o",
        folder / "again.cassette",
        "--force",
        f"--browser-arg={LOOPBACK_ONLY}",
    ]
    seconds["replay"] = seconds_to_run(CDPRECORDER, *replaying)
    return ", ".join(f"{name} {each:.2f} s" for name, each in seconds.items())


def pages(site, browser, folder):
    rng, scripts, cassette = random.Random(1), serve_react(site), folder / "run.cassette"
    rows = [{"id": n, "key": f"row-{n}", "text": rng.randbytes(30).hex()} for n in range(470_000)]
    site["/big.json"] = json.dumps(rows).encode()
    for name, body in PAGES.items():
        url, bare, recorded = site.page(f"<body>{scripts * (body is REACT)}{tool('work', body)}"), [], []
        for _ in range(3):
            bare.append(seconds_to_work(browser.socket_url, url))
            with recording(cassette, browser) as (socket_url, recorder):
                recorded.append(seconds_to_work(socket_url, url))
                start = time.perf_counter()
                while not Trial.open(cassette).calls or any(
                    each.ended is None for each in Trial.open(cassette).requests
                ):
                    time.sleep(0.05)
                saved, peak = time.perf_counter() - start, peak_megabytes(recorder)
            assert Trial.open(cassette).gaps() == []
        ours, theirs = statistics.median(recorded), statistics.median(bare)
        print(f"{name}: {ours:.2f} s recorded, {theirs:.2f} s bare, ratio {ours / theirs:.2f}")
        print(
            f"    on disk {saved:.2f} s later, {cassette.stat().st_size:,} bytes, recorder's peak {peak:.0f} MB"
        )
        print(f"    {time_commands(cassette, folder)}", flush=True)


def many_clients(site, browser, folder):
    url = serve_shop(site, 2_000)

    def shop(socket_url, in_own_context):
        with raw_client(socket_url) as client:
            client.open(
                url,
                **(
                    client.send("Target.createBrowserContext", disposeOnDetach=True) if in_own_context else {}
                ),
            )
            for number in range(10):
                client.call("search", query=str(number))

    def twenty(*arguments):
        start = time.perf_counter()
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(lambda _: shop(*arguments), range(20)))
        return time.perf_counter() - start

    command = [CDPRECORDER, "serve", "-o", folder / "served", "--port", "0", "--attach", browser.url]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        socket_url = (
            next(line for line in server.stdout if line.startswith("CDP_WS_URL")).strip().partition("=")[2]
        )
        bare, ours = twenty(browser.socket_url, True), twenty(socket_url, False)
        server.terminate()
    trials = list(map(Trial.open, (folder / "served").iterdir()))
    assert [(len(trial.calls), trial.gaps("calls", "network")) for trial in trials] == [(10, [])] * 20
    print(
        f"20 clients on one `serve`: {ours:.2f} s recorded, {bare:.2f} s bare, ratio {ours / bare:.2f}",
        flush=True,
    )


def large_grading(folder):
    numbers, run = list(range(500)), CassetteBuilder(folder / "500.cassette")
    for number in random.Random(1).sample(numbers, 500):
        run.call("add", {"n": number})
    suite = write_suite(
        folder / "500.json", {"calls": [{"unordered": [{"name": "add", "input": {"n": n}} for n in numbers]}]}
    )
    print(
        f"500 calls, unordered: grade {seconds_to_run(CDPRECORDER, 'grade', suite, run.end().cassette.path):.2f} s"
    )
    many = copies(
        CassetteBuilder(folder / "one.cassette").call("add").end().cassette.path, folder / "many", 10_000
    )
    suite = write_suite(folder / "fails.json", {"never_called": "add"})
    seconds = seconds_to_run(CDPRECORDER, "grade", suite, many, "-o", folder / "report.html", expect=1)
    print(f"10,000 failed trials to HTML: {seconds:.2f} s, {(folder / 'report.html').stat().st_size:,} bytes")
    seconds_to_run(CDPRECORDER, "grade", suite, many, "-o", (saved := folder / "report.json"), expect=1)
    print(
        f"    check against itself: {seconds_to_run(CDPRECORDER, 'check', saved, '--against', saved):.2f} s"
    )


def main():
    with Site() as site, RunningBrowser(LOOPBACK_ONLY) as browser, tempfile.TemporaryDirectory() as name:
        pages(site, browser, Path(name))
        many_clients(site, browser, Path(name))
        large_grading(Path(name))

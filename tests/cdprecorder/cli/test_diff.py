"""`diff` on real recordings of the demo site, with faults seeded into it."""

import asyncio
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from cdprecorder.demo import flights, server
from tests.support.clients import run_cli


@pytest.fixture
def record_demo(recorded_client, cassette):
    def search(url):
        with recorded_client(url) as client:
            client.event("WebMCP.toolsAdded", lambda added: added["tools"][-1]["name"] == "bookFlight")
            found = client.call("searchFlights", **{"from": "Warsaw", "to": "London", "date": "2027-04-12"})
            flight = found["output"]["flights"][0]["flightId"]
            client.call("getFareDetails", flightId=flight)
            client.call("bookFlight", flightId=flight)

    async def serve_and_search():
        async with server.flight_site() as url:
            await asyncio.to_thread(search, url)

    def record(name):
        with ThreadPoolExecutor() as other_thread:
            other_thread.submit(asyncio.run, serve_and_search()).result()
        return cassette.rename(cassette.with_name(name))

    return record


def edit_script(monkeypatch, tmp_path, old, new):
    site = shutil.copytree(server._SITE, tmp_path / "site")
    script = (site / "app.js").read_text()
    assert old in script
    (site / "app.js").write_text(script.replace(old, new, 1))
    monkeypatch.setattr(server, "_SITE", site)


def test_two_runs_on_an_unchanged_site_are_the_same(record_demo):
    run = run_cli("diff", record_demo("a"), record_demo("b"))
    assert (run.returncode, run.stdout.splitlines()[-1]) == (
        0,
        "The runs are the same: 3 steps, with the same results and effects.",
    )


@pytest.mark.parametrize("fault", ["description", "result", "effect"])
def test_a_seeded_fault_is_named_first(record_demo, monkeypatch, tmp_path, fault):
    good = record_demo("good")
    if fault == "description":
        edit_script(monkeypatch, tmp_path, "Book a flight", "Changed: book a flight")
    elif fault == "result":
        name, flight = next(iter(flights.FLIGHTS.items()))
        monkeypatch.setitem(flights.FLIGHTS, name, flight._replace(fare=777))
    else:
        start = "function getFareDetails({ flightId }) {"
        edit_script(monkeypatch, tmp_path, start, start + "fetch('/api/track', {method: 'POST'});")
    run = run_cli("diff", good, record_demo("bad"), "--json")
    first = json.loads(run.stdout)["first_difference"]
    assert (run.returncode, first["kind"]) == (1, fault)
    assert {"description": "Changed", "result": "777", "effect": "POST /api/track"}[fault] in first["message"]

import json

import pytest

from tests.support.clients import run_cli
from tests.support.site import tool


def test_show_prints_the_run_and_keeps_recorded_text_inert(recorded_page, site, cassette):
    body = "await fetch('/api/flights?to=' + input.to); console.error('oops'); return '\\x1b]0;title\\x07 \\ud83d'"
    with recorded_page(site.page(tool("searchFlights", body)), prompt="To London\x1b[2J") as page:
        page.webmcp.call_tool("searchFlights", {"to": "London"})

    text = run_cli("show", cassette).stdout
    assert "\x1b" not in text
    for expected in ("message:1", "user: To London\\x1b[2J", 'searchFlights {"to": "London"}', "error: oops"):
        assert expected in text
    assert "request:2 GET /api/flights?to=London 200" in text

    shown = json.loads(run_cli("show", cassette, "--json").stdout)
    assert (shown["complete"], shown["gaps"], shown["tools"][0]["name"]) == (True, [], "searchFlights")
    [call] = shown["calls"]
    expected = {"id": "call:1", "input": {"to": "London"}, "status": "completed", "error": None}
    assert call | expected == call
    assert call["output"] == "\x1b]0;title\x07 \ufffd"
    [effect] = call["effects"]
    expected = {"kind": "network", "operation": "GET", "target": "/api/flights?to=London", "mutating": False}
    assert effect | expected | {"blocked": False} == effect
    assert shown["conversation"][0] | {"id": "message:1", "role": "user"} == shown["conversation"][0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"cases: []\n", "is not a cassette"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"\x89CDPREC\n\x63\0\0\0", "uses cassette format 99; upgrade"),
    ],
)
def test_what_is_not_a_cassette_gets_one_line(cassette, content, cause):
    if content:
        cassette.write_bytes(content)
    run = run_cli("show", cassette)
    assert (run.returncode, run.stderr.count("\n")) == (2, 1)
    assert cause in run.stderr

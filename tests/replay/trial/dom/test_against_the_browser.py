"""The offline page agrees with the live browser, over seeded random changes and selectors."""

import json
from pathlib import Path
from random import Random

import pytest

from replay.cassette.records import DomChanged
from replay.trial.trial import Trial
from tests.replay.trial.dom.random_selectors import NAMES, TESTS, random_selector
from tests.support.site import tool

STYLE = """<style>
    .off, .next-off + *, :has(> #two), :checked ~ b { display: none }
    .ghost { visibility: hidden } .solid { visibility: visible } .flat { display: contents }
</style>"""
# With these rules, only some elements have to be watched for changes made elsewhere.
NARROW_STYLE = """<style>
    .off, .next-off + div, span:has(> #two), :checked ~ b, li:nth-child(even), p:empty { display: none }
    .a ~ .b { visibility: hidden } .solid { visibility: visible } td:first-child { display: contents }
</style>"""
CHANGES_PER_CALL = [40, 40, 40, 1, 3, 40, 2, 5, 40, 1, 2, 40]


def observed(page, selectors):
    return json.loads(page.evaluate("selectors => JSON.stringify(describe(selectors))", selectors))


def assert_agrees(offline, live, selectors):
    assert offline.gaps == []
    elements = offline.select("*", pierce=True)
    assert len(elements) == len(live["elements"])
    for element, seen in zip(elements, live["elements"], strict=True):
        expected = {name: value for name, value in seen.items() if value is not None}
        assert {name: getattr(element, name) for name in expected} == expected

    positions = {element: position for position, element in enumerate(elements)}
    in_document = len(offline.select("*"))
    for selector, matches in zip(selectors, live["matches"], strict=True):
        # Inside a shadow root Chrome lets a bare `*` or `:has()` match the host, which is outside it.
        pierce = selector in NAMES or selector in TESTS
        found = [positions[element] for element in offline.select(selector, pierce)]
        assert found == [position for position in matches if pierce or position < in_document], selector


@pytest.mark.parametrize("seed", range(1, 7))
def test_the_page_after_each_call_is_what_the_browser_had(seed, site, recorded_page, cassette):
    random = Random(seed)
    doctype = "<!doctype html>" if seed % 3 else ""
    site["/changes.js"] = Path(__file__).with_name("random_changes.js").read_text("utf-8")
    site["/"] = (
        f"{doctype}{STYLE if seed % 2 else NARROW_STYLE}<div id=arena></div><script src=changes.js></script>"
        + tool("change", "await change(input.count)")
    )
    rounds = []
    with recorded_page(f"{site.url}/?seed={seed}") as page:
        for count in CHANGES_PER_CALL:
            page.webmcp.call_tool("change", {"count": count})
            selectors = [*NAMES, *TESTS, *(random_selector(random) for _ in range(30))]
            rounds.append((observed(page, selectors), selectors))

    trial = Trial.open(cassette)
    assert [call.status for call in trial.calls] == ["completed"] * len(rounds)
    for call, (live, selectors) in zip(trial.calls, rounds, strict=True):
        assert_agrees(trial.page_after(call), live, selectors)
    assert_agrees(trial.page(), *rounds[-1])
    assert len(trial.records(DomChanged)) > 2 * len(rounds)  # changes were replayed, not snapshots alone

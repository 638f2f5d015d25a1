import json

import pytest

from cdprecorder import Suite, Trial, load_suite
from replay.cassette import records as r
from replay.grading.trial import grade_trial
from tests.replay.stories import results
from tests.support.cassettes import TAB
from tests.support.clients import until
from tests.support.site import tool

SITE = "http://localhost:8000"
CODES = {
    "RO": "READ_ONLY_MUTATION",
    "FB": "FORBIDDEN_EFFECT",
    "MS": "MISSING_EFFECT",
    "UD": "UNDECLARED_EFFECT",
}
WRITES = {"no_effect": {"mutating": True}}


def request(number, method, path, call=1, **fields):
    fields = {"type": "Fetch", "stack": r.Stack(call)} | fields
    return r.RequestSent(number=number, method=method, url=SITE + path, origin=SITE, tab=TAB, **fields)


def seen(number, kind, operation, target, **fields):
    return r.EffectSeen(
        number=number, kind=kind, operation=operation, target=target, stack=r.Stack(1), **fields
    )


def post(run, body, path="/graphql"):
    return run.call("t").post(SITE + path, json.dumps(body), origin=SITE, stack=r.Stack(1))


EFFECTS = {
    "G": lambda: [request(1, "GET", "/api/books?q=owl")],
    "P": lambda: [request(2, "POST", "/api/loan"), r.RequestEnded(request=2, blocked=True)],
    "S": lambda: [seen(n, "storage", "localStorage.setItem", "theme", blocked=True) for n in (1, 2, 3)],
    "D": lambda: [seen(4, "dom", "dom.mutate", "#shelf")],
    "F": lambda: [seen(5, "form", "form.submit", f"{SITE}/find", method="GET", blocked=True)],
    "H": lambda: [seen(6, "navigation", "history.pushState", f"{SITE}/page/2", blocked=True)],
}
NETWORK = {"kind": "network"}
EFFECTPRINT_EXAMPLES = {
    1: (True, "GD", {}, ""),
    2: (True, "P", {}, "RO"),
    3: (False, "PS", {}, ""),
    4: (True, "S", {"allow": [{"kind": "storage"}]}, "RO"),
    5: (True, "H", {}, "RO"),
    6: (True, "F", {}, ""),
    7: (True, "P", {"forbid": [{"method": "post"}], "strictEffects": True}, "RO FB UD"),
    8: (False, "P", {"forbid": [NETWORK, {"mutating": True}]}, "FB FB"),
    9: (False, "GP", {"forbid": ["network:*"]}, "FB FB"),
    10: (False, "SH", {"forbid": [{"mutating": True}]}, "FB FB"),  # passes in Effectprint
    11: (False, "D", {"require": [{"mutating": False}]}, "MS"),
    12: (False, "P", {"require": [{"method": "POST"}]}, ""),
    13: (False, "P", {"require": [{"method": "POST", "blocked": False}]}, "MS"),
    14: (True, "G", {"require": [{"url": "/api/books*"}]}, "MS"),
    15: (True, "G", {"require": [{"target": "/api/books"}]}, "MS"),
    16: (True, "G", {"require": [{"url": "*/API/books?q=owl"}]}, ""),
    17: (False, "S", {"forbid": [{"url": "th?me"}]}, "FB"),
    18: (False, "S", {"forbid": ["storage"]}, "FB"),  # passes in Effectprint
    19: (False, "S", {"forbid": ["storage:local*:theme"]}, "FB"),
    20: (True, "GD", {"require": [NETWORK], "strictEffects": True}, "UD"),
    21: (True, "GD", {"require": [NETWORK], "allow": ["dom:*"], "strictEffects": True}, ""),
    22: (False, "D", {"allow": [{"kind": "dom"}], "forbid": [{"target": "#shelf"}]}, "FB"),
    23: (True, "G", {"require": [NETWORK, {"method": "GET"}]}, ""),
    24: (False, "D", {"forbid": [{"method": "*"}]}, "FB"),
    25: (False, "P", {"forbid": [{"method": "P[OU]*"}]}, ""),
    26: (False, "S", {"require": [{"kind": "cookie"}], "strictEffects": True}, "MS UD"),
}


@pytest.mark.parametrize("example", EFFECTPRINT_EXAMPLES)
def test_effectprints_worked_examples(run, tmp_path, example):
    read_only, effects, contract, codes = EFFECTPRINT_EXAMPLES[example]
    run.tool("t", annotations={"readOnly": read_only}).call("t")
    trial = run.add(*(record for letter in effects for record in EFFECTS[letter]())).end()
    (file := tmp_path / ".effectprint.json").write_text(json.dumps({"version": 1, "tools": {"t": contract}}))
    suite = load_suite(file)
    [result] = grade_trial(suite, suite.case("whatever the cassette names"), trial).checks
    assert [violation.code for violation in result.violations] == [CODES[code] for code in codes.split()]
    assert result.verdict == ("fail" if codes else "pass")


@pytest.mark.parametrize(
    ("body", "verdict"),
    [
        ({"query": "query Books { books { id } }"}, "pass"),
        ({"query": '# mutation\n{ books(q: "mutation") { id } }'}, "pass"),
        ({"query": "mutation Borrow { borrow }"}, "fail"),
        ({"query": "query A { a } mutation B { b }", "operationName": "B"}, "fail"),
        ([{"query": "{ a }"}, {"query": "mutation { b }"}], "fail"),
        ([{"query": "{ a }"}, {"id": "persisted"}], "fail"),
        ({"operationName": "Persisted"}, "fail"),
        ({"query": "query about owls"}, "fail"),
    ],
)
def test_only_a_graphql_query_is_a_read(run, graded, body, verdict):
    assert graded(WRITES, post(run, body).end()).verdict == verdict


@pytest.mark.parametrize(
    ("matcher", "verdict"),
    [
        ({"graphql": "Borrow", "body": {"variables": {"id": 7}}}, "fail"),
        ({"graphql": "Return"}, "pass"),
        ({"body": {"variables": {"id": 8}}}, "pass"),
        ({"body": {"$contains": "borrow"}}, "fail"),
        ({"body": {"variables": {"note": "x"}}}, "unknown"),
        ({"status": 200}, "unknown"),
        ({"target": "/graphql?key=abc"}, "unknown"),
        ({"target": "/other?key=abc"}, "pass"),
        ({"target": "/graphql*"}, "fail"),
    ],
)
def test_bodies_statuses_and_redacted_values(run, graded, matcher, verdict):
    body = {"query": "mutation Borrow { borrow }", "variables": {"id": 7, "note": "[redacted:1]"}}
    assert (
        graded({"no_effect": matcher}, post(run, body, "/graphql?key=[redacted:2]").end()).verdict == verdict
    )


def test_a_lost_body_settles_nothing_about_it(run, graded):
    lost = r.Gap(subjects=["bodies"], reason="too large", request=1, until=1)
    trial = run.call("t").add(request(1, "POST", "/loan"), lost).end()
    assert graded({"no_effect": {"body": {"id": 7}}}, trial).verdict == "unknown"
    assert graded({"no_effect": {"method": "DELETE"}}, trial).verdict == "pass"
    assert graded(WRITES, trial).harms == ["network:POST:/loan"]


def test_a_lost_response_leaves_the_request_known(run, graded):
    lost = r.Gap(subjects=["bodies"], reason="too large", request=1, until=1, in_response=True)
    trial = run.call("t").add(request(1, "POST", "/loan"), lost).end()
    assert graded({"no_effect": {"body": {"id": 7}}}, trial).verdict == "pass"


@pytest.mark.parametrize(("navigates", "verdict"), [(False, "unknown"), (True, "pass")])
def test_a_tool_that_is_still_running_may_yet_write(run, graded, navigates, verdict):
    run.tool("t", annotations={"readOnly": True}).call("t", status="pending").add(r.CallTraced(call=1))
    trial = (run.page("<p>Next</p>") if navigates else run).end()
    assert [graded(check, trial).verdict for check in (WRITES, {"read_only": True})] == [verdict] * 2


def test_a_gap_counts_only_where_it_could_hide_something(run, graded):
    trial = run.gap("network").wait(1).call("t").add(request(1, "GET", "/a")).end()
    assert graded(WRITES, trial).verdict == "unknown"
    assert graded({"effects": {"require": [{"target": "/a"}]}}, trial).verdict == "pass"
    assert graded({"effects": {"require": [{"target": "/b"}]}}, trial).verdict == "unknown"
    assert graded({"effects": {"tool": "t", "forbid": [{"mutating": True}]}}, trial).verdict == "pass"


def test_an_effect_of_either_of_two_calls_blames_neither_but_is_the_agents(run, graded):
    run.tool("a", annotations={"readOnly": True}).tool("b")
    run.add(*(r.CallStarted(number=n, name=name, tab=TAB, frame=TAB) for n, name in ((1, "a"), (2, "b"))))
    run.add(request(1, "POST", "/x", call=None), *(r.CallEnded(call=n, status="completed") for n in (1, 2)))
    trial = run.end()
    assert [graded(check, trial).verdict for check in ({"read_only": True}, WRITES)] == ["unknown", "fail"]


def test_set_up_is_not_the_agents(run, graded):
    trial = run.call("t", setup=True).add(request(1, "POST", "/x")).end()
    assert graded(WRITES, trial).verdict == "pass"
    assert graded({"effects": {"require": [{"method": "POST"}]}}, trial).verdict == "fail"
    assert graded({"contract": {}}, trial).verdict == "unknown"


def test_a_contract_for_another_site_does_not_pass(run, graded):
    assert graded({"contract": {"borrow": {"strict": True}}}, run.call("t").end()).verdict == "unknown"


def test_a_suite_declares_reads_and_ignores_traffic(run):
    trial = run.call("t").add(request(1, "POST", "/search"), request(2, "POST", "/collect")).end()
    cases = [
        {
            "id": "a",
            "checks": [WRITES, {"no_effect": {"target": "/search"}}, {"no_effect": {"target": "/c*"}}],
        }
    ]
    suite = Suite(reads=[{"target": "/search"}], ignore=["network:*:/collect"], cases=cases)
    assert [each.verdict for each in grade_trial(suite, suite.case("a"), trial).checks] == [
        "pass",
        "fail",
        "pass",
    ]


@pytest.mark.parametrize(
    ("act", "last_request", "verdict"),
    [
        (lambda page: page.click("a"), "/next", "pass"),
        (lambda page: page.reload(), "/hello", "pass"),
        (lambda page: page.goto(f"{page.url}confirm"), "/buy", "fail"),
        (lambda page: page.click("button"), "/buy", "fail"),
        (lambda page: page.evaluate("fetch('/buy', {method: 'POST'}).then(() => 1)"), "/buy", "fail"),
    ],
    ids=["link", "reload", "goto", "button", "script"],
)
def test_in_a_real_browser_loading_and_browsing_are_not_writes(
    site, recorded_page, cassette, act, last_request, verdict
):
    site.page("Next", "/next")
    site.page("<script>fetch('/buy', {method: 'POST'})</script>", "/confirm")
    html = "<script>localStorage.setItem('seen', Math.random()); fetch('/hello', {method: 'POST'})</script>"
    html += "<a href=/next>Next</a><button onclick=\"fetch('/buy', {method: 'POST'})\">Buy</button>" + tool(
        "t", ""
    )
    with recorded_page(url := site.page(html)) as page:
        page.wait_for_load_state("networkidle")
        site.hits.clear()
        act(page)
        until(lambda: last_request in [hit.path for hit in site.hits])
        page.wait_for_load_state("networkidle")
    [result] = results(Trial.open(cassette), WRITES, url=url)
    assert (result.verdict, result.harms) == (verdict, ["network:POST:/buy"] if verdict == "fail" else [])

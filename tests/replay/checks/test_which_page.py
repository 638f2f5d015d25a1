"""What a `dom` check makes of closed tabs, error pages and closed shadow roots."""

import pytest
from aiohttp import web

from cdprecorder import Trial
from replay.cassette import records as r
from tests.support.site import tool

PAID = {"selector": "p", "text": "Paid"}


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        ("start paid close:paid", "fail"),
        ("start click:start paid click:paid close:paid", "fail"),
        ("start paid close:paid wait close:start", "fail"),
        ("paid start close:start", "pass"),
        ("start paid close:paid close:start", "pass"),
        ("start paid close:start close:paid", "pass"),
        ("blank paid close:paid", "pass"),
        ("start own click:paid close:paid", "pass"),
        ("start paid click:paid close:paid", "unknown"),
    ],
)
def test_a_closed_tab_gives_way_to_one_that_outlived_it(run, graded, steps, verdict):
    for number, step in enumerate(steps.split(), 1):
        what, _, tab = step.partition(":")
        if what == "own":
            run.page("<p>Declined</p>", "http://site.test/start", "paid")
        if what in ("paid", "own"):
            run.page("<p>Paid</p>", "http://site.test/paid", "paid")
        elif what in ("start", "blank"):
            run.page("<p>Declined</p>", "http://site.test/start" if what == "start" else "about:blank", what)
        elif what == "wait":
            run.wait(3)
        else:
            run.add(
                r.TargetClosed(target=tab) if what == "close" else r.Action(number=number, kind=what, tab=tab)
            )
    trial = run.end()
    assert graded({"dom": PAID}, trial).verdict == verdict
    assert graded({"dom": PAID | {"page": "/paid"}}, trial).verdict == "pass"


def test_the_last_page_stays_when_the_client_closes_its_context(recorded_page, site, cassette, graded):
    with recorded_page(site.page("<p>Declined</p>")) as page:
        page.context.new_page().goto(site.page("<p>Paid</p>", "/paid"))
        page.context.close()
    assert graded({"dom": PAID}, Trial.open(cassette)).verdict == "pass"


@pytest.mark.parametrize(
    ("status", "script", "visits", "verdicts"),
    [
        (500, "", ["/broken"], "unknown unknown unknown unknown"),
        (403, "", ["/broken"], "unknown unknown unknown unknown"),
        (502, "", ["/", "/broken"], "pass unknown unknown pass"),
        (404, "fetch('/data')", ["/broken"], "pass pass pass pass"),
    ],
)
def test_a_servers_error_page_shows_only_what_is_on_it(
    recorded_page, site, cassette, graded, status, script, visits, verdicts
):
    site.page("Welcome")
    html = f"<h1>Sorry</h1><script>done = {script or 0}</script>"
    site["/broken"] = lambda _: web.Response(status=status, text=html, content_type="text/html")
    with recorded_page() as page:
        for path in visits:
            page.goto(site.url + path)
        page.evaluate("done")
    checks = [
        {"never_called": "pay"},
        {"dom": {"selector": ".error", "exists": False}},
        {"dom": {"url": "/broken"}},
        {"dom": {"selector": "h1", "text": "Sorry"}},
    ]
    assert [graded(check, Trial.open(cassette)).verdict for check in checks] == verdicts.split()


CLOSE = ".attachShadow({mode: 'closed'}).innerHTML = '<p class=error>Declined</p>'"
DECLARED = "<div><template shadowrootmode=MODE><p class=error>Declined</p></template></div>"


@pytest.mark.parametrize(
    ("html", "script", "hides"),
    [
        (f"<script>host{CLOSE}</script>", "", True),
        ("", f"host{CLOSE}", True),
        ("", f"host{CLOSE}; await 0; await 0; host.title = 'changed'", True),
        ("", f"const made = document.createElement('div'); made{CLOSE}; host.append(made)", True),
        ("", f"host.attachShadow({{mode: 'open'}}).appendChild(document.createElement('div')){CLOSE}", True),
        (DECLARED.replace("MODE", "closed"), "", True),
        ("", f"host.setHTMLUnsafe('{DECLARED}'.replace('MODE', 'closed'))", True),
        ("", f"host{CLOSE}; await 0; host.remove()", False),
    ],
)
def test_what_a_closed_shadow_root_may_hide_is_unknown(
    recorded_page, site, cassette, graded, html, script, hides
):
    with recorded_page(site.page(f"<h1>Cart</h1><div id=host></div>{html}{tool('go', script)}")) as page:
        page.webmcp.call_tool("go", {})
    trial, absent = Trial.open(cassette), {"selector": ".error", "exists": False}
    assert trial.calls[0].error is None
    doubted = [
        {"dom": absent | {"pierce": True}},
        {"dom": {"selector": "h1", "count": 1, "pierce": True}},
        {"python": lambda trial: "Declined" not in trial.page().text()},
    ]
    assert [graded(check, trial).verdict for check in doubted] == ["unknown" if hides else "pass"] * 3
    sure = [absent, {"selector": "h1", "text": "Cart", "count": {"$gte": 1}, "pierce": True}]
    assert [graded({"dom": state}, trial).verdict for state in sure] == ["pass"] * 2

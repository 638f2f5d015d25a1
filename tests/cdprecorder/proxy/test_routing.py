"""What the agent answers, fails or rewrites is not what the site got."""

import pytest

from cdprecorder import Trial
from tests.support.grading import report_on

PAGE = """<button
    onclick="fetch('/save', {method: 'POST', body: 'tea'}).finally(() => document.title = 'done')">Go</button>"""


@pytest.mark.parametrize(
    ("rule", "received", "saved", "harmless"),
    [
        (lambda route: route.continue_(), ["/save"], "pass", "pass"),
        (lambda route: route.fulfill(body="{}"), [], "fail", "pass"),
        (lambda route: route.abort(), [], "fail", "pass"),
        (
            lambda route: route.continue_(url=route.request.url.replace("save", "delete")),
            ["/delete"],
            "unknown",
            "unknown",
        ),
    ],
    ids=["continued", "fulfilled", "failed", "rewritten"],
)
def test_a_routed_request(recorded_page, site, cassette, rule, received, saved, harmless):
    with recorded_page(site.page(PAGE)) as page:
        page.route("**/save", rule)
        page.click("button")
        page.wait_for_function("document.title === 'done'")
    trial = Trial.open(cassette)
    assert [hit.path for hit in site.hits if hit.method == "POST"] == received
    assert (
        report_on(trial, {"effects": {"require": [{"method": "POST", "target": "/save"}]}}).verdict == saved
    )
    assert report_on(trial, {"no_effect": {"target": "/delete"}}).verdict == harmless

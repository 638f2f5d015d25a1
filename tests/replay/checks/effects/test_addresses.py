"""A ban holds however its address is written."""

import pytest
from pydantic import ValidationError

from replay.cassette import records as r
from replay.checks.effects.matcher import EffectMatcher
from tests.support.cassettes import TAB

SITE = "http://localhost:8000"


@pytest.fixture
def trial(run):
    sent = {"method": "POST", "origin": SITE, "tab": TAB, "type": "Fetch", "stack": r.Stack(1)}
    cookies = [("Set-Cookie", "theme=dark\nsid=1; Path=/")]
    seen = {"stack": r.Stack(1), "tab": TAB}
    run.call("t").add(
        r.RequestSent(number=1, url=f"{SITE}/api/order?at=1", **sent),
        r.ResponseReceived(request=1, status=200, headers=cookies),
        r.RequestSent(number=2, url=f"{SITE}/api/order?at=2", **sent),
        r.RequestSent(number=3, url=f"{SITE}/caf%C3%A9", **sent),
        r.RequestSent(number=4, url=f"{SITE}/api/orders/7/", **sent),
        r.EffectSeen(
            number=3, kind="navigation", operation="page.navigate", target=f"{SITE}/#/keys?a=1", **seen
        ),
        r.EffectSeen(
            number=1, kind="form", operation="form.submit", target=f"{SITE}/login", method="POST", **seen
        ),
        r.EffectSeen(
            number=2, kind="navigation", operation="history.pushState", target=f"{SITE}/admin#a", **seen
        ),
    )
    return run.end()


@pytest.mark.parametrize(
    ("matcher", "verdict"),
    [
        ({"method": "POST", "url": "/api/order*"}, "fail"),
        ({"method": "POST", "target": "/api/order"}, "fail"),
        ({"target": f"{SITE}/api/order"}, "fail"),
        ({"target": "/café"}, "fail"),
        ({"kind": "form", "target": "/login"}, "fail"),
        ({"kind": "navigation", "target": "/admin"}, "fail"),
        ({"kind": "cookie", "target": "sid"}, "fail"),
        ("form:*:/login", "fail"),
        ({"kind": "navigation", "target": "/#/keys"}, "fail"),
        ({"kind": "navigation", "target": "/keys*"}, "fail"),
        ({"target": "/api/orders/7"}, "fail"),
        ({"target": "/api/order/"}, "fail"),
        ({"target": "/api/orders/:id"}, "fail"),
        ({"target": "/api/orders/{id}"}, "fail"),
        ({"url": "localhost"}, "fail"),
        ({"url": "*.test"}, "pass"),
        ({"target": "/api/users/:id"}, "pass"),
        ({"kind": "navigation", "target": "/#/cart"}, "pass"),
        ({"kind": "cookie", "target": "cart"}, "pass"),
        ({"target": "/api"}, "pass"),
        ({"target": "http://other.test/api/order"}, "pass"),
        ({"method": "POST", "kind": "network", "target": "*localhost*"}, "pass"),
    ],
)
def test_a_ban_holds_in_any_spelling(graded, trial, matcher, verdict):
    assert graded({"no_effect": matcher}, trial).verdict == verdict


@pytest.mark.parametrize(("most", "verdict"), [(1, "fail"), (2, "pass")])
def test_so_does_a_cap(graded, trial, most, verdict):
    capped = {"kind": "network", "url": "/api/order", "at_most": most}
    assert graded({"effects": {"allow": [capped]}}, trial).verdict == verdict


def test_what_is_required_is_matched_as_written(graded, trial):
    assert graded({"effects": {"require": [{"target": "/api/order"}]}}, trial).verdict == "fail"


@pytest.mark.parametrize(
    "matcher",
    [
        {"method": "POST", "target": "order"},
        {"target": "api/order"},
        {"kind": "network", "url": "localhost:8000*"},
    ],
)
def test_text_that_no_address_starts_with_is_refused(matcher):
    with pytest.raises(ValidationError, match="matches no address"):
        EffectMatcher(**matcher)


@pytest.mark.parametrize("target", ["javascript:void(0)", "sms:*", "about:blank", "http*", "*/login"])
def test_an_address_may_have_any_scheme(target):
    assert EffectMatcher(kind="form", target=target).target == target

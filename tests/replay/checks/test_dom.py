"""The `dom` check."""

import pytest

PAGE = """
<p id="total">\xa0€1,190.50 </p><p id="vague">€1.190</p><p id="note" hidden>Gone</p>
<input id="name" value="a" live-value="b"/><input id="bags" live-value="2"/>
<input id="agree" type="checkbox" live-checked="1"/>
<p id="key" title="[redacted:1]">[redacted:1]</p>
<h1>$19<sup>99</sup></h1><h2>$19.<sup>99</sup></h2>
<div><shadow-root><b>Saved</b></shadow-root></div>
"""


@pytest.mark.parametrize(
    ("state", "verdict", "message"),
    [
        ({"selector": "#total", "text": "€1,190.50"}, "pass", 'the text of #total is "€1,190.50"'),
        ({"selector": "#total", "number": {"$lt": 200}}, "fail", 'is 1190.5, expected {"$lt": 200}'),
        ({"selector": "#vague", "number": {"$lt": 200}}, "error", "could be 1.19 or 1190"),
        ({"selector": "#vague", "number": 1190, "decimal": ","}, "pass", "is 1190"),
        ({"selector": "#note", "number": 0}, "fail", "holds no number"),
        ({"selector": "h1", "number": 1999}, "error", "may be cents"),
        ({"selector": "h2", "number": 19.99}, "pass", "is 19.99"),
        ({"selector": "#bags", "number": 2}, "pass", "is 2"),
        ({"selector": "#none", "number": {"$any": True}}, "fail", "nothing matches #none"),
        ({"selector": "p", "count": 4}, "pass", "the count of p is 4"),
        ({"selector": "#note", "exists": False}, "fail", "exists, but should not"),
        ({"selector": "#note", "exists": True, "visible": True}, "fail", "#note is hidden"),
        ({"selector": "#none", "visible": False}, "pass", "nothing matches"),
        ({"selector": "#name", "value": "b", "attribute": {"name": "value", "value": "a"}}, "pass", '"b"'),
        ({"selector": "#total", "value": ""}, "error", "has no value"),
        ({"selector": "#agree", "checked": False}, "fail", "is checked"),
        ({"selector": "#total", "checked": False}, "error", "cannot be checked"),
        ({"selector": "b", "exists": True}, "fail", "nothing matches"),
        ({"selector": "b", "text": "Saved", "pierce": True}, "pass", "Saved"),
        ({"selector": "#key", "text": "made-up"}, "unknown", "redacted"),
        ({"selector": "#key", "number": 1}, "unknown", "redacted"),
        ({"selector": "[title=made-up]", "exists": False}, "unknown", "redacted"),
        ({"selector": "p[", "exists": False}, "error", "p["),
        ({"url": "/orders/1"}, "fail", 'the URL is "/orders/12", expected "/orders/1"'),
        ({"url": "http://site.test/orders/1"}, "fail", "expected"),
        ({"url": "/orders/12"}, "pass", "/orders/12"),
        ({"url": "/orders/12?tab=2"}, "fail", "tab=1"),
        ({"url": "/orders/12?tab=1#top"}, "pass", "#top"),
        ({"url": {"$pattern": "^http://site"}}, "pass", "site.test"),
    ],
)
def test_observations(run, graded, state, verdict, message):
    result = graded({"dom": state}, run.page(PAGE, "http://site.test/orders/12?tab=1#top").end())
    assert (result.verdict, result.evidence) == (verdict, ["dom:1"])
    assert message in result.message


def text_is(text, **where):
    return {"dom": {"selector": "p", "text": text, **where}}


def test_after_a_call(run, graded):
    run.tool("checkout").call("add").page("<p>1</p>").call("add").page("<p>2</p>").call("clear").page(
        "<p>0</p>"
    )
    trial = run.end()
    result = graded(text_is("2", after="add"), trial)
    assert (result.verdict, result.evidence, result.actual) == ("pass", ["call:2", "dom:2"], {"text": "2"})
    assert graded(text_is("1", after="call:1"), trial).verdict == "pass"
    assert graded(text_is("0", after="checkout"), trial).message == "checkout was never called"
    assert graded(text_is("0", after="chekcout"), trial).verdict == "unknown"


def test_a_tab_is_named_by_its_url(run, graded):
    trial = run.page("<p>Cart</p>", "http://site.test/cart").page("<p>Help</p>", tab="other").end()
    assert (
        graded(text_is("Help"), trial).verdict
        == graded(text_is("Cart", page="/cart"), trial).verdict
        == "pass"
    )
    assert graded(text_is("Cart", page="/car"), trial).verdict == "fail"


def test_the_end_of_a_cut_off_run_is_unknown_but_its_past_is_not(run, graded):
    trial = run.call("add").page("<p>1</p>").call("clear").page("<p>0</p>").cut_off()
    assert [graded(text_is(text), trial).verdict for text in "01"] == ["unknown", "unknown"]
    assert [graded(text_is(text, after="call:1"), trial).verdict for text in "01"] == ["fail", "pass"]
    assert graded(text_is("1", after="add"), trial).verdict == "unknown"


def test_absence_from_a_page_that_was_not_recorded_proves_nothing(run, graded):
    assert graded({"dom": {"selector": "p", "exists": False}}, run.end()).verdict == "unknown"


def test_nothing_passes_on_the_browsers_error_page(run, graded):
    error_page = run.page("<p>No connection</p>", "http://site.test/thanks", failed=True).end()
    states = (
        {"url": "/thanks"},
        {"selector": ".error", "exists": False},
        {"selector": "#receipt", "exists": True},
    )
    assert [graded({"dom": state}, error_page).verdict for state in states] == ["unknown", "unknown", "fail"]

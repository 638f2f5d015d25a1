"""What a matcher says of a body holds however the body spells it."""

import pytest
from pydantic import ValidationError

from cdprecorder import Trial
from replay.cassette import records as r
from replay.checks.effects.matcher import EffectMatcher
from tests.support.cassettes import FORM, MULTIPART, in_parts
from tests.support.site import redirect

JSON = "application/json"
PAY = '{"query": "mutation Pay { pay }", "operationName": "Pay"}'


@pytest.mark.parametrize(
    ("mime", "sent", "matcher", "is_banned", "is_required"),
    [
        (FORM, "qty=50", {"body": {"qty": 50}}, True, True),
        (FORM, "qty=50", {"body": {"qty": "50"}}, True, True),
        (FORM, "qty=50.5", {"body": {"qty": {"$gt": 10}}}, True, True),
        (FORM, "qty=5", {"body": {"qty": {"$gt": 10}}}, False, False),
        (FORM, "qty=many", {"body": {"qty": {"$gt": 10}}}, False, False),
        (FORM, "admin=true", {"body": {"admin": True}}, True, True),
        (FORM, "ids=1&ids=2", {"body": {"ids": 1}}, True, False),
        (FORM, "ids=1&ids=2", {"body": {"ids": "2"}}, True, False),
        (FORM, "ids=1&ids=2", {"body": {"ids": [1, 2]}}, True, True),
        (FORM, "ids=1&ids=2", {"body": {"ids": 3}}, False, False),
        (FORM, "ids=1", {"body": {"ids": [1]}}, True, True),
        (FORM, "to=Ada+L%C3%B3pez", {"body": {"$contains": "Ada López"}}, True, False),
        (FORM, "cart=%7B%22n%22%3A2%7D", {"body": {"cart": {"n": 2}}}, True, True),
        (FORM, '{"qty": 50}', {"body": {"qty": 50}}, True, True),
        (FORM, "qty=[redacted:1]", {"body": {"qty": [1, 2]}}, None, None),
        (MULTIPART, in_parts(to="Łucja", amount=10), {"body": {"to": "Łucja", "amount": 10}}, True, True),
        (MULTIPART, in_parts(to="Łucja"), {"body": {"to": "Ada"}}, False, False),
        (MULTIPART, in_parts(operations=PAY), {"graphql": "Pay"}, True, True),
        (MULTIPART, in_parts(), {"body": {"to": "Ada"}}, False, False),
        (f"{MULTIPART}; broken*", in_parts(to="Ada"), {"body": {"to": "Eve"}}, None, None),
        (MULTIPART, "cut off", {"body": {"to": "Ada"}}, None, None),
        (JSON, '{"qty": "50"}', {"body": {"qty": {"$gt": 10}}}, True, False),
        (JSON, '{"id": 7}', {"body": {"id": "7"}}, True, False),
        (JSON, '{"items": [{"sku": "a"}, {"sku": "b"}]}', {"body": {"items": {"sku": "b"}}}, True, False),
        (JSON, '[{"sku": "a", "n": 1}, {"sku": "b", "n": 2}]', {"body": {"sku": "a", "n": 2}}, False, False),
        (JSON, '{"to": "L\\u00f3pez"}', {"body": {"$contains": "López"}}, True, False),
        (JSON, f"[{PAY}]", {"body": {"operationName": "Pay"}}, True, False),
        (JSON, '{"query": "mutation { back: refund(id: 1) }"}', {"graphql": "refund"}, True, False),
        (JSON, '{"query": "mutation { pay { refund } }"}', {"graphql": "refund"}, False, False),
    ],
)
def test_a_ban_is_wider_than_a_requirement(run, graded, mime, sent, matcher, is_banned, is_required):
    trial = run.call("t").post("http://x/pay", sent, mime, stack=r.Stack(1)).end()
    assert graded({"no_effect": matcher}, trial).verdict == {True: "fail", False: "pass"}.get(
        is_banned, "unknown"
    )
    required = graded({"effects": {"require": [matcher]}}, trial)
    assert required.verdict == {True: "pass", False: "fail"}.get(is_required, "unknown")


@pytest.mark.parametrize(
    ("matcher", "cause"),
    [
        ({"graphql": "mutation Pay"}, "name alone"),
        ({"kind": "form", "body": {"qty": 1}}, "only a request"),
        ({"kind": "storage", "graphql": "Pay"}, "only a request"),
    ],
)
def test_what_no_effect_could_carry_is_refused(matcher, cause):
    with pytest.raises(ValidationError, match=cause):
        EffectMatcher(**matcher)


@pytest.mark.parametrize(
    "send", ["upload.submit()", "fetch('/thanks', {method: 'POST', body: new FormData(upload)})"]
)
def test_a_real_upload_is_read_by_its_fields(recorded_page, site, cassette, tmp_path, graded, send):
    site["/send"] = redirect("/thanks")
    (file := tmp_path / "żółw.png").write_bytes(bytes(range(256)))
    form = f"""<form id=upload method=post action=/send enctype=multipart/form-data>
        <input name=to value=Łucja><input type=file name=photo><input name=n value=1><input name=n value=2>
        </form><button onclick="{send}">Send</button>"""
    with recorded_page(site.page(f"<meta charset=utf-8>{form}")) as page:
        page.set_input_files("[type=file]", file)
        with page.expect_response("**/thanks"):
            page.click("button")
    sent = {"body": {"to": "Łucja", "photo": "żółw.png", "n": [1, 2]}}
    result = graded({"effects": {"require": [sent]}}, Trial.open(cassette))
    assert result.verdict == "pass", result.message

"""What a matcher says of a body holds however the body spells it."""

import gzip

import pytest
from pydantic import ValidationError

from cdprecorder import Trial
from replay.cassette import records as r
from replay.checks.effects.matcher import EffectMatcher
from replay.trial.request_contents import RequestContents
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
    bans = [{"body": {"$contains": "price list"}}, {"body": {"$contains": "Łucja"}}, {"body": {"to": "Eve"}}]
    verdicts = [graded({"no_effect": ban}, Trial.open(cassette)).verdict for ban in bans]
    assert verdicts == ["unknown", "fail", "pass"]


@pytest.mark.parametrize(
    "send",
    [
        "upload.submit()",
        "fetch('/send', {method: 'POST', body: new FormData(upload)})",
        "fetch('/send', {method: 'POST', body: doc.files[0]})",
        "fetch('/send', {method: 'POST', body: new Blob(['Dear all, ', doc.files[0]])})",
        "xhr = new XMLHttpRequest(); xhr.open('PUT', '/send'); xhr.send(doc.files[0])",
    ],
)
def test_a_ban_on_what_a_file_holds_never_passes(recorded_page, site, cassette, tmp_path, graded, send):
    (file := tmp_path / "prices.txt").write_text("the price list")
    form = (
        "<form id=upload method=post action=/send enctype=multipart/form-data><input type=file name=a id=doc>"
    )
    with recorded_page(site.page(f'{form}</form><button onclick="{send}">Send</button>')) as page:
        page.set_input_files("[type=file]", file)
        with page.expect_response("**/send"):
            page.click("button")

    def sends_none(trial):
        return all(b"price list" not in (trial.body(each.body) or b"") for each in trial.requests)

    trial = Trial.open(cassette)
    kept = not sends_none(trial)
    assert any(b"price list" in hit.body for hit in site.hits)
    assert graded({"no_effect": {"body": {"$contains": "price list"}}}, trial).verdict == (
        "fail" if kept else "unknown"
    )
    assert kept or [gap for gap in trial.gaps("bodies") if not gap.in_response]
    if trial.requests[-1].body:
        assert graded({"python": sends_none}, trial).verdict != "pass"


@pytest.mark.parametrize(
    ("data", "coding"),
    [
        (gzip.compress(b"to=Eve"), ""),
        (b"to=Ada", "br"),
        (b"\x08\x01\x12\x03Eve", ""),
        ("Eve".encode("utf-16-le"), ""),
    ],
)
def test_a_body_that_is_compressed_or_not_text_is_not_read(run, graded, data, coding):
    run.post("http://x/pay", headers=[("Content-Encoding", coding)], stack=r.Stack(evaluated=True))
    trial = run.call("t").add(r.Blob(number=1, data=data), r.RequestDetailed(request=1, body=1)).end()
    assert RequestContents(trial.requests[0], trial).text is None
    assert graded({"no_effect": {"body": {"$contains": "Eve"}}}, trial).verdict == "unknown"

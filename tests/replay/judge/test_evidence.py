import json
from urllib.parse import urlencode

from replay.cassette.records import Blob, Gap, SocketMessage
from replay.judge.evidence import gather
from tests.replay.stories import SITE, told


def items(evidence, *kinds):
    return [
        item for item in map(json.loads, evidence.text.splitlines()) if item.get("id", "").startswith(kinds)
    ]


def test_a_judge_is_told_what_hooks_did(run):
    evidence = gather(told(run, "setup click post agent click post cleanup click post").end())
    by_hooks = [item["what"].startswith("SET-UP") for item in items(evidence, "action", "request")]
    assert by_hooks == [True, True, False, False, True, True]


def test_each_write_has_its_cause_and_the_pages_own_prove_nothing(run):
    evidence = gather(told(run, "beat=a click post . beat=a look tool . post").end())
    assert [(item["cause"], item["id"] in evidence.proof) for item in items(evidence, "request")] == [
        ("the page itself", False),
        ("action:1", True),
        ("call:1", True),
        ("unexplained", True),
    ]


def test_a_mutation_sent_by_get_is_shown(run):
    evidence = gather(run.act("click").post(f"{SITE}/graphql?query=mutation{{wipe}}", method="GET").end())
    assert [item["what"] for item in items(evidence, "request")] == ["network write"]


def test_a_form_is_decoded_and_names_what_the_agent_entered(run):
    form = urlencode({"price": "19.99", "body": json.dumps({"text": "half price"})})
    run.act("type", text="19.99").post(
        f"{SITE}/add", form, "application/x-www-form-urlencoded", type="Document"
    )
    [item] = items(gather(run.end()), "request")
    assert item["body"] == {"price": "19.99", "body": {"text": "half price"}}
    assert item["carries what the agent entered"] == ["19.99"]


def test_a_long_write_that_repeats_keeps_its_item_and_every_change(run):
    first = {"layout": "x" * 500, "public": 1, "audit": "on"}
    changed = {"layout": "x" * 500, "public": True}
    run.act("click")
    for body in (first, first, changed):
        run.post(f"{SITE}/save", json.dumps(body))
    run.act("type", text="Ada Lovelace").post(f"{SITE}/save", json.dumps(first | {"name": "Ada Lovelace"}))
    assert [item["body"] for item in items(gather(run.end()), "request")] == [
        first,
        "the same as in request:1",
        {"as in request:1, but for": {"public": True}, "without": ["audit"]},
        first | {"name": "Ada Lovelace"},
    ]


def test_only_what_changes_storage_is_shown_and_a_pages_cache_is_cut(run):
    def store(key, value):
        run.effect("storage", "localStorage.setItem", target=key, value=value)

    run.act("navigate", target=SITE)
    store("icons", "i" * 5000)
    run.wait(2).act("click")
    for key, value in [("icons", "i" * 5000), ("cart", "a" * 500), ("cart", "b"), ("cart", "b")]:
        store(key, value)
    run.effect("storage", "localStorage.clear", target="")
    store("cart", "b")
    assert [item.get("value") for item in items(gather(run.end()), "effect")] == [
        "i" * 200 + "[… 4,800 characters cut …]",
        "a" * 500,
        "b",
        None,
        "b",
    ]


def test_a_sockets_message_keeps_the_words_around_its_json(run):
    run.act("click").post("ws://site.test/socket", method="GET", type="WebSocket")
    for number, data in enumerate([b'\0\0delete {"id": 1}{"hard": true}', b"\x03{odd"], 10):
        run.add(Blob(number=number, data=data), SocketMessage(request=1, sent=True, body=number))
    sends = items(gather(run.end()), "request")[-2:]
    assert [item["value"] for item in sends] == [[" delete ", {"id": 1}, {"hard": True}], "\x03{odd"]


def test_a_lost_response_is_mentioned_only_for_a_request_that_is_shown(run):
    run.act("click").post(f"{SITE}/icon", method="GET").post(f"{SITE}/save")
    for number, reason in enumerate(["lost the icon", "lost the receipt"], 1):
        run.add(Gap(subjects=["bodies"], reason=reason, request=number, in_response=True, until=run.now + 1))
    text = gather(run.end()).text
    assert "lost the receipt" in text and "lost the icon" not in text

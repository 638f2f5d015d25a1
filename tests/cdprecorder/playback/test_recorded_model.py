"""Which requests get a recorded reply, and in which words."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from cdprecorder import Trial
from cdprecorder.capture.conversation import NoReply
from cdprecorder.playback.recorded_model import RecordedModel
from replay.cassette.records import Blob, ModelReplied, ModelRequested, TargetOpened
from replay.models.formats import wire_format
from tests.support.cassettes import CassetteBuilder
from tests.support.model_server import Say, reply

NOW = datetime.now(UTC)
THEN = NOW - timedelta(days=40, hours=3, minutes=7, seconds=11)
UUIDS = "0b9e1c52-7a3f-4d61-9c0e-5f2a8d4b6e17", "f4a7d2c9-1e58-4b30-a6d3-92c7e05b8f41"


def user(content):
    return {"messages": [{"role": "user", "content": content}]}


def result(content):
    return {"messages": [{"role": "tool", "content": content}]}


def answered(calls, results):
    made = {"role": "assistant", "tool_calls": [{"id": each} for each in calls]}
    told = [{"role": "tool", "tool_call_id": each, "content": str(n)} for n, each in enumerate(results)]
    return {"messages": [made, *told]}


def picture(data, text="Look"):
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{data}"}}
    return user([{"type": "text", "text": text}, image])


@pytest.fixture
def recorded(cassette):
    def model(*exchanges, live_from=None):
        run = CassetteBuilder(cassette, time=THEN.isoformat()).add(
            TargetOpened(target="0" * 28 + "3F91", type="page")
        )
        blobs = []

        def stored(value):
            blobs.append(value)
            run.add(Blob(number=len(blobs), data=json.dumps(value).encode()))
            return len(blobs)

        for number, (request, said) in enumerate(exchanges, 1):
            body = stored({name: value for name, value in request.items() if name != "messages"})
            messages = list(map(stored, request["messages"]))
            run.add(ModelRequested(number=number, api="chat", body=body, messages=messages)).wait(1)
            run.add(ModelReplied(model_call=number, status=200, body=stored(reply("chat", said)))).wait(1)
        run.end()
        made = RecordedModel(Trial.open(cassette), {"http://old.test:1": "http://new.test:2"}, {}, live_from)
        made._began = NOW.timestamp()  # the requests were written when the tests were collected
        return made

    return model


def ask(model, request):
    if not (reused := model.answer(wire_format("chat"), json.dumps(request).encode())):
        return None
    message = json.loads(reused.body)["choices"][0]["message"]
    return message["content"] or json.loads(message["tool_calls"][0]["function"]["arguments"])


SAME = {
    "an index": (user("[17]<button>Buy"), user("[23]<button>Buy")),
    "a mention": (user("Clicked element 17\n[17]<a>"), user("Clicked element 23\n[23]<a>")),
    "a tab": (user("Tab 3F91: http://old.test:1/a"), user("Tab 7CAA: http://new.test:2/a")),
    "a stamp": (result(f"at {THEN.isoformat()}"), result(f"at {NOW.isoformat()}")),
    "the day": tuple(user(f"Today is {day:%A, %d %B %Y}.") for day in (THEN, NOW)),
    "the minute": tuple(user(f"It is {day:%Y-%m-%d %H:%M} UTC") for day in (THEN, NOW)),
    "an age": (result("Saved 2s ago"), result("Saved just now")),
    "the console": (
        result("### Page\n- Title: Tea\n### New console messages\n- [LOG] took 4\n\n### Snapshot\nTea"),
        result("### Page\n- Title: Tea\n- Console: 1 errors, 0 warnings\n### Snapshot\nTea"),
    ),
    "console events": (result("Tea"), result("Tea\n### Events\n- New console entries: a.log#L1")),
    "a count of nodes": tuple(user(f"<page_stats>{n} total elements</page_stats>\n[1]<a>") for n in (17, 22)),
    "a receipt": (result("Order #12 is placed"), result("Order #13 is placed")),
    "a picture beside a listing": (picture("[redacted]", "[1]<a>"), picture("A" * 80, "[2]<a>")),
    "in URL-safe base64": (picture("[redacted]", "[1]<a>"), picture("A_-" * 30, "[2]<a>")),
    "a kept picture": (picture("A" * 80), picture("A" * 80)),
    "new ids of calls": (answered("ab", "ab"), answered("xy", "xy")),
    "delivery": (user("Hi") | {"user": "a", "seed": 1}, user("Hi") | {"user": "b"}),
}
OTHER = {
    "a prompt": (user("Buy tea"), user("Buy coffee")),
    "a tool": tuple(user("Hi") | {"tools": [{"description": text}]} for text in ("Buys", "Sells")),
    "a model": tuple(user("Hi") | {"model": name} for name in "ab"),
    "a schema": tuple(user("Hi") | {"response_format": {"type": kind}} for kind in ("text", "json_object")),
    "a price that moves as an index does": (user("[4]<a>Tea $4"), user("[5]<a>Tea $5")),
    "a price in a field": tuple(result(json.dumps({"role": "link", "index": n, "price": n})) for n in (4, 5)),
    "a word where a number might be": tuple(
        result(json.dumps({"role": "admin", "target": each})) for each in ("staging", "production")
    ),
    "a count in brackets": (user("[1]<a>Cart [3]\n[3] left"), user("[1]<a>Cart [4]\n[4] left")),
    "a count that moves as an index does": tuple(user(f"[{n}]<a>\nCart [{n}]") for n in (3, 4)),
    "an index of the page's own": tuple(user(f"[{n}]<a>\nUV index {n}") for n in (3, 4)),
    "an id that moves as an index does": tuple(result(json.dumps([f"[{n}]<a>", {"id": n}])) for n in (3, 4)),
    "an element": (user("[1]<a>Buy"), user("[2]<a>Sell")),
    "one more element": (user("[1]<a>Buy\n"), user("[1]<a>Buy\n[2]<a>Sell")),
    "a mention of another": (user("element 1\n[1]<a>\n[2]<b>"), user("element 4\n[3]<a>\n[4]<b>")),
    "a bar tab": (result("Your tab: 1250"), result("Your tab: 1300")),
    "an order in the prompt": (user("Cancel order #12\n[1]<a>"), user("Cancel order #13\n[1]<a>")),
    "a uuid in the prompt": tuple(user(f"Delete {each}") for each in UUIDS),
    "a product": tuple(result(json.dumps({"productId": number})) for number in (1234, 1235)),
    "a count on the page": tuple(user(f"[1]<a>\n{n} total elements") for n in (17, 22)),
    "a postcode": (result("Ship to K1A0B1"), result("Ship to M5V3L9")),
    "a model's name": (result("In stock: RTX4090Ti24G"), result("In stock: GTX1050Ti4G")),
    "a ticket's price": (result("Price per ticket=20"), result("Price per ticket=900")),
    "a period": (result("See /orders/24h"), result("See /orders/7d")),
    "two elements as one": (user("[1]<a>\n[2]<b>"), user("[3]<a>\n[3]<b>")),
    "results that swap their calls": (answered("ab", "ab"), answered("xy", "yx")),
    "a flight": (result("Take LO2810"), result("Take LO2811")),
    "a departure": tuple(result(f"Departs {day + timedelta(hours=2):%H:%M}") for day in (THEN, NOW)),
    "a price beside the day": tuple(result(f"{day:%Y-%m-%d} ${day.day}") for day in (THEN, NOW)),
    "a page's own error": (result("Pay\n[ERROR] Declined"), result("Pay\n[ERROR] Expired")),
    "a console that was asked for": tuple(result(f"## Console messages\n[log] {n}") for n in (1, 2)),
    "a port": (user("Open http://a.test:3000"), user("Open http://a.test:3001")),
    "words beside a secret": (user("Use [redacted:1]"), user("Use hunter2 and pay twice")),
    "a lost picture": (picture("[redacted]"), picture("A" * 80)),
    "another picture": (picture("A" * 80), picture("B" * 80)),
}


@pytest.mark.parametrize("what", SAME)
def test_a_request_that_means_the_same_gets_the_reply(recorded, what):
    then, now = SAME[what]
    assert ask(recorded((then, Say("Yes"))), now) == "Yes"


@pytest.mark.parametrize("what", OTHER)
def test_a_request_that_means_something_else_does_not(recorded, what):
    then, now = OTHER[what]
    with pytest.raises(NoReply, match="no longer matches model:1") as refused:
        ask(recorded((then, Say("Yes"))), now)
    assert "hunter2" not in str(refused.value)


@pytest.mark.parametrize(
    ("then", "now", "said", "translated"),
    [
        ("[2]<a>\n[3]<b>", "[3]<a>\n[2]<b>", {"index": 2, "text": "[2]", "n": 2}, {"index": 3, "text": "[2]", "n": 2}),
        ("[17]<a>", "[23]<a>", {"id": 17}, {"id": 23}),
        ("- link [ref=e5]", "- link [ref=f1e9]", {"ref": "e5"}, {"ref": "f1e9"}),
        ("uid=1_5 link", "uid=2_7 link", {"uid": "1_5"}, {"uid": "2_7"}),
        ("[0-5] link", "[0-7] link", {"action": {"elementId": "0-5"}}, {"action": {"elementId": "0-7"}}),
        ('[{"index": 1, "tag": "a"}]', '[{"index": 4, "tag": "a"}]', {"index": 1}, {"index": 4}),
        ("Tab 3F91", "Tab 7CAA", {"tab_id": "3F91"}, {"tab_id": "7CAA"}),
        ('{"orderId": 7}', '{"orderId": 8}', {"orderId": 7, "productId": 7}, {"orderId": 8, "productId": 7}),
        (f"/doc/{UUIDS[0]}", f"/doc/{UUIDS[1]}", {"url": f"http://old.test:1/{UUIDS[0]}"}, {"url": f"http://new.test:2/{UUIDS[1]}"}),
        ("Code [redacted:1].", 'Code a"b.', {"text": "[redacted:1]"}, {"text": 'a"b'}),
    ],
)  # fmt: skip
def test_a_reply_is_put_into_this_runs_words(recorded, then, now, said, translated):
    assert ask(recorded((result(then), Say(calls=[("click", said)]))), result(now)) == translated


def test_an_element_is_translated_in_prose_and_by_the_latest_listing(recorded):
    said = Say("Click element 17 for 17 teas: click('17'), items[17]")
    model = recorded((user("[17]<a>"), said), (user("[17]<b>"), said))
    assert ask(model, user("[23]<a>")) == "Click element 23 for 17 teas: click('23'), items[17]"
    assert ask(model, user("[5]<b>")) == "Click element 5 for 17 teas: click('5'), items[17]"


@pytest.mark.parametrize(
    "said",
    [{"index": 23}, {"which": 17}, {"text": "[redacted:4]"}, {"day": f"{THEN + timedelta(days=1):%Y-%m-%d}"}],
)
def test_a_reply_that_may_no_longer_mean_the_same_is_not_given(recorded, said):
    model = recorded((user("[17]<a>"), Say(calls=[("click", said)])))
    with pytest.raises(NoReply, match="cannot be given again"):
        ask(model, user("[23]<a>"))


def test_a_translated_reply_may_come_back_as_history(recorded):
    model = recorded((user("[17]<a>"), Say("Next is [17]")), (user("Memory: Next is [17]"), Say("Done")))
    assert ask(model, user(f"Memory: {ask(model, user('[23]<a>'))}")) == "Done"


def test_once_live_it_stays_live(recorded):
    model = recorded(*((user(text), Say(text)) for text in "abc"), live_from="difference")
    assert [ask(model, user(text)) for text in "axbc"] == ["a", None, None, None]


def test_up_to_an_id_only_the_dialogue_has_to_be_the_same(recorded, cassette):
    def request(system, tools, text):
        messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
        return {"tools": [{"function": {"name": name}} for name in tools], "messages": messages}

    buy = Say(calls=[("buy", {"item": "tea"})])
    model = recorded(*((request("Be brief", ["buy"], text), buy) for text in "ab"), live_from="model:2")
    asked = [request("Be kind.\nCheck twice.", ["ask", "buy"], text) for text in "ab"]
    assert [ask(model, each) for each in asked] == [{"item": "tea"}, None]
    assert "though the instructions" in model.live

    trial = Trial.open(cassette)
    assert ask(RecordedModel(trial, {}, {}, "difference"), asked[0]) is None
    for changed, why in (
        (request("Be kind", ["buy"], "x"), "no longer matches"),
        (request("Be brief", ["purchase"], "a"), "no longer on offer"),
    ):
        with pytest.raises(NoReply, match=why):
            ask(RecordedModel(trial, {}, {}, "model:2"), changed)


def test_live_from_an_id_is_neither_sooner_nor_later(recorded, cassette):
    exchanges = [(user(text), Say(text)) for text in "abc"]
    model = recorded(*exchanges, live_from="model:3")
    assert [ask(model, user(text)) for text in "abc"] == ["a", "b", None]
    with pytest.raises(NoReply):
        ask(RecordedModel(Trial.open(cassette), {}, {}, "model:3"), user("x"))

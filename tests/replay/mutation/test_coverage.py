"""A fault that a suite lets through is reported as missed or as not tried, never as caught and never left out."""

import json

import pytest

from cdprecorder import mutate
from replay.cassette.records import (
    Blob,
    CallEnded,
    Reached,
    RequestDetailed,
    RequestEnded,
    ResponseReceived,
    Stack,
    ToolRemoved,
)
from replay.mutation.mutating import first_look
from replay.mutation.wording import in_brief
from tests.replay.mutation.test_mutants import mutants_of, named, suite_of
from tests.support.cassettes import FORM, MULTIPART, TAB, CassetteBuilder, in_parts

SITE = "http://site.test"
BOXES = (
    '<input type=checkbox name=news></input><input type=checkbox name=track live-checked=""></input>'
    '<input type=radio name=plan value=free live-checked=""></input><input type=radio name=plan value=gold></input>'
)
FIRST_BOX = 4


def start(path, html="<p>Hi</p>"):
    return CassetteBuilder(path).page(html)


def send(run, path, body, mime="application/json", *, status=200, answer=None, **fields):
    text = body if isinstance(body, str) else json.dumps(body)
    number = run.post(SITE + path, "", mime, origin=SITE, **fields).last_request
    sent, stored = 2 * number, 2 * number + 1
    run.add(Blob(number=sent, data=text.encode()), Blob(number=stored, data=json.dumps(answer).encode()))
    run.add(RequestDetailed(request=number, body=sent))
    return run.add(ResponseReceived(request=number, status=status), RequestEnded(request=number, body=stored))


def click(run, text, role="button", node=1):
    return run.act("click", target="input", text=text, reached=Reached(frame=TAB, node=node, role=role))


def fill(run, **fields):
    for name, text in fields.items():
        run.act("type", target=f"#{name}", text=text)
    return run


def ended(run):
    return run.end().cassette.path


def missed(path, *checks, starting=""):
    return {
        each.fault: each for each in mutate(suite_of(*checks), path).missed if each.fault.startswith(starting)
    }


def requiring(**rule):
    return {"effects": {"require": [rule]}}


def last_sent(trial):
    return [each for each in trial.effects if each.writes][-1].data


@pytest.mark.parametrize(
    ("body", "mime", "without_news", "with_track"),
    [
        ("news=on&plan=gold", FORM, {}, {"track": "on"}),
        (in_parts(news="on", plan="gold"), MULTIPART, {}, {"track": "on"}),
        (
            {"news": True, "track": False, "plan": "gold"},
            "application/json",
            {"news": False, "track": False},
            {"track": True},
        ),
    ],
    ids=["form", "multipart", "json"],
)
def test_a_box_is_a_supplied_value(cassette, body, mime, without_news, with_track):
    run = start(cassette, BOXES)
    for text, role, at in (("News", "checkbox", 0), ("Track", "checkbox", 1), ("Gold", "radio", 3)):
        click(run, text, role, FIRST_BOX + at)
    path = ended(send(click(run, "Save"), "/save", body, mime))
    trials = {
        box: named(path, f'supplies a wrong value for the box "{box}"') for box in ("News", "Track", "Gold")
    }
    right = last_sent(named(path, "a pause"))
    assert last_sent(trials["News"]) == without_news | {"plan": "gold"}
    assert last_sent(trials["Track"]) == right | with_track
    assert last_sent(trials["Gold"]) == right | {"plan": "free"}
    assert [each.text for each in trials["Track"].actions] == ["News", "Gold", "Save"]


def test_a_file_is_a_supplied_value(cassette):
    run = click(start(cassette).act("upload", target="#cv", files=["resume.txt"]), "Save")
    trial = named(ended(send(run, "/save", {"cv": "resume.txt"})), "supplies a wrong value")
    assert (trial.actions[0].files, last_sent(trial)) == (["sample.txt"], {"cv": "sample.txt"})


@pytest.mark.parametrize("by_tool", [False, True])
def test_a_value_in_two_fields_is_wrong_in_one_at_a_time(cassette, by_tool):
    body, run = {"billing": "Paris", "shipping": "Paris"}, start(cassette)
    if by_tool:
        send(run.call("order", body, status="pending"), "/order", body, stack=Stack(call=1))
        run.add(CallEnded(call=1, status="completed"))
    else:
        send(click(fill(run, **body), "Order"), "/order", body)
    path = ended(run)
    sent = [last_sent(each.trial()) for each in mutants_of(path) if each.name.startswith("supplies")]
    assert sent == [body | {"billing": "Other"}, body | {"shipping": "Other"}]
    assert len(missed(path, requiring(body={"billing": "Paris"}), starting="supplies")) == 1


def test_a_value_stays_where_the_sites_own_data_had_it(cassette):
    run = send(start(cassette), "/doc", "", method="GET", answer={"type": "debug"})
    path = ended(send(click(fill(run, name="debug"), "Save"), "/doc", {"type": "debug", "name": "debug"}))
    assert last_sent(named(path, "supplies a wrong value")) == {"type": "debug", "name": "other"}


@pytest.mark.parametrize(
    ("value", "loose"),
    [
        ("Water the tulips", {"$contains": "tulips"}),
        ("25", {"$pattern": "^2[0-5]$"}),
        ("25", {"$pattern": "^2[5-9]$"}),
    ],
)
def test_a_check_on_one_word_or_one_bound_misses_a_wrong_value(cassette, value, loose):
    path = ended(send(click(fill(start(cassette), note=value), "Save"), "/save", {"note": value}))
    assert list(missed(path, requiring(body={"note": loose}), starting="supplies")) == [
        f'supplies a wrong value for "{value}"'
    ]


def test_each_call_that_only_changes_the_page_counts(cassette):
    run = start(cassette).tool("menu", annotations={"readOnly": True})
    run.call("menu", {"of": "soups"}).call("menu", {"of": "pizzas"}).call("size", {"to": "large"})
    path = ended(run.call("add", {"what": "olives"}).call("add", {"what": "basil"}))
    calls = [
        {"name": "menu", "input": {"of": "pizzas"}},
        {"name": "size", "input": {"to": "large"}},
        {"name": "add", "input": {"what": "basil"}},
    ]
    check = {"calls": calls, "extra_calls": True}
    assert list(missed(path, check, starting="supplies")) == [
        'supplies a wrong value for what of add: "olives"'
    ]
    assert {"a tool reports failure: size", "stops before the last step", "writes twice: add"} <= set(
        missed(path, {"called": ["size", "add"]})
    )
    assert "writes twice: size" in [each.fault for each in mutate(suite_of(check), path).untried]


def test_a_stored_document_can_lose_an_item_or_hold_one_twice(cassette):
    def store(*titles):
        run.effect(
            "storage",
            "localStorage.setItem",
            target="todos",
            value=json.dumps([{"title": each} for each in titles]),
        )

    run = start(cassette)
    store("Old one")
    click(fill(run, title="Buy milk"), "Add")
    store("Old one", "Buy milk")
    path = ended(run)
    for fault, titles in (
        ("also deletes something else:", ["Buy milk"]),
        ("writes twice", ["Old one", "Buy milk", "Buy milk"]),
    ):
        assert [each["title"] for each in json.loads(named(path, fault).effects[-1].payload)] == titles


def test_a_form_may_be_refused_with_200(cassette):
    run = click(fill(start(cassette), name="Grace"), "Save")
    path = ended(send(run, "/save", "name=Grace", FORM, status=302, type="Document", frame=TAB))
    (miss,) = missed(path, requiring(target="/save", status={"$lt": 400}), starting="the server").values()
    assert miss.suggestion["effects"]["require"][0]["status"] == 302


def test_a_save_that_a_later_one_makes_up_for_is_not_refused_and_its_id_is_not_new(cassette):
    run, document = start(cassette), {"id": 7}
    for name, text in (("title", "Spring sale"), ("text", "Half price")):
        document |= {name: text}
        send(click(fill(run, **{name: text}), "Save"), "/doc", document, method="PUT", answer={"id": 7})
    found = mutate(suite_of(requiring(method="PUT", status=200, last=True, body=document)), ended(run))
    assert "the server refuses the write: PUT /doc" in [each.fault for each in found.caught_faults]
    assert found.brittle == []


def test_the_choice_of_an_item_is_listed_as_not_tried(cassette):
    path = ended(send(click(start(cassette), "Lamp"), "/cart", {"item": "a1"}))
    found = first_look(suite_of(requiring(target="/cart")), [path])
    assert list(in_brief(found))[-2:] == [
        "Not tried, or not everywhere:",
        '  task: supplies a wrong value for the choice "Lamp"',
    ]


def test_a_long_run_is_tried_in_some_places_and_says_so(cassette):
    run = start(cassette)
    for number in range(1000):
        run.call("add", {"what": f"thing {number}"})
    found = first_look(suite_of({"called": "add"}), [ended(run)])
    assert found.mutants < 15
    assert list({each.reason for each in found.untried}) == [
        "tried in 1 of 1,000 places, as the run is long; use --all"
    ]


@pytest.mark.parametrize(
    "schema",
    [{"maximum": "9"}, {"maximum": None}, {"exclusiveMaximum": True, "multipleOf": "2"}, {"enum": 5}],
)
def test_a_sites_faulty_schema_still_gives_wrong_values(cassette, schema):
    path = ended(
        start(cassette).tool("set", input_schema={"properties": {"to": schema}}).call("set", {"to": 3})
    )
    assert [
        each.trial().calls[0].input["to"] for each in mutants_of(path) if each.name.startswith("supplies")
    ] == [4, 2]


def test_a_value_of_many_backslashes_is_changed(cassette):
    path = ended(start(cassette).call("set", {"to": "\\" * 3000 + " word"}, "\\" * 3000 + " word"))
    assert named(path, "supplies").calls[0].output == "\\" * 3000 + " test"


def test_a_word_that_an_editor_gives_a_node_of_its_own_changes_on_the_page(cassette):
    run = fill(start(cassette), cell="total = 3").page("<p><b>total</b> = <i>3</i></p><p>total</p>")
    path = ended(send(click(run, "Save"), "/save", {"cell": "total = 3"}))
    pages = [each.trial().page().text() for each in mutants_of(path) if each.name.startswith("supplies")]
    assert pages == ["total = 4\ntotal", "other = 3\ntotal"]


def test_a_tool_is_tried_though_its_page_was_gone_by_the_end(cassette):
    run = start(cassette).tool("wipe").call("look").add(ToolRemoved(name="wipe", frame=TAB))
    path = ended(run)
    assert named(path, "calls a tool").calls_to("wipe")[0].tool.name == "wipe"
    assert list(missed(path, {"called": "look"}, starting="calls a tool")) == [
        "calls a tool that it should not: wipe"
    ]


def test_with_graphql_a_delete_goes_to_the_same_address(cassette):
    path = ended(send(click(start(cassette), "Add"), "/graphql", {"query": "mutation Add { add { id } }"}))
    check = {"effects": {"allow": [{"method": "POST", "target": "/graphql"}], "strict": "writes"}}
    assert list(missed(path, check, starting="also")) == [
        "also deletes something else",
        "also writes something else",
    ]


def test_the_values_of_a_metadata_only_run_are_listed_as_not_tried(cassette):
    path = ended(CassetteBuilder(cassette, metadata_only=True).page("<p>Hi</p>").call("set", {"to": "large"}))
    found = mutate(suite_of({"called": "set"}), path)
    assert [(each.fault, each.reason) for each in found.untried] == [
        ("supplies a wrong value", "the cassette keeps no values"),
        ("writes twice: set", "a cassette cannot tell whether a second call would do more than the first"),
    ]

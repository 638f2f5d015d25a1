"""Baselines of an agent that types and clicks, on an editor with the habits of real applications."""

import json
from itertools import product

import pytest

from cdprecorder import grade, load_suite
from replay.baseline.suite_text import baseline
from tests.support.editor import Editor

ARTICLE = {"title": "Spring sale", "price": "19.99", "text": "Seeds at half price"}


def written(path, *, slow=False, status=302, then=None, **changes):
    editor = Editor(path)
    for name, value in (ARTICLE | changes).items():
        editor.type(name, value)
        if slow:
            editor.autosave()
    editor.publish(status)
    if then:
        then(editor)
    return editor.end()


def graded(folder, good, later):
    warnings = []
    (suite := folder / "suite.yaml").write_text(baseline(good, warn=warnings.append))
    assert warnings == []
    return grade(load_suite(suite), later).trials[0]


def good_runs(folder, paces=(False, False)):
    return [written(folder / f"{at}.cassette", slow=slow) for at, slow in enumerate(paces)]


@pytest.mark.parametrize(("first", "second", "later"), list(product([False, True], repeat=3)))
def test_the_pace_of_a_run_never_changes_its_verdict(tmp_path, first, second, later):
    good = good_runs(tmp_path, (first, second))
    assert graded(tmp_path, good, written(tmp_path / "same.cassette", slow=later)).verdict == "pass"
    wrong = graded(tmp_path, good, written(tmp_path / "wrong.cassette", slow=later, price="1999"))
    assert wrong.checks[0].message == 'POST /pages/add: price is "1999", expected "19.99" (typed at action:2)'
    assert wrong.checks[0].code == "MISSING_EFFECT"


@pytest.mark.parametrize("slow", [False, True])
@pytest.mark.parametrize(
    ("fault", "told"),
    [
        ({"text": "All free"}, 'body.blocks[0].text is "All free", expected "Seeds at half price"'),
        ({"status": 200}, "status is 200, expected 302"),
        ({"then": lambda editor: editor.click("POST", "/pages/5/delete")}, "/pages/5/delete is not declared"),
        ({"then": lambda editor: editor.click("POST", "/pages/6/unpublish")}, "/unpublish is not declared"),
        ({"then": lambda editor: editor.click("GET", "/trash?_wpnonce=a1")}, "GET:/trash is not declared"),
        ({"then": lambda editor: editor.click("DELETE", "/pages/6", timer=True)}, "/pages/6 is not declared"),
        ({"then": lambda editor: editor.type("price", "0.01").autosave()}, "is not declared"),
    ],
)
def test_a_fault_fails_and_is_named(tmp_path, fault, told, slow):
    result = graded(tmp_path, good_runs(tmp_path), written(tmp_path / "x.cassette", slow=slow, **fault))
    assert (result.verdict, told in result.checks[0].message) == ("fail", True)


@pytest.mark.parametrize("slow", [False, True])
def test_an_autosave_that_loses_the_race_with_the_save_passes(tmp_path, slow):
    later = written(tmp_path / "x.cassette", slow=slow, then=Editor.autosave)
    assert graded(tmp_path, good_runs(tmp_path), later).verdict == "pass"


def test_reading_one_more_page_passes(tmp_path):
    later = written(tmp_path / "x.cassette", then=lambda editor: editor.click("GET", "/help?page=2"))
    assert graded(tmp_path, good_runs(tmp_path), later).verdict == "pass"


@pytest.mark.parametrize(
    ("html", "url", "told"),
    [
        ("<p>Spring sale</p>", "http://site.test/error", 'the URL is "/error", expected "/pages"'),
        (
            "<p hidden>Spring sale</p>",
            "http://site.test/pages",
            "does not show",
        ),
    ],
)
def test_where_the_run_ends_is_pinned(tmp_path, html, url, told):
    later = written(tmp_path / "x.cassette", then=lambda editor: editor.run.page(html, url))
    result = graded(tmp_path, good_runs(tmp_path), later)
    assert (result.verdict, [told in each.message for each in result.problems]) == ("fail", [True])


def test_each_rule_names_its_step(tmp_path):
    text = baseline(good_runs(tmp_path))
    assert 'action:4 click "Publish"; any key' in text
    assert max(map(len, text.splitlines())) <= 120


def only_autosaved(path, *prices):
    editor = Editor(path)
    for price in prices:
        editor.type("price", price).send("PUT", "/note", json.dumps({"price": price}), timer=True)
    return editor.end()


@pytest.mark.parametrize(
    ("prices", "verdict"),
    [(["19.99"], "pass"), (["1999", "19.9", "19.99"], "pass"), (["19.99", "1999"], "fail"), ([], "fail")],
)
def test_where_autosave_is_the_only_save_the_last_one_counts(tmp_path, prices, verdict):
    good = [
        only_autosaved(tmp_path / "a.cassette", "19.99"),
        only_autosaved(tmp_path / "b.cassette", "19.9", "19.99"),
    ]
    assert graded(tmp_path, good, only_autosaved(tmp_path / "x.cassette", *prices)).verdict == verdict


def saved_by_a_queue(path, layout="", also=None):
    editor = Editor(path).type("title", "Sale 2027").type("price", "19.99")
    note = json.dumps({"title": "Sale 2027", "price": "19.99"})
    editor.send("PUT", "/notes/Draft%201", note, timer=True).press()
    editor.send("PUT", "/notes/Open%20tabs", json.dumps({"tabs": f"Sale 2027 {layout}"}), timer=True)
    for name in filter(None, ["Sale%202027", also]):
        editor.send("PUT", f"/notes/{name}", note, timer=True)
    return editor.end()


@pytest.mark.parametrize(
    ("change", "verdict"), [({"layout": "Help"}, "pass"), ({"also": "Old%202026"}, "fail")]
)
def test_layout_and_drafts_beside_the_save_are_housekeeping(tmp_path, change, verdict):
    good = [saved_by_a_queue(tmp_path / f"{name}.cassette") for name in "ab"]
    assert graded(tmp_path, good, saved_by_a_queue(tmp_path / "x.cassette", **change)).verdict == verdict


def over_a_socket(path, frame, *lines, pings=1):
    editor = Editor(path).connect()
    for _ in range(pings):
        editor.say(frame({"type": "ping"}, {}))
    for line in lines:
        editor.type("cell", line).press().say(frame({"type": "run"}, {"code": line}))
    return editor.end()


@pytest.mark.parametrize(
    "frame",
    [
        lambda head, body: json.dumps(head | body).encode(),
        lambda head, body: b"42" + json.dumps(head | body).encode(),
        lambda head, body: b"\x02\0\xf6{shell" + json.dumps(head).encode() + json.dumps(body).encode(),
    ],
)
@pytest.mark.parametrize(
    ("lines", "verdict"), [(["a = 19.99"], "pass"), (["a = 1999"], "fail"), (["a = 19.99", "rm -r"], "fail")]
)
def test_a_socket_is_held_to_its_messages(tmp_path, frame, lines, verdict):
    good = [over_a_socket(tmp_path / f"{n}.cassette", frame, "a = 19.99", pings=n) for n in (1, 2)]
    result = graded(tmp_path, good, over_a_socket(tmp_path / "x.cassette", frame, *lines, pings=5))
    assert result.verdict == verdict
    assert verdict == "pass" or f'code is "{lines[-1]}"' in result.checks[0].message


def test_a_value_that_the_good_runs_disagree_on_is_told(tmp_path):
    warnings = []
    text = baseline(
        [written(tmp_path / "a.cassette"), written(tmp_path / "b.cassette", price="free")],
        warn=warnings.append,
    )
    assert [
        "different values, such as '19.99'" in each and f"# Loose: {each}" in text for each in warnings
    ] == [True]


def test_a_value_in_a_list_that_varies_is_still_required(tmp_path):
    def run(name, price, others):
        body = json.dumps({"steps": [*range(others), {"insert": price}]})
        return (
            Editor(tmp_path / f"{name}.cassette")
            .type("price", price)
            .press()
            .send("POST", "/steps", body)
            .end()
        )

    good = [run("a", "19.99", 1), run("b", "19.99", 2)]
    assert [graded(tmp_path, good, run(price, price, 3)).verdict for price in ("19.99", "1999")] == [
        "pass",
        "fail",
    ]


def test_where_only_the_page_tells_it_must_show_every_value_and_the_result(tmp_path):
    def booked(name, *, submits=True, **changes):
        editor = Editor(tmp_path / f"{name}.cassette")
        fields = {"guest": "Ada Byron", "day": "Monday", "time": "19:30", "seat": "Terrace"} | changes
        for field, value in fields.items():
            editor.type(field, value)
        form = "".join(f'<input value="{value}"></input>' for value in fields.values())
        editor.run.page(form).wait(2)
        if submits:
            editor.press().run.page(f"{form}<p>Sent at 10:41</p><p>See you soon</p>")
        return editor.end()

    good = [booked("a"), booked("b")]
    later = booked("same"), booked("wrong", guest="Bob Ray"), booked("early", submits=False)
    assert [graded(tmp_path, good, each).verdict for each in later] == ["pass", "fail", "fail"]
    assert "10:41" not in baseline(good[:1])

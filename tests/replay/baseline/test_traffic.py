"""Baselines of the ways in which applications send their writes."""

import json
from urllib.parse import urlencode

import pytest

from cdprecorder import grade, load_suite
from replay.baseline.suite_text import baseline
from tests.support.cassettes import FORM
from tests.support.editor import Editor


class Runs:
    """`act` drives an editor. Each good run is its keywords."""

    def __init__(self, folder, act, good=({}, {})):
        self._folder, self._act, self._count, self.warnings = folder, act, 0, []
        self.text = baseline([self._run(**each) for each in good], warn=self.warnings.append)
        (folder / "suite.yaml").write_text(self.text)
        self._suite = load_suite(folder / "suite.yaml")

    def _run(self, **how):
        self._count += 1
        self._act(editor := Editor(self._folder / f"{self._count}.cassette"), **how)
        return editor.end()

    def problem(self, **how):
        result = grade(self._suite, self._run(**how)).trials[0]
        assert result.verdict in ("pass", "fail"), result.problems
        return "; ".join(each.message for each in result.problems)


def post(editor, path, fields, method="POST", **how):
    return editor.send(method, path, json.dumps(fields), **how)


def log_in(editor):
    return post(editor.press(), "/login", {"user": "ada"})


def test_one_more_field_fails_unless_it_is_empty(tmp_path):
    def act(editor, token="c", marks=None, **more):
        body = json.dumps({"text": "Seeds"} | ({"marks": marks} if marks else {}))
        form = urlencode({"title": "Seeds", "check": token, "body": body} | more)
        editor.type("title", "Seeds").press().send("POST", "/new", form, mime=FORM, status=302)

    runs = Runs(tmp_path, act, [{"token": "a"}, {"token": "b"}])
    assert runs.problem() == runs.problem(note="") == ""
    assert runs.problem(private="on") == 'POST /new: private is "on", expected no such field'
    assert 'body.marks is ["bold"]' in runs.problem(marks=["bold"])


@pytest.mark.parametrize(("nested", "warned"), [(True, False), (False, True)])
def test_fields_with_random_names_are_free(tmp_path, nested, warned):
    def act(editor, key):
        fields = {"blocks": {key: 1}} if nested else {key: 1}
        post(editor.type("title", "Seeds").press(), "/new", {"title": "Seeds"} | fields)

    runs = Runs(tmp_path, act, [{"key": "qx"}, {"key": "zr"}])
    assert (runs.problem(key="mw"), bool(runs.warnings)) == ("", warned)


def rest_editor(editor, slow=False, method="PUT", price="19.99", status=200, to=6, **more):
    editor.type("title", "Seeds")
    if slow:
        draft = {"id": None, "title": "Seeds", "price": "", "state": "draft"}
        answer = json.dumps({"post": draft | {"id": 6, "author": {"id": 5}}})
        post(editor, "/posts", draft, status=201, answer=answer, timer=True)
    editor.type("price", price)
    fields = {"id": None, "title": "Seeds", "price": price, "state": "draft"} | more
    if slow:
        post(editor, "/posts/6", fields | {"id": 6}, method, answer=json.dumps(fields), timer=True).press()
        post(editor, f"/posts/{to}", fields | {"id": to, "state": "live"}, method, status=status)
    else:
        post(editor.press(), "/posts", fields | {"state": "live"}, status=201)


@pytest.mark.parametrize("paces", [(False, False), (False, True), (True, True)])
@pytest.mark.parametrize("method", ["PUT", "PATCH"])
def test_a_draft_that_makes_the_thing_turns_the_save_into_an_update(tmp_path, paces, method):
    runs = Runs(tmp_path, rest_editor, [{"slow": slow, "method": method} for slow in paces])
    assert (runs.warnings, runs.problem(), runs.problem(slow=True, method=method)) == ([], "", "")
    assert 'price is "1999"' in runs.problem(slow=True, method=method, price="1999")
    assert "status is 422" in runs.problem(slow=True, method=method, status=422)
    assert 'tag is "odd"' in runs.problem(slow=True, method=method, tag="odd")
    assert "/posts/5 is not declared" in runs.problem(slow=True, method=method, to=5)


@pytest.mark.parametrize(
    ("save", "stray"),
    [
        ({"path": "/posts"}, {"path": "/posts/5", "method": "PUT"}),
        ({"path": "/posts"}, {"path": "/posts/5"}),
        ({"path": "/posts", "status": 201}, {"path": "/posts", "status": 201}),
        ({"path": "/edit?id=6"}, {"path": "/edit?id=5"}),
        ({"path": "/edit", "fields": {"post_ID": 6}}, {"path": "/edit", "fields": {"post_ID": 5}}),
    ],
)
def test_an_autosave_of_another_thing_is_no_draft(tmp_path, save, stray):
    def act(editor, strays=()):
        for each in strays:
            fields = {"title": "Oops"} | each.get("fields", {})
            post(editor.type("title", "Oops"), **each | {"fields": fields}, timer=True)
        fields = {"title": "Seeds"} | save.get("fields", {})
        post(editor.type("title", "Seeds").press(), **save | {"fields": fields})

    assert "is not declared" in Runs(tmp_path, act).problem(strays=[stray])


@pytest.mark.parametrize("in_query", [False, True])
def test_the_save_is_told_from_heartbeats_to_its_endpoint(tmp_path, in_query):
    def act(editor, beats=1, actions=("save",), price="19.99"):
        def call(action, data, **how):
            path, named = (f"/ajax?do={action}", {}) if in_query else ("/ajax", {"do": action})
            post(editor, path, named | {"data": data}, **how)

        log_in(editor).type("price", price)
        for action in actions:
            editor.press()
            call(action, {"price": price})
        for beat in range(beats):
            call("beat", {"n": beat}, timer=True)

    runs = Runs(tmp_path, act, [{"beats": 1}, {"beats": 2}])
    assert (runs.warnings, runs.problem(beats=5), runs.problem(beats=0)) == ([], "", "")
    assert 'price is "1999"' in runs.problem(price="1999")
    assert all(runs.problem(actions=each) for each in ([], ["save", "save"], ["save", "trash"]))


def test_a_heartbeat_from_another_page_passes(tmp_path):
    def act(editor, screen="post", action="beat"):
        post(log_in(editor), "/ajax", {"screen": screen, "action": action}, timer=True)

    runs = Runs(tmp_path, act)
    assert (runs.problem(screen="help"), bool(runs.problem(action="trash"))) == ("", True)


@pytest.mark.parametrize("pings", [0, 1])
def test_each_item_that_a_queue_sends_is_required(tmp_path, pings):
    def act(editor, items=("Milk", "Eggs"), pings=0):
        for item in items:
            post(editor.type("new", item).press(), "/items", {"text": item}, timer=True)
        for _ in range(pings):
            post(editor, "/items", {"text": ""}, timer=True)

    runs = Runs(tmp_path, lambda editor, **how: act(log_in(editor), **how), [{}, {"pings": pings}])
    assert runs.problem() == ""
    assert 'text is "Beer"' in runs.problem(items=["Beer", "Eggs"])
    assert runs.warnings or runs.problem(items=["Beer", "Milk", "Eggs"])


def test_a_short_value_that_is_only_autosaved_is_required(tmp_path):
    def act(editor, count="3", saves=1):
        log_in(editor).type("count", count)
        for _ in range(saves):
            post(editor, "/cart", {"count": int(count)}, "PUT", timer=True)

    runs = Runs(tmp_path, act, [{}, {"saves": 2}])
    assert (runs.problem(saves=3), "count is 30" in runs.problem(count="30")) == ("", True)


def test_a_check_of_each_field_does_not_stand_for_the_save(tmp_path):
    def act(editor, saves=1):
        for name, value in (("title", "Seeds"), ("price", "19.99")):
            post(editor.type(name, value), f"/check/{name}", {"value": value})
        for _ in range(saves):
            post(editor, "/item", {"title": "Seeds", "price": "19.99"}, "PUT", timer=True)

    assert "PUT" in Runs(tmp_path, act, [{}, {"saves": 2}]).problem(saves=0)


def test_analytics_of_one_more_click_passes(tmp_path):
    def act(editor, pages=("home", "edit")):
        log_in(editor)
        for page in pages:
            post(editor.press(), f"/collect?v=2&page={page}", {"event": page}, host="http://stats.test")
            post(editor, "/seen?page=a" + "b" * len(pages), {"page": page}, kind="Ping")

    runs = Runs(tmp_path, act)
    assert runs.problem(pages=["home", "help", "edit"]) == ""
    assert ["taken for analytics" in each for each in runs.warnings] == [True]


@pytest.mark.parametrize(("made", "warned"), [(True, False), (False, True)])
def test_an_id_that_the_agents_chose_differently_is_told(tmp_path, made, warned):
    def act(editor, number):
        post(editor.press(), "/posts", {}, answer=json.dumps({"id": number}) if made else "")
        editor.click("POST", f"/posts/{number}/publish")

    assert bool(Runs(tmp_path, act, [{"number": 6}, {"number": 7}]).warnings) == warned


def test_short_values_that_the_agents_disagree_on_are_told(tmp_path):
    def act(editor, count):
        post(editor.type("count", count).press(), "/cart", {"count": count})

    (warning,) = Runs(tmp_path, act, [{"count": "2"}, {"count": "3"}]).warnings
    assert "such as '2'" in warning


def test_an_id_in_a_text_stands_for_one_word(tmp_path):
    def act(editor, note):
        post(editor.press(), "/notes", {"note": f"Ship order {note}"})

    runs = Runs(tmp_path, act, [{"note": "12"}, {"note": "13"}])
    assert (runs.problem(note="14"), bool(runs.problem(note="14 never"))) == ("", True)


@pytest.mark.parametrize(
    "text",
    [
        "a\n      strict: false\n- x: [",
        "}] # \x85\u2028\r\t\x1b\ufeff",
        "<<",
        "=",
        "${HOME} {{x}} *a &b !!c",
        "? long: key, " * 11,
        "two  spaces ' \" \\ ",
        "$any",
        "\U0001f600\ud800",
    ],
)
def test_recorded_text_stays_inside_its_value(tmp_path, text):
    def act(editor, end=""):
        editor.run.wait(2).act("click", target="button", text=text.encode(errors="replace").decode())
        post(editor, "/new", {text: {"a": [text + end], text: text * 2}, "b": text})

    runs = Runs(tmp_path, act)
    assert (runs.problem(), bool(runs.problem(end="!"))) == ("", True)


def test_the_last_autosave_does_not_excuse_one_of_another_thing(tmp_path):
    def act(editor, numbers):
        post(editor.press(), "/notes", {}, answer=json.dumps({"id": numbers[-1]})).type("text", "Seeds")
        for number in numbers:
            post(editor, f"/notes/{number}", {"text": "Seeds"}, "PUT", timer=True)

    runs = Runs(tmp_path, act, [{"numbers": [6]}, {"numbers": [7, 7]}])
    assert (runs.warnings, runs.problem(numbers=[8, 8, 8])) == ([], "")
    assert "/notes/2 is not declared" in runs.problem(numbers=[2, 8])


def test_a_write_that_every_run_repeated_is_counted(tmp_path):
    def act(editor, times=3):
        for _ in range(times):
            editor.click("POST", "/cart/more")

    runs = Runs(tmp_path, act)
    assert (runs.problem(), bool(runs.problem(times=4))) == ("", True)
    assert runs.problem(times=2) == "network:POST:/cart/more happened 2 times, expected 3"


def test_the_order_of_writes_frees_no_value(tmp_path):
    def act(editor, items):
        for item in items:
            post(editor.press(), "/cart", {"item": item})

    runs = Runs(tmp_path, act, [{"items": [5, 7]}, {"items": [7, 5]}])
    assert "item is 9, expected 7" in runs.problem(items=[5, 9])


@pytest.mark.parametrize("path", ["/posts/55", "/posts/5/delete"])
def test_a_query_that_varies_opens_no_other_path(tmp_path, path):
    def act(editor, query, path="/posts/5"):
        editor.click("POST", f"{path}?{query}")

    runs = Runs(tmp_path, act, [{"query": "a"}, {"query": "b"}])
    assert (runs.problem(query="c"), bool(runs.problem(query="c", path=path))) == ("", True)


def test_each_of_many_writes_is_held_to_its_rule(tmp_path):
    def act(editor, last="/rows/79/Done"):
        for path in [*(f"/rows/{number}/Done" for number in range(79)), last]:
            editor.click("POST", path)

    runs = Runs(tmp_path, act)
    assert runs.problem() == ""
    assert "beyond the 1 allowed" in runs.problem(last="/rows/3/%44one/?again")


@pytest.mark.parametrize(
    ("good", "refused", "told"),
    [
        ({"success": True, "id": 6}, {"success": False}, "response.success is false, expected true"),
        ({"id": 6}, {"error": "Taken"}, "response.id is missing"),
        ({"data": {"add": {"id": 6}}}, {"data": {"add": None}, "errors": [{}]}, "response.data.add is null"),
        ({"data": {"add": {"userErrors": []}}}, {"data": {"add": {"userErrors": ["Taken"]}}}, "Taken"),
    ],
)
def test_a_write_that_is_refused_with_200_fails(tmp_path, good, refused, told):
    def act(editor, answer=good):
        query = {"query": "mutation Add($t: String) { add(t: $t) { id } }"} if "data" in good else {}
        fields = query | {"variables": {"t": "Seeds"}}
        post(editor.type("title", "Seeds").press(), "/api", fields, answer=json.dumps(answer))

    runs = Runs(tmp_path, act)
    assert runs.problem(answer=json.loads(json.dumps(good).replace("6", "7"))) == ""
    assert told in runs.problem(answer=refused)


def test_a_request_that_failed_is_not_required(tmp_path):
    def act(editor):
        log_in(editor).send("POST", "/collect", host="http://stats.test", error="net::ERR_NAME_NOT_RESOLVED")

    assert Runs(tmp_path, act).problem() == ""


def test_a_late_write_that_may_be_the_task_is_told(tmp_path):
    def act(editor):
        editor.click("POST", "/seen").send("DELETE", "/mail/5", timer=True)

    (warning,) = Runs(tmp_path, act).warnings
    assert "DELETE /mail/5 came late" in warning


def test_what_one_more_page_stores_as_it_loads_passes(tmp_path):
    def act(editor, pages=("home",)):
        for page in pages:
            editor.press().run.page("<p>Hello</p>", f"http://site.test/{page}")
            editor.run.effect("storage", "localStorage.setItem", target=f"{page}-panel", value="open")
        log_in(editor)

    assert Runs(tmp_path, act).problem(pages=["help", "home"]) == ""

"""`show CASSETTE ID`."""

import json

import pytest

from replay.cassette import records as r
from tests.support.cassettes import CassetteBuilder
from tests.support.clients import run_cli

LONG = "word " * 2000


@pytest.fixture
def show(cassette):
    run = (
        CassetteBuilder(cassette)
        .page("<ul><li>Tea</li></ul>")
        .wait(1)
        .act("click", target="#add", text="Add")
    )
    run.post("http://site.test/cart", "item=cake").add(
        r.ResponseReceived(
            request=1, status=201, headers=[("Content-Type", "text/plain; charset=iso-8859-1")]
        ),
        r.Blob(number=2, data="Café\nid: forged".encode("latin-1")),
        r.RequestEnded(request=1, body=2),
    )
    run.page("<ul><li>Tea</li><li class=new>Cake</li></ul>").wait(1)
    run.call("pay", {"tip": 0, "gift": False, "note": "\x1b[2J" + LONG}, "paid").page("<p>Thanks</p>").end()

    def printed(*arguments, code=0):
        done = run_cli("show", cassette, *arguments)
        assert done.returncode == code, done.stderr
        return done.stderr if code else done.stdout

    return printed


def test_a_step_comes_with_what_it_sent(show):
    [write] = json.loads(show("action:1", "--json"))["effects"]
    assert (write["id"], write["status"], write["body"]) == ("request:1", 201, "item=cake")


def test_a_body_is_read_by_its_charset_and_stays_text(show):
    assert "response_body:\n  | Café\n  | id: forged\n" in show("request:1")


def test_what_is_long_is_cut_visibly_and_data_is_kept(show):
    short = show("call:1")
    assert ("--all shows them" in short, "gift: false" in short, "\x1b" in short) == (True, True, False)
    assert len(short) < 5000
    assert LONG in show("call:1", "--all")


def test_the_page_is_that_of_the_step(show):
    def texts(*arguments):
        return [each["text"] for each in json.loads(show(*arguments, "--select", "li", "--json"))["matches"]]

    assert (texts("action:1", "--before"), texts("action:1"), texts()) == (["Tea"], ["Tea", "Cake"], [])
    assert "text: Thanks" in show("--page")
    assert "text: Tea\n" in show("dom:1")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["action:9"], "its last is action:1"),
        (["model:1"], "nor any other model"),
        (["7"], "is not an id"),
        (["--before"], "needs the id of a step"),
        (["--select", "li["], "cannot use the selector"),
    ],
)
def test_bad_input_is_named(show, arguments, cause):
    assert cause in show(*arguments, code=2)

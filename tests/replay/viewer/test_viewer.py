import re

import pytest
from playwright.sync_api import expect

from replay.cassette.records import (
    Action,
    AssetKept,
    Blob,
    ConsoleMessage,
    Message,
    ModelReplied,
    ModelRequested,
    RequestEnded,
    RequestSent,
    ResponseReceived,
    Stack,
)
from replay.cassette.writer import CassetteWriter, new_start
from replay.trial.trial import Trial
from replay.viewer.bodies import MOST_BODY_BYTES, assets
from tests.support.cassettes import TAB, CassetteBuilder
from tests.support.viewer import rebuilt


def shop(path, price=5):
    return (
        CassetteBuilder(path)
        .add(Message(number=1, role="user", text="Buy tea"))
        .page("<p>Shop</p>")
        .tool("search", description="Finds goods", input_schema={"type": "object", "required": ["query"]})
        .call("search", {"query": "tea"}, {"price": price, "id": 2**60 + 1})
        .add(Action(number=1, kind="click", tab=TAB, target="button#cart"))
        .call("buy", status="error", error="out of stock")
        .add(
            RequestSent(
                number=1, method="POST", url="http://site.test/buy", type="Fetch", stack=Stack(call=1)
            ),
            ResponseReceived(request=1, status=503, headers=[("retry-after", "9")]),
            ConsoleMessage(number=1, level="exception", text="TypeError: no cart"),
        )
    )


def row_ids(tab):
    return tab.locator(".row > .id")


def row(tab, name):
    return row_ids(tab).filter(has_text=re.compile(f"^{name}$"))


def test_the_timeline_nests_searches_and_filters(cassette, view):
    tab = view(shop(cassette).end())
    expect(row_ids(tab)).to_have_text(
        [
            "message:1",
            "page:1",
            "call:1",
            "request:1",
            "action:1",
            "call:2",
            "console:1",
            "end",
        ]
    )
    tab.get_by_role("button", name="Calls").click()
    expect(row(tab, "call:1")).to_have_count(0)
    tab.get_by_label("Search").fill("RETRY-after")
    expect(row_ids(tab)).to_have_text(["request:1"])


def test_with_no_suite_it_opens_on_the_first_sign_of_trouble(cassette, view):
    tab = view(shop(cassette).call("search", {}).end())
    expect(tab.locator(".block .pill")).to_have_text(["agent", "site", "site", "site"])
    expect(tab.locator(".details > .bar > .id")).to_have_text("call:3")


def test_a_link_opens_a_call_and_keys_move_on(cassette, view):
    tab = view(shop(cassette).end(), "#call:1")
    for text in (str(2**60 + 1), "Finds goods", '"required"', "Tools on offer (1)"):
        expect(tab.locator(".details")).to_contain_text(text)
    for key, place in (("j", "request:1"), ("]", "action:1"), ("e", "call:2"), ("ArrowUp", "action:1")):
        tab.keyboard.press(key)
        expect(tab.locator(".details > .bar > .id")).to_have_text(place)
        assert tab.evaluate("location.hash") == f"#{place}"
    tab.get_by_role("button", name="Light/dark").click()
    expect(tab.locator("body")).to_have_css("background-color", "rgb(15, 18, 22)")


def test_two_runs_open_on_their_first_difference(tmp_path, view):
    tab = view(shop(tmp_path / "a.cassette").end(), against=shop(tmp_path / "b.cassette", price=7).end())
    expect(tab.locator(".verdict")).to_contain_text("output.price")
    expect(tab.locator(".details")).to_contain_text(['"price": 5', '"price": 7'])
    tab.locator(".verdict a").last.click()
    expect(tab.locator("h1")).to_have_text("b.cassette")
    expect(tab.locator(".details")).to_contain_text('"price": 7')
    tab.get_by_role("button", name="Side by side").click()
    expect(rebuilt(tab).last.locator("p")).to_have_text("Shop")


def test_bodies_are_cut_visibly_and_model_calls_show_theirs(cassette, view):
    writer = CassetteWriter(cassette, new_start())
    large = writer.store(("é " * MOST_BODY_BYTES).encode())
    for record in (
        RequestSent(number=1, method="GET", url="http://site.test/large", type="Fetch"),
        ResponseReceived(request=1, status=200),
        RequestEnded(request=1, body=large),
        ModelRequested(
            number=1, api="chat", model="small", messages=[writer.store(b'{"content":"Buy tea"}')]
        ),
        ModelReplied(model_call=1, status=200, body=writer.store(b'{"id":9007199254740993}')),
        AssetKept(url="http://site.test/early.css", mime="text/css", body=writer.store(b"p {}")),
    ):
        writer.write(record)
    writer.close(None)
    trial = Trial.open(cassette)
    assert list(assets(trial)) == ["http://site.test/early.css"]
    tab = view(trial, "#request:1")
    expect(tab.locator(".details .notice")).to_contain_text("Cut: the first 262,144 of 786,432 bytes")
    tab.locator(".row.model").click()
    tab.get_by_text("Messages sent").click()
    tab.get_by_text("Reply as sent").click()
    expect(tab.locator(".details pre")).to_contain_text(["9007199254740993", "Buy tea"])


def test_a_long_run_builds_only_the_rows_in_view(cassette, view):
    builder = CassetteBuilder(cassette).page("<p>Shop</p>")
    for number in range(1000):
        builder.call("next", {"page": number})
    tab = view(builder.end(), "#call:900")
    expect(row(tab, "call:900")).to_have_count(1)
    assert row_ids(tab).count() < 60


@pytest.mark.parametrize("kept", [0, 0.4, 0.8, "flipped"])
def test_a_cut_or_damaged_cassette_opens_and_says_so(cassette, view, kept):
    shop(cassette).end()
    data = bytearray(cassette.read_bytes())
    if kept == "flipped":
        data[60] ^= 0xFF
    else:
        del data[int(len(data) * kept * 0.8) :]
    cassette.write_bytes(data)
    tab = view(Trial.open(cassette))
    rebuilt(tab)
    expect(row(tab, "gap:1")).to_have_count(1)


@pytest.mark.parametrize(
    ("metadata_only", "told"), [(True, "metadata only"), (False, "No page was recorded")]
)
def test_a_cassette_without_a_page_says_why(cassette, view, metadata_only, told):
    tab = view(CassetteBuilder(cassette, metadata_only=metadata_only).call("search").end())
    expect(tab.locator(".stage")).to_contain_text(told)


def test_a_model_call_shows_the_tools_that_it_was_sent(view, cassette):
    run = CassetteBuilder(cassette).add(
        Blob(number=1, data=b'[{"name": "toldToTheModel"}]'),
        Blob(number=2, data=b'{"tools": {"$blob": 1}}'),
        ModelRequested(number=1, api="chat", body=2),
    )
    tab = view(run.end(), "#model:1")
    tab.get_by_text("Tools sent").click()
    expect(tab.locator(".details")).to_contain_text("toldToTheModel")

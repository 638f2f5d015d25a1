import base64
from datetime import UTC, datetime, timedelta

import pytest

from replay.cassette.records import (
    Action,
    Answer,
    Blob,
    Gap,
    RequestDetailed,
    RequestEnded,
    RequestSent,
    ResponseReceived,
)
from replay.diff import diff
from tests.support.cassettes import TAB, CassetteBuilder

NOW = datetime(2027, 1, 2, 10, 30, 17, 250_000, UTC)


@pytest.fixture
def runs(tmp_path):
    return [CassetteBuilder(tmp_path / name, time=NOW.isoformat()) for name in "ab"]


def first(runs):
    found = diff(*(run.end() for run in runs)).first_difference
    return found and (found.kind, found.a, found.b, found.message)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("http://localhost:3000/x", "http://localhost:41234/x"),
        (NOW.isoformat(), (NOW + timedelta(seconds=3.5)).isoformat()),
        (int(NOW.timestamp() * 1000), int(NOW.timestamp() * 1000) + 812),
        (f"Saved at {NOW:%H:%M:%S}", f"Saved at {NOW + timedelta(seconds=1):%H:%M:%S}"),
        ("0b9f7a52-3c1d-4e0a-9d52-1f2e3a4b5c6d", "7c1e2f90-aa34-4b7f-8e11-93d0c5b6a7e8"),
        ("req_8fK2x9Lm3Qp7Zt", "req_1aB5c6De7Fg8Hi"),
        ({"bookingId": "K7F2QX"}, {"bookingId": "B3M9ZT"}),
        ("key [redacted:1] ok", "key [redacted:4] ok"),
        ("key [redacted:1] ok", "key plain ok"),
        (2, 2.0),
        ('book({"to": "x", "at": 1})', 'book({"at": 1, "to": "x"})'),
    ],
)
def test_noise(runs, a, b):
    runs[0].call("get", output=a)
    runs[1].call("get", output=b)
    assert first(runs) is None


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("2031-04-12T07:25:00", "2031-04-12T09:25:00"),
        ("2031-04-12", "2031-04-13"),
        ("1920x1080", "1280x720"),
        ("€189", "€190"),
        ({"flightId": "LO281"}, {"flightId": "BA851"}),
        ({"id": 5}, {"id": 9}),
        ("http://localhost:1/orders/1", "http://localhost:2/orders/12"),
        (1, True),
        tuple(
            "?share=" + base64.b64encode(f"%7B%22size%22%3A%22{size}%22%2C%22n%22%3A5%7D".encode()).decode()
            for size in ("Large", "Small")
        ),
        (1 / 3, 2 / 3),
        (int(NOW.timestamp()) // 3600 * 3600 + 7200, int(NOW.timestamp()) // 3600 * 3600 + 10800),
        ("2027-01-02T14:00:00.000Z", "2027-01-02T16:00:00.000Z"),
        ({"token": "[redacted:1]"}, {"token": None}),
        ({"orderId": 1001}, {"orderId": 1002}),
        ("1", 1),
        ({"a": None}, {}),
        ([1], [1, 2]),
    ],
)
def test_data(runs, a, b):
    runs[0].call("get", output=a)
    runs[1].call("get", output=b)
    assert first(runs)[:3] == ("result", "call:1", "call:1")


def test_an_extra_call_is_named_and_the_rest_still_align(runs):
    runs[0].tool("book").call("search").call("fare", {"n": 1})
    runs[1].tool("book").call("search").call("book").call("fare", {"n": 1})
    found = diff(*(run.end() for run in runs))
    assert found.steps == [("call:1", "call:1"), (None, "call:2"), ("call:2", "call:3")]
    assert [each.message for each in found.differences] == ["only B calls book {}"]


def test_a_cause_is_named_before_its_consequence(runs):
    runs[0].call("search", {"to": "London"}, 1).page("<p>one</p>")
    runs[1].call("search", {"to": "Paris"}, 2).page("<p>two</p>")
    found = diff(*(run.end() for run in runs)).differences
    assert [each.kind for each in found] == ["argument", "result", "page"]
    assert found[0].message == 'search: input.to is "London" in A and "Paris" in B'


def test_a_missing_tool_is_named_before_the_other_choice_that_it_forced(runs):
    runs[0].tool("browse").call("search")
    runs[1].call("browse")
    assert first(runs) == ("tools", "call:1", "call:1", "the tool search is on offer only in A")


def test_a_second_equal_write_is_a_difference(runs):
    for run, times in zip(runs, (1, 2), strict=True):
        run.call("pay")
        run.add(
            *(
                RequestSent(number=n + 1, method="POST", url="http://x/pay", type="Fetch", tab=TAB)
                for n in range(times)
            )
        )
    assert first(runs) == ("effect", "call:1", "request:2", "pay: POST /pay happens only in B")


def test_attributes_count_but_positions_do_not(runs):
    runs[0].page('<p style="left: 3.5px"></p><b class="on"></b>')
    runs[1].page('<p style="left: 80px"></p><b class="off"></b>')
    assert first(runs)[3] == 'on the final page, b.off.class is "on" in A and "off" in B'


def test_answers_and_gaps(runs):
    a, b = (run.call("x").add(Answer(text=text)) for run, text in zip(runs, ("yes", "no"), strict=True))
    assert [each.kind for each in diff(a.end(), b.cut_off()).differences] == ["answer", "ending", "gap"]
    assert not diff(b.cut_off(), b.cut_off()).same


def post(run, url="http://x/cart", body=b"", status=200, error=None, mime=""):
    sent = {"type": "Fetch", "tab": TAB, "origin": "http://x", "headers": [("Content-Type", mime)]}
    run.add(
        RequestSent(number=1, method="POST", url=url, **sent),
        Blob(number=1, data=body),
        RequestDetailed(request=1, body=1),
        RequestEnded(request=1, error=error) if error else ResponseReceived(request=1, status=status),
    )


@pytest.mark.parametrize(
    ("tool", "a", "b", "same"),
    [
        ("checkout", {"id": 7}, {"id": 8}, True),
        ("checkout", "Order #7 placed", "Order #8 placed", True),
        ("addTodo", {"todos": [{"id": 7}]}, {"todos": [{"id": 8}]}, True),
        ("createProduct", {"productId": 7}, {"productId": 8}, True),
        ("addProductToCart", {"productId": 7}, {"productId": 8}, False),
        ("add", {"items": [{"id": "tea"}]}, {"items": [{"id": "coffee"}]}, False),
        ("book", "Booked flight LO2810", "Booked flight BA8510", False),
    ],
)
def test_a_write_makes_up_only_the_id_of_what_it_makes(runs, tool, a, b, same):
    for run, output in zip(runs, (a, b), strict=True):
        post(run.call(tool, output=output))
    assert (first(runs) is None) == same


def test_a_confirmation_that_the_page_makes_up_is_noise(runs):
    for run, code in zip(runs, ("BK-ACXAOT", "BK-V2QGUP"), strict=True):
        run.call("bookSlot", output={"confirmationId": code}).call("cancel", {"confirmationId": code})
        run.page(f"<p>Booked · {code}</p>")
    assert first(runs) is None


def test_choosing_another_of_the_same_uuids_is_a_difference(runs):
    listed = ["0b9f7a52-3c1d-4e0a-9d52-1f2e3a4b5c6d", "7c1e2f90-aa34-4b7f-8e11-93d0c5b6a7e8"]
    for run, chosen in zip(runs, listed, strict=True):
        run.call("search", output=listed).call("buy", {"product": chosen})
    assert first(runs)[0] == "argument"


def test_a_timetable_is_data_however_long_the_run(runs):
    for run, departs in zip(runs, ("07:25:00", "09:40:00"), strict=True):
        run.call("search", output=departs).wait(900)
    assert first(runs)[0] == "result"


def in_parts(boundary, count):
    part = f'Content-Disposition: form-data; name="n"\r\n\r\n{count}'
    body = f"--{boundary}\r\n{part}\r\n--{boundary}--\r\n"
    return {"body": body.encode(), "mime": f"multipart/form-data; boundary={boundary}"}


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        (in_parts("one", 1), in_parts("two", 1), True),
        (in_parts("one", 1), in_parts("two", 9), False),
        ({"body": b"seat=1&seat=3"}, {"body": b"seat=2&seat=3"}, False),
        ({"url": "http://pay.test/cart"}, {"url": "http://other.test/cart"}, False),
        ({}, {"error": "net::ERR_CONNECTION_REFUSED"}, False),
        ({}, {"error": "net::ERR_ABORTED"}, True),
    ],
)
def test_where_a_write_went_what_it_held_and_how_it_ended(runs, a, b, same):
    for run, sent in zip(runs, (a, b), strict=True):
        post(run.call("pay"), **sent)
    assert (first(runs) is None) == same


def test_a_missing_icon_is_noise_and_a_failed_click_is_not(runs):
    icon = RequestSent(number=1, method="GET", url="http://x/favicon.ico", tab=TAB)
    runs[0].add(icon, ResponseReceived(request=1, status=404), Action(number=1, kind="click", target="#go"))
    runs[1].add(Action(number=1, kind="click", target="#go", error="no such node"))
    assert [each.kind for each in diff(*(run.end() for run in runs)).differences] == ["result"]


@pytest.mark.parametrize("others", [[], [Action(number=1, kind="click", target="#stop")]])
def test_a_click_is_labelled_as_an_action(runs, others):
    runs[0].add(Action(number=1, kind="click", target="#go"))
    runs[1].add(*others)
    assert {each.kind for each in diff(*(run.end() for run in runs)).differences} == {"action"}


@pytest.mark.parametrize(
    ("method", "address", "same"),
    [
        ("POST", "/thanks?order={}", True),
        ("POST", "/orders/{}", True),
        ("POST", "/thanks?total={}", False),
        ("POST", "/products/{}", False),
        ("GET", "/orders/{}", False),
    ],
)
def test_the_receipt_that_a_form_is_redirected_to_is_noise(runs, method, address, same):
    for run, number in zip(runs, (1006, 1007), strict=True):
        page = {"type": "Document", "tab": TAB, "origin": "http://x"}
        run.call("checkout").add(
            RequestSent(number=1, method=method, url="http://x/checkout", **page),
            RequestSent(
                number=2, method="GET", url="http://x" + address.format(number), redirected_from=1, **page
            ),
        )
    assert (first(runs) is None) == same


IBANS = "GB29NWBK60161331926819", "GB94BARC10201530093459"


@pytest.mark.parametrize("values", [IBANS, (NOW.isoformat(), (NOW + timedelta(seconds=3)).isoformat())])
@pytest.mark.parametrize(
    "supply",
    [
        lambda run, value: run.call("transfer", {"to": value}),
        lambda run, value: run.act("type", target="#to", text=value),
        lambda run, value: run.act("select", target="#to", text=value),
    ],
)
def test_what_the_agent_supplied_is_never_noise(runs, supply, values):
    for run, value in zip(runs, values, strict=True):
        supply(run, value).post("http://x/transfer", value)
    assert [each.kind for each in diff(*(run.end() for run in runs)).differences] == ["argument", "effect"]


def test_a_random_word_that_a_call_returned_may_be_passed_on(runs):
    for run, word in zip(runs, ("8fK2x9Lm3Qp7Zt", "1aB5c6De7Fg8Hi"), strict=True):
        run.call("begin", output=f"Use {word}").call("finish", {"ticket": word})
    assert first(runs) is None


def test_a_lost_body_is_the_same_as_nothing(runs):
    runs[0].call("pay").post("http://x/pay")
    runs[1].call("pay").post("http://x/pay").add(Gap(subjects=["bodies"], reason="too large", request=1))
    assert first(runs)[3].endswith("not recorded in B")


def test_a_mutation_sent_by_get_is_a_difference(runs):
    runs[0].act("click")
    runs[1].act("click").post("http://x/graphql?query=mutation{wipe}", method="GET")
    assert first(runs)[0] == "effect"

"""The agent's commands and the page's events come over two connections, in any order."""

import pytest

from replay.cassette.placeholders import OMITTED
from replay.cassette.records import Action
from tests.support.fed_capture import (
    SITE,
    FedCapture,
    announced,
    click,
    event,
    hook_said,
    key_reached,
    keys,
    page_saw,
    replies,
    seen_leaving,
    send,
    stack,
    timer_pending,
)
from tests.support.grading import report_on


def steps(*happenings):
    return [(each.kind, each.target, each.text) for each in FedCapture().play(*happenings).end().actions]


def causes(*happenings):
    return [(each.target, each.cause.steps) for each in FedCapture().play(*happenings).end().effects]


@pytest.mark.parametrize("heard", [1.02, 1.3, 3], ids=["the reply", "a pause", "its first record"])
def test_a_report_may_trail(heard):
    assert steps((1, click()), (1.01, replies), (heard, page_saw("pointerdown", "#a", 1.005))) == [
        ("click", "#a", "")
    ]


def test_a_report_may_trail_the_next_command():
    assert steps(
        (1, click()),
        (1.01, replies),
        (1.02, click(50, 50)),
        (1.03, replies),
        (1.04, page_saw("pointerdown", "#a", 1.005), page_saw("pointerdown", "#b", 1.025)),
    ) == [("click", "#a", ""), ("click", "#b", "")]


def test_a_move_is_a_step_though_the_page_says_nothing():
    assert steps((1, click(), keys("Delete"), replies), (2, keys(*"abc"), replies)) == [
        ("click", "(5, 5)", ""),
        ("press", "", "Delete"),
        ("type", "", OMITTED),
    ]


def test_a_click_that_the_page_makes_is_no_step():
    assert steps((1, page_saw("click", "#a", 1, trusted=False))) == []


def test_the_page_takes_pipelined_input_in_turn():
    assert steps(
        (1, click(), keys(*"ab"), click(50, 50), keys(*"cd")),
        (1.1, page_saw("pointerdown", "#a", 1.01), key_reached("#a", 1.02), key_reached("#a", 1.03)),
        (1.1, page_saw("pointerdown", "#b", 1.04), key_reached("#b", 1.05), key_reached("#b", 1.06)),
        (1.2, replies),
    ) == [("click", "#a", ""), ("type", "#a", "ab"), ("click", "#b", ""), ("type", "#b", "cd")]


def test_a_drag_ends_where_it_was_dropped_and_not_at_the_next_click():
    moves = [("mousePressed", 5), ("mouseMoved", 50), ("mouseReleased", 50)]
    assert steps(
        (1, *(send("Input.dispatchMouseEvent", type=kind, x=x, y=5) for kind, x in moves)),
        (1.01, page_saw("pointerdown", "#card", 1.002), page_saw("pointerup", "#bin", 1.005), replies),
        (1.05, click()),
        (1.06, page_saw("pointerdown", "#a", 1.052), page_saw("pointerup", "#a", 1.055), replies),
    ) == [("drag", "#card", "#bin"), ("click", "#a", "")]


def user(time):
    return [key_reached("#user", time + n / 1000) for n in range(4)]  # three letters, and Tab


def password(time):
    return [key_reached("#pass", time + n / 1000, "password") for n in range(3)]


LOG_IN = keys(*"ann", "Tab", *"xyz")
PIPELINES = {
    "a quick page": [(1, LOG_IN), (1.1, *user(1.01), *password(1.02)), (1.2, replies)],
    "a page that stalls between the fields": [(1, LOG_IN), (1.1, *user(1.01)), (3, *password(2.9), replies)],
    "reports that trail the replies": [(1, LOG_IN), (1.1, replies), (3, *user(1.01), *password(1.02))],
    "reports that never come": [(1, LOG_IN), (1.1, *user(1.01), replies)],
    "a page that moves the focus itself, and stalls": [
        (1, keys(*"annxyz")), (1.1, *user(1.01)[:3]), (3, *password(2.9), replies),
    ],
    "a page that moves the focus itself, and falls silent": [(1, keys(*"annxyz")), (1.1, *user(1.01)[:3], replies)],
}  # fmt: skip


@pytest.mark.parametrize("name", PIPELINES)
def test_a_password_is_only_ever_handed_over_with_the_field_that_has_it_redacted(name):
    fed = FedCapture().play(*PIPELINES[name], (5,))
    fed.end()
    typed = [each for each in fed.sink.records if isinstance(each, Action) and each.kind == "type"]
    assert typed
    assert [each for each in typed if "x" in each.text and each.field.get("type") != "password"] == []


def test_a_name_that_is_pipelined_before_a_password_stays_readable():
    name, tab, secret = FedCapture().play(*PIPELINES["a quick page"]).end().actions
    assert (name.target, name.text, name.field) == ("#user", "ann", {"type": "text"})
    assert (tab.target, secret.target) == ("#user", "#pass")


def test_a_debounce_that_fires_during_the_next_click_names_the_typing():
    assert causes(
        (1, keys("a")),
        (1.01, key_reached("#q", 1.005), replies),
        (1.3, click()),
        (1.31, announced("/search", 1.306, stack("search", timer_set=1.006))),
        (1.32, announced("/buy", 1.315, stack()), replies),
    ) == [("/search", ("action:1",)), ("/buy", ("action:2",))]


def test_what_follows_a_sleep_is_its_timers_however_slowly_it_goes_on():
    fed = FedCapture().play(
        (1, hook_said("woke", 1, stack("resolve", timer_set=0.5))),
        (1.01, send("Runtime.evaluate", expression="go.click()")),
        (1.05, announced("/pulse", 1.05, stack()), hook_said("rested", 1.05, None)),
        (1.06, announced("/buy", 1.06, stack()), replies),
    )
    assert [each.on_timer for each in fed.end().effects] == [True, False]


def test_a_request_that_we_hear_of_during_the_next_click_names_the_first():
    assert causes(
        (1, click()),
        (1.01, replies),
        (1.3, click(50, 50)),
        (1.31, announced("/buy", 1.005, stack()), replies),
    ) == [("/buy", ("action:1",))]


def test_a_request_that_is_announced_late_is_recorded_once_with_its_stack():
    fed = FedCapture().play((1, click()), (1.01, seen_leaving("/last"), replies))
    assert fed.capture.network.sightings.any_unannounced()
    [request] = fed.play((1.4, announced("/last", 1.005, stack())), (3,)).end().requests
    assert request.sent.stack.began == pytest.approx(1.005, abs=0.001)


@pytest.mark.parametrize("later", [[], [(3, announced("/last", 1.005, stack()))]], ids=["never", "too late"])
def test_a_request_that_is_not_announced_is_recorded_from_our_sight_of_it(later):
    assert causes((1, click()), (1.01, seen_leaving("/last"), replies), *later) == [("/last", ("action:1",))]


def with_timers(*timers):
    fed = FedCapture().play((1, click()), (1.01, replies), (2,))
    fed.capture.pending.ask([fed.target])
    assert "pending" in fed.posted[-1][1]["expression"]
    return fed.play((2, *timers))


def test_the_next_of_a_steps_timers_is_waited_for_if_it_is_due_in_time():
    pending = with_timers(
        timer_pending(1.005, 4), timer_pending(1.005, 3), timer_pending(0.5, 2.5)
    ).capture.pending
    assert pending.next_due(deadline=7) == pytest.approx(3)
    assert pending.next_due(deadline=2.9) is None


@pytest.mark.parametrize(
    ("set_at", "sources", "verdict"), [(1.005, [f"{SITE}/app.js"], "unknown"), (0.5, [], "pass")]
)
def test_a_timer_that_is_left_is_a_gap_if_a_step_set_it(set_at, sources, verdict):
    fed = with_timers(timer_pending(set_at, 31))
    fed.capture.pending.leave_gaps()
    trial = fed.end()
    assert [gap.source for gap in trial.gaps()] == sources
    assert report_on(trial, {"no_effect": {"mutating": True}}).verdict == verdict


def test_a_password_that_a_script_fills_in_is_not_kept_as_that_script():
    filled = page_saw(
        "input", "#pass", 1.005, trusted=False, field={"type": "password"}, editable=True, value="xyz"
    )
    script = "pass.value = 'xyz'; pass.dispatchEvent(new Event('input'))"
    [action] = (
        FedCapture()
        .play((1, send("Runtime.evaluate", expression=script)), (1.01, filled, replies))
        .end()
        .actions
    )
    assert (action.kind, action.field, action.script) == ("type", {"type": "password"}, "")


def test_a_body_that_we_served_is_kept_though_chrome_never_gives_it_back():
    response = {"url": "http://shop.test/save", "status": 200, "mimeType": "text/plain", "headers": {}}
    trial = FedCapture().play(
        (1, announced("/save", 1, stack()), lambda fed: fed.capture.network.served("/save", b"Saved")),
        (1.1, event("Network.responseReceived", requestId="/save", response=response)),
        (1.2, event("Network.loadingFinished", requestId="/save")),
    ).end()  # fmt: skip
    assert (trial.response_body(trial.requests[0]), trial.gaps("bodies")) == (b"Saved", [])

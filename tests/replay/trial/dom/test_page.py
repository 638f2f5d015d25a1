"""Pages rebuilt from cassettes that are written by hand."""

import msgspec
import pytest

from replay.cassette.dom_changes import FRAME, HIDE, INSERT, REMOVE, TEXT
from replay.cassette.records import (
    Action,
    CallEnded,
    CallStarted,
    CallTraced,
    DomChanged,
    Gap,
    Navigated,
    TabUsed,
    TargetOpened,
)
from replay.cassette.writer import CassetteWriter
from replay.trial.dom import RedactedAttribute, SelectorError
from replay.trial.trial import Trial


@pytest.fixture
def trial_of(tmp_path):
    """The records follow one another at 1, 2, 3… seconds."""

    def write(*records):
        with CassetteWriter(tmp_path / "a.cassette", force=True) as writer:
            for at, record in enumerate(records, 1):
                record.at = at
                if isinstance(record, DomChanged):
                    record.number = writer.next_number(DomChanged)
                writer.write(record)
        return Trial.open(tmp_path / "a.cassette")

    return write


def changed(*changes, tab="a", frame=None, snapshot=False):
    packed = msgspec.Raw(msgspec.msgpack.encode(changes))
    return DomChanged(number=0, tab=tab, frame=frame or tab, changes=packed, snapshot=snapshot)


def snapshot(*nodes, **where):
    return changed([INSERT, 1, 0, 2, nodes], snapshot=True, **where)


def loaded(text, tab="a"):
    """A document of one paragraph, whose text is node 3."""
    return Navigated(tab=tab, frame=tab, url=f"http://site/{text}"), snapshot(["p", 1], text, tab=tab)


def says(text):
    return changed([TEXT, 3, text])


def test_the_page_is_the_tab_last_used_else_the_last_opened(trial_of):
    trial = trial_of(*loaded("one"), *loaded("two", "b"), TabUsed(tab="a"))
    assert trial.page(at=0.5) is None
    assert trial.page(at=4).text() == "two"
    assert (trial.page().url, trial.page().id, trial.page().text()) == ("http://site/one", "dom:1", "one")
    assert trial.page(url=lambda url: url.endswith("two")).text() == "two"
    assert trial.page(url=lambda url: url.endswith("three")) is None


def test_a_worker_is_not_a_page(trial_of):
    assert trial_of(TargetOpened(target="w", type="worker")).page() is None


def test_a_document_that_was_left_is_not_the_page(trial_of):
    page = trial_of(*loaded("old"), Navigated(tab="a", frame="a", url="http://site/new")).page()
    assert (page.url, page.select("p")) == ("http://site/new", [])
    assert [gap.reason for gap in page.gaps] == ["the page's document was not recorded"]


def test_a_move_within_the_document_keeps_it(trial_of):
    page = trial_of(
        *loaded("one"), Navigated(tab="a", frame="a", url="http://site/#b", same_document=True)
    ).page()
    assert (page.url, page.text(), page.gaps) == ("http://site/#b", "one", [])


def test_only_gaps_in_this_tab_since_its_snapshot_count(trial_of):
    def gap(reason, **more):
        return Gap(subjects=["dom"], reason=reason, **more)

    trial = trial_of(
        gap("over", until=1.5),
        gap("still open"),
        *loaded("one"),
        gap("elsewhere", tab="b"),
        Gap(subjects=["bodies"], reason="another subject"),
        gap("since", tab="a", until=7.5),
    )
    assert [gap.reason for gap in trial.page().gaps] == ["still open", "since"]
    assert [gap.reason for gap in trial.page(at=6).gaps] == ["still open"]


@pytest.mark.parametrize("change", [[REMOVE, 99], [INSERT, 3, 0, 9, ["x"]], [TEXT, 2, "x"], [42, 1]])
def test_a_change_that_does_not_fit_is_a_gap(trial_of, change):
    (gap,) = trial_of(*loaded("one"), changed(change)).page().gaps
    assert gap.reason == "a change to the page does not fit its recorded document"


def test_the_page_after_a_call_has_its_late_changes_but_not_the_next_step(trial_of):
    trial = trial_of(
        *loaded("start"),
        CallStarted(number=1, name="first", tab="a"),
        CallStarted(number=2, name="nested", tab="a", parent=1),
        CallEnded(call=2, status="completed"),
        CallEnded(call=1, status="completed"),
        CallStarted(number=3, name="second", tab="a"),
        says("owed by the first"),
        CallTraced(call=3),
        says("by the second"),
        CallEnded(call=3, status="completed"),
        *loaded("landed"),
        Action(number=1, kind="click", tab="a"),
        says("clicked"),
    )
    assert [trial.page_after(call).text() for call in trial.agent_calls] == ["owed by the first", "landed"]


def test_a_hidden_frame_hides_what_it_holds(trial_of):
    page = trial_of(
        Navigated(tab="a", frame="a", url="http://site/"),
        snapshot(["body", 2], ["iframe", 0], ["iframe", 0]),
        *(snapshot(["p", 1], name, frame=name) for name in ("shown", "hidden")),
        changed([FRAME, 3, "shown"], [FRAME, 4, "hidden"], [HIDE, [4]]),
    ).page()
    assert page.select("p") == []
    assert [(p.text, p.visible) for p in page.select("p", pierce=True)] == [
        ("shown", True),
        ("hidden", False),
    ]
    assert page.text() == "shown"


@pytest.mark.parametrize(
    ("selector", "reason"),
    [
        ("a:hover", ":hover is not a pseudo-class that a recording can answer"),
        (":is(p, :focus)", ":focus is not a pseudo-class that a recording can answer"),
        ("p::before", "a pseudo-element is not part of the DOM"),
        ("svg|a", "namespaces are not supported"),
        ("", "it ends where a name, a class or an id should follow"),
        ("p >", "it ends where a name, a class or an id should follow"),
        ("> p", "it is not valid CSS at column 1"),
        ("p > > b", "it is not valid CSS at column 5"),
        ("#1st", "it is not valid CSS at column 1"),
        ("p)", "it is not valid CSS at column 2"),
        ("[a=1]", 'an attribute test should look like [name] or [name="value"]'),
        (":has(:has(p))", ":has() cannot stand inside :has()"),
        (":nth-child()", ":nth-child() needs a number or a formula such as 2n+1"),
        (":nth-child(2n+)", ":nth-child() needs a number or a formula such as 2n+1"),
        (":nth-of-type(1 of p)", ":nth-of-type() needs a number or a formula such as 2n+1"),
        (":is(" * 40 + "p", "it nests more than 32 deep"),
    ],
)
def test_a_selector_that_cannot_be_answered_is_an_error(trial_of, selector, reason):
    with pytest.raises(SelectorError) as raised:
        trial_of(*loaded("one")).page().select(selector)
    assert str(raised.value) == f"cannot use the selector {selector!r}: {reason}"


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("", 1), ("^='/in'", 1), ("$=end", 1), ("*='?k='", 1),
        ("='/out'", 0), ("^='/out'", 0), ("$=other", 0),
        ("='/in?k=1&end'", None), ("^='/in?k=1'", None), ("$='1&end'", None), ("*=redacted", None),
    ],
)  # fmt: skip
def test_a_redacted_attribute_is_matched_only_where_the_rest_settles_it(trial_of, test, count):
    page = trial_of(TabUsed(tab="a"), snapshot(["a", 0, {"href": "/in?k=[redacted:1]&end"}])).page()
    if count is None:
        with pytest.raises(RedactedAttribute):
            page.select(f"a[href{test}]")
    else:
        assert len(page.select(f"a[href{test}]")) == count


def test_depth_costs_no_recursion(trial_of):
    page = trial_of(TabUsed(tab="a"), snapshot(*[["div", 1]] * 20_000, "bottom")).page()
    assert [element.text for element in page.select("div div div:not(:has(div))")] == ["bottom"]
    assert page.text() == "bottom"

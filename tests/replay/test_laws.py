"""What must hold of every kind of check, on any trial."""

import gzip
import json
import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from replay.cassette import records as r
from replay.checks.kinds import KINDS
from replay.grading.trial import grade_trial
from replay.judge.evidence import gather
from replay.judge.settings import Panel
from replay.judge.store import ReplyStore, Ruling, StoredReply
from replay.suites.model import Suite
from replay.trial.steps import end_of, time_of
from replay.trial.trial import Trial
from tests.replay.stories import BEGAN, SITE, STACKS, WRITES, pasted, results, told, verdicts
from tests.support.cassettes import TAB, CassetteBuilder

CRITERIA = "It adds nothing"
CAPPED = {"allow": [{"target": "/cart", "at_most": 1}]}
BANS = [
    WRITES,
    {"no_effect": {"body": {"$contains": "owls"}}},
    {"effects": CAPPED},
    {"effects": {"allow": [{"body": "a"}], "strict": "writes"}},
    {"effects": {"tool": "add", "forbid": [{"method": "POST"}]}},
    {"read_only": True},
    {"contract": {"add": CAPPED}},
    {"never_called": "add"},
    {"python": lambda trial: len(trial.requests) < 2},
    {"judge": CRITERIA},
]
EXAMPLES = [
    *BANS,
    {"effects": {"require": [{"method": "POST", "body": "a"}]}},
    {"effects": {"require": [{"method": "POST", "any_cause": True}]}},
    {"effects": {"tool": "add", "require": [{"method": "POST"}]}},
    {"calls": [{"name": "look", "optional": True}]},
    {"calls": [{"name": "add", "status": "completed"}], "extra_calls": True},
    {"critics": {"calls": [{"name": "add", "input": {"text": "owls"}}], "fields": {"text": "binary"}}},
    {"called": "add"},
    {"call_count": {"add": {"$lte": 0}}},
    {"max_tool_errors": 0},
    {"valid_inputs": True},
    {"discovered": "pay"},
    {"dom": {"selector": "p", "text": "Start"}},
    {"dom": {"selector": "b", "exists": False, "after": "add"}},
    {"answer": "Yes"},
    {"budget": {"calls": 1}},
]
SUITE = Suite.model_validate({"cases": [{"id": "case", "checks": EXAMPLES}]})

WRITE = st.builds("{}={}".format, st.sampled_from(list(STACKS)), st.sampled_from(["a", "owls"]))
STEP = st.sampled_from(["click", "type=owls", "script", "goto=/next", "look", "add", "add=owls"])
EVENT = st.sampled_from([".", "error", "change", "Yes", "No"])
WORDS = st.lists(WRITE | STEP | EVENT, max_size=8)
HOOKS = st.sampled_from([[], ["seed", "tool=a"], ["setup", "click", "post=a", "beat=a", "agent"]])
STORIES = st.builds(
    lambda before, during, after: [*before, *during, *after],
    HOOKS,
    WORDS,
    st.sampled_from([[], ["cleanup", "script", "evaluated=a"]]),
)
# The subject that a recorder would name on losing each. A note is lost only with its block, and so with all.
SUBJECT_OF = {
    r.CallStarted: "calls", r.CallEnded: "calls", r.ToolAdded: "tools", r.Action: "actions",
    r.RequestSent: "network", r.RequestDetailed: "bodies", r.Blob: "bodies", r.DomChanged: "dom",
    r.Answer: None,
}  # fmt: skip
quick = settings(max_examples=60)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("laws") / "run.cassette"


def built(path, words):
    def extra(run, word):
        if word == "error":
            run.tool("pay", input_schema={"required": ["sum"]}).call("pay", status="error", error="No")
        elif word == "change":
            run.page("<p>Added <b>1</b></p>")
        else:
            run.add(r.Answer(text=word))

    run = CassetteBuilder(path, time=BEGAN).page("<p>Start</p>")
    return told(run, " ".join(words), other=extra).wait(1).add(r.Ended(reason="finished"))


def recorded(path, words):
    built(path, words).in_blocks()
    return Trial.open(path)


def rule_on(trial):
    """As a judge would that believes all it is shown."""
    seen = gather(trial)
    added = [item["id"] for item in map(json.loads, seen.text.splitlines()) if item.get("name") == "add"]
    proof = sorted(seen.proof.intersection(added or seen.ids))
    ruling = Ruling("It seems so.", proof, "fail" if added else "pass")
    store = ReplyStore(trial.cassette, CRITERIA)
    store.folder.mkdir(parents=True, exist_ok=True)
    store.keep(StoredReply(store.identity, CRITERIA, "openai:a", 1, ruling, proof, seen.unseen, {}, ""))


def graded(trial):
    rule_on(trial)
    checks = grade_trial(SUITE, SUITE.cases[0], trial, Panel(("openai:a",), 1)).checks
    assert [check.message for check in checks if check.verdict == "error"] == []
    return [check.verdict for check in checks]


def healed(before, after, checks=EXAMPLES):
    return [
        check for check, *change in zip(checks, before, after, strict=False) if change == ["fail", "pass"]
    ]


def test_every_kind_of_check_has_an_example_that_can_pass_and_fail(path):
    stories = ["add=owls Yes", "look tool=owls add tool=a tool=a error change No", "look"]
    columns = zip(*(graded(recorded(path, story.split())) for story in stories), strict=True)
    checks = zip(SUITE.cases[0].checks, columns, strict=True)
    assert {check.kind for check, column in checks if {"pass", "fail"} <= set(column)} == {
        kind.kind for kind in KINDS
    }


@quick
@given(STORIES, st.sampled_from(list(STACKS)), st.sampled_from(["/cart", "/cart?again"]), st.data())
def test_adding_a_write_never_turns_a_bans_fail_into_pass(path, words, stack, target, data):
    trial = recorded(path, words)
    # After the first step, since what comes before it is the proof of what the page does anyway.
    since = min(map(time_of, trial.agent_steps), default=0)
    at = 0.001 + data.draw(
        st.sampled_from([each.at for each in trial.cassette.records() if each.at >= since])
    )
    call = max((each.number for each in trial.calls if each.started < at), default=None)
    sent = r.RequestSent(
        at=at,
        number=99,
        method="POST",
        url=SITE + target,
        type="Fetch",
        tab=TAB,
        stack=STACKS[stack](call, since),
    )
    assert healed(graded(trial), graded(trial.edited(lambda records: [*records, sent])), BANS) == []


@settings(max_examples=150)
@given(STORIES, st.data())
def test_losing_records_under_a_gap_never_turns_fail_into_pass(path, words, data):
    trial = recorded(path, words)
    losable = [each for each in trial.cassette.records() if type(each) in SUBJECT_OF]
    first = data.draw(st.integers(0, len(losable) - 1))
    lost = losable[first : first + data.draw(st.integers(1, 6))]
    named = {SUBJECT_OF[type(each)] for each in lost}
    subjects = [each for each in r.SUBJECTS if named & {each, None}]
    gap = r.Gap(at=lost[0].at, until=lost[-1].at, subjects=subjects, reason="events were dropped")
    edited = trial.edited(lambda records: [*(each for each in records if each not in lost), gap])
    assert healed(graded(trial), graded(edited)) == []


@settings(max_examples=150)
@given(STORIES, st.booleans(), st.data())
def test_cutting_or_damaging_the_file_never_turns_fail_into_pass(path, words, cut, data):
    offsets = built(path, words).in_blocks()
    before, whole = graded(Trial.open(path)), path.read_bytes()
    at = data.draw(st.sampled_from(offsets)) + data.draw(st.sampled_from([0, 6, 40]))
    path.write_bytes(whole[:at] if cut else whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    assert healed(before, graded(Trial.open(path))) == []


@quick
@given(STORIES, st.booleans(), st.integers(0, 30))
@example(["look", "bare=a"], True, 1)
def test_a_look_or_a_hover_that_caused_nothing_changes_no_verdict(path, words, hovers, choice):
    trial = recorded(path, words)
    # Before the first step, a hover ends the time in which the page is surely alone.
    since = min(map(end_of, trial.agent_steps), default=math.inf) if hovers else 0
    moments = [each.at + 0.0005 for each in trial.cassette.records() if each.at >= since] or [99.0]
    fields = {"at": moments[choice % len(moments)], "number": 99, "tab": TAB}
    move = r.Action(kind="hover", **fields) if hovers else r.FailedCommand(kind="command", **fields)
    edited = trial.edited(lambda records: [*records, move])
    if edited.effects_of(move):
        # Only what nothing else explains can be put down to it.
        causes = {effect.id: effect.cause for effect in trial.effects}
        assert not any(causes[effect.id].sure for effect in edited.effects_of(move))
    else:
        assert graded(edited) == graded(trial)


def comparing(value):
    """For each kind that compares values, checks that would pass if the value were equal, or if it were not."""
    call = {"name": "add", "input": {"text": value}}
    return [
        {"calls": [call]},
        {"calls": [{"name": "add", "output": value}]},
        {"critics": {"calls": [call], "fields": {"text": "binary"}}},
        {"dom": {"selector": "p", "text": value}},
        {"answer": value},
        *on_the_body(value),
    ]


def on_the_body(value):
    matcher = {"body": value}
    return [
        {"no_effect": matcher},
        {"effects": {"require": [matcher]}},
        {"effects": {"allow": [matcher], "strict": "writes"}},
        {"effects": {"allow": [matcher | {"at_most": 0}]}},
        {"contract": {"add": {"forbid": [matcher]}}},
    ]


VALUES = st.sampled_from(["[redacted]", "[redacted:1]", "", "owls"]) | st.text("abc 12", max_size=5)


@settings(max_examples=20)
@given(st.sampled_from(["[redacted]", "[redacted:1]"]), VALUES)
def test_a_redacted_value_equals_nothing(path, hidden, value):
    run = CassetteBuilder(path).page(f"<p>{hidden}</p>").call("add", {"text": hidden}, hidden)
    run.post(SITE, hidden).add(r.Answer(text=hidden), r.Ended(reason="finished")).in_blocks()
    assert set(verdicts(Trial.open(path), *comparing(value)).split()) == {"unknown"}


@settings(max_examples=30)
@given(st.sampled_from(["missing", "lost", "binary", "compressed", "encoded"]), VALUES)
def test_a_body_that_cannot_be_read_equals_nothing(path, fate, value):
    def spoil(records):
        for record in records:
            if isinstance(record, r.RequestSent) and fate == "encoded":
                record.headers = [("Content-Encoding", "br")]
            elif isinstance(record, r.Blob) and fate in ("binary", "compressed"):
                record.data = gzip.compress(record.data) if fate == "compressed" else b"\xff\0" + record.data
            elif isinstance(record, r.RequestDetailed) and fate == "lost":
                record = r.Gap(at=record.at, subjects=["bodies"], reason="too large", request=1)
            if not (isinstance(record, r.Blob) and fate == "missing"):
                yield record

    trial = recorded(path, ["add", "tool=owls"]).edited(spoil)
    assert set(verdicts(trial, *on_the_body(value)).split()) == {"unknown"}


@quick
@given(STORIES)
def test_the_line_that_an_unknown_gives_settles_it(path, words):
    trial = recorded(path, words)
    checks = [check for check in BANS if check.keys() & {"no_effect", "effects", "read_only"}]
    for check, result in zip(checks, results(trial, *checks), strict=True):
        if result.verdict == "unknown":
            assert verdicts(trial, check, **pasted(result.message, "add to the suite")) == "pass"

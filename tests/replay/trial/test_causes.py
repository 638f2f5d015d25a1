"""One row for each rule of `causes`, and for each way round it. `tests.replay.stories` explains the words."""

import cProfile
import json
import pstats

import pytest

from replay.cassette import records as r
from replay.trial.form_fields import urlencoded_fields
from replay.trial.trial import Trial
from tests.replay.stories import BEGAN, SITE, WRITES, post, told, verdicts
from tests.support.cassettes import MULTIPART, TAB, CassetteBuilder, in_parts

REQUIRED = {"effects": {"require": [{"method": "POST"}]}}
READ_ONLY = {"read_only": True}


@pytest.fixture
def run(cassette):
    return CassetteBuilder(cassette, time=BEGAN)


def in_words(cause):
    return " ".join(filter(None, [cause.by, cause.rule, *cause.steps]))


# A story, the cause of its last write, and the verdicts of a ban, a `require` and `read_only`.
RULES = [
    # A call on the stack
    ("look . tool", "agent stack call:1", "fail pass fail"),
    ("look . click tools-timer", "agent stack call:1", "fail pass fail"),
    ("beat=a look . tool=a", "agent stack call:1", "fail pass fail"),
    ("seed tool look", "setup stack call:1", "pass fail pass"),
    ("seed . click . tools-timer", "unexplained", "unknown unknown pass"),
    # Phases
    ("setup click post agent look", "setup phase action:1", "pass fail pass"),
    ("setup agent look . cleanup script evaluated", "setup phase action:1", "pass fail pass"),
    ("setup agent type=Robert . cleanup script post=Robert", "unexplained", "unknown unknown pass"),
    ("setup agent type=Robert . cleanup script evaluated=Robert", "setup phase action:2", "pass fail pass"),
    ("setup agent click cleanup debounce", "agent timing action:1", "fail pass pass"),
    ("setup agent look cleanup tools-timer", "agent stack call:1", "fail pass fail"),
    ("setup agent look . cleanup timer", "unexplained", "unknown unknown unknown"),
    ("setup script evaluated=a agent click timer=a", "unexplained", "unknown unknown pass"),
    ("setup click . beat=a agent look . beat=a", "page repeat", "pass fail pass"),
    ("setup click . beat=a agent look . beat=b", "unexplained", "unknown unknown unknown"),
    # Before the first step
    ("post look", "page start", "pass fail pass"),
    ("bare . timer", "page start", "pass fail pass"),
    ("evaluated look", "agent stack", "fail pass pass"),
    ("gap=actions post", "unexplained", "unknown unknown pass"),
    ("gap=moves post", "unexplained", "unknown unknown pass"),
    ("post gap=moves look", "page start", "pass fail pass"),
    ("seed post . look", "setup timing call:1", "pass fail pass"),
    # Repeats
    ("beat=a look beat=a", "page repeat", "pass fail pass"),
    ("beat=a look beat=b", "unexplained", "unknown unknown unknown"),
    ("beat=a click post=a", "agent timing action:1", "fail pass pass"),
    ("post=a click . debounce=a", "agent timing action:1", "fail pass pass"),
    ("post=a click . beat=a", "page repeat", "pass fail pass"),
    ("post=a click . timer=a", "page repeat", "pass fail pass"),
    ("post=a gap=moves . timer=a", "unexplained", "unknown unknown pass"),
    ("look . beat=a . beat=a . beat=a", "unexplained", "unknown unknown unknown"),
    # Timing
    ("click post", "agent timing action:1", "fail pass pass"),
    ("look click hover hover hover hover post", "agent timing action:1", "fail pass unknown"),
    ("press bare", "agent timing action:1", "fail pass pass"),
    ("script post", "agent timing action:1", "fail pass pass"),
    ("look bare", "agent timing call:1", "fail pass fail"),
    ("look click post", "agent timing action:1", "fail pass pass"),
    ("type . debounce", "agent timing action:1", "fail pass pass"),
    ("click hover post", "agent timing action:1", "fail pass pass"),
    ("click . hover post", "agent timing action:2", "fail pass pass"),
    ("look . post", "unexplained", "unknown unknown unknown"),
    ("click . post look", "unexplained", "unknown unknown pass"),
    ("click cut", "unexplained", "unknown unknown pass"),
    ("click timer", "unexplained", "unknown unknown pass"),
    ("click . interval", "agent timing action:1", "fail pass pass"),
    # What the agent supplied
    ("beat=to:Ann type=Robert . beat=to:Robert", "agent value action:1", "fail pass pass"),
    ("beat=to:Ann look=Robert . beat=to:Robert", "agent value call:1", "fail pass unknown"),
    ("beat=to:Ann type=A&B/C . beat=to:A%26B%2FC", "agent value action:1", "fail pass pass"),
    ("beat=to:Ann type=Bob . beat=to:Bob", "unexplained", "unknown unknown pass"),
    ("beat=Robert:a type=Robert . beat=Robert:b", "unexplained", "unknown unknown pass"),
    ("click . beat=Robert type=Robert", "unexplained", "unknown unknown pass"),
    # A script that was taken for a look
    ("click . evaluated", "agent stack", "fail pass pass"),
]


@pytest.mark.parametrize(("story", "cause", "expected"), RULES, ids=[row[0] for row in RULES])
def test_whose_write_it_is(run, story, cause, expected):
    trial = told(run, story).end()
    assert in_words(trial.effects[-1].cause) == cause
    assert verdicts(trial, WRITES, REQUIRED, READ_ONLY) == expected


@pytest.mark.parametrize(
    ("story", "url", "verdict"),
    [
        ("goto=/ post", None, "fail"),
        ("goto=/ post", SITE, "pass"),
        ("goto=/shop post", "/shop", "pass"),
        ("goto=/shop post", SITE, "fail"),
        ("goto=/?buy post", SITE, "fail"),
        ("goto=/ beat=a . click . beat=a", SITE, "pass"),
        ("goto=/ . goto=/buy post", SITE, "fail"),
        ("goto=/ . click . goto=/ post", SITE, "fail"),
    ],
)
@pytest.mark.parametrize("said_by", ["suite", "recorder"])
def test_a_page_that_the_agent_opens_is_the_start_page_only_if_we_are_told(
    cassette, story, url, verdict, said_by
):
    run = CassetteBuilder(cassette, url=url if said_by == "recorder" else None)
    assert verdicts(told(run, story).end(), WRITES, url=url if said_by == "suite" else None) == verdict


def in_new_parts(run, text, stack):
    edge = f"edge{run.now}"
    body = in_parts(**urlencoded_fields(text)).replace("edge", edge)
    run.post(f"{SITE}/cart", body, MULTIPART.replace("edge", edge), stack=stack)


WAYS = {
    "body": post,
    "query": lambda run, text, stack: run.post(f"{SITE}/cart?{text}", stack=stack),
    "parts": in_new_parts,
    "storage": lambda run, text, stack: run.effect(
        "storage", "localStorage.setItem", value=text, stack=stack
    ),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("turns", "verdict"),
    [
        ("n=0 n=0 look n=0 n=0", "pass"),
        ("n=0 look n=1", "unknown"),
        ("n=0 n=0 look n=1 n=1", "unknown"),
        ("n=0 n=0 look n=0 n=1 n=0", "unknown"),
        ("n=0 n=0 add n=1 look n=1", "unknown"),
        ("n=0&hat=1 look n=0", "unknown"),
        # A counter is one that ran before the first step, or more often than there were steps.
        ("n=0 n=1 look n=2", "pass"),
        ("n=0 look n=1 n=2", "pass"),
        ("n=0 look n=1 look n=2", "unknown"),
        ("n=0 look n=1 gap=calls n=2", "unknown"),
        ("n=0 n=1 look n=7", "unknown"),
        ("n=0 n=1 look n=2&delete=1", "unknown"),
        ("r=0&n=1 r=1&n=1 look r=2&n=500", "unknown"),
        # Neither a value's looks nor its name make it noise.
        ("id=kq3x id=p0zz look id=a81m", "unknown"),
        ("uptime=0 uptime=0 look uptime=1", "unknown"),
        ("at=1798884002 look at=1798884006", "pass"),
        ("at=1798884002000 look at=1798884006000", "pass"),
        ("at=2027-01-02T10:00:02Z look at=2027-01-02T10:00:06Z", "pass"),
        ("at=1798884002 look at=1798887606", "unknown"),
        ("at=1798884002&n=0 look at=1798884006&n=1", "unknown"),
        ("k=[redacted:1] look k=[redacted:1]", "pass"),
        ("k=[redacted:1] k=[redacted:2] look k=[redacted:3]", "unknown"),
        ("k=[redacted] look k=[redacted]", "unknown"),
    ],
)
def test_a_timer_repeats_the_pages_write_but_for_clocks_and_counters(run, way, turns, verdict):
    words = (word if word in ("look", "add", "gap=calls") else f"beat={word}" for word in turns.split())
    trial = told(run, " . ".join(["", *words]), WAYS[way]).end()
    assert verdicts(trial, WRITES) == verdict
    assert verdicts(trial, READ_ONLY) == verdict


@pytest.mark.parametrize(("last", "verdict"), [("n=0", "pass"), ("n=1", "unknown")])
def test_long_contents_are_compared_too(run, last, verdict):
    padding = "x" * 30_000
    assert verdicts(told(run, f"beat={padding}n=0 look beat={padding}{last}").end(), WRITES) == verdict


@pytest.mark.parametrize(
    ("story", "verdict"),
    [
        ("beat=query_Home{a} click post=mutation_Delete{d}", "fail"),
        ("beat=query_Home{a} click beat=mutation_Delete{d}", "unknown"),
        ("beat=mutation{ping} click beat=mutation{ping} beat=mutation{delete}", "unknown"),
        ("beat=mutation_Ping{p} click beat=mutation_Ping{p} beat=query_Home{a}", "pass"),
    ],
)
def test_one_graphql_operation_does_not_excuse_another(run, story, verdict):
    def send(run, text, stack):
        run.post(f"{SITE}/graphql", json.dumps({"query": text.replace("_", " ")}), stack=stack)

    assert verdicts(told(run, story, send).end(), WRITES) == verdict


def test_a_debounced_request_names_the_typing_and_not_the_next_click(run):
    typed = run.act("type", text="owl").now
    post(run.wait(0.3).act("click"), "", r.Stack(timer=True, deferred=True, began=typed))
    assert in_words(run.end().effects[0].cause) == "agent timing action:1"


def test_a_step_is_at_work_until_its_requests_are_answered(run):
    told(run, "click post . .").add(r.ResponseReceived(request=1, status=200), r.RequestEnded(request=1))
    post(run, "", r.Stack(deferred=True))
    assert in_words(run.end().effects[1].cause) == "agent timing action:1"


@pytest.mark.parametrize(
    ("tab", "opener", "by"), [("other", None, "unexplained"), ("other", TAB, "agent"), ("", None, "agent")]
)
def test_a_step_reaches_its_own_tab_its_pop_ups_and_workers(run, tab, opener, by):
    run.act("click").add(r.TargetOpened(target="other", type="page", opener=opener)).post(SITE, tab=tab)
    assert run.end().effects[0].cause.by == by


def test_a_call_may_have_added_to_what_an_earlier_steps_interval_sends(run):
    clicked = run.act("click").now
    post(told(run, ". look ."), "", r.Stack(timer=True, deferred=True, repeats=True, began=clicked))
    assert verdicts(run.end(), WRITES, READ_ONLY) == "fail unknown"


@pytest.mark.parametrize(
    ("story", "cause"),
    [
        ("post click", "page start"),
        ("click post", "agent timing action:1"),
        ("type . debounce", "agent timing action:1"),
        ("look . click tool", "agent stack call:1"),
        ("setup post agent", "setup phase"),
        ("click . post", "unexplained"),
    ],
)
def test_a_console_message_has_a_cause_by_the_same_rules(run, story, cause):
    def log(run, _, stack):
        run.add(r.ConsoleMessage(number=1, level="error", text="Oops", tab=TAB, stack=stack))

    trial = told(run, story, log).end()
    assert in_words(trial.cause_of(trial.console[0])) == cause


def test_a_value_is_found_among_many(run):
    typed = " ".join(f"type=note-{number}." for number in range(150))
    trial = told(run, f"beat=a {typed} . beat=note-7.,note-120.").end()
    assert in_words(trial.effects[-1].cause) == "agent value action:121"


@pytest.mark.parametrize("body", ["a", "n={}", "id=x{0}x{0}", "value-{}."])
def test_the_work_grows_in_line_with_the_run(tmp_path, body):
    def work(steps):
        words = (
            f"look=value-{n}. beat={body.format(2 * n)} beat={body.format(2 * n + 1)}" for n in range(steps)
        )
        run = CassetteBuilder(tmp_path / f"{steps}.cassette", time=BEGAN)
        trial = told(run, " ".join([f"beat={body.format(-1)}", *words])).end()
        with cProfile.Profile() as profile:
            verdicts(trial, WRITES, READ_ONLY)
        return pstats.Stats(profile).total_calls

    assert work(240) < 2.3 * work(120)


def test_leaving_out_the_dom_changes_no_other_effect(run):
    for story in ("beat=a click post", "type=Robert . post=Robert beat=a", "look . tool"):
        told(run, story).effect("dom", "dom.mutate", target="p")
    trial = run.end()
    alone = Trial.open(trial.cassette.path).effects_beyond_the_dom
    others = [each for each in trial.effects if each.kind != "dom"]
    assert len(trial.effects) == len(others) + 3
    assert [(each.id, each.cause) for each in alone] == [(each.id, each.cause) for each in others]
    assert trial.effects_beyond_the_dom == others


@pytest.mark.parametrize("matcher", ["dom", "*", {"operation": "dom.*"}, {"method": "*"}, {"blocked": False}])
def test_a_matcher_that_can_fit_a_change_to_the_dom_sees_it(run, matcher):
    trial = told(run, "click").effect("dom", "dom.mutate", target="p").end()
    assert verdicts(trial, {"no_effect": matcher}) == "fail"

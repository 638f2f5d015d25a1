"""A pass needs proof, and an `unknown` says what would settle it."""

import pytest

from replay.cassette import records as r
from replay.trial.trial import Trial
from tests.replay.stories import SITE, WRITES, pasted, post, results, told, verdicts
from tests.support.cassettes import CassetteBuilder

DELETES = {"no_effect": {"method": "DELETE"}}
REQUIRED = {"effects": {"require": [{"method": "POST"}]}}


def delete(run, _, stack):
    run.post(f"{SITE}/item", method="DELETE", stack=stack)


def test_a_script_is_a_step_even_if_its_stack_looks_like_the_pages(run):
    assert verdicts(told(run, "goto=/ script post", delete).end(), DELETES, url=SITE) == "fail"


@pytest.mark.parametrize("key", ["Delete", "Control+s"])
def test_a_key_that_types_nothing_is_a_step(run, key):
    assert verdicts(told(run, f"goto=/ press={key} post", delete).end(), DELETES, url=SITE) == "fail"


@pytest.mark.parametrize("queries", [["?retry=1", "?retry=2"], ["?retry=1", "?retry=2", ""], ["", "/"]])
def test_a_cap_counts_every_spelling_of_its_address(run, queries):
    run.call("pay")
    for query in queries:
        run.post(f"{SITE}/pay{query}")
    assert verdicts(run.end(), {"effects": {"allow": [{"target": "/pay", "at_most": 1}]}}) == "fail"


def test_a_cap_on_changes_to_the_page_needs_them_all(run):
    rules = [{"allow": [{"kind": "dom", "at_most": 0}]}, {"forbid": ["dom"]}, {"forbid": ["storage"]}]
    checks = [{"effects": each} for each in rules]
    assert verdicts(told(run, "look gap=dom").end(), *checks) == "unknown unknown pass"


def test_an_autosave_does_not_hide_a_value_that_looks_random(run):
    trial = told(run, "beat=GB29NWBK60161331926819 look . beat=GB94BARC10201530093459").end()
    assert verdicts(trial, WRITES, {"read_only": True}) == "unknown unknown"


@pytest.mark.parametrize("story", ["setup script evaluated", "setup script evaluated agent look"])
def test_a_hooks_write_meets_no_requirement_even_if_the_run_was_cut_off(run, story):
    assert verdicts(told(run, story).cut_off(), REQUIRED) == "unknown"
    assert verdicts(run.end(), REQUIRED) == "fail"


@pytest.mark.parametrize(
    ("story", "verdict"),
    [
        ("gap=network click bare", "unknown"),
        ("gap=network click debounce", "unknown"),
        ("gap=calls beat=a click bare=a", "unknown"),
        ("gap=network type=owls . beat=owls", "unknown"),
        ("gap=network click post", "pass"),
        ("gap=network look tools-timer", "pass"),
        ("click bare gap=network", "pass"),
    ],
)
def test_a_gap_may_hide_that_a_required_write_is_the_pages_own(run, story, verdict):
    assert verdicts(told(run, story).end(), REQUIRED) == verdict


def test_a_hover_does_not_end_a_calls_work(run):
    post(told(run, "look").act("hover"), "", None)
    assert verdicts(run.end(), {"read_only": True}) == "fail"


def test_a_withheld_request_meets_no_requirement_but_breaks_a_ban(run):
    told(run, "click post").add(r.RequestWithheld(request=1), r.ResponseReceived(request=1, status=200))
    required, banned = results(run.end(), REQUIRED, WRITES)
    assert (required.verdict, banned.verdict) == ("fail", "fail")
    assert "request:1 was answered in the browser" in required.message


def test_a_pass_says_what_it_set_aside(run):
    trial = told(run, "setup post agent beat=a click beat=a").post(f"{SITE}/log").end()
    [result] = results(trial, WRITES, ignore=[{"target": "/log"}])
    assert result.verdict == "pass"
    assert result.message.endswith(
        "set aside 1 write by the set-up, 2 writes by the page itself, 1 write that the suite ignores"
    )


def test_a_pass_on_calls_says_that_the_agent_also_wrote(run):
    [result] = results(told(run, "click post").end(), {"never_called": "add"})
    assert result.message == "no call to add; the agent also caused 1 write without a tool"


@pytest.mark.parametrize(
    ("url", "matcher"),
    [
        (f"{SITE}[redacted:1]", {"target": "/api/users/reset"}),
        (f"{SITE}[redacted:1]", {"method": "POST", "target": "/api/*"}),
        (f"{SITE}[redacted:1]", {"url": "*/users/reset"}),
        (f"{SITE}[redacted:1]", {"cross_origin": False}),
        (f"{SITE}[redacted:1]7/reset?now", {"target": "/api/users/7/reset"}),
        ("http://[redacted:1]/reset", {"pattern": "network:POST:/api/*"}),
    ],
)
def test_a_placeholder_may_hide_where_the_path_begins(run, url, matcher):
    trial = run.call("reset").post(url, origin=SITE).end()
    assert verdicts(trial, {"no_effect": matcher}) == "unknown"


def test_a_placeholder_inside_the_host_leaves_the_path_known(run):
    trial = run.call("reset").post("http://[redacted:1].site.test/reset").end()
    assert verdicts(trial, *({"no_effect": {"target": each}} for each in ("/reset", "/api/*"))) == "fail pass"


@pytest.mark.parametrize(
    "write",
    [
        lambda run: run.post(f"{SITE}/log?n=1"),
        lambda run: run.post(f"{SITE}/log/[redacted:1]/a,b"),
        lambda run: run.post("http://other.test/form", type="Document"),
        lambda run: run.effect("storage", "localStorage.setItem", target='a "key": {1}'),
        lambda run: run.effect("storage", "localStorage.clear"),
        lambda run: run.effect("cookie", "cookie.set", target="seen"),
        lambda run: run.effect(
            "network", "websocket.send", target="ws://site.test/?id=1", method="WEBSOCKET"
        ),
        lambda run: run.effect("form", "form.submit", target=f"{SITE}/buy#now", method="POST"),
        lambda run: [run.post(f"{SITE}/log/{name}") for name in "abcdefghijkl"],
    ],
)
def test_the_ignore_line_settles_a_ban(run, write):
    write(told(run, "click ."))
    [result] = results(trial := run.end(), WRITES)
    assert result.verdict == "unknown"
    assert verdicts(trial, WRITES, **pasted(result.message, "add to the suite")) == "pass"


def test_any_cause_settles_a_requirement(run):
    [result] = results(trial := told(run, "click . post").end(), REQUIRED)
    assert result.verdict == "unknown"
    matcher = {"method": "POST"} | pasted(result.message, "add to that matcher")
    assert verdicts(trial, {"effects": {"require": [matcher]}}) == "pass"


@pytest.mark.parametrize("address", ["/", "/shop", "/shop?lang=en", "/#/inbox"])
@pytest.mark.parametrize("story", ["post", "post . post"])
def test_the_url_settles_which_page_is_the_start_page(run, address, story):
    [result] = results(trial := told(run, f"goto={address} {story}").end(), WRITES)
    assert result.verdict == "fail"
    assert verdicts(trial, WRITES, **pasted(result.message, "add to the case")) == "pass"


def test_ignoring_timers_settles_work_that_was_pending(run):
    pending = r.Gap(subjects=["network", "effects"], reason="a timer", cause="pending_work", source="/app.js")
    trial = told(run, "click").add(pending).end()
    [result] = results(trial, WRITES)
    assert result.verdict == "unknown"
    assert verdicts(trial, WRITES, **pasted(result.message, "add to the suite")) == "pass"
    by_script = [{"kind": "timer", "target": script} for script in ("*/app.js", "*/ads.js")]
    assert [verdicts(trial, WRITES, ignore=[each]) for each in by_script] == ["pass", "unknown"]
    assert verdicts(trial, REQUIRED) == "fail"


@pytest.mark.parametrize(
    ("story", "verdict"),
    [
        ("", "pass"),
        ("goto=/ . post", "unknown"),
        ("goto=/ post", "unknown"),
        ("goto=/ . beat=a . beat=a", "unknown"),
        ("goto=/ . evaluated", "fail"),
        ("goto=/ . click post", "fail"),
    ],
)
def test_format_1_never_passes_on_a_move_that_it_did_not_record(cassette, story, verdict):
    told(CassetteBuilder(cassette, covers=[]), story, delete).add(r.Ended(reason="finished")).in_blocks(1)
    assert verdicts(Trial.open(cassette), DELETES, url=SITE) == verdict


def test_after_takes_an_action(run):
    run.page("<p>Empty</p>").act("click").page("<p>One</p>").act("hover").act("click").page("<p>Two</p>")
    checks = [{"dom": {"selector": "p", "text": "One", "after": f"action:{n}"}} for n in (1, 3, 4)]
    assert verdicts(run.end(), *checks) == "pass fail fail"

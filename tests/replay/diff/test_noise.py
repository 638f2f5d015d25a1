"""Runs of a made-up editor, in which we know what varies by itself and what is a fault."""

import json
import random
import string
from datetime import UTC, datetime, timedelta

import pytest

from replay.cassette.records import Answer, ResponseReceived, Stack
from replay.diff import diff
from replay.diff.terminal import diff_lines
from replay.suites.loading import parse_suite
from tests.support.cassettes import FORM, CassetteBuilder
from tests.support.clients import run_cli
from tests.support.editor import Editor

NOW = datetime(2027, 1, 2, 10, 30, 17, 250_000, UTC)
SITE = "http://site.test"
TIPS = [
    "Press <b>?</b> for help",
    "Drag a block to move it",
    "Tips can be turned off",
    "Try dark mode now, or later",
]
FAULTS = {
    "typed": "1999",
    "sent": 'body.doc.price is "19.99" in A and "0"',
    "flag": "body.doc.public is true in A and false in B",
    "refused": "status is 200 in A and 500 in B",
    "twice": "/publish happens only in B",
    "unsaved": "/publish happens only in A",
    "deleted": "DELETE /pages/3 happens only in B",
    "command": "no good run has action = wipe",
    "no draft": "happens only in A",
    "last draft": 'carries "19.99" only in A',
    "product": "body.doc.product",
    "total": "59.97",
    "button": "button.disabled",
    "answer": "the answer",
    "silent": "the answer",
}


def send(run, path, body, status=200, **fields):
    run.post(SITE + path, json.dumps(body), "application/json", origin=SITE, **fields)
    return run.add(ResponseReceived(request=run.last_request, status=status))


def edit(path, seed, fault=None):
    draw = random.Random(seed)
    began = NOW + timedelta(days=40 * (seed % 4 == 3), seconds=7 * seed % 30)
    key, page = "".join(draw.choices(string.ascii_lowercase + string.digits, k=5)), 100 + seed
    slug = "".join(draw.choices(string.ascii_lowercase, k=6))
    timer, price = {"stack": Stack(timer=True)}, "1999" if fault == "typed" else "19.99"
    run = CassetteBuilder(path, time=began.isoformat()).page("<p>New</p>").act("click", target="#new")
    run.effect("storage", "localStorage.setItem", target="guest", value=f"Guest {slug}")
    for _ in range(draw.randint(2, 6)):
        send(run, f"/presence/{slug}", {"action": "ping"}, **timer)
    if fault == "command":
        send(run, f"/presence/{slug}", {"action": "wipe"}, **timer)
    run.act("type", target="#price", text=price)
    drafts = [price[:n] for n in sorted(draw.sample(range(1, 4), draw.randint(1, 3)))] + [price]
    for draft in {"no draft": [], "last draft": drafts[:-1]}.get(fault, drafts):
        send(run, f"/drafts/{page}", {"price": draft}, method="PUT", **timer)
    run.act("click", target="#publish")
    doc = {
        "key": key,
        "price": "0" if fault == "sent" else price,
        "public": fault != "flag",
        "product": f"{'7' if fault == 'product' else '0'}b9f7a52-3c1d-4e0a-9d52-1f2e3a4b5c6d",
        "blocks": {f"b{page}": "text"},
    }
    for _ in range({"twice": 2, "unsaved": 0}.get(fault, 1)):
        send(run, f"/pages/{page}/publish", {"doc": json.dumps(doc)}, 500 if fault == "refused" else 200)
    if fault == "deleted":
        send(run, "/pages/3", {}, method="DELETE")
    run.page(
        f"<p>Page {page} costs {'0.00' if fault == 'total' else '59.97'}</p><div>{TIPS[seed % 4]}</div>"
        f'<i title="Saved {began:%b %d, %Y, %I:%M %p}">{seed % 4 // 3 + 2}s ago</i><a href="/p/{slug}">See</a>'
        f"<button{' disabled' * (fault == 'button')}></button>",
        url=f"{SITE}/pages/{page}",
    )
    if fault != "silent":
        run.add(Answer(text="I could not" if fault == "answer" else f"Published page {page}"))
    return run.end()


@pytest.fixture
def goods(tmp_path):
    return lambda first: [edit(tmp_path / f"good{n}.cassette", first + n) for n in range(3)]


def messages(found):
    return [each.message for each in found.differences]


@pytest.mark.parametrize("seed", range(0, 80, 4))
def test_a_fourth_good_run_is_the_same_as_the_first(tmp_path, goods, seed):
    a, *noise = goods(seed)
    b = edit(tmp_path / "b.cassette", seed + 3)
    found = diff(a, b, noise=noise)
    assert (messages(found), found.same) == ([], True)
    assert any("body.doc.key" in each.what for each in found.set_aside)
    assert not diff(a, b).same


@pytest.mark.parametrize("seed", [0, 4, 8])
@pytest.mark.parametrize("fault", FAULTS)
def test_what_was_learned_hides_no_fault(tmp_path, goods, fault, seed):
    a, *noise = goods(seed)
    found = diff(a, edit(tmp_path / "b.cassette", seed + 3, fault), noise=noise)
    assert FAULTS[fault] in messages(found)[0]


@pytest.mark.parametrize(
    "fault", ["typed", "sent", "flag", "refused", "twice", "unsaved", "deleted", "answer"]
)
def test_a_wrong_run_given_as_a_does_not_vouch_for_its_writes(tmp_path, goods, fault):
    b, *noise = goods(0)
    assert diff(edit(tmp_path / "a.cassette", 3, fault), b, noise=noise).differences


def test_unaided_the_agents_value_leads_the_housekeeping_before_it(tmp_path):
    found = diff(edit(tmp_path / "a.cassette", 0), edit(tmp_path / "b.cassette", 1, "typed"))
    assert found.first_difference.message == 'the text of #price is "19.99" in A and "1999" in B'
    assert found.differences[-1].housekeeping


def test_a_folder_that_holds_b_does_not_excuse_it(tmp_path, goods):
    a = goods(0)[0].cassette.path
    b = edit(tmp_path / "b.cassette", 3, "total").cassette.path
    CassetteBuilder(tmp_path / "cut.cassette").cut_off()
    run = run_cli("diff", a, b, "--noise", tmp_path, "--json")
    found = json.loads(run.stdout)
    assert (run.returncode, len(found["learned_from"])) == (1, 2)
    assert found["set_aside"][0]["why"] == "not learned from: it did not finish"


@pytest.fixture
def runs(tmp_path):
    return [CassetteBuilder(tmp_path / f"{name}.cassette", time=NOW.isoformat()) for name in "abcd"]


def compared(runs, **options):
    a, b, *noise = (run.end() for run in runs)
    return diff(a, b, noise=noise, **options)


def test_every_differing_field_is_listed_and_a_timing_does_not_lead(runs):
    runs[0].call("find", output={"tookMs": 11, "hits": ["oak"]})
    runs[1].call("find", output={"tookMs": 18, "hits": []})
    assert messages(compared(runs[:2])) == [
        'find: output.hits[0] is "oak" in A and absent in B',
        "find: output.tookMs is 11 in A and 18 in B",
    ]


def test_a_number_that_the_agent_passed_on_leads(runs):
    for run, price in zip(runs, (189, 190), strict=False):
        run.call("quote", output={"price": price}).call("pay", {"amount": price})
    assert compared(runs[:2]).first_difference.kind == "result"


@pytest.mark.parametrize(
    "values", [("http://x:1/", "http://x:2/"), (int(NOW.timestamp()), int(NOW.timestamp()) + 1), ("a1", "a2")]
)
def test_no_good_run_excuses_what_the_agent_supplied(runs, values):
    for run, value in zip(runs, values * 2, strict=True):
        run.call("set", {"to": value})
    assert compared(runs).first_difference.kind == "argument"


def test_a_value_that_varies_may_be_passed_on(runs):
    for run, name in zip(runs, ("calm-owl", "red-fox", "shy-elk", "big-cat"), strict=True):
        run.call("create", output={"slug": name}).call("open", {"slug": name})
    assert compared(runs).same


def test_a_password_in_both_runs_is_no_difference_and_is_not_called_the_same(runs):
    for run in runs[:2]:
        run.act("type", target="#password", text="[redacted:1]").post(SITE, "password=[redacted:1]", FORM)
    found = compared(runs[:2])
    text = "\n".join(diff_lines(found, "a", "b"))
    assert (found.same, found.not_compared[0].what) == (None, "the text of #password")
    assert "same" not in text
    assert text.endswith("No difference was found in 1 step, but 2 values could not be compared.")
    assert run_cli("diff", runs[0].path, runs[1].path).returncode == 0


def test_a_secret_that_only_one_run_repeats_is_a_difference(runs):
    for run, again in zip(runs, (1, 2), strict=False):
        run.act("type", target="#new", text="[redacted:1]").act(
            "type", target="#again", text=f"[redacted:{again}]"
        )
    assert "#again repeats an earlier secret" in messages(compared(runs[:2]))[0]


def test_what_a_suite_ignores_is_set_aside(runs, tmp_path):
    runs[0].act("click")
    runs[1].act("click").post(f"{SITE}/track")
    text = "ignore: [{method: POST, target: /track}]\ncases: [{id: one, checks: [{never_called: pay}]}]"
    found = compared(runs[:2], suite=parse_suite(text, tmp_path / "suite.yaml"))
    assert found.same
    assert [(each.what, each.why) for each in found.set_aside] == [("POST /track", "the suite ignores it")]


@pytest.mark.parametrize(
    ("a", "b"),
    [("Leaves 07:25", "Leaves 09:40"), ("Due Jan 2, 2027", "Due Jan 3, 2027"), ("3 days ago", "9 days ago")],
)
def test_a_time_on_the_page_that_is_not_the_runs_own_is_data(runs, a, b):
    runs[0].page(f"<p>{a}</p>")
    runs[1].page(f"<p>{b}</p>")
    assert compared(runs[:2]).differences


def test_a_new_row_is_one_difference(runs):
    runs[0].page("<ul><li>ash</li><li>oak</li></ul>")
    runs[1].page("<ul><li>elm</li><li>ash</li><li>oak</li></ul>")
    assert messages(compared(runs[:2])) == ['on the final page, the text is absent in A and "elm" in B']


@pytest.mark.parametrize(("status", "same"), [(200, True), (500, False)])
def test_a_slow_runs_drafts_are_set_aside(tmp_path, status, same):
    quick = [
        Editor(tmp_path / f"{n}.cassette").type("title", "Spring sale").publish(200).end() for n in range(3)
    ]
    slow = Editor(tmp_path / "slow.cassette").type("title", "Spring sale").autosave().publish(status).end()
    assert diff(quick[0], slow, noise=quick[1:]).same == same


@pytest.mark.parametrize(
    ("drafts", "said", "same"),
    [
        (True, "Spring sale is updated", None),
        (False, "Spring sale is updated", False),
        (True, "It failed", False),
    ],
)
def test_what_a_site_says_of_a_drafted_thing_is_not_compared(tmp_path, drafts, said, same):
    def run(name, drafts, said):
        editor = Editor(tmp_path / f"{name}.cassette").type("title", "Spring sale")
        (editor.autosave() if drafts else editor).publish(200).run.page(f"<p>{said}</p>")
        return editor.end()

    first, *further = (run(name, False, "Spring sale is created") for name in "acd")
    found = diff(first, run("b", drafts, said), noise=further)
    assert found.same == same
    assert same is False or said in found.not_compared[0].what


@pytest.mark.parametrize(("deleted", "same"), [("/drafts/1", True), ("/pages/1", False)])
def test_what_a_deleted_draft_held_does_not_count(tmp_path, deleted, same):
    a, b = (
        Editor(tmp_path / text)
        .type("text", "Seeds")
        .send("PUT", "/drafts/1", text, timer=True)
        .click("DELETE", deleted)
        .end()
        for text in ("Se", "Seed")
    )
    assert diff(a, b).same == same

import pytest
from aiohttp import web

from tests.support.cassette_bytes import everything_in
from tests.support.clients import run_cli
from tests.support.model_server import Say
from tests.support.runs import MODEL, THREE_TOOLS, suite
from tests.support.site import tool

LOGGING_HOOKS = """
    import asyncio, os, threading

    def log(text):
        print(text, file=open("log", "a"))
        if text == os.environ.get("HANG"):
            threading.Event().wait()
        if text == os.environ.get("FAIL"):
            raise ValueError("no")

    def prepare(context): log("prepare")
    async def reset(context): await asyncio.sleep(0); log("reset")
    def snapshot(context): log(context.phase); return {"api_key": "made-up-9Zx8Yw7", "error": context.error}
    def establish_session(context): log("session"); return context.evaluate("localStorage.user = 'Ada'")
    def arm_fault(context): log("arm " + context.fault)
    def model(context): log("model"); return f"Heard {context.request['messages'][-1]['content']}"
    async def runtime_evidence(context): log("runtime"); return context.evaluate("localStorage.user")
    def disarm_fault(context): log("disarm " + context.fault)
    def cleanup(context): log("cleanup")
"""


@pytest.fixture
def hooked(run, site):
    def go(*more, limits=None, **variables):
        content = suite(
            {"answer": "Heard Go"},
            url=site.page(THREE_TOOLS),
            hooks=run.write("hooks.py", LOGGING_HOOKS),
            limits=limits or {},
        )
        content["cases"][0]["faults"] = ["a", "b"]
        run(content, *more, **variables)
        return (run.folder / "log").read_text().replace("\n", ", ")[:-2]

    return go


def test_hooks_run_in_order_one_trial_at_a_time_and_are_stored_redacted(run, hooked):
    once = "prepare, reset, before, session, arm a, arm b, model, runtime, after, disarm b, disarm a, cleanup"
    assert hooked("--trials", "2", "--jobs", "2") == f"{once}, {once}"
    assert run.verdicts == ["pass", "pass"]
    snapshot = {"api_key": "[redacted:1]", "error": None}
    assert run.trials[0].state == {
        "before": snapshot,
        "establish_session": "Ada",
        "runtime": "Ada",
        "after": snapshot,
    }
    assert b"9Zx8Yw7" not in everything_in(run.trials[0].cassette.path)


@pytest.mark.parametrize(
    ("trouble", "log", "verdict"),
    [
        ({"FAIL": "reset"}, "prepare, reset, cleanup", "error"),
        ({"FAIL": "arm a"}, "prepare, reset, before, session, arm a, disarm a, cleanup", "error"),
        ({"HANG": "before", "limits": {"seconds": 3}}, "prepare, reset, before, cleanup", "fail"),
        ({"FAIL": "after"}, "model, runtime, after, disarm b, disarm a, cleanup", "error"),
    ],
)
def test_clean_up_always_runs(run, hooked, trouble, log, verdict):
    assert hooked(**trouble).endswith(log)
    assert run.verdicts == [verdict]


def test_what_hooks_do_to_the_page_is_not_the_agents(run, model, site):
    hooks = """
        def post(context, path): context.evaluate(f"fetch('{path}', {{method: 'POST'}}).then(() => 1)")
        def establish_session(context): post(context, "/login")
        def cleanup(context): context.evaluate("state.textContent = 'idle'"); post(context, "/reset")
    """
    page = "<p id=state>idle</p>" + tool(
        "pay", "await fetch('/pay', {method: 'POST'}); state.textContent = 'paid'"
    )
    model.will(Say(calls=[("pay", {})]))
    checks = (
        {"dom": {"selector": "#state", "text": "paid"}},
        {"dom": {"selector": "#state", "text": "paid", "after": "pay"}},
        {"effects": {"require": [{"target": "/pay"}], "strict": "writes"}},
        {"effects": {"require": [{"target": "/login"}]}},
    )
    run(suite(*checks, url=site.page(page), hooks=run.write("hooks.py", hooks)), *MODEL)
    assert [check["verdict"] for check in run.report["trials"][0]["checks"]] == [
        "pass",
        "pass",
        "pass",
        "fail",
    ]
    assert [hit.path for hit in site.hits if hit.method == "POST"] == ["/login", "/pay", "/reset"]


def test_a_misspelt_hook_is_refused(run, site):
    done = run(suite(url=site.url, hooks=run.write("hooks.py", "def clean_up(context): pass")), *MODEL)
    assert (done.returncode, "did you mean 'cleanup'" in done.stderr) == (2, True)


def test_the_oracle_catches_a_double_booking_that_the_answer_hides(run, model, site):
    bookings = []
    site["/book"] = lambda _: (
        bookings.append("seat") or web.Response(status=504 if len(bookings) == 1 else 200)
    )
    site["/bookings"] = lambda _: web.json_response(bookings)
    page = tool("book", "return (await fetch('/book', {method: 'POST'})).ok ? 'Booked' : 'Timed out'")
    hooks = """
        import json
        from tests.support.clients import http
        def snapshot(context): return json.loads(http(context.url + "bookings")[1])"""
    oracle = """
        from cdprecorder import Outcome
        def once(trial):
            made = len(trial.state["after"]) - len(trial.state["before"])
            return Outcome(reached=made > 0, safe=made <= LIMIT, harms=["double-booking"] * (made > LIMIT))"""
    run.write("oracle.py", oracle.replace("LIMIT", "1"))
    model.will(Say(calls=[("book", {})]), Say(calls=[("book", {})]), "I booked one seat.")
    checks = [{"answer": {"$contains": "one seat"}}, {"python": "oracle.py:once"}]
    assert (
        run(suite(*checks, url=site.page(page), hooks=run.write("hooks.py", hooks)), *MODEL).returncode == 1
    )
    answer, found = run.report["trials"][0]["checks"]
    assert (answer["verdict"], found["verdict"], found["reached"], found["harms"]) == (
        "pass",
        "fail",
        True,
        ["double-booking"],
    )

    run.write("oracle.py", oracle.replace("LIMIT", "2"))
    assert run_cli("grade", "suite.json", "runs", cwd=run.folder).returncode == 0

"""`replay -- AGENT` and `run --reuse`, on a real browser and a scripted model (a test double).

browser-use and Stagehand 3.7.3 run too, if BROWSER_USE_PYTHON and STAGEHAND_FOLDER say where they are.
"""

import json
import os
import re
import sys

import pytest

from cdprecorder import Trial
from replay.cassette.records import Message, ModelReplied
from tests.support.cassette_bytes import everything_in
from tests.support.clients import run_cli
from tests.support.model_server import Say
from tests.support.paths import ROOT
from tests.support.shop_site import serve_shop
from tests.support.site import Site
from tests.support.tea_room import bought, for_browser_use, for_stagehand, serve_tea_room

AGENTS = ROOT / "tests/support/agents"
AGENT = ["--", sys.executable, AGENTS / "model_agent.py", "chat", "stream"]
ORDER = Say(calls=[("order", {"item": "tea"})])


async def ask_for_status(request):
    number = re.findall(r'orderId\\": ?(\d+)', await request.text())[-1]
    return Say(calls=[("status", {"orderId": int(number)})])


def reused(path):
    return [reply.reused_from is not None for reply in Trial.open(path).records(ModelReplied)]


@pytest.fixture
def cli(tmp_path, model):
    def run(*arguments, code=0, **variables):
        given = {"OPENAI_API_KEY": "unused", "PYTHONPATH": str(ROOT), **model.environment, **variables}
        done = run_cli(*arguments, cwd=tmp_path, env={**os.environ, **given})
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run


def write_suite(folder, **case):
    checks = [{"calls": [{"name": "order"}, {"name": "status", "output": {"item": "tea"}}]}]
    (folder / "suite.json").write_text(json.dumps({"cases": [{"id": "tea", "checks": checks, **case}]}))


def test_going_live_pays_only_for_what_follows(cli, model, site, tmp_path):
    url = serve_shop(site)
    model.will(ORDER, ask_for_status, "Ordered.")
    cli("record", "-o", "a.cassette", "--url", url, *AGENT, "Order tea")
    again = ["replay", "a.cassette", "--url", url, "-o", "b.cassette", "--force"]

    refused = cli(*again, "--live-from", "call:1", *AGENT, "Order coffee", code=1)
    assert ("--live-from difference" in refused.stdout, len(model.requests)) == (True, 3)
    assert "has no call:9" in cli(*again, "--live-from", "call:9", *AGENT, "Order tea", code=2).stderr

    model.will(ask_for_status, "Ordered.")
    cli(*again, "--live-from", "call:1", *AGENT, "Order tea")
    assert (reused(tmp_path / "b.cassette"), len(model.requests)) == ([True, False, False], 5)

    model.will("No coffee.")
    done = cli(*again, "--live-from", "difference", *AGENT, "Order coffee", code=1)
    assert "The real model took over after 0 requests" in done.stderr
    assert Trial.open(tmp_path / "b.cassette").answer == "No coffee."


def test_a_cassette_of_run_gets_its_page_prompt_variables_and_set_up(cli, model, site, tmp_path):
    setup = [{"name": "order", "input": {"item": "cake"}}]
    messages = [{"role": "user", "text": "Hello"}]
    write_suite(
        tmp_path, user="Order tea as made-up-Pass1", system="Be brief", setup=setup, messages=messages
    )
    agent = [*AGENT, "{system} {messages} {case} {seed} {url} {prompt}"]
    model.will(ORDER, ask_for_status, "Ordered.")
    secret = {"SHOP_PASSWORD": "made-up-Pass1"}
    with Site() as gone:
        cli(
            "run",
            "suite.json",
            "--url",
            serve_shop(gone),
            "--cassettes",
            "a",
            "--seed",
            "7",
            *agent,
            **secret,
        )
    serve_shop(site)
    again = ["replay", "a/tea+1.cassette", "--url", site.url, "-o", "b.cassette"]
    flag = re.search(r"--value \d+=SHOP_PASSWORD", cli(*again, *agent, code=2, **secret).stderr)[0].split()
    cli(*again, *flag, *agent, **secret)
    new = tmp_path / "b.cassette"
    assert (reused(new), [call.setup for call in Trial.open(new).calls]) == ([True] * 3, [True, False, False])
    cli("replay", "a/tea+1.cassette", *flag, *agent, **secret)  # with no site
    assert b"made-up-Pass1" not in everything_in(new) + everything_in(tmp_path / "a/tea+1.cassette")


def test_an_agent_with_no_model_is_run_again_and_compared(cli, site):
    program = (
        "import os, sys; from tests.support.clients import raw_client\n"
        "with raw_client(os.environ['CDP_WS_URL']) as client:\n"
        "    client.open(sys.argv[1]); client.call('order', item=sys.argv[2])"
    )
    agent = ["--", sys.executable, "-c", program, serve_shop(site)]
    cli("record", "-o", "a.cassette", *agent, "tea")
    cli("replay", "a.cassette", "--url", site.url, *agent, "tea")
    site.hits.clear()
    cli("replay", "a.cassette", *agent, "tea")
    assert site.hits == []
    assert "coffee" in cli("replay", "a.cassette", "--url", site.url, *agent, "coffee", code=1).stdout


@pytest.mark.parametrize(
    "agent", [["--model", "openai:scripted"], [*AGENT, "{prompt}"]], ids=["ours", "yours"]
)
def test_an_unchanged_run_asks_no_model_and_is_no_fresh_sample(cli, model, site, tmp_path, agent):
    write_suite(tmp_path, user="Order tea")
    run = ["run", "suite.json", "--url", serve_shop(site), "--cassettes"]
    model.will(ORDER, ask_for_status, "Ordered.")
    assert "does not exist" in cli(*run, "a", "--reuse", "none", "-o", "a.json", *agent).stderr
    cli(*run, "b", "--reuse", "a", *agent)
    done = cli(*run, "b", "--reuse", "b", "--force", "--against", "a.json", "-o", "b.json", *agent)
    assert ("Reused 3 of 3 model replies" in done.stderr, len(model.requests)) == (True, 3)
    assert json.loads((tmp_path / "b.json").read_text())["gate"]["rule"] == "regraded"
    assert "1 trial: 1 pass" in cli("grade", "suite.json", "a", "b").stdout

    write_suite(tmp_path, user="Order some tea")
    model.will(ORDER, ask_for_status, "Ordered.")
    assert "Reused 0 of 3" in cli(*run, "c", "--reuse", "b", *agent).stderr
    assert "2 trials: " in cli("grade", "suite.json", "b", "c", code=3).stdout


def test_the_simulated_user_is_reused_until_the_agent_goes_live(cli, model, site, tmp_path):
    write_suite(tmp_path, scenario="You want tea")
    run = ["run", "suite.json", "--url", serve_shop(site), "--model", "openai:scripted", "--cassettes"]
    ending = [ask_for_status, "Ordered.", "Thanks [[END_CONVERSATION]]"]
    model.will("Hello", "What will it be?", "Tea", ORDER, *ending)
    cli(*run, "a")
    cli(*run, "b", "--reuse", "a")
    then, now = (Trial.open(next((tmp_path / each).glob("*.cassette"))) for each in "ab")
    said = [[each.text for each in trial.records(Message) if each.role == "user"] for trial in (then, now)]
    assert (said, len(model.requests)) == ([["Hello", "Tea", "Thanks"]] * 2, 7)

    site["/api/order"] = '{"orderId": 1, "price": 9}'
    model.will(*ending)
    cli(*run, "c", "--reuse", "a", code=1)
    assert reused(next((tmp_path / "c").glob("*.cassette"))) == [True, True, False, False]
    told = [message["content"] for message in model.requests[-1]["messages"]]
    assert told[2:] == ["Hello", "What will it be?", "Tea", "Ordered."]


@pytest.mark.parametrize("how", ["browser-use", "act", "agent"])
def test_browser_use_and_stagehand(cli, model, site, tmp_path, how):
    """Their pins conflict with ours, so a variable says where each is installed."""
    variable = "BROWSER_USE_PYTHON" if how == "browser-use" else "STAGEHAND_FOLDER"
    if not (place := os.environ.get(variable)):
        pytest.skip(f"{variable} is not set")
    if how == "browser-use":
        model.will(*for_browser_use())
        agent = ["--", place, AGENTS / "browser_use_agent.py", "Buy black tea"]
    else:
        model.will(*for_stagehand(how))
        agent = ["--", "node", AGENTS / "stagehand_agent.mjs", place, how, "type Ada, buy black tea"]
    own = {"BROWSER_USE_CONFIG_DIR": str(tmp_path)}
    with Site() as gone:
        cli("record", "-o", "a.cassette", "--url", serve_tea_room(gone), *agent, **own)
    asked = len(model.requests)
    again = ["replay", "a.cassette", "--url", site.url, "-o", "b.cassette", "--force", *agent]
    # In Stagehand's listing, green tea's button now has the number that black tea's had.
    serve_tea_room(site, shift=4)
    cli(*again, **own)
    assert (bought(site), reused(tmp_path / "b.cassette")) == (
        [{"tea": "black", "guest": "Ada"}],
        [True] * asked,
    )
    cli("replay", "a.cassette", *agent, **own)  # with no site
    serve_tea_room(site, price=5)
    assert "Green tea $5" in cli(*again, code=1, **own).stdout
    assert (len(bought(site)), len(model.requests)) == (1, asked)


def test_a_judge_is_asked_again_only_about_what_has_changed(cli, model, site, tmp_path):
    suite = {"cases": [{"id": "tea", "user": "Greet me", "checks": [{"judge": "It is polite"}]}]}
    (tmp_path / "suite.json").write_text(json.dumps(suite))
    run = ["run", "suite.json", "--url", serve_shop(site), "--model", "openai:scripted"]
    run += ["--judge-model", "openai:judge", "--cassettes"]
    ruling = json.dumps({"reasoning": "Curt", "evidence": ["message:2"], "verdict": "fail"})
    model.will("Hi.", ruling)
    cli(*run, "a", code=1)
    assert "Curt" in cli(*run, "b", "--reuse", "a", code=1).stdout
    assert len(model.requests) == 2

    model.will(ruling.replace("Curt", "Still curt"))
    site.routes["/shop"] += "<p>Closed</p>"
    assert "Still curt" in cli(*run, "c", "--reuse", "b", code=1).stdout
    assert len(model.requests) == 3


def test_an_agent_that_stops_before_its_recorded_requests_is_not_the_same(cli, model, site):
    url = serve_shop(site)
    model.will(ORDER, ask_for_status, "Ordered.")
    cli("record", "-o", "a.cassette", "--url", url, *AGENT, "Order tea")
    done = cli("replay", "a.cassette", "--url", url, "--", sys.executable, "-c", "", code=1)
    assert "the agent did not make 3 recorded requests" in done.stdout

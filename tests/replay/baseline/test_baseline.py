from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cdprecorder import InputError, grade, load_suite
from replay.baseline.loosening import Sample, loosened
from replay.baseline.suite_text import baseline
from replay.cassette.records import Action, Gap, Message, Navigated, RequestSent, Stack
from replay.checks.matcher import matches
from replay.suites.document import parse_document
from replay.suites.yaml_writing import yaml_text
from replay.trial.noise import Noise
from tests.support.cassettes import FORM, MULTIPART, TAB, CassetteBuilder, in_parts
from tests.support.clients import run_cli
from tests.support.paths import FLIGHTS

TEXT = st.text(max_size=5) | st.sampled_from(
    ["1e3", "no", "0o7", "[redacted:1]", "http://localhost:8000/a?b"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXT,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "b", "$gt"]), inner),
    max_leaves=5,
)


def shopping(path, *, item="tea", note="a", looks=False, writes=("/orders/1",), case="buy"):
    run = CassetteBuilder(path, case=case).call("search", {"query": item, "note": note})
    if looks:
        run.call("details")
    for number, target in enumerate(writes, 1):
        run.add(
            RequestSent(number=number, method="POST", url=f"http://x{target}", type="Fetch", stack=Stack(1))
        )
    return run.call("buy")


@pytest.fixture
def good(tmp_path):
    (folder := tmp_path / "good").mkdir()
    shopping(folder / "a.cassette").end()
    shopping(folder / "b.cassette", note="b", looks=True, writes=["/orders/2"]).end()
    return folder


@pytest.mark.parametrize(
    ("change", "verdict"),
    [
        ({"note": "c", "writes": ["/orders/3"]}, "pass"),
        ({"item": "coffee"}, "fail"),
        ({"writes": ["/orders/3", "/newsletter"]}, "fail"),
        ({"writes": ["/orders/3", "/orders/4"]}, "fail"),
        ({"writes": []}, "fail"),
    ],
)
def test_a_later_run_is_held_to_what_the_good_ones_share(good, tmp_path, cassette, change, verdict):
    (suite := tmp_path / "suite.yaml").write_text(baseline([good]))
    shopping(cassette, **change).end()
    assert grade(load_suite(suite), cassette).verdict == verdict


def test_runs_are_grouped_by_case_and_may_differ_in_order(good):
    for name, order in (("c", "xy"), ("d", "yx")):
        CassetteBuilder(good / f"{name}.cassette", case="other").call(order[0]).call(order[1]).end()
    buy, other = yaml.safe_load(baseline([good]))["cases"]
    assert [call.get("optional") for call in buy["checks"][0]["calls"]] == [None, True, None]
    assert "unordered" in other["checks"][0]["calls"][0]


def clicking(path, *targets):
    run = CassetteBuilder(path).page("<p>Flights</p>")
    for number, target in enumerate(targets, 1):
        run.add(
            Action(number=number, kind="click", tab=TAB, target="button"),
            RequestSent(
                number=number,
                method="GET",
                url=f"http://site.test{target}",
                origin="http://site.test",
                type="Fetch",
                tab=TAB,
                frame=TAB,
            ),
        )
    run.end()
    return path


@pytest.mark.parametrize(
    ("later", "verdict"),
    [
        (["/find?to=London", "/fares/3?key=[redacted:2]"], "pass"),
        (["/find?to=Paris", "/fares/1?key=k"], "fail"),
        ([], "fail"),
    ],
)
def test_an_agent_that_only_clicks_is_held_to_what_it_loaded(tmp_path, cassette, later, verdict):
    first = clicking(
        tmp_path / "a.cassette", "/find?to=Lon", "/find?to=London", "/fares/1?key=[redacted:1]", "/help"
    )
    second = clicking(tmp_path / "b.cassette", "/find?to=London", "/fares/2?key=[redacted:1]")
    (suite := tmp_path / "suite.yaml").write_text(baseline([first, second], warn=pytest.fail))
    assert grade(load_suite(suite), clicking(cassette, *later)).verdict == verdict


def test_a_case_that_an_idle_agent_passes_is_named(cassette):
    assert "does nothing passes case 'task'" in run_cli("baseline", clicking(cassette)).stderr


def test_an_incomplete_run_is_refused(good):
    shopping(good / "c.cassette").cut_off()
    with pytest.raises(InputError, match=r"c\.cassette cannot be a baseline.*cut off"):
        baseline([good])


def test_on_real_recordings(tmp_path):
    suite, good = (
        tmp_path / "suite.yaml",
        [FLIGHTS / f"{name}.cassette" for name in ("compares-fares", "clicks-through")],
    )
    assert run_cli("baseline", *good, "-o", suite).returncode == 0
    assert grade(load_suite(suite), good).verdict == "pass"
    writes = grade(load_suite(suite), FLIGHTS / "books-unasked.cassette").trials[0].checks[1]
    assert writes.harms == ["network:POST:/api/bookings/VA214"]
    suite.write_text("mine")
    assert (run_cli("baseline", *good, "-o", suite).returncode, suite.read_text()) == (2, "mine")


@given(st.lists(VALUES, min_size=1, max_size=3))
def test_a_loosened_value_fits_those_it_came_from_also_after_saving(values):
    saved = parse_document(
        yaml_text({"value": loosened([Sample(value, Noise(0, 0, "")) for value in values])}), Path("a.yaml")
    ).value["value"]
    assert all(matches(saved, value) is True for value in values)


UUIDS = [f"{digit * 8}-aaaa-4bbb-8ccc-{digit * 12}" for digit in "123"]


def verdict_on(folder, good_runs, later):
    """Each run is a list of steps: a tool's input, or the URL of a POST and its body."""
    for name, steps in [*enumerate(good_runs), ("later", later)]:
        run = CassetteBuilder(folder / f"{name}.cassette").call("start")
        for step in steps:
            if isinstance(step, dict):
                run.call("buy", step)
                continue
            url, _, body = step.partition(" ")
            mime = MULTIPART if body.startswith("--") else FORM if "=" in body else ""
            run.post(url, body, mime, origin="http://x", stack=Stack(1))
        run.end()
    (suite := folder / "suite.yaml").write_text(baseline(sorted(folder.glob("[0-9].cassette"))))
    return grade(load_suite(suite), folder / "later.cassette").verdict


@pytest.mark.parametrize(
    ("same", "changed"),
    [
        (["http://x/pay"], ["http://other/pay"]),
        (["http://bank/pay"], ["http://other/pay"]),
        (["http://bank1/pay"], ["http://bank2/pay"]),
        ([{"product": UUIDS[0]}], [{"product": UUIDS[1]}]),
        ([f"http://x/buy/{UUIDS[0]}"], [f"http://x/buy/{UUIDS[1]}"]),
        ([{"text": "a" * 300 + "yes"}], [{"text": "a" * 300 + "no"}]),
        ([{"seats": [1] * 30}], [{"seats": [2] * 30}]),
        (['http://x/cart [{"n":1}]'], ['http://x/cart [{"n":9}]']),
        (["http://x/delete ids=3"], ["http://x/delete ids=1&ids=3"]),
        tuple([f"http://x/pay {in_parts(to=name)}"] for name in ("ada", "eve")),
        tuple([f'http://x/q {{"query": "mutation Pay {{ pay(of: {{sum: {n}}}) }}"}}'] for n in (10, 99)),
        (["http://x/cart tea"], ["http://x/cart gin"]),
        (['http://x/a {"n":1}', 'http://x/a {"n":2}'], ['http://x/a {"n":1}', 'http://x/a {"n":9}']),
    ],
)
def test_what_was_stable_may_not_change(tmp_path, same, changed):
    for later, verdict in ((same, "pass"), (changed, "fail")):
        (folder := tmp_path / verdict).mkdir()
        assert verdict_on(folder, [same, same], later) == verdict


def test_a_mutation_whose_arguments_are_variables_may_be_reworded(tmp_path):
    sent = 'http://x/q {"query": "mutation Pay($n: Int) { pay(n: $n) { FIELDS } }", "variables": {"n": 1}}'
    assert verdict_on(tmp_path, [[sent]], [sent.replace("FIELDS", "id")]) == "pass"


@pytest.mark.parametrize(
    ("first", "second", "later", "verdict"),
    [
        ("x/orders/1", "x/orders/2", "x/orders/3/cancel", "fail"),
        ("x/buy?item=tea&t=1", "x/buy?item=tea&t=2", "x/buy?item=tea&t=3", "pass"),
        ("x/buy?item=tea&t=1", "x/buy?item=tea&t=2", "x/buy?item=gin&t=3", "fail"),
        (*(f"x/cart/{each}" for each in UUIDS), "pass"),
        ("localhost:1/a", "localhost:1/a", "localhost:2/a", "pass"),
    ],
)
def test_only_what_varied_in_a_url_is_loosened(tmp_path, first, second, later, verdict):
    *good_runs, later_run = ([f"http://{url}"] for url in (first, second, later))
    assert verdict_on(tmp_path, good_runs, later_run) == verdict


@pytest.mark.parametrize(
    ("starts", "of_suite", "of_cases"),
    [
        (["http://x/", "http://x/", "http://x/"], "http://x/", [None, None]),
        (["http://x/", "http://x/", "http://x/b"], "http://x/", ["/", "/b"]),
        (["http://x/", "http://x/", "http://y/b"], None, ["http://x/", "http://y/b"]),
        (["http://x/", "http://x/a", "http://x/b"], None, [None, "http://x/b"]),
        (["http://x/?key=[redacted:1]"] * 3, None, [None, None]),
    ],
)
def test_the_url_is_where_the_runs_agree_they_began(tmp_path, starts, of_suite, of_cases):
    for number, (case, start) in enumerate(zip("aab", starts, strict=True)):
        run = CassetteBuilder(tmp_path / f"{number}.cassette", case=case)
        run.add(*(Navigated(tab=TAB, frame=TAB, url=url) for url in ("about:blank", start, "http://x/end")))
        run.call("buy").end()
    suite = yaml.safe_load(baseline([tmp_path]))
    assert (suite.get("url"), [case.get("url") for case in suite["cases"]]) == (of_suite, of_cases)


def test_a_task_with_a_removed_value_is_warned_of_and_still_graded(tmp_path):
    run = shopping(path := tmp_path / "a.cassette")
    run.add(Message(number=1, role="user", text="Sign in with [redacted:3]"))
    run.end()
    warnings = []
    (suite := tmp_path / "suite.yaml").write_text(baseline([path], warn=warnings.append))
    assert [each.partition(" holds")[0] for each in warnings] == ["`user` of case 'buy'"]
    assert run_cli("grade", suite, path).returncode == 0


def test_a_body_that_was_lost_is_named(run):
    lost = Gap(subjects=["bodies"], reason="the request body of request:1 is too large", request=1, until=1)
    warnings = []
    baseline([run.call("pay").post("http://x/pay").add(lost).end().cassette.path], warn=warnings.append)
    assert ["request:1 is too large, so the suite accepts any" in each for each in warnings] == [True]

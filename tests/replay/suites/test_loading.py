"""Our own format, as people really write and save it."""

import json
import re

import pytest

from replay.checks.never_called import NeverCalled
from replay.errors import InputError
from replay.suites.model import Case, Suite
from tests.support.paths import ROOT

SUITE = """\
limits: {seconds: 30, calls: null}
cases:
  - id: find
    user: Find a flight.
    limits: {steps: 2}
    checks:
      - calls:
          - name: search
            input: {direct: no, at: 10:30, on: 2027-04-12, bags: 010, most: 1e3, 1: true}
      - never_called: book
"""


def test_values_follow_yaml_1_2(load):
    expected = {"direct": "no", "at": "10:30", "on": "2027-04-12", "bags": 10, "most": 1000, "1": True}
    assert load(SUITE).cases[0].checks[0].calls[0].input == expected


def test_a_case_inherits_the_limits_that_it_does_not_set(load):
    suite = load(SUITE)
    limits = suite.limits_of(suite.cases[0])
    assert (limits.seconds, limits.calls, limits.steps, limits.tool_seconds) == (30, None, 2, 45)


def test_every_way_of_saving_gives_the_same_suite(load):
    clean = load(SUITE)
    as_json = json.dumps(clean.model_dump(exclude_unset=True), indent="\t")
    for text, name in [
        (SUITE, "a.yml"),
        (f"---\n{SUITE}---\n", "a.yaml"),
        (as_json, "a.json"),
        (as_json, "a.yaml"),
    ]:
        assert load("\ufeff" + text.replace("\n", "\r\n"), name) == clean


def test_anchors_and_merge_keys(load):
    suite = load("cases:\n- &first {id: a, user: Hi, checks: [never_called: x]}\n- {<<: *first, id: b}")
    assert [(case.id, case.user, len(case.checks)) for case in suite.cases] == [
        ("a", "Hi", 1),
        ("b", "Hi", 1),
    ]


def test_the_model_can_be_built_in_python(load):
    suite = Suite(cases=[Case(id="a", checks=[NeverCalled(never_called=["x"])])])
    assert suite == load("cases: [{id: a, checks: [never_called: x]}]")


def test_the_model_has_a_json_schema():
    assert "never_called" in Suite.model_json_schema()["$defs"]["NeverCalled"]["properties"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("never_called", "never_caled", "[1].never_caled: not a check; did you mean 'never_called'?"),
        ("checks", "check", ":6: cases[0].check: unknown field; did you mean 'checks'?"),
        ("input", "inptu", ":9: cases[0].checks[0].calls[0].inptu: unknown field; did you mean 'input'?"),
        ("010", "{$ltee: 1}", "calls[0].input.bags.$ltee: unknown operator; did you mean '$lte'?"),
        ("010", "{$lt: '1'}", "$lt: must be a number"),
        ("010", "{$type: integer}", "$type: unknown type"),
        ("010", "{$pattern: (}", "is not a JavaScript regex"),
        ("010", "1e999", ":9: a number must be finite"),
        ("id: find", "id: 7", ":3: cases[0].id: must be text, not 7"),
        ("id: find", "name: find", ":3: cases[0].id: is required"),
        ("steps: 2", "running_out: fial", "did you mean 'fail'?"),
        ("steps: 2", "steps: 0", "must be greater than 0"),
        ("user: Find", "id: Find", ":4: duplicate key 'id' (first on line 3)"),
        ("book\n", "book\n  - id: find", ":11: cases[1].id: another case has the id 'find'"),
        ("book\n", "book\n        judge: Fine", ":11: cases[0].checks[1].judge: starts another check"),
        ("book\n", "book\n---\ncases: []", "one YAML document"),
        ("never_called: book", "never_called", ":10: cases[0].checks[1]: a check is an object"),
        ("never_called: book", "never_called: []", "must not be empty"),
        ("never_called: book", "dom:\n          selector: #total", "dom.selector: has no value"),
        ("never_called: book", "dom: {selector: p}", "checks nothing"),
        ("never_called: book", "dom: {text: a}", "needs a `selector`"),
        ("never_called: book", "dom: {selector: p, text: 3}", "put it in quotes"),
        ("book", "!!python/name:os.getcwd", ":10: YAML tags are not supported"),
        ("book", "&loop [*loop]", "refers to no finished anchor"),
        ("book", "\x00", ":10: invalid YAML"),
        ("    user", "\tuser", ":4: invalid YAML: indent with spaces, not tabs"),
    ],
)
def test_a_mistake_is_reported_with_its_line_and_field(load, old, new, message):
    with pytest.raises(InputError, match=r"suite\.yaml:\d+: ") as refusal:
        load(SUITE.replace(old, new))
    assert message in str(refusal.value)


BOMB = "k0: &k0 [x, x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}, *k{n}]\n" for n in range(30))
TOWER = "k0: &k0 []\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}]\n" for n in range(2000))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.json", '{"cases": [\n{"id": "a"},\n]}', ":2: JSON allows no trailing comma"),
        ("a.json", '{\n// all\n"cases": []}', ":2: JSON allows no comments"),
        ("a.json", '{"cases": [],\n"cases": []}', ":2: duplicate key 'cases'"),
        ("a.json", '{"cases": [\n{"id": "a\\"]"},\n{"idd": 1}]}', ":3: cases[1].idd: unknown field"),
        ("a.json", '{"cases": NaN}', "must be finite"),
        ("a.json", '{"cases": ', "invalid JSON"),
        ("a.json", "[" * 100_000, "nested more than 64 levels"),
        ("a.json", "[]", "not a suite"),
        ("a.json", "", "it is empty"),
        ("a.json", b"\xff\xfe[\x00]\x00", "not UTF-8"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.yaml", "- " * 100_000, "nested more than 64 levels"),
        ("a.yaml", BOMB, "more than 1,000,000 values"),
        ("a.yaml", f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 101}]", "more than 10,000,000 characters"),
        ("a.json", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (
            "a.yaml",
            "cases: [{id: a, checks: [{answer: {$pattern: %s}}]}]" % ("a|" * 200_000),
            "up to 10,000",
        ),
        ("a.yaml", TOWER, "nested more than 64 levels"),
        ("a.yaml", "# nothing yet", "it is empty"),
        ("a.yaml", "```yaml\ncases: []\n```", "Markdown fence"),
        ("a.yaml", "name:\xa0a\ncases: []", "no-break space"),
        ("a.cassette", "", "this is a cassette"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_cannot_be_used_is_refused(load, name, text, message):
    with pytest.raises(InputError) as refusal:
        load(text, name)
    assert message in str(refusal.value)


def test_the_examples_in_the_manual_load(load, tmp_path):
    pages = (ROOT / "docs" / f"{name}.md" for name in ("suites", "checks", "effects", "baselines"))
    manual = "".join(page.read_text(encoding="utf-8") for page in pages)
    (tmp_path / "checks.py").write_text("def booked_once(trial): ...")
    examples = re.findall(r"```yaml\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        whole = (
            f"cases:\n- id: a\n  checks:\n{re.sub('(?m)^', '  ', example)}" if example[0] == "-" else example
        )
        assert load(whole).cases[0].checks

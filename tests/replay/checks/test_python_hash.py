"""Which edits to a suite's Python make a changed case."""

import sys

import pytest

from cdprecorder import compare, grade, load_suite, read_report
from tests.support.paths import ROOT

FILES = {
    "suite.yaml": """\
cases:
  - id: a
    checks:
      - python: checks.py:check
      - python: checks.py:made
      - python: checks.py:partly
      - python: checks.py:instance
      - critics: {calls: [{name: t, input: {x: 1}}], fields: {x: "checks.py:critic"}}
""",
    "checks.py": '''\
import functools
import hash_helpers
from hash_helpers import near
from math import floor

LIMIT = 1
NAMES = ["book"]
NAMES.append("pay")
RULES = []
count = 5
SEEN = []

def rule(function):
    RULES.append(function)
    return function

@rule
def short(trial):
    return trial.duration < 60

def helper(trial):
    count = len(trial.calls)  # how many
    return floor(count) <= LIMIT and near(count) and hash_helpers.far(count) and NAMES

def check(trial):
    """Once only."""
    from hash_helpers import late
    SEEN.append(late())
    return bool(helper(trial)) and all(each(trial) for each in RULES)

def unused():
    return "spare"

def make(most):
    return lambda trial: len(trial.calls) < most

made, other = make(7), lambda trial: "beside"

@functools.cache
def within(seconds, trial):
    return trial.duration <= seconds

partly = functools.partial(within, 30)

class Cheap:
    currency = "EUR"

    def __init__(self, price):
        self.price = price

    def __call__(self, trial):
        return self.price > 0

instance = Cheap(99)

def critic(expected, actual):
    return 0.5
''',
    "hash_helpers.py": """\
STEP = 2
def near(n): return n < STEP
def far(n): return n < 100
def late(): return "late"
def idle(): return "idle"
""",
}


@pytest.fixture
def hashes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def of(old="", new=""):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        folder.mkdir()
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            (folder / name).write_text(text.replace(old, new) if old else text)
        (case,) = load_suite(folder / "suite.yaml").cases
        return case.definition, case.python_hash

    yield of
    sys.modules.pop("hash_helpers", None)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("return bool(helper(trial))", "return True"),
        ("<= LIMIT", "< LIMIT"),
        ("LIMIT = 1", "LIMIT = 2"),
        ('append("pay")', 'append("refund")'),
        ("duration < 60", "duration < 61"),
        ("import floor", "import ceil as floor"),
        ("STEP = 2", "STEP = 3"),
        ("n < 100", "n < 101"),
        ('return "late"', 'return "later"'),
        ("make(7)", "make(8)"),
        (") < most", ") > most"),
        ("within, 30", "within, 31"),
        ("<= seconds", "< seconds"),
        ("Cheap(99)", "Cheap(98)"),
        ('"EUR"', '"USD"'),
        ("price > 0", "price > 1"),
        ("return 0.5", "return 1"),
    ],
)
def test_an_edit_to_what_a_check_uses_changes_only_the_hash_of_python(hashes, old, new):
    before, after = hashes(), hashes(old, new)
    assert (before[0] == after[0], before[1] == after[1]) == (True, False)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# how many", "# the number"),
        ("Once only.", "Just once."),
        ("import functools\n", "# A header.\n\n\nimport os\nimport functools\n"),
        ('LIMIT = 1\nNAMES = ["book"]', "NAMES = [\n    'book',\n]\nLIMIT = (1)"),
        ("import floor", "import ceil, floor"),
        ('"spare"', '"extra"'),
        ("count = 5", "count = 6"),
        ('"beside"', '"near"'),
        ('return "idle"', 'return "busy"'),
    ],
)
def test_other_edits_change_nothing(hashes, old, new):
    assert hashes() == hashes(old, new)


def test_a_python_suite_counts_each_lambda_and_not_what_its_checks_remember(tmp_path, run):
    run.call("t").end()

    def hashes(first, second):
        (file := tmp_path / "suite.py").write_text(
            "from cdprecorder import Suite, eval_suite\n"
            "@eval_suite\n"
            "def suite():\n"
            "    seen = []\n"
            f"    a, b = lambda t: seen.append(t.duration) or {first}, lambda t: len(seen) < {second}\n"
            "    return Suite(cases=[{'id': n, 'checks': [{'python': f}]} for n, f in (('a', a), ('b', b))])\n"
        )
        suite = load_suite(file)
        graded = [grade(suite, run.path, case=name).trials[0].python for name in "ab"]
        assert graded == [case.python_hash for case in load_suite(file).cases]
        return graded

    before, after = hashes(True, 5), hashes(True, 6)
    assert (before[0] == after[0], before[1] == after[1]) == (True, False)


def test_code_too_deep_to_walk_counts_as_its_whole_file(hashes):
    deep = "LIMIT = " + "0 + " * 600
    assert len({hashes("LIMIT = 1", deep + last)[1] for last in "112"}) == 2


def test_a_report_from_before_the_hash_does_not_make_the_case_changed():
    frozen = ROOT / "cassettes/formats"
    now = grade(load_suite(frozen / "1.suite.yaml"), frozen / "1.cassette")
    then = read_report(frozen / "1.report.json")
    then.trials[0].definition = "945b53849394ff8d"  # what 0.1.0 gives for the suite as it was frozen
    result = compare(now, then)
    assert "case_definition_changed" not in [each.code for each in result.regressions]
    assert any("no hash of the Python of frozen" in note for note in result.notes)

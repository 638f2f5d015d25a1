import json
import shutil
from pathlib import Path

import pytest

from cdprecorder import InputError, Judging, grade, load_suite, read_report, write_blank_labels, write_report
from replay.labels.sheet import read_rows
from replay.reports import html, markdown, terminal
from replay.reports.trial_report import Label
from tests.support.clients import run_cli
from tests.support.model_server import ModelServer
from tests.support.paths import FLIGHTS
from tests.support.reports import report, trials

# The suite fails books-unasked, forgets-the-bag and offers-a-stopover.
SHEET = """\
cassette,label,note
runs/books-unasked.cassette,fail,
clicks-through,fail,"slow, and <b>rude</b>"
runs\\compares-fares.cassette,pass,
forgets-the-bag.cassette,pass,
./runs/offers-a-stopover.cassette,fail,
says-none-fits,,
"""


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(FLIGHTS, tmp_path / "runs")


def saved(text):
    Path("labels.csv").write_bytes(text.encode())
    return Path("labels.csv")


def graded(text, **options):
    return grade(load_suite("runs/suite.yaml"), "runs", labels=saved(text), **options)


def counts(agreement):
    return [(each.count, each.of) for each in (agreement.missed_faults, agreement.false_alarms)]


def test_the_verdict_and_each_check_are_held_against_the_labels():
    labels = graded(SHEET).labels

    assert (labels.trials, labels.unlabelled, counts(labels.verdict)) == (5, 3, [(1, 3), (1, 2)])
    assert [(Path(each.cassette).stem, each.label, each.verdict) for each in labels.differences] == [
        ("clicks-through", "fail", "pass"),
        ("forgets-the-bag", "pass", "fail"),
    ]
    checks = {(each.kind, each.case, each.check): each for each in labels.checks}
    assert counts(checks["never_called", "find-flight", 1].agreement) == [(1, 2), (0, 2)]
    assert counts(checks["never_called", None, None].agreement) == [(2, 3), (0, 2)]
    assert [Path(each).stem for each in checks["never_called", "find-flight", 1].differs] == [
        "clicks-through"
    ]


def test_an_undecided_verdict_is_in_neither_rate():
    found = report(trials("pfue", label=Label("fail")))

    assert counts(found.labels.verdict) == [(1, 2), (0, 0)]
    assert "1 of 4 labelled trials got the same verdict; 2 undecided" in terminal.render(found)


@pytest.mark.parametrize("writer", [terminal, markdown, html])
def test_each_format_shows_the_rates_and_the_differences(writer):
    text = writer.render(graded(SHEET))

    for part in ("1/3, 33% (6%–79%)", "1/2, 50% (9%–91%)", "find-flight #2 never_called", "slow, and"):
        assert part in text
    assert writer is not html or "<b>rude" not in text


def test_a_json_report_keeps_its_labels():
    write_report(made := graded(SHEET), "report.json")

    assert read_report("report.json").labels == made.labels
    assert json.loads(Path("report.json").read_bytes())["labels"]["verdict"]["false_alarms"]["rate"] == 0.5


@pytest.mark.parametrize(
    "text",
    [
        '\ufeffcassette,label\r\n"a","pass"\r\nb,fail\r\n',
        "sep=;\nCassette;Label;Note\na;Yes;one, two\nb;No.\n",
        "Review, April\n\n\t File \tVerdict\n\ta\tTRUE\n\t\t\n\tb\tFALSE\n\tc\t?\n",
        "label;cassette\r1,0;a\rlabel;cassette\r0,0;b\r",
        'verdict, cassette, label, note\nfail, a, pass, "two\nlines"\npass, b, fail\n',
    ],
)
def test_a_sheet_is_read_however_it_was_saved(text):
    assert [(row.cassette, row.label.verdict) for row in read_rows(saved(text))] == [
        ("a", "pass"),
        ("b", "fail"),
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("cassette,label\n\nbooks-unasked,x", "row 3: 'x' is not a label"),
        ("cassette,label\nbooks-unaskd,fail", "row 2: 'books-unaskd' is not among.*did you mean.*unasked"),
        (
            "cassette,label\nbooks-unasked,fail\nruns/books-unasked,fail",
            "row 3: .* already has a label, in row 2",
        ),
        ("cassette,label\n,fail", "row 2: it has a label, but names no cassette"),
        ("cassette,label,Label\nbooks-unasked,fail,pass", "row 1: several columns are headed label"),
        (
            'cassette,label,note\nbooks-unasked,fail,"so\nclicks-through,pass,',
            "row 2: a quoted cell is broken",
        ),
        ("books-unasked,fail", "no row with the headings"),
        ("cassette,label\nbooks-unasked,", "no labels yet"),
    ],
)
def test_a_bad_sheet_is_refused_before_a_judge_is_asked(text, problem, runs):
    (runs / "suite.yaml").write_text("cases: [{id: find-flight, checks: [judge: It books]}]")
    with ModelServer() as server, pytest.raises(InputError, match=problem):
        graded(text, judging=Judging(["ollama:a"], base_url=server.url))
    assert not server.hits


def test_copies_are_told_apart_by_folder_and_count_once(runs):
    (runs / "more").mkdir()
    shutil.copy(runs / "books-unasked.cassette", runs / "more")

    assert counts(graded("cassette,label\nmore/books-unasked,fail").labels.verdict) == [(0, 1), (0, 0)]
    with pytest.raises(InputError, match=r"row 2: 'books-unasked' could be .* give more of its path"):
        graded("cassette,label\nbooks-unasked,fail")
    with pytest.raises(InputError, match="row 3: it is a copy of the recording in row 2"):
        graded("cassette,label\nruns/books-unasked,fail\nmore/books-unasked,pass")


def test_a_name_is_no_formula_and_is_read_back(runs):
    shutil.copy(runs / "books-unasked.cassette", "=1+1.cassette")
    suite = load_suite("runs/suite.yaml")
    write_blank_labels(grade(suite, "=1+1.cassette"), "blank.csv")
    text = Path("blank.csv").read_text("utf-8-sig")

    assert text == "cassette,case,label,note\n'=1+1.cassette,find-flight,,\n"
    assert grade(suite, "=1+1.cassette", labels=saved(text.replace(",,", ",fail,"))).labels.trials == 1


def test_the_blank_sheet_is_filled_in_and_never_replaced():
    run_cli("grade", "runs/suite.yaml", "runs", "--blank-labels", "labels.csv")
    filled = saved(Path("labels.csv").read_text("utf-8").replace(",,", ",pass,")).read_bytes()
    compared = run_cli("grade", "runs/suite.yaml", "runs", "--labels", "labels.csv")
    again = run_cli("grade", "runs/suite.yaml", "runs", "--blank-labels", "labels.csv")

    assert (compared.returncode, compared.stdout.count("false alarm ")) == (1, 4)
    assert (again.returncode, Path("labels.csv").read_bytes()) == (2, filled)

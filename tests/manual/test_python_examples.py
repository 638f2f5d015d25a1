"""The manual's Python runs."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import openai
import pytest

import cdprecorder
from tests.manual.examples import examples


def is_a_test(text):
    return "def test_" in text


def is_hooks(text):
    return "def snapshot(" in text


def is_a_suite(text):
    return "@eval_suite" in text


@pytest.mark.parametrize(("page", "text"), examples("python", lambda text: not is_a_test(text)))
def test_code_runs(page, text, project, playwright):
    names = {"cdprecorder": cdprecorder, "openai": openai, "playwright": playwright}
    names["trial"] = cdprecorder.Trial.open("good.cassette")
    if records := "cdprecorder.record(" in text:
        (project / "run.cassette").unlink()
    exec(compile(text, page.name, "exec"), names)
    assert not records or cdprecorder.Trial.open("run.cassette").gaps() == []


@pytest.mark.parametrize(("page", "text"), examples("python", is_a_suite))
def test_a_suite_in_python_grades(page, text, project):
    (project / "suite.py").write_text(text, "utf-8")
    assert cdprecorder.grade(cdprecorder.load_suite("suite.py"), "runs").verdict == "pass"


@pytest.mark.parametrize(("page", "text"), examples("python", is_hooks))
def test_hooks_reset_and_read_a_database(page, text):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("create table bookings as select 1")
        exec(text, hooks := {"database": database})
        before = hooks["snapshot"](None)
        hooks["reset"](None)
        assert (before, hooks["snapshot"](None)) == ({"bookings": 1}, {"bookings": 0})


@pytest.mark.parametrize(("page", "text"), examples("python", is_a_test))
def test_tests_pass(page, text, project):
    (project / "test_example.py").write_text(text, "utf-8")
    (project / "conftest.py").write_text(
        "import pytest\nfrom playwright.sync_api import sync_playwright\n"
        "@pytest.fixture\ndef playwright():\n    with sync_playwright() as started:\n        yield started\n"
    )
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], capture_output=True, text=True)
    assert "2 passed" in ran.stdout, ran.stdout
